"""One split of one data set, and every run on it."""

from collections.abc import Callable, Collection, Hashable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from functools import cache, partial
from operator import itemgetter
from typing import Any

import numpy as np
import pandas as pd

from lmf.data.fold import Fold
from lmf.data.interactions import Interactions
from lmf.data.item_rules import NO_RULES, ItemRules
from lmf.data.split import Split, Stage
from lmf.data.split_options import SplitOptions
from lmf.errors import InputError
from lmf.metrics.reactions import NOT_MEASURED
from lmf.metrics.registry import FOLD_IN, METRICS, measure_windows
from lmf.metrics.scoring import Scoring
from lmf.metrics.tally import Measured
from lmf.metrics.top_k import TopK
from lmf.models.base import Arrays, Model, Params
from lmf.models.budget import run_seconds
from lmf.models.registry import FLOORS, MODELS, SIMPLE_RULES, SLIDER_MODEL, make_model, stored_name
from lmf.ranking.list_windows import checked_lists, has_validation_lists
from lmf.ranking.reactions import ALL_REACTIONS, REACTIONS, Reactions
from lmf.runtime.cache import Cache
from lmf.runtime.control import progress, step
from lmf.study.dataset import Dataset
from lmf.study.fits import Fits, Place
from lmf.study.imports import lists_spec, rank_lists, require_known_items
from lmf.study.kept_runs import KeptRuns
from lmf.study.naming import digest, free_name
from lmf.study.reactions import measure_reactions
from lmf.study.results import Result, reactions_from, result_arrays, result_from
from lmf.study.runs import BY_TEST_WINDOW, BY_WINDOW, IMPORTED, SAW_TRAIN, SAW_VALIDATION, Run, Spec
from lmf.study.store import Built, Store
from lmf.study.training import varied

_FIGURES: Cache[tuple[Hashable, str, str, Stage, Scoring, str], Measured] = Cache(
    40,
    lambda found: sum(
        500 + (2 * one.tally.numerator.nbytes if one.tally else 0)
        for one in (found, *found.windows)
    ),
)


