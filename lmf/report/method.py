"""The report's last section: the limits of the results, and how they were computed."""

import platform
from dataclasses import dataclass
from functools import cache
from importlib.metadata import version

from lmf.charts.style import look_of
from lmf.data.fold_facts import judged_users, period_words, window_words
from lmf.data.notices import all_notices
from lmf.data.split_options import BACKTEST
from lmf.errors import without_flag
from lmf.handover import reproduce
from lmf.ingest.samples import SAMPLES
from lmf.ingest.summary import steps_of
from lmf.metrics.certainty import SWAPS
from lmf.models.registry import FLOORS, SIMPLE_RULES
from lmf.report.brief import Brief
from lmf.report.scorecard import Cell, cell_of
from lmf.report.words import (
    TEST_BIAS,
    beyond_models_words,
    counted,
    joined,
    looks_words,
    new_users_words,
    repeats_words,
    value_noun,
)
from lmf.study.runs import IMPORTED, Run
from lmf.study.study import Study
from lmf.study.verdict import named
from lmf.version import VERSION

OFFLINE = (
    "These are offline results: they show how well past choices are predicted. They do not "
    "guarantee revenue, clicks or satisfaction. Only a live test can measure those."
)
_UNSEEN = (
    "A recommended item that the user did not choose counts as a miss, although the user may never "
    "have seen it. That favours popular items, and the system that was in use when the data was "
    "logged."
)
_LIBRARIES = ("numpy", "scipy", "numba", "implicit", "optuna")


@dataclass(frozen=True)
class Entrant:
    name: str
    colour: str
    figure: Cell
    effort: str
    settings: str
    command: str


@dataclass(frozen=True)
class Method:
    limits: list[str]
    facts: dict[str, str]
    entrants: list[Entrant]


def method_of(brief: Brief) -> Method:
    study = brief.comparison.study
    tested = len(brief.comparison.differences(brief.key, brief.reference))
    corrected = f" Holm's correction adjusts for testing {tested} runs." * (tested > 1)
    among = "all items" if study.options.counts_repeats else "all items that are new to the user"
    units = "users" + ", each with all their baskets" * study.options.has_cases
    if study.options.has_cases and not study.options.counts_repeats:
        among = "all items but the given ones"
    facts = {
        "Data": _data(study),
        "Rows dropped": _dropped(study),
        "Split": _split(study),
        "What no model can change": _beyond_models(study),
        "Scoring": f"Lists hold {counted(brief.k, 'item')}, ranked among {among}. "
        f"{_options(brief)}",
        "Statistics": f"The 95% confidence intervals come from the variation between {units}. They "
        "are Wilson intervals for values from 0 to 1, and otherwise t intervals that allow for "
        f"skew. Each run is tested against {named(brief.reference)} on the same users, with "
        f"{SWAPS:,} random permutations.{corrected}",
        "Versions": _versions(),
    }
    return Method(_limits(brief), facts, [_entrant(brief, run) for run in brief.comparison.runs])


def credit_of(study: Study) -> str:
    sample = SAMPLES.get(study.dataset.sample or "")
    return sample.credit if sample else ""


def _limits(brief: Brief) -> list[str]:
    study, candidate = brief.comparison.study, brief.candidate
    looks = study.looks_at_test
    warning = f" {TEST_BIAS}" * (looks > 1)
    limits = [OFFLINE, _UNSEEN, looks_words(study) + warning]
    if study.method not in ("time", BACKTEST) and study.data.given_test is None:
        limits.append(
            "The split ignores time, so a model may be trained on events that happened after the "
            "test events."
        )
    if study.options.folds > 1:
        limits.append(
            "Each fold takes the default settings from its own training rows. Tuned settings were "
            "scored on validation rows alone, but those fits also trained on other folds' test "
            "rows."
        )
    limits += _departures(brief)
    if study.rules:
        limits.append(f"Item rules apply to every run's lists: {study.rules.words}.")
    tunable = [run for run in brief.comparison.runs if run.spec.model not in (*FLOORS, IMPORTED)]
    if neglected := [named(run) for run in tunable if run.trials < candidate.trials]:
        limits.append(f"{named(candidate)} was tuned with more trials than {joined(neglected)}.")
    if all(run == candidate or run.spec.model in SIMPLE_RULES for run in tunable):
        limits.append("No tuned baseline is in this report, and a simpler model may do as well.")
    for run in brief.comparison.runs:
        limits += [f"{run.name}: {text}" for text in brief.comparison.notices(run)]
    return [*limits, *map(without_flag, all_notices(study.split))]


