"""Train, validation and test."""

from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np
import pandas as pd

from lmf.data.baskets import Baskets, baskets_of
from lmf.data.calendar import Period
from lmf.data.cases import fold_of_baskets
from lmf.data.fold import Fold
from lmf.data.interactions import Interactions
from lmf.data.item_rules import NO_RULES, ItemRules
from lmf.data.parts import TEST, VALIDATION, Parts, parts_of
from lmf.data.replay import fold_of_rows
from lmf.data.split_options import BACKTEST, PLACEMENTS, VISIT, SplitOptions
from lmf.data.windows import periods, with_calendar
from lmf.errors import InputError, Message, require_choice
from lmf.runtime.control import checkpoint

PARTS = ("train", "validation", "test")

Stage = Literal["sample", "validation", "test"]
"""What a fit is evaluated on. "sample" is validation on a fixed sample of users."""


@dataclass(frozen=True, eq=False, repr=False)
class Split:
    data: Interactions
    options: SplitOptions
    part: Parts
    """For each basket, row of the log or pair: see `parts_of`."""
    rules: ItemRules = NO_RULES
    without_rules: "Split | None" = None
    asked: SplitOptions | None = None
    """The options before their defaults were filled in, if those are known."""
    _folds: dict[Stage, tuple[Fold, ...]] = field(default_factory=dict)
    _ruled: dict[ItemRules, "Split"] = field(default_factory=dict)

    def __repr__(self) -> str:
        return f"Split({self.words}, {self.sizes})"

    @property
    def method(self) -> str:
        return self.options.method

    @property
    def seed(self) -> int:
        return self.options.seed

    @property
    def baskets(self) -> Baskets:
        """Those of a placement other than the home page."""
        return baskets_of(self.data.log, self.options.placement == VISIT)

    @property
    def sizes(self) -> dict[str, int]:
        """The pairs of `to_frame`. Test is the sum over its windows or folds."""
        (validation,), tests = self.unchecked_folds("validation"), self.unchecked_folds("test")
        tested = sum(len(fold.held_out) for fold in tests)
        counts = [validation.train.nnz, len(validation.held_out), tested]
        return dict(zip(PARTS, counts, strict=True))

    @property
    def words(self) -> str:
        """The placement, the method and the rule for repeats, as every result names them."""
        options, data = self.options, self.data
        words = f"{self.method} split" + f", {options.folds} folds" * (options.folds > 1)
        if self.method == BACKTEST:
            windows = periods(options)
            words = f"backtest of {Period(windows[1].start, windows[-1].end).words}"
        rule = ", repeats count" if options.counts_repeats else ", repeats excluded"
        if options.has_cases:
            return f"{PLACEMENTS[options.placement]}, {words}" + rule * options.may_count_repeats
        if options.by_rows or (not options.is_timed and data.has_times and data.log.has_repeats):
            words += rule
        return words + ", own test file" * (data.given_test is not None)

    def folds(self, stage: Stage) -> tuple[Fold, ...]:
        """One for each window or fold of test, and a single one for validation."""
        folds = self.unchecked_folds(stage)
        for number, fold in enumerate(folds):
            if not len(fold.held_out) or (self.options.by_rows and not fold.train.nnz):
                name = "test" if stage == "test" else "validation"
                raise InputError(self._why_empty(name, number, fold))
        return folds

    def fold(self, stage: Stage, window: int = -1) -> Fold:
        """Validation fits on train. Test fits on everything but its own part and what follows."""
        return self.folds(stage)[window]

    def unchecked_folds(self, stage: Stage) -> tuple[Fold, ...]:
        """These may be empty."""
        if stage not in self._folds:
            if stage == "sample":
                self._folds[stage] = (self.fold("validation").live_sample(),)
            elif self.without_rules:
                plain = self.without_rules.unchecked_folds(stage)
                self._folds[stage] = tuple(replace(fold, rules=self.rules) for fold in plain)
            else:
                tests = range(TEST, TEST + self.options.test_parts)
                self._folds[stage] = tuple(
                    map(self._fold, tests if stage == "test" else [VALIDATION])
                )
        return self._folds[stage]

    def with_rules(self, rules: ItemRules) -> "Split":
        """The same rows, with other rules for the lists."""
        plain = self.without_rules or self
        if not rules:
            return plain
        if (ruled := plain._ruled.get(rules)) is None:
            plain._ruled.clear()  # Only the latest rules are worth their folds' memory.
            ruled = plain._ruled[rules] = Split(
                self.data, self.options, self.part, rules, plain, self.asked
            )
        return ruled

    def from_day(self, day: str, windows: int | None) -> "Split":
        """A backtest whose test starts on that day, if one fits and the user chose no cut."""
        if self.asked is None or self.asked.cut or self.method != BACKTEST:
            return self
        for count in (self.asked.windows or windows, self.asked.windows):
            with suppress(InputError):
                moved = divide(self.data, replace(self.asked, cut=day, windows=count))
                moved.require_held_out()
                return moved.with_rules(self.rules)
        return self

    def not_before(self, day: str, windows: int | None) -> "Split":
        """The same, but only if test would otherwise start earlier."""
        return self.from_day(day, windows) if day > (self.options.cut or day) else self

    def user_ids(self, stage: Stage = "test") -> pd.Index:
        """The id of each row of a model that `lmf.evaluate` fitted for this stage."""
        return self.fold(stage).user_ids

    def item_ids(self, stage: Stage = "test") -> pd.Index:
        """The id of each of its columns. Items with no training row have no column."""
        return self.fold(stage).item_ids

    def require_held_out(self) -> None:
        self.folds("test")
        self.folds("validation")

    def to_frame(self, part: str) -> pd.DataFrame:
        """One part's pairs with their original ids. Several test parts have a column `window`."""
        require_choice("The part", part, PARTS)
        frames = [
            fold.data.to_frame()[fold.is_train if part == "train" else fold.is_held_out]
            for fold in self.unchecked_folds("test" if part == "test" else "validation")
        ]
        if len(frames) > 1:
            frames = [frame.assign(window=number) for number, frame in enumerate(frames, 1)]
        return pd.concat(frames, ignore_index=True)

    def _fold(self, held: int) -> Fold:
        checkpoint()
        options, part = self.options, self.part
        window = periods(options)[held - VALIDATION] if self.method == BACKTEST else None
        known, later = part < held, part == held
        if not options.by_rows:
            known = known | (part > TEST) if held == VALIDATION else ~later
        if options.has_cases:
            fold: Fold = fold_of_baskets(self.data.log, options, known, later, window)
        elif options.by_rows:
            fold = fold_of_rows(self.data.log, known, later, options.counts_repeats, window)
        else:
            fold = Fold.of(self.data, known, later)
        return replace(fold, has_fallback=options.has_fallback)

    def _why_empty(self, stage: str, number: int, fold: Fold) -> str:
        where = f"The {stage} window {fold.window.words}" if fold.window else f"The {stage} part"
        if self.options.by_rows and not fold.train.nnz:
            remedy = (
                "Make the filters less strict"
                if fold.known_rows is not None and fold.known_rows.any()
                else "Choose a later cut date"
            )
            return f"{where} has nothing before it to train on. {remedy}."
        if fold.excluded_repeats:
            sentence = (
                f"{where} holds only repeats, which are items that the users already had. Let "
                "repeats count."
            )
            return Message(sentence, "--repeats count")
        if fold.has_cases:
            return f"{where} has no basket of two or more items. Choose another split."
        if fold.window:
            sentence = f"{where} is empty. Choose another cut date, or use fewer or longer windows."
            return Message(sentence, "--cut, --windows, --horizon")
        if self.method == "time":
            return (
                f"The time split leaves nothing for {stage}, because too many rows have the same "
                "time. Check the time column, or choose another split."
            )
        if np.bincount(self.data.user).max() == 1:
            return (
                "Every user has only one item, so nothing can be held out for evaluation. Check "
                "the user and item columns."
            )
        if number:
            sentence = (
                f"No user has enough items for a test part in fold {number + 1}. Use fewer folds."
            )
            return Message(sentence, "--folds")
        return (
            f"No user has enough items to hold one out for {stage}. A user needs at least three. "
            "Check the user column and the filters."
        )


def divide(data: Interactions, options: SplitOptions) -> Split:
    asked = options = options.canonical()
    if options.has_cases:
        baskets_of(data.log, options.placement == VISIT)  # Its errors say more than those below.
    if (options.is_timed or options.fallback == "recent") and not data.has_times:
        what = f"The {options.method} split" if options.is_timed else "The recent fallback"
        sentence = f"{what} needs a time column, and this data has none. Choose a time column."
        raise InputError(Message(sentence, "--time"))
    if data.given_test is not None and (options.method == BACKTEST or options.folds > 1):
        raise InputError(
            "A backtest and cross-validation make their own test parts, so they cannot use a "
            "separate test file. Put all the rows in one file."
        )
    if options.method == BACKTEST:
        options = with_calendar(data.log, options)
    options = replace(options, by_rows=options.is_timed)
    return Split(data, options, parts_of(data, options), asked=asked)
