"""The public functions."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from datetime import date
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, Unpack

import pandas as pd

from lmf.api.compared import Compared, verdict_of
from lmf.api.contenders import RunCollector, contenders_of
from lmf.api.feedback import progress_bar, reading_notices, warn
from lmf.api.keywords import ReadKeywords, ScoringKeywords, keywords_of, scoring_of
from lmf.api.studies import Place, remember_origin, require_split, study_of
from lmf.data.interactions import Interactions
from lmf.data.item_rules import NO_RULES, ItemRules
from lmf.data.notices import advice, split_notices
from lmf.data.split import Split, Stage, divide
from lmf.data.split_options import SplitOptions
from lmf.errors import InputError, require_choice, require_whole
from lmf.handover import saving
from lmf.handover.list_maker import ListMaker, repeats_advice, whole_fold
from lmf.handover.recommender import Recommender
from lmf.ingest.item_lists import ItemList, KnownItems, read_rules
from lmf.ingest.options import ReadOptions
from lmf.ingest.reading import Readable, read_source
from lmf.ingest.samples import file_and_items, sample_name
from lmf.ingest.source import Source
from lmf.metrics.registry import FOLD_IN, METRICS
from lmf.metrics.scoring import Scoring
from lmf.models.ownership import blamed, chosen_params
from lmf.models.registry import model_of
from lmf.models.settings import Range
from lmf.ranking.rank import warm_up
from lmf.ranking.rankings import DEPTH
from lmf.ranking.variety import require_variety
from lmf.report import deciding
from lmf.study.comparison import Comparison
from lmf.study.evaluation import fit_and_summarize, metric_keys
from lmf.study.training import train
from lmf.study.verdict import warnings_of

if TYPE_CHECKING:
    from lmf.api.tuned import Tuned

File = str | os.PathLike[str]
_STAGES = ("validation", "test")


@keywords_of(ReadOptions)
def read(
    data: File | pd.DataFrame,
    *,
    items: File | pd.DataFrame | None = None,
    test: File | pd.DataFrame | None = None,
    **options: Unpack[ReadKeywords],
) -> Interactions:
    """Read a file, a DataFrame or a sample such as "sample:movies". Options: docs/data.md.

    With `query`, `data` is a database URL.
    A DataWarning reports any rows that were dropped, and anything that had to be guessed.
    """

    def readable(given: Any) -> Any:
        return given if given is None or isinstance(given, Readable) else Source.of(given)

    chosen, titles, held_out = ReadOptions.from_json(options), readable(items), readable(test)
    if chosen.query is not None and not isinstance(data, str | os.PathLike):
        raise InputError("A query needs a database's address, as text, in place of the data.")
    with progress_bar():
        source, own_items = (
            (data, None) if isinstance(data, Readable) else file_and_items(data, chosen.query)
        )
        titles = own_items if titles is None else titles
        reading = read_source(source, chosen, items=titles, test=held_out)
    sources = {"data": source, "items": titles, "test": held_out}
    remember_origin(reading, chosen, sources, sample_name(data))
    warn(reading_notices(reading.summary))
    return reading.data


def split(
    data: Interactions,
    method: str = "holdout",
    seed: int = 0,
    *,
    cut: str | date | None = None,
    horizon: int | None = None,
    windows: int | None = None,
    repeats: str | None = None,
    fallback: str | None = None,
    folds: int = 1,
    only_items: ItemList | None = None,
    exclude_items: ItemList | None = None,
) -> Split:
    """Divide the data into train, validation and test. The options are in docs/splits.md."""
    day = None if cut is None else str(cut)
    options = SplitOptions(method, seed, day, horizon, windows, repeats, fallback, folds)
    with progress_bar():
        divided = divide(_require_data(data), options)
        notices = [*split_notices(divided), *advice(divided, options)]
    warn(notices)
    return divided.with_rules(_rules(data, only_items, exclude_items))


@keywords_of(Scoring)
def evaluate(
    model: Any,
    split: Split,
    *,
    stage: Stage = "test",
    metrics: Iterable[str] | None = None,
    variety: float = 0.0,
    **scoring: Unpack[ScoringKeywords],
) -> dict[str, Any]:
    """Fit the model and return what `lmf evaluate --json` prints.

    The model is a name such as "lmf", or any object with `fit` and `score`. For the stage "test"
    it is trained on train and validation, and for "validation" on train alone. The stage "sample"
    is validation on the sample of users that the dashboard's sliders use. `variety`, from 0 to 1,
    re-ranks each user's top 100 so that the first items are less similar.

    The fitted model's rows and columns are only the users and items that it was trained on, and
    not all those in the data. Their ids are `split.user_ids(stage)` and `split.item_ids(stage)`.
    `lmf.fit` gives a recommender that keeps track of them.
    """
    model = model_of(model)
    require_choice("The stage", stage, (*_STAGES, "sample"))
    choices, keys = scoring_of(scoring), metric_keys(metrics)
    folds = require_split(split).folds(stage)
    warn(model.notices(folds[0]))
    with progress_bar():
        warm_up()
        fitting = partial(train, depth=max(DEPTH, choices.k))
        return fit_and_summarize(model, folds, choices, keys, fitting, require_variety(variety))


@keywords_of(Scoring)
def compare(
    models: Mapping[str, Any] | Sequence[Any],
    split: Split,
    *,
    stage: Literal["validation", "test"] = "validation",
    goal: str = "ndcg",
    reference: str | None = None,
    metrics: Iterable[str] | None = None,
    workspace: Place = None,
    **scoring: Unpack[ScoringKeywords],
) -> Compared:
    """Evaluate several models, and DataFrames of another system's lists, on the same split.

    Copies of the models are fitted. If one fails, you get a warning and an entry in `errors`, and
    the others finish. The verdict compares the first run with `reference` on the metric `goal`. By
    default the reference is the lists if there are any, and otherwise the best of the other runs.

    With a `workspace`, the runs are kept for the dashboard, and the runs that are already kept on
    this split join the comparison.
    """
    require_choice("The stage", stage, _STAGES)
    require_choice("The goal", goal, deciding.DECIDERS)
    choices, keys, contenders = scoring_of(scoring), metric_keys(metrics), contenders_of(models)
    require_whole("K in a comparison", choices.k, 1, DEPTH)
    with progress_bar():
        study = study_of(split, workspace)
        kept = study.runs.kept() if workspace else []
        if not (contenders or kept):
            raise InputError("There is nothing to compare. Give at least one model.")
        if reference is not None:
            require_choice("The reference", reference, [*contenders, *(run.name for run in kept)])
        warm_up()
        collector = RunCollector(study, stage, keeping=bool(workspace))
        collector.add_given(contenders)
        collector.add_stored(kept)
        if len(contenders) < 2 and len(collector.runs) == 1:
            collector.add_stored(study.floors()[:1])
        if stage == "test":
            deciding.look_at_test(Comparison(study, collector.runs, stage, choices), goal)
        collector.finish()
        if any(METRICS[key].needs == FOLD_IN for key in keys):
            collector.measure_reactions(keys)
    warn(collector.notices)
    if not any(run.name in contenders or run.kept for run in collector.runs):
        nothing = InputError(f"No kept run can be evaluated on {stage}.")
        raise next(iter(collector.errors.values()), nothing)
    comparison = Comparison(study, collector.runs, stage, choices)
    warn(f"{run.name}: {notice}" for run in collector.runs for notice in comparison.notices(run))
    warn(warnings_of(comparison, collector.runs))
    verdict = verdict_of(comparison, list(contenders), goal, reference)
    return Compared(comparison, verdict, goal, keys, collector.errors)


@keywords_of(Scoring)
def tune(
    model: Any,
    split: Split,
    *,
    trials: int | None = None,
    seconds: float | None = None,
    stage: Literal["validation", "test"] = "validation",
    goal: str = "ndcg",
    space: Mapping[str, Range | Sequence[Any]] | None = None,
    seed: int = 0,
    paper_only: bool = False,
    workspace: Place = None,
    **scoring: Unpack[ScoringKeywords],
) -> "Tuned":
    """Search for the hyperparameters that give the best `goal` metric on validation.

    The result's `metrics` are those of `stage`, so the test set is used only if you ask for it.

    The model is a name such as "lmf", or a model. Hyperparameters that you gave to a built-in model
    stay fixed. `space` replaces the model's own search space, and holds a `Range` or a list of
    values for each hyperparameter. The search runs 25 trials, unless you give `trials` or
    `seconds`. With `paper_only`, LMF's search tries only the hyperparameters in its paper.

    With a `workspace`, the best run is kept for the dashboard, and the search can resume.
    """
    # Optuna is slow to import, and serving never needs it.
    from lmf.api.tuned import plan_for, result_of
    from lmf.tuning.runner import Runner
    from lmf.tuning.search import USUAL_TRIALS, Search, require_budget

    model = model_of(model)
    require_choice("The stage", stage, _STAGES)
    trials = USUAL_TRIALS if trials is None and seconds is None else trials
    require_budget(trials, seconds)
    plan = replace(plan_for(model, goal, scoring_of(scoring), seed), paper_only=paper_only)
    with progress_bar():
        study = study_of(split, workspace)
        search = Search(study, plan, chosen_params(model), space)
        warm_up()
        found = result_of(search, search.run(Runner(study), trials, seconds), stage)
    failed = found.trials[found.trials["state"] == "failed"]
    warn(f"Trials failed: {problem}" for problem in failed["problem"].unique())
    return found


def fit(
    model: Any,
    data: Interactions | Split,
    *,
    repeats: Literal["exclude", "count"] | None = None,
    stage: Literal["validation", "test"] = "validation",
    variety: float = 0.0,
    only_items: ItemList | None = None,
    exclude_items: ItemList | None = None,
) -> Recommender:
    """Fit a copy of the model to all the data, and return a recommender that knows the ids.

    With `repeats="count"`, a list may hold items that its user already has. `only_items`
    and `exclude_items` are the allow list and the block list: ids, titles, or a file of them.

    Given a split, the fit is the one that `evaluate` makes for `stage`, and `repeats` follows the
    split. For "validation" the model is trained on train, and for "test" on everything before the
    last test window.
    """
    model = model_of(model)
    require_choice("The stage", stage, _STAGES)
    if isinstance(data, Split):
        fold = data.fold(stage)
        if repeats not in (None, "count" if fold.counts_repeats else "exclude"):
            raise InputError("A split has its own rule for repeats. Give it to lmf.split.")
    else:
        fold = whole_fold(_require_data(data), repeats)
        warn(repeats_advice(data, repeats))
    rules, variety = _rules(fold.data, only_items, exclude_items), require_variety(variety)
    warn(model.notices(fold))
    with blamed(model):
        copy = model.with_params()
    with progress_bar():
        return Recommender(ListMaker.fitted(copy, fold).adjusted(rules, variety))


def load(path: File) -> Recommender:
    """Read a model file from `lmf fit` or `Recommender.save`. It runs no code from the file."""
    return Recommender(saving.read(Path(path)))


def _rules(data: Interactions, only: ItemList | None, exclude: ItemList | None) -> ItemRules:
    if only is None and exclude is None:
        return NO_RULES
    rules, notices = read_rules(KnownItems.of(data), only, exclude)
    warn(notices)
    return rules


def _require_data(given: object) -> Interactions:
    if not isinstance(given, Interactions):
        raise InputError(
            f"This needs data from lmf.read, and not {type(given).__name__}. Call lmf.read first."
        )
    return given