def _departures(brief: Brief) -> list[str]:
    """Those of the candidate if it is LMF, and otherwise those of the best run of LMF."""
    comparison = brief.comparison
    ours = [run for run in comparison.runs if run.spec.fits_sliders and not run.spec.is_outdated]
    run = brief.candidate if brief.candidate in ours else ours and comparison.best(brief.key, ours)
    if not run:
        return []
    if departures := run.spec.make_model().departures():
        return [
            f"{named(run)} differs from the LMF paper (Johnson, 2014): {'; '.join(departures)}."
        ]
    return [f"{named(run)} is the model of the LMF paper (Johnson, 2014), with no changes."]


def _data(study: Study) -> str:
    data = study.data
    return (
        f"{study.dataset.name}: {counted(len(data), 'user-item pair')}, from "
        f"{counted(data.n_users, 'user')} and {counted(data.n_items, 'item')}."
    )


def _dropped(study: Study) -> str:
    """Reasons and counts alone: the examples would reveal users' ids."""
    sentences = []
    for account in filter(None, (study.dataset.summary, study.dataset.summary.get("test"))):
        steps = steps_of(account)
        reasons = "; ".join(f"{step['reason']}: {step['rows']:,}" for step in steps)
        rows = f"{counted(account['funnel']['rows'], 'row')} in {account['name']}"
        sentences.append(
            f"Of {rows}, some were dropped or merged ({reasons})."
            if steps
            else f"None of the {rows}."
        )
    return " ".join(sentences)


def _split(study: Study) -> str:
    folds, options = study.folds("test"), study.options
    given = "The test set is a separate file. The validation set is taken from the main file."
    how = options.methods[study.method] if study.data.given_test is None else given
    sizes = joined([f"{size:,} for {part}" for part, size in study.split.sizes.items()])
    fitting = "Models are tuned on validation, then fitted again on train and validation."
    if len(folds) > 1:
        fitting = (
            f"Models are tuned on validation, then fitted again for each {options.part_noun}. A "
            f"figure is the mean over all {folds[0].noun}s and {options.part_noun}s."
        )
    if period := period_words(folds):
        how += (
            f" Test is {period}, in {counted(len(folds), 'window')} of {options.horizon} days. "
            f"Validation is {period_words(study.folds('validation'))}."
        )
    else:
        how += f" The random seed is {study.seed}."
    cold = sum(fold.cold_pairs for fold in folds)
    if options.by_rows or options.has_cases:
        how += f" {repeats_words(folds)} {new_users_words(folds)}"
    return (
        f"{how} The numbers of user-item pairs are {sizes}. {fitting} The evaluation covers "
        f"{counted(judged_users(folds), folds[0].noun)}. Test pairs that no run can recommend "
        f"(cold start) count as misses, and there are {cold:,} of them."
    )


def _beyond_models(study: Study) -> str:
    folds = study.folds("test")
    names = [window_words(fold, number) for number, fold in enumerate(folds)]
    shares = [beyond_models_words(study, [fold]) or "almost nothing" for fold in folds]
    names = names if len(folds) > 1 else ["In test"]
    return " ".join(f"{name}: {words}." for name, words in zip(names, shares, strict=True))


def _options(brief: Brief) -> str:
    scoring = brief.comparison.scoring
    rated = brief.comparison.study.data.rating is not None
    threshold = f" The cHR threshold is {scoring.threshold:g}, on the {value_noun(brief.study)}."
    return (
        f"DCG uses {scoring.gain} gain, item similarity is based on {scoring.similarity}, and "
        f"novelty is measured in {scoring.novelty}." + threshold * rated
    )


def _entrant(brief: Brief, run: Run) -> Entrant:
    comparison, spec = brief.comparison, run.spec
    effort = f"Best of {counted(run.trials, 'trial')}" if run.trials else "Not tuned"
    effort = "Nothing to tune" if spec.model in FLOORS else effort
    return Entrant(
        run.name,
        look_of(run).colour,
        cell_of(brief.metric, comparison.estimate(run, brief.key)),
        "Not known" if spec.model == IMPORTED else effort,
        f"{spec.model_label}: {spec.settings}. {run.note}".strip(),
        reproduce.command(comparison.study, spec, "test", comparison.scoring),
    )


@cache
def _versions() -> str:
    libraries = ", ".join(f"{name} {version(name)}" for name in _LIBRARIES)
    return f"LMF Lab {VERSION}, Python {platform.python_version()}, {libraries}."
