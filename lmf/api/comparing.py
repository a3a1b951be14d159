"""`lmf.compare`, and what it returns."""

import html
import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from datetime import date
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, Unpack

import pandas as pd

from lmf.api.contenders import RunCollector, contenders_of, is_dated, split_for_all
from lmf.api.feedback import progress_bar, warn
from lmf.api.keywords import ScoringKeywords, keywords_of, scoring_of
from lmf.api.studies import Place, require_split, study_of
from lmf.data.split import Split
from lmf.data.split_options import BACKTEST
from lmf.errors import InputError, require_choice, require_whole
from lmf.handover.ids import Id
from lmf.ingest.table import cell_text
from lmf.metrics.registry import FOLD_IN, METRICS
from lmf.metrics.scoring import Scoring
from lmf.ranking.list_windows import require_backtest_for
from lmf.ranking.rank import warm_up
from lmf.ranking.rankings import DEPTH
from lmf.report import deciding
from lmf.study.comparison import Comparison
from lmf.study.decision import Action, Decision, best_simple_rule, choose_pair
from lmf.study.evaluation import metric_keys
from lmf.study.runs import IMPORTED
from lmf.study.verdict import Verdict, warnings_of

if TYPE_CHECKING:
    import altair as alt

SHOWN_METRICS = ("ndcg", "precision", "recall", "hr", "revenue", "item_coverage", "novelty")
_STAGES = ("validation", "test")


class Compared:
    """The results of several runs on the validation set or the test set of one split."""

    def __init__(
        self,
        comparison: Comparison,
        verdict: Verdict | None,
        goal: str,
        keys: Sequence[str],
        errors: Mapping[str, InputError],
    ) -> None:
        self._comparison, self._verdict, self._goal, self._keys = comparison, verdict, goal, keys
        self.errors = dict(errors)
        """For each run that failed, its error. The model's own exception is its `__cause__`."""

    @cached_property
    def table(self) -> pd.DataFrame:
        """A row for each run and a column for each metric. One that does not apply is NaN."""
        runs, measured = self._comparison.runs, self._comparison.measured
        rows = [[measured(run, key).value for key in self._keys] for run in runs]
        names = pd.Index([run.name for run in runs], name="run")
        return pd.DataFrame(rows, names, list(self._keys), float)

    @cached_property
    def intervals(self) -> pd.DataFrame:
        """Each value with its 95% confidence interval, or with the reason why it is NaN.

        The columns are metric, run, value, low, high and reason.
        """
        return self._comparison.estimates(self._keys)

    @property
    def verdict(self) -> str:
        """Whether the first model is better than the reference on the goal, by a paired test.

        It also covers the best simple rule and the best of the other runs. It ends with a warning
        about anything that makes the comparison unfair.
        """
        if (verdict := self._verdict) is None:
            return "There is no verdict, because there is only one run."
        doubts = warnings_of(verdict.comparison, [verdict.candidate, verdict.reference])
        return " ".join([*Decision(verdict).sentences, *doubts])

    @property
    def decision(self) -> Action | None:
        """What the report would advise: keep, test, undecided or withheld."""
        return Decision(self._verdict).action if self._verdict else None

    @property
    def advised(self) -> str | None:
        """The name of the run to keep or to test."""
        run = self._verdict and Decision(self._verdict).advised
        return run.name if run else None

    def per_user(self, metric: str | None = None) -> pd.DataFrame:
        """A row for each evaluated user and a column for each run. The default metric is the goal.

        With several windows or folds, the index is the user and the window.
        """
        (key,) = metric_keys(metric or self._goal)
        table = self._comparison.per_user([key])
        if key not in table:
            reason = self._comparison.measured(self._comparison.runs[0], key).reason
            cause = reason or "it describes all the lists together"
            raise InputError(f"{METRICS[key].label} has no value for each user: {cause}.")
        index = ["user", "window"] if "window" in table else ["user"]
        return table.pivot(index=index, columns="run", values=key)[self.table.index]

    def chart(
        self,
        name: str = "estimates",
        *,
        metric: str | None = None,
        run: str | None = None,
        user: Id | None = None,
    ) -> "alt.TopLevelMixin":
        """One of Compare's charts, as an Altair chart. docs/library.md lists the names.

        Charts that can show any metric take `metric`, and by default show the goal. Charts of one
        run take `run`, and by default show the first.
        """
        from lmf.api.charts import named_chart  # Altair is slow to import.

        runs = {one.name: one for one in self._comparison.runs}
        first = self._comparison.runs[0]
        pair = (
            (self._verdict.candidate, self._verdict.reference) if self._verdict else (first, first)
        )
        require_choice("The run", run or pair[0].name, runs)
        (key,) = metric_keys(metric or self._goal)
        shown, user_id = runs[run] if run else pair[0], None if user is None else cell_text(user)
        return named_chart(name, self._comparison, key, pair[1], shown, user_id)

    def report(
        self,
        path: str | os.PathLike[str],
        *,
        heading: str = "",
        notes: str = "",
    ) -> Path:
        """Write the HTML report on the verdict's two runs. It needs stage="test"."""
        from lmf.report import document
        from lmf.report.brief import Brief

        if self._comparison.stage != "test":
            raise InputError(
                'A report is made from test results. Call lmf.compare with stage="test".'
            )
        if (verdict := self._verdict) is None:
            raise InputError("A report needs two different runs.")
        pair = (verdict.candidate, verdict.reference)
        with progress_bar():
            made = document.compose(Brief(verdict.comparison, *pair, self._goal, heading, notes))
        document.save(made, Path(path))
        return Path(path)

    def __repr__(self) -> str:
        return "\n".join([self.verdict, self._caption, self._shown().to_string(), *self._failures])

    def _repr_html_(self) -> str:
        verdict, *notes = map(html.escape, [self.verdict, self._caption, *self._failures])
        below = "".join(f"<p>{note}</p>" for note in notes)
        return f"<div><p><b>{verdict}</b></p>{self._shown().to_html()}{below}</div>"

    @property
    def _caption(self) -> str:
        stage, count = self._comparison.stage, len(self._keys)
        metrics = "the metric" if count == 1 else f"all {count} metrics"
        split = self._comparison.study.split.words
        return (
            f"These results are on the {stage} set ({split}). The attribute .table has {metrics}."
        )

    @property
    def _failures(self) -> list[str]:
        return [f"{name}: {error}" for name, error in self.errors.items()]

    def _shown(self) -> pd.DataFrame:
        table, k = self.table.dropna(axis=1, how="all"), self._comparison.scoring.k
        usual = [key for key in dict.fromkeys((self._goal, *SHOWN_METRICS)) if key in table]
        keys = list(table) if len(table.columns) <= len(SHOWN_METRICS) else usual
        texts = {
            metric.title(k): table[metric.key].map(metric.format, "ignore").fillna("–")
            for metric in (METRICS[key].on(self._comparison.study.data) for key in keys)
        }
        return pd.DataFrame(texts, table.index).rename_axis(None)


