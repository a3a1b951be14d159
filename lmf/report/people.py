"""Results by user: wins and losses, segments, and three example users chosen by a rule."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from lmf.charts import certainty
from lmf.charts.style import Figure, look_of, looks_of
from lmf.explain import users
from lmf.metrics import breakdowns, segments
from lmf.metrics.certainty import ROUNDING, Difference
from lmf.report.brief import Brief
from lmf.report.words import counted, joined, shortened
from lmf.study.runs import Run
from lmf.study.verdict import UNTESTED, WITHHELD, named

LONGEST_LIST, HISTORY_SHOWN, GROUPS_NAMED = 10, 3, 3
_SEGMENT_WORDS = {
    "too close to call": "not clearly different",
    "too few users": UNTESTED,
    WITHHELD: UNTESTED,
}


@dataclass(frozen=True)
class Listing:
    name: str
    colour: str
    figure: str
    places: list[tuple[str, bool]]
    """Each item's title, and whether it is a hit."""


@dataclass(frozen=True)
class Example:
    heading: str
    rule: str
    history: str
    listings: list[Listing]


@dataclass(frozen=True)
class People:
    outcomes: Figure
    by_segment: list[Figure]
    """By activity, and by the data's segment column if it has one."""
    examples: list[Example]
    key: str
    """How to read the lists."""


def people_of(brief: Brief) -> People | None:
    """None where the deciding metric has no fair test."""
    comparison, metric, test = brief.comparison, brief.metric, brief.difference(brief.key)
    if not test or test.verdict == WITHHELD:
        return None
    table = comparison.difference_table(brief.key, brief.reference)
    outcomes = replace(
        certainty.wins_and_losses(table[table["run"] == brief.candidate.name], metric),
        title=f"Of {counted(test.users, brief.user_noun)}, {test.wins:,} get a better "
        f"{metric.title(brief.k)}, {test.ties:,} the same and {test.losses:,} a worse one",
        note=f"Each user's {metric.title(brief.k)} is compared with the same user's value for "
        f"{named(brief.reference)}. From the left, the parts are better, same and worse.",
    )
    latest = replace(brief, comparison=comparison.in_window())
    own, other = (latest.comparison.measured(run, brief.key).tally for run in brief.pair.runs)
    gains = (own.per_user - other.per_user) * metric.direction if own and other else np.empty(0)
    chosen = [] if np.isnan(gains).all() else choose_users(gains, comparison.fold.noun)
    examples = [_example(latest, *user) for user in chosen]
    cut = f" The first {LONGEST_LIST} of {brief.k} items are shown." * (brief.k > LONGEST_LIST)
    later = "also" if comparison.fold.noun == "basket" else "later"
    key = f"✓ marks an item that the user {later} chose.{cut}"
    if len(comparison.folds) > 1:
        key += f" These lists are from the last {comparison.study.options.part_noun}."
    return People(outcomes, _by_segment(brief), examples, key)


def choose_users(gains: NDArray[np.float64], noun: str = "user") -> list[tuple[str, str, int]]:
    """A heading, a rule and a row for each. Medians are used, because extremes would mislead."""
    rule = f"This {noun}'s change is the nearest to the mean change."
    chosen = [(f"A typical {noun}", rule, users.typical(gains))]
    for heading, word, side in (
        (f"A {noun} with a better list", "gain", 1),
        (f"A {noun} with a worse list", "loss", -1),
    ):
        rows = np.flatnonzero(gains * side > ROUNDING)
        if len(rows):
            rising = rows[np.argsort(gains[rows] * side, kind="stable")]
            rule = f"Among the {noun}s with a {word}, this {noun} has the median {word}."
            chosen.append((heading, rule, int(rising[(len(rows) - 1) // 2])))
    return chosen


def _by_segment(brief: Brief) -> list[Figure]:
    folds, noun = brief.comparison.folds, brief.user_noun
    by_activity, by_column = brief.segment_tests
    thirds = (
        f"{noun.capitalize()}s with a history are divided into thirds (light, medium and heavy) by "
        "their number of past items."
    )
    if folds[0].has_cases:
        thirds = "Lists are grouped by the number of known items that they were made from."
    elif len(folds) > 1 and folds[0].window:
        thirds += f" A new {noun} who returns in a later window joins a third from then on."
    figures = [_segments(brief, segments.user_segments(*folds), by_activity, thirds)]
    if by_column:
        note = f"{noun.capitalize()}s are grouped by {brief.segment_column}."
        figures.append(_segments(brief, segments.column_segments(*folds), by_column, note))
    return figures


def _segments(
    brief: Brief, parts: list[segments.Segment], tests: dict[str, Difference], note: str
) -> Figure:
    by_outcome: dict[str, list[str]] = {}
    for name, test in tests.items():
        outcome = _SEGMENT_WORDS.get(test.verdict, test.verdict)
        by_outcome.setdefault(outcome, []).append(name)
    findings = [
        f"{outcome} for {joined(names) if len(names) <= GROUPS_NAMED else f'{len(names)} groups'}"
        for outcome, names in by_outcome.items()
    ]
    title = brief.metric.title(brief.k)
    return certainty.by_segment(
        brief.pair.by_user_segment(brief.key, parts),
        replace(brief.metric, label=title),
        f"On {title}, {named(brief.candidate)} is {'; '.join(findings) or 'not tested by segment'}",
        f"{note} {certainty.INTERVALS}",
        looks_of(brief.pair.runs),
    )


def _example(brief: Brief, heading: str, rule: str, row: int) -> Example:
    fold = brief.comparison.fold
    own = fold.histories(np.array([row]))
    strongest = own.indices[np.argsort(-own.data, kind="stable")[:HISTORY_SHOWN]]
    titles = "; ".join(map(shortened, fold.data.item_labels[fold.catalogue[strongest]]))
    history = f"Their history has {counted(own.nnz, 'item')}, such as {titles}."
    nothing = "They have no history to learn from."
    if fold.has_cases:
        some = ", such as" if own.nnz > HISTORY_SHOWN else ":"
        history = f"The lists were made from {counted(own.nnz, 'item')}{some} {titles}."
        nothing = "None of the given items is in the training data."
    return Example(
        f"{heading}: {users.id_of(fold, row)}" if brief.user_ids else heading,
        rule,
        history if own.nnz else nothing,
        [_listing(brief, run, row) for run in brief.pair.runs],
    )


def _listing(brief: Brief, run: Run, row: int) -> Listing:
    top_k, tally = brief.comparison.top_k(run), brief.comparison.measured(run, brief.key).tally
    assert tally
    # Only titles and hits are shown, and binary gain applies to any data.
    plain = replace(top_k, scoring=replace(top_k.scoring, gain="binary"))
    table = breakdowns.user_list(plain, row).head(min(LONGEST_LIST, top_k.list_lengths[row]))
    figure = f"{brief.metric.title(brief.k)} {brief.metric.format(tally.per_user[row])}"
    places = list(zip(map(shortened, table["title"]), table["hit"], strict=True))
    return Listing(run.name, look_of(run).colour, figure, places)
