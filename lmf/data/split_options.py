"""The options for splitting data."""

from dataclasses import asdict, dataclass, replace
from typing import Any, ClassVar

from lmf.data.calendar import checked_day
from lmf.errors import InputError, Message, require_choice, require_seed, require_whole

BACKTEST = "backtest"
METHODS = {
    "holdout": "Each user's items are split at random: 70% train, 10% validation and 20% test.",
    "leave-one-out": (
        "One random item of each user is held out for test, and another for validation."
    ),
    "leave-last-out": (
        "Each user's latest item is held out for test, and the one before it for validation."
    ),
    "time": (
        "All rows are split by time: the earliest 70% are train, the next 10% validation and the "
        "last 20% test."
    ),
    BACKTEST: (
        "For each window of days, models are trained on all earlier data and evaluated on that "
        "window."
    ),
}
HOME, PRODUCT, CART, VISIT = "home", "product", "cart", "visit"
# Where a list is shown. That decides what the recommender knows at that moment.
PLACEMENTS = {HOME: "home page", PRODUCT: "product page", CART: "cart", VISIT: "visit"}
BASKET_METHODS = {
    "holdout": "Whole baskets are split at random: 70% train, 10% validation and 20% test.",
    "time": (
        "Whole baskets are split by time: the earliest 70% are train, the next 10% validation and "
        "the last 20% test."
    ),
    BACKTEST: (
        "For each window of days, models are trained on all earlier baskets and evaluated on "
        "those that start in that window."
    ),
}
TIMED_METHODS = ("leave-last-out", "time", BACKTEST)
REPEATS, FALLBACKS = ("exclude", "count"), ("recent", "none")
MOST_WINDOWS, MOST_FOLDS, LONGEST_HORIZON = 24, 10, 3650


@dataclass(frozen=True)
class SplitOptions:
    """None takes a default, which `divide` fills in."""

    method: str = "holdout"
    seed: int = 0
    cut: str | None = None
    """The first day of a backtest's first test window, as an ISO date."""
    horizon: int | None = None
    """The length of a window, in days."""
    windows: int | None = None
    repeats: str | None = None
    fallback: str | None = None
    folds: int = 1
    by_rows: bool = False
    """Whether rows are split before they are merged. `divide` sets it for every split in time."""
    placement: str = HOME
    # These always count in a stored split's id. See lmf.study.naming.
    FIRST_FIELDS: ClassVar = ("method", "seed")

    def __post_init__(self) -> None:
        require_choice("The split", self.method, METHODS)
        require_choice("The placement", self.placement, PLACEMENTS)
        checked: dict[str, Any] = {
            "seed": require_seed(self.seed),
            "folds": require_whole("The number of folds", self.folds, 1, MOST_FOLDS),
        }
        if self.cut is not None:
            checked["cut"] = checked_day("The cut", self.cut)
        if self.horizon is not None:
            checked["horizon"] = require_whole("The horizon", self.horizon, 1, LONGEST_HORIZON)
        if self.windows is not None:
            checked["windows"] = require_whole(
                "The number of windows", self.windows, 1, MOST_WINDOWS
            )
        for name, value in checked.items():
            object.__setattr__(self, name, value)
        require_choice("Repeats", self.repeats_rule, REPEATS)
        require_choice("The fallback", self.fallback or FALLBACKS[0], FALLBACKS)
        self._check_that_they_apply()

    @property
    def is_timed(self) -> bool:
        return self.method in TIMED_METHODS

    @property
    def has_cases(self) -> bool:
        return self.placement != HOME

    @property
    def methods(self) -> dict[str, str]:
        """Those that suit the placement, each with a sentence on what it does."""
        return BASKET_METHODS if self.has_cases else METHODS

    @property
    def may_count_repeats(self) -> bool:
        return self.placement == VISIT if self.has_cases else self.is_timed

    @property
    def counts_repeats(self) -> bool:
        return self.repeats == "count"

    @property
    def repeats_rule(self) -> str:
        return self.repeats or REPEATS[0]

    @property
    def has_fallback(self) -> bool:
        is_usual = self.method == BACKTEST or self.has_cases
        return self.fallback == "recent" or (self.fallback is None and is_usual)

    @property
    def test_parts(self) -> int:
        return self.windows or self.folds

    @property
    def part_noun(self) -> str:
        return "window" if self.method == BACKTEST else "fold"

    def canonical(self) -> "SplitOptions":
        """Without the choices that only repeat a default, so that one split has one id."""
        usual = replace(self, repeats=None, fallback=None)
        return replace(
            self,
            seed=0 if self.method == BACKTEST and self.placement in (HOME, VISIT) else self.seed,
            repeats=self.repeats if self.counts_repeats else None,
            fallback=self.fallback if self.has_fallback != usual.has_fallback else None,
        )

    def to_json(self) -> dict[str, Any]:
        """The method, the seed, and the other options that are set."""
        usual = asdict(SplitOptions())
        return {n: v for n, v in asdict(self).items() if n in self.FIRST_FIELDS or v != usual[n]}

    def keywords(self) -> dict[str, Any]:
        """The keywords of `lmf.split`, beside the method, that repeat this split."""
        given = {n: v for n, v in self.to_json().items() if n not in ("method", "by_rows")}
        if not self.seed:
            del given["seed"]
        return given | ({"repeats": self.repeats_rule} if self.may_count_repeats else {})

    def described(self) -> dict[str, Any]:
        """For the JSON of a result."""
        return {"method": self.method, **self.keywords(), "repeats": self.repeats_rule}

    def _check_that_they_apply(self) -> None:
        if self.method != BACKTEST and (self.cut or self.horizon or self.windows):
            sentence = (
                "A cut date, a horizon and windows apply only to a backtest. Choose that split."
            )
            raise InputError(Message(sentence, "--split backtest"))
        if self.method not in self.methods:
            sentence = (
                f"Baskets are held out whole, and {self.method} holds out single items. Choose a "
                "backtest, a time split or holdout."
            )
            raise InputError(Message(sentence, "--split"))
        if self.counts_repeats and self.placement in (PRODUCT, CART):
            sentence = (
                f"Repeats cannot count for the {PLACEMENTS[self.placement]}, whose list never "
                "holds the items that it is made from."
            )
            raise InputError(Message(sentence, "--repeats exclude"))
        if self.counts_repeats and not self.may_count_repeats:
            sentence = (
                f"Repeats can count only in a time-based split, because {self.method} keeps all "
                "rows of a user and an item in the same part. Choose a backtest."
            )
            raise InputError(Message(sentence, "--split backtest"))
        if self.folds > 1 and self.is_timed:
            sentence = (
                f"Folds work only with holdout or leave-one-out, and not with {self.method}. To "
                "test on several periods, use a backtest with several windows."
            )
            raise InputError(Message(sentence, "--split backtest --windows N"))
