"""Faults that make a comparison unfair, and whether they could reverse its verdict."""

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Literal, get_args

import numpy as np

from lmf.data.notices import no_history
from lmf.data.split import Split, Stage
from lmf.data.split_options import BACKTEST
from lmf.errors import Damaged, Message
from lmf.metrics.certainty import Difference
from lmf.metrics.registry import Metric
from lmf.ranking.imported import ListFacts
from lmf.runtime.cache import Cache
from lmf.study.imports import facts_of_lists
from lmf.study.leaks import DateFault, HitFault, date_faults, hit_faults
from lmf.study.runs import IMPORTED, Spec
from lmf.study.study import Study

# Shares of the positions in the top K. Below the first, a fault is left to the import's notices.
NOTABLE, SERIOUS = 0.01, 0.1

EntryFault = Literal[
    "short lists", "training items", "repeats", "unknown items", "missing users", "unchecked"
]
Kind = EntryFault | DateFault | HitFault | Literal["tuned elsewhere"]

_HIT_FAULTS: Cache[tuple[Hashable, str, str, Stage], list[tuple[HitFault, Message]]] = Cache(
    1, lambda _: 1000
)


@dataclass(frozen=True)
class Fault:
    kind: Kind
    share: float
    """The share of the positions in the top K that it affects."""
    message: Message
    """What is wrong, and how to correct it."""

    @property
    def is_serious(self) -> bool:
        return self.share >= SERIOUS

    @property
    def is_leak(self) -> bool:
        """Whether the run may have seen the test rows. That can help it or harm it."""
        return self.kind not in get_args(EntryFault)

    def is_matched_by(self, others: Sequence["Fault"]) -> bool:
        """Two runs whose lists are equally short can be compared fairly."""
        return self.kind == "short lists" and any(
            other.kind == self.kind and other.share >= self.share for other in others
        )

    def could_reverse(
        self, metric: Metric, figure: float, test: Difference | None, sign: int
    ) -> bool:
        """`figure` is the faulty run's, and `sign` is 1 if `test` is that run minus the other.

        An affected position is a miss, so a run that is still more accurate keeps its win. A small
        fault matters only if the gap would close with those positions as accurate as the others.
        """
        if self.is_leak or test is None or test.verdict in ("too close to call", "too few users"):
            return self.is_serious
        if metric.is_accuracy and sign * test.value * metric.direction > 0:
            return False
        gap = min(abs(test.low), abs(test.high))
        return self.is_serious or gap <= abs(figure) * self.share / (1 - self.share)

    def to_json(self) -> dict[str, Any]:
        return {"kind": self.kind, "share": self.share, "text": str(self.message)}


LEAK = (
    "An earlier version made this split, and it has a data leak: rows from the test period were "
    "used to merge, weight or filter the training rows. So these results are too optimistic."
)


def split_faults(study: Study, stage: Stage) -> list[str]:
    """Why no two runs can be compared on this split."""
    leak = [f"{LEAK} Run the models again on the corrected split."] if study.leaks else []
    return leak + no_history(study.folds(stage))


def run_faults(study: Study, spec: Spec, stage: Stage, k: int) -> list[Fault]:
    """The most serious first. They come from the stored lists, whichever release stored them."""
    if spec.model != IMPORTED:
        return []
    try:
        key = (study.store.key, spec.with_variety(0).id)
        facts = facts_of_lists(lambda: study.lists(spec), key, study.split, stage)
    except Damaged as damage:
        return [Fault("unchecked", 1.0, Message(f"{damage} Import them again."))]
    found = [fault for fault in _faults(facts, study.split, k) if fault.share >= NOTABLE]
    return _leaks(study, spec.with_variety(0), stage) + sorted(found, key=lambda one: -one.share)


def _leaks(study: Study, spec: Spec, stage: Stage) -> list[Fault]:
    found: list[tuple[Kind, Message]] = list(date_faults(study, spec, stage))
    if not (found or study.is_trusted(spec)):
        key = (study.store.key, spec.id, study.rules_id, stage)
        found += _HIT_FAULTS.get_or_make(key, lambda: list(hit_faults(study, spec, stage)))
    return [Fault(kind, 1.0, message) for kind, message in found]


def _faults(windows: Sequence[ListFacts], split: Split, k: int) -> Iterator[Fault]:
    given = np.concatenate([facts.given for facts in windows])
    kept = np.concatenate([facts.kept for facts in windows])
    wanted = np.minimum(np.concatenate([facts.room for facts in windows]), k)
    if not wanted.sum():
        return
    share = float((given == 0).mean())
    whose = "baskets start from a product that has" if split.options.has_cases else "users have"
    sentence = (
        f"{share:.0%} of the evaluated {whose} no list, so they score 0. Import a list for each "
        "of them, such as the default list that your system shows."
    )
    yield Fault("missing users", share, Message(sentence))
    if not given.any():
        return

    empty = (wanted - given).clip(min=0)[given > 0].sum()
    yield _short_lists(float(empty / wanted.sum()), given[given > 0], k)

    if removed := sum(int(facts.training_places[:k].sum()) for facts in windows):
        share = removed / int(np.minimum(given, k).sum())
        emptied = (np.minimum(given, wanted) - kept).clip(min=0).sum()
        yield _training_items(share, float(emptied / wanted.sum()), split, k)

    unknown = sum(int(facts.unknown_places[:k].sum()) for facts in windows)
    share = unknown / max(int(np.minimum(kept, k).sum()), 1)
    sentence = (
        f"{share:.0%} of the listed items have ids that are not in the data, so they count as "
        "misses. Check that the lists and the data use the same item ids."
    )
    yield Fault("unknown items", share, Message(sentence))


def _short_lists(share: float, lengths: np.ndarray, k: int) -> Fault:
    depth = int(lengths.max())
    empty = f"so {share:.0%} of the positions are empty and count as misses"
    if depth < k:
        sentence = (
            f"The lists hold at most {depth} item{'s' * (depth > 1)} but are evaluated at K = {k}, "
            f"{empty}. Import longer lists, or set K to {depth}."
        )
        return Fault("short lists", share, Message(sentence, f"-k {depth}"))
    sentence = f"Some lists are shorter than K = {k}, {empty}. Import longer lists, or lower K."
    return Fault("short lists", share, Message(sentence))


def _training_items(share: float, emptied: float, split: Split, k: int) -> Fault:
    """If nobody chooses an item twice, the only harm of the removal is the empty positions."""
    data, has_cases = split.data, split.options.has_cases
    cause = "the list was made from that item" if has_cases else "the user already had the item"
    removed = f"{share:.0%} of the recommendations in the top {k} were removed, because {cause}."
    if has_cases or not (data.has_times and data.log.has_repeats):
        sentence = (
            f"{removed} That leaves {emptied:.0%} of the positions empty. Import longer lists, or "
            "lists without such items."
        )
        return Fault("training items", emptied, Message(sentence))
    sentence = (
        f"{removed} In this data, users do choose an item again, so those recommendations could "
        "have been hits."
    )
    if data.given_test is not None:
        sentence += " To count repeats, put all the rows in one file and run a backtest."
    else:
        sentence += (
            f" Compare again{' in a backtest' * (split.method != BACKTEST)} with repeats counted."
        )
    flag = "--split backtest " * (split.method != BACKTEST) + "--repeats count"
    return Fault("repeats", share, Message(sentence, flag))