@keywords_of(Scoring)
def compare(
    models: Mapping[str, Any] | Sequence[Any],
    split: Split,
    *,
    stage: Literal["validation", "test"] | None = None,
    goal: str = "ndcg",
    reference: str | None = None,
    lists_date: str | date | None = None,
    trust_lists: bool = False,
    metrics: Iterable[str] | None = None,
    workspace: Place = None,
    **scoring: Unpack[ScoringKeywords],
) -> Compared:
    """Evaluate models, fitted recommenders and DataFrames of another system's lists on one split.

    Copies of the models are fitted. If one fails, you get a warning and an entry in `errors`, and
    the others finish. The verdict compares the first model with `reference` on the metric `goal`.
    By default the reference is the lists or the recommender, and otherwise the best simple rule.

    In a backtest, lists need a date, such as `lists_date`, and a recommender knows its own. The
    windows then move after that date, unless you chose the cut, and the default stage is test.
    Otherwise it is validation. `trust_lists` confirms that the lists never saw the held-out rows.

    With a `workspace`, the runs are kept for the dashboard, and the runs that are already kept on
    this split join the comparison.
    """
    require_choice("The goal", goal, deciding.DECIDERS)
    choices, keys = scoring_of(scoring), metric_keys(metrics)
    contenders = contenders_of(models, lists_date)
    has_dates = require_split(split).method == BACKTEST and any(map(is_dated, contenders.values()))
    require_choice("The stage", stage := stage or ("test" if has_dates else "validation"), _STAGES)
    require_backtest_for(lists_date, split)
    require_whole("K in a comparison", choices.k, 1, DEPTH)
    with progress_bar():
        study = study_of(split_for_all(contenders.values(), split), workspace)
        kept = study.runs.kept() if workspace else []
        if not (contenders or kept):
            raise InputError("There is nothing to compare. Give at least one model.")
        if reference is not None:
            require_choice("The reference", reference, [*contenders, *(run.name for run in kept)])
        warm_up()
        collector = RunCollector(study, stage, bool(workspace), trust_lists)
        collector.add_given(contenders)
        collector.add_stored(kept)
        if stage == "test":
            deciding.look_at_test(Comparison(study, collector.runs, stage, choices), goal)
        collector.finish()
        if any(METRICS[key].needs == FOLD_IN for key in keys):
            collector.measure_reactions(keys)
        warn(collector.notices)
        if not collector.runs:
            nothing = InputError(f"No kept run can be evaluated on {stage}.")
            raise next(iter(collector.errors.values()), nothing)
        verdict = _verdict(
            Comparison(study, collector.runs, stage, choices), list(contenders), goal, reference
        )
    is_alone = len(contenders) < 2 and len(collector.runs) == 1
    comparison = (
        verdict.comparison
        if verdict and is_alone
        else Comparison(study, collector.runs, stage, choices)
    )
    warn(f"{run.name}: {notice}" for run in collector.runs for notice in comparison.notices(run))
    warn(warnings_of(comparison, collector.runs))
    return Compared(comparison, verdict, goal, keys, collector.errors)


def _verdict(
    comparison: Comparison, given: Sequence[str], goal: str, reference: str | None
) -> Verdict | None:
    """The candidate is the first model. The best simple rule joins the verdict's comparison."""
    study, runs, scoring = comparison.study, list(comparison.runs), comparison.scoring
    rule = best_simple_rule(study, [*runs, *study.simple_rules(runs)], scoring, goal)
    runs += [rule] if rule and rule not in runs else []
    if reference not in (None, *given):  # One that was given may have failed.
        require_choice("The reference", reference, [run.name for run in runs])
    if len({run.spec for run in runs}) < 2:
        return None
    to_beat = next((run for run in runs if run.name == reference), None)
    rest = [run for run in comparison.runs if not to_beat or run.spec != to_beat.spec] or runs[-1:]
    first = next((run for run in rest if to_beat or run.spec.model != IMPORTED), rest[0])
    (judged := replace(comparison, runs=runs)).finish()
    return Verdict(judged, *choose_pair(study, runs, scoring, goal, first, to_beat), goal)
