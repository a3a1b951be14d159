"""Compare's charts. Each title states the finding, and the caption says what is plotted."""

from dataclasses import replace

from lmf.charts import certainty, gains, lists
from lmf.charts.style import Figure, looks_of
from lmf.data.interactions import with_currency
from lmf.metrics import breakdowns
from lmf.metrics.ratings import hit_rate_by_rating
from lmf.metrics.registry import METRICS
from lmf.report.brief import Brief
from lmf.report.words import value_noun
from lmf.study.verdict import WITHHELD, Verdict, named


def findings_of(brief: Brief) -> dict[str, Figure]:
    """Those that the data allows, by name."""
    found = {
        "differences": _differences(brief),
        "windows": _windows(brief),
        "money": _money(brief),
        "ratings": _ratings(brief),
        "gain": _gain(brief),
        "coverage": _coverage(brief),
        "novelty": _novelty(brief),
    }
    return {name: figure for name, figure in found.items() if figure}


def _differences(brief: Brief) -> Figure | None:
    comparison, reference = brief.comparison, brief.reference
    table = comparison.difference_table(brief.key, reference)
    if table.empty:
        return None
    verdicts, metric = list(table["verdict"]), brief.metric.title(brief.k)
    on = f"{named(reference)} on {metric}"
    ahead = verdicts.count("better")
    if len(verdicts) == 1:
        only = next(run for run in comparison.runs if run.name == table["run"][0])
        title = f"{Verdict(comparison, only, reference, brief.key).headline} on {metric}"
    elif set(verdicts) == {WITHHELD}:
        title = f"No run can be compared fairly with {on}"
    elif ahead:
        title = f"{ahead} of {len(verdicts)} runs {'beats' if ahead == 1 else 'beat'} {on}"
    else:
        title = f"No run is clearly better than {on}"
    looks = looks_of(comparison.runs)
    figure = certainty.differences(table, brief.metric, brief.k, reference.name, looks)
    return _retitled(replace(figure, note=f"{figure.note} {brief.metric.advice}"), title)


def _windows(brief: Brief) -> Figure | None:
    agreement = brief.verdict.agreement.removesuffix(".")
    if not agreement:
        return None
    return _retitled(_by_window(brief, brief.key), f"{agreement} on {brief.metric.title(brief.k)}")


def _money(brief: Brief) -> Figure | None:
    if brief.why_undefined("revenue") or (brief.key == "revenue" and brief.verdict.agreement):
        return None
    own, other = (
        with_currency(brief.figure(run, "revenue"), brief.study.data.currency)
        for run in brief.pair.runs
    )
    fold = brief.comparison.fold
    finding = (
        f"has a matched revenue of {own} per {fold.noun if fold.has_cases else brief.user_noun}"
    )
    return _titled(brief, _by_window(brief, "revenue"), finding, other)


def _by_window(brief: Brief, key: str) -> Figure:
    """A single test part has one mark for each run."""
    pair, metric, looks = brief.pair, METRICS[key].on(brief.study.data), looks_of(brief.pair.runs)
    if len(pair.folds) > 1:
        noun = brief.study.options.part_noun
        figure = certainty.by_window(pair.by_window(key), metric, brief.k, noun, looks)
    else:
        figure = certainty.estimates(pair.estimates([key]), metric, brief.k, looks)
    return replace(figure, note=f"{metric.meaning} {figure.note}")


def _ratings(brief: Brief) -> Figure | None:
    if brief.why_undefined("rhr"):
        return None
    table = brief.pair.cached_breakdown(hit_rate_by_rating)
    top = table[table["rating"] == table["rating"].max()]
    own, other = (METRICS["rhr"].format(rate) for rate in top["rate"])
    noun = value_noun(brief.study)
    which = f"{'rated' if noun == 'rating' else f'whose {noun} is'} {top['label'].iloc[0]}"
    figure = lists.hit_rate_by_rating(table, noun, brief.k, looks_of(brief.pair.runs))
    return _titled(brief, figure, f"has a hit rate (rHR) of {own} on items {which}", other)


def _gain(brief: Brief) -> Figure | None:
    if brief.why_undefined("dcg"):
        return None
    table = brief.pair.cached_breakdown(breakdowns.mean_gain_by_position)
    own, ideal = (brief.figure(brief.candidate, key) for key in ("dcg", "idcg"))
    # If the ideal is much higher, the runs' lines would overlap at the bottom of the chart.
    is_near = table["dcg"].max() >= table["idcg"].max() / 2
    figure = gains.mean_gain(table, looks_of(brief.pair.runs), with_ideal=is_near)
    finding = f"has a DCG of {own} out of an ideal {ideal}"
    return _titled(brief, figure, finding, brief.figure(brief.reference, "dcg"))


def _coverage(brief: Brief) -> Figure | None:
    share = brief.figure(brief.candidate, "item_coverage")
    return _trade_off(brief, "item_coverage", f"has an item coverage of {share}")


def _novelty(brief: Brief) -> Figure | None:
    test = brief.difference("novelty")
    how = {"better": "less", "worse": "more"}.get(test.verdict if test else "")
    opening = f"lists items that are {how} popular: its novelty is" if how else "has a novelty of"
    return _trade_off(brief, "novelty", f"{opening} {brief.figure(brief.candidate, 'novelty')}")


def _trade_off(brief: Brief, key: str, finding: str) -> Figure | None:
    if brief.why_undefined(key):
        return None
    is_accuracy = brief.metric.is_accuracy and brief.metric.direction > 0
    accuracy = brief.key if is_accuracy and not brief.why_undefined(brief.key) else "hr"
    shown = brief.comparison
    shown = shown if brief.reference.spec.model == "random" else shown.without_random
    points, looks = shown.points(key, accuracy), looks_of(shown.runs)
    figure = lists.trade_off(points, key, accuracy, brief.k, looks)
    return _titled(brief, figure, finding, brief.figure(brief.reference, key))


def _titled(brief: Brief, figure: Figure, finding: str, other: str) -> Figure:
    against = f"against {other} for {named(brief.reference)}"
    return _retitled(figure, f"{named(brief.candidate)} {finding}, {against}")


def _retitled(figure: Figure, finding: str) -> Figure:
    return replace(figure, title=finding, note=f"{figure.title}. {figure.note}")