class Study:
    """It computes each result once, and keeps it in the store that it is given.

    Test may have several windows or folds. Where a method takes one `window`, the default is the
    last. The others cover them all.
    """

    def __init__(
        self,
        dataset: Dataset,
        options: SplitOptions,
        load_split: Callable[[], Split],
        store: Store,
        rules: ItemRules = NO_RULES,
        fits: Fits | None = None,
    ) -> None:
        self.dataset, self.options, self._load_split = dataset, options, load_split
        self.method, self.seed, self._fits = options.method, options.seed, fits or Fits()
        self.id, self.store, self.runs = store.split_id, store, KeptRuns(store)
        self.rules, self.rules_id = rules, digest(rules.only, rules.exclude) if rules else ""

    @property
    def split(self) -> Split:
        return self._load_split().with_rules(self.rules)

    @property
    def data(self) -> Interactions:
        """All the pairs. A fold's users and items are codes of its own `data`."""
        return self.split.data

    @property
    def leaks(self) -> bool:
        """Whether training depends on test rows. No split that is made today does."""
        return False

    @property
    def looks_at_test(self) -> int:
        return max(self.store.test_looks().values(), default=0)

    @property
    def live_stage(self) -> Stage:
        """The stage on which sliders and searches are evaluated."""
        return "validation" if self.fold("sample") is self.fold("validation") else "sample"

    def folds(self, stage: Stage) -> tuple[Fold, ...]:
        return self.split.folds(stage)

    def fold(self, stage: Stage, window: int = -1) -> Fold:
        return self.split.fold(stage, window)

    def spec(self, model: str = SLIDER_MODEL, params: Params | None = None) -> Spec:
        """Checked settings, with the defaults filled in."""
        made = make_model(model, params)
        return Spec(self.id, model, defaults_on(self.split, made), made.version)

    def spec_of(self, model: Model) -> Spec:
        """The same for a model object."""
        return Spec(self.id, stored_name(model), defaults_on(self.split, model), template=model)

    def floors(self) -> list[Run]:
        """Popularity and random, which every comparison includes."""
        return [Run(self.spec(name), MODELS[name].label) for name in FLOORS]

    def is_simple_rule(self, spec: Spec) -> bool:
        return spec.model in self._simple_models

    def can_react(self, spec: Spec) -> bool:
        """Whether its churn and responsiveness can be measured."""
        return not self.options.has_cases and spec.offers("fold_in")

    def simple_rules(self, besides: Sequence[Run] = ()) -> list[Run]:
        """Those that suit this split, at their defaults, unless they are among these runs.

        A tuned one stands for its default too. Popularity comes last.
        """
        names = [
            n for n in self._simple_models if self.options.is_timed or not MODELS[n].needs_times
        ]
        tuned = {run.spec.model for run in besides if run.trials and not run.is_tuned_elsewhere}
        taken = [run.name for run in besides]
        return [
            Run(spec, free_name(MODELS[spec.model].label, taken))
            for spec in map(self.spec, reversed(names))
            if spec.model not in tuned and all(run.spec != spec for run in besides)
        ]

    def existing_specs(self) -> list[Spec]:
        """The runs that one look at test covers, whether or not it shows them."""
        return [run.spec for run in (*self.runs.kept(), *self.simple_rules(), *self.floors())]

    def require_own(self, spec: Spec) -> None:
        if spec.split != self.id:
            raise InputError(
                "These runs come from different splits, so they were evaluated on different rows "
                "and cannot be compared."
            )

    def can_judge(self, spec: Spec, stage: Stage) -> bool:
        """Lists that were made with the validation rows cannot be evaluated on them.

        A run of an earlier algorithm has only the figures that were stored.
        """
        if spec.is_outdated:
            return self.has(spec.with_variety(0), stage) or self.has(spec, stage)
        return stage == "test" or spec.params.get("trained_on") not in (
            SAW_VALIDATION,
            BY_TEST_WINDOW,
        )

    def has(self, spec: Spec, stage: Stage) -> bool:
        return all(self.result(spec, stage, window) for window in self._windows(stage))

    def seconds_left(self, spec: Spec, stage: Stage) -> float:
        """The estimated time of the fits whose results are not stored, at the usual rates."""
        missing = [n for n in self._windows(stage) if not self.result(spec, stage, n)]
        if not missing or spec.model == IMPORTED or spec.is_outdated or spec.variety:
            return 0.0
        folds = [self.fold(stage, window) for window in missing]
        return run_seconds(spec.make_model(), folds, validating=stage != "test")

    def result(self, spec: Spec, stage: Stage, window: int = -1) -> Result | None:
        """The stored result, if there is an undamaged one."""
        return self._stored(
            spec,
            self._part(stage, window),
            lambda arrays: result_from(arrays, self.fold(stage, window)),
        )

    def reactions(self, spec: Spec, stage: Stage, window: int = -1) -> Reactions | None:
        return self._stored(spec, f"{self._part(stage, window)}-reactions", reactions_from)

    def has_reactions(
        self, spec: Spec, stage: Stage, keys: Collection[str] = ALL_REACTIONS
    ) -> bool:
        found = (self.reactions(spec, stage, window) for window in self._windows(stage))
        return all(one and one.skipped not in keys for one in found)

    def compute(
        self,
        spec: Spec,
        stage: Stage,
        on_epoch: Callable[[list[dict[str, float | None]]], None] | None = None,
        bar: Sequence[float] = (),
        traced: bool = True,
    ) -> Result:
        """The stored result or a new one, for the last window. See `results` for them all.

        A grid's fits are not `traced`, to save time. With `on_epoch`, such a fit is repeated.
        """
        if stage == "test":
            return self.results(spec, stage)[-1]
        stored = self.result(spec, stage)
        if stored and (stored.is_traced or on_epoch is None or spec.is_outdated):
            return stored
        return self._compute(
            spec, stage, 0, validating=True, traced=traced, bar=bar, on_epoch=on_epoch
        )

    def results(
        self, spec: Spec, stage: Stage, reactions: Collection[str] = (), *, is_seen: bool = True
    ) -> list[Result]:
        """One for each window, stored or new. On test that is a look, if it `is_seen`.

        Any of the `reactions` that are churn or responsiveness are measured too, right after each
        window's fit, so that only one model needs to be in memory.
        """
        self.require_own(spec)
        windows, results = range(len(self.folds(stage))), []
        if stage == "test" and is_seen and spec.id not in self.store.test_looks():
            self.store.look_at_test([spec.id])
        for window in windows:
            if not (result := self.result(spec, stage, window)):
                with step("Fit", window, len(windows)) if len(windows) > 1 else nullcontext():
                    if len(windows) > 1:
                        progress(f"Fitting {spec.model_label}")
                    result = self._compute(spec, stage, window, validating=stage != "test")
            if set(reactions) & set(REACTIONS) and self.can_react(spec):
                self._react(spec, stage, window, reactions)
            results.append(result)
        return results

    def import_lists(self, lists: pd.DataFrame, trained_on: str) -> tuple[Spec, list[str]]:
        """Store another system's lists, unless they are for other users. Also gives notices.

        Lists with windows or dates say themselves whether they can be evaluated on validation.
        """
        lists = checked_lists(lists, self.split)
        if "window" in lists:
            trained_on = BY_WINDOW if has_validation_lists(lists, self.split) else BY_TEST_WINDOW
        elif "date" in lists:
            trained_on = SAW_TRAIN if has_validation_lists(lists, self.split) else SAW_VALIDATION
        spec = lists_spec(self.id, lists, trained_on)
        results = [self._ranked(spec, lists, "test", window) for window in self._windows("test")]
        require_known_items(lists, self.split)
        self.store.save_lists(spec, lists)
        for window, result in enumerate(results):
            self.save(spec, self._part("test", window), result_arrays(result))
        return spec, [notice for result in results for notice in result.notices]

    def import_for(self, stage: Stage, lists: pd.DataFrame) -> Spec:
        """Import lists that were made to be evaluated on this stage."""
        spec, _ = self.import_lists(lists, SAW_VALIDATION if stage == "test" else SAW_TRAIN)
        if not self.can_judge(spec, stage):
            raise InputError(
                "The lists have no rows whose window is validation, and none that were made before "
                "it. Evaluate them on test."
            )
        return spec

    def lists(self, spec: Spec) -> pd.DataFrame:
        """An imported run's, as they were given."""
        return self.store.load_lists(spec.with_variety(0))

    def trust(self, spec: Spec, is_trusted: bool = True) -> None:
        """Record whether the user has confirmed that these lists never saw the test rows."""
        if is_trusted != self.is_trusted(spec):
            self.store.save(spec.with_variety(0), "trust", {"is_trusted": np.array(is_trusted)})

    def is_trusted(self, spec: Spec) -> bool:
        return bool(self.store.load(spec.with_variety(0), "trust", itemgetter("is_trusted")))

    def model_in_memory(self, spec: Spec, stage: Stage, window: int = -1) -> Model | None:
        return self._fits.in_memory(spec, self._place(stage, window))

    def model(self, spec: Spec, stage: Stage, window: int = -1) -> Model:
        return self._fits.model(spec, self._place(stage, window))

    def top_ks(self, spec: Spec, stage: Stage, scoring: Scoring) -> list[TopK]:
        return [
            TopK(result.rankings, scoring, self.reactions(spec, stage, window))
            for window, result in enumerate(self.results(spec, stage))
        ]

    def measure(self, spec: Spec, stage: Stage, scoring: Scoring, key: str) -> Measured:
        """Pooled over the windows."""
        if METRICS[key].needs == FOLD_IN and not self.has_reactions(spec, stage, [key]):
            if spec.model == IMPORTED or spec.variety or self.options.has_cases:
                return measure_windows(self.top_ks(spec, stage, scoring), key)
            possible = spec.is_outdated or spec.offers("fold_in")
            return Measured(None, reason=NOT_MEASURED if possible else "needs fold-in")
        return self._figure(spec, stage, scoring, key, partial(self.top_ks, spec, stage, scoring))

    @contextmanager
    def holding_figures(
        self, specs: Sequence[Spec], stage: Stage, scoring: Scoring, keys: Sequence[str]
    ) -> Iterator[None]:
        """Inside, no figure is computed twice, and these come from one reading of each run.

        On large data, a report's figures and rankings do not fit in the caches.
        """
        with _FIGURES.holding():
            for done, spec in enumerate(specs):
                progress("Computing the metrics", done / len(specs))
                windows = cache(partial(self.top_ks, spec, stage, scoring))
                for key in keys:
                    if METRICS[key].needs != FOLD_IN:
                        self._figure(spec, stage, scoring, key, windows)
            yield

    def save(self, spec: Spec, part: str, arrays: Arrays) -> None:
        self.store.save(spec, self._with_rules(part), arrays)

    @property
    def _simple_models(self) -> list[str]:
        """Buy again and Viewed list a user's own items, so they count only where repeats do."""
        own, counted = ("viewed", "together") if self.options.has_cases else ("repeat", None)
        wanted = {"popularity", "recent", counted, own if self.options.counts_repeats else None}
        return [name for name in SIMPLE_RULES if name in wanted]

    def _figure(
        self, spec: Spec, stage: Stage, scoring: Scoring, key: str, top_ks: Callable[[], list[TopK]]
    ) -> Measured:
        return _FIGURES.get_or_make(
            (self.store.key, spec.id, self.rules_id, stage, scoring, key),
            lambda: measure_windows(top_ks(), key),
        )

    def _compute(self, spec: Spec, stage: Stage, window: int, **watching: Any) -> Result:
        if spec.variety:
            plain = spec.with_variety(0)
            stored = self.result(plain, stage, window)
            if not stored or (stage != "test" and not stored.is_traced):
                stored = self._compute(plain, stage, window, **watching)
            result = varied(stored, spec.variety)
        elif spec.model == IMPORTED:
            result = self._ranked(spec, self.lists(spec), stage, window)
        else:
            result = self._fits.result(spec, self._place(stage, window), **watching)
        self.save(spec, self._part(stage, window), result_arrays(result))
        return result

    def _ranked(self, spec: Spec, lists: pd.DataFrame, stage: Stage, window: int) -> Result:
        key = (self.store.key, spec.id)
        return rank_lists(lists, key, self.split, stage, window, self._fits.depth)

    def _react(self, spec: Spec, stage: Stage, window: int, keys: Collection[str]) -> None:
        stored = self.reactions(spec, stage, window)
        if not stored or stored.skipped in keys:
            fitted = (self.model(spec, stage, window), self.fold(stage, window))
            found = measure_reactions(*fitted, self._fits.depth, ALL_REACTIONS if stored else keys)
            self.save(spec, f"{self._part(stage, window)}-reactions", vars(found))

    def _windows(self, stage: Stage) -> range:
        return range(self.options.test_parts if stage == "test" else 1)

    def _part(self, stage: Stage, window: int) -> str:
        """What a fold is called in the names of files: validation, test, test2 and so on."""
        number = self._windows(stage)[window] + 1
        return f"{stage}{number if number > 1 else ''}"

    def _place(self, stage: Stage, window: int) -> Place:
        part = self._part("validation" if stage == "sample" else stage, window)
        fold = self.fold(stage, window)
        return Place(fold, (self.store.key, part), leaking_into(self.split, fold))

    def _with_rules(self, part: str) -> str:
        return f"{part}-{self.rules_id}" if self.rules else part

    def _stored(self, spec: Spec, part: str, build: Callable[[Arrays], Built]) -> Built | None:
        self.require_own(spec)
        return self.store.load(spec, self._with_rules(part), build)


def defaults_on(split: Split, model: Model) -> Params:
    """A model's settings. Defaults come from the data that validation trains on."""
    return model.defaults_for(_source_of_defaults(split))


def leaking_into(split: Split, fold: Fold) -> Fold | None:
    """In cross-validation, the defaults have seen the test rows of every fold but the first."""
    is_later = split.options.folds > 1 and fold in split.unchecked_folds("test")[1:]
    return _source_of_defaults(split) if is_later else None


def _source_of_defaults(split: Split) -> Fold:
    (fold,) = split.unchecked_folds("validation")
    return fold if fold.train.nnz else split.fold("test", 0)
