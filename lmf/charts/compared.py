"""The charts of several runs, for Compare, Train and notebooks."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from lmf.charts import certainty, gains, lists, reactions
from lmf.charts.style import FAINT, Figure, Looks, look_of, looks_of
from lmf.errors import InputError
from lmf.explain import one_user, users
from lmf.metrics import breakdowns, segments
from lmf.metrics.certainty import FEWEST_USERS
from lmf.metrics.ratings import hit_rate_by_rating
from lmf.metrics.registry import METRICS, NO_INTERVAL, Metric
from lmf.metrics.segments import Segment
from lmf.metrics.tally import Tally, as_clause
from lmf.study.comparison import Comparison
from lmf.study.runs import Run


class NotDrawn(InputError):
    """Why a chart does not apply to these runs or this data."""


@dataclass(frozen=True)
class CompareCharts:
    comparison: Comparison
    key: str
    """The metric of the charts that can show any."""
    reference: Run
    """The run to beat."""
    has_faint_reference: bool = False

    def estimates(self) -> Figure:
        self._require(self.key)
        table = self.comparison.estimates([self.key])
        return certainty.estimates(table, self._metric, self._k, self._looks)

    def windows(self) -> Figure:
        if len(self.comparison.folds) == 1:
            raise NotDrawn("These figures come from one window or fold. Test may have several.")
        self._require(self.key)
        table, noun = self.comparison.by_window(self.key), self.comparison.study.options.part_noun
        return certainty.by_window(table, self._metric, self._k, noun, self._looks)

    def differences(self) -> Figure:
        self._require_tests()
        table = self.comparison.difference_table(self.key, self.reference)
        return certainty.differences(table, self._metric, self._k, self.reference.name, self._looks)

    def wins(self) -> Figure:
        self._require_tests()
        table = self.comparison.difference_table(self.key, self.reference)
        return certainty.wins_and_losses(table, self._metric)

    def user_differences(self, run: Run) -> Figure:
        table = self.comparison.user_differences(self.key, run, self.reference)
        if table.empty:
            raise NotDrawn(f"No user has a {self._metric.label} from both runs.")
        noun = self.comparison.fold.noun
        return certainty.user_differences(table, self._metric, self._k, look_of(run), noun)

    def activity(self) -> Figure:
        folds = self.comparison.folds
        parts = segments.user_segments(*folds)
        if folds[0].has_cases:
            note = f"{folds[0].noun.title()}s are grouped by their given items that training has."
            return self._by_users(parts, "given items", note)
        note = "Returning users form three groups, by their number of training items."
        if parts[-1].name == segments.NEW_USERS:
            fate = "the same recent bestsellers" if folds[0].has_fallback else "no list"
            note += f" New users get {fate} from every run."
        return self._by_users(parts, "user activity", note)

    def column_segments(self) -> Figure:
        if not (parts := segments.column_segments(*self.comparison.folds)):
            raise NotDrawn("The data was read without a segment column.")
        note = "The largest groups come first."
        if parts[-1].name == segments.OTHER:
            note += f" {segments.OTHER} holds all the smaller ones."
        column = self.comparison.study.dataset.summary["chosen"]["segment"]
        return self._by_users(parts, column, note)

    def item_hits(self) -> Figure:
        label, title = "Share of held-out items listed", "Hit rate by item popularity"
        return self._by_items(segments.hit_rate_among, label, title)

    def item_exposure(self) -> Figure:
        label, title = "Share of all list positions", "Exposure by item popularity"
        return self._by_items(segments.exposure_among, label, title)

    def by_rating(self, value_noun: str) -> Figure:
        self._require("rhr")
        shown = self.comparison.without_random  # Its bars would be too short to see.
        table = shown.cached_breakdown(hit_rate_by_rating)
        return lists.hit_rate_by_rating(table, value_noun, self._k, self._looks_of(shown))

    def as_k_grows(self, key: str) -> Figure:
        self._require(key)
        # Random's coverage and novelty would squeeze the other runs into a corner.
        shown = self.comparison.without_random if key == "item_coverage" else self.comparison
        table = shown.cached_breakdown(breakdowns.as_k_grows, key=key)
        return lists.as_k_grows(table, key, self._k, self._looks_of(shown))

    def mean_gain(self) -> Figure:
        self._require("ndcg")
        table = self.comparison.cached_breakdown(breakdowns.mean_gain_by_position)
        return gains.mean_gain(table, self._looks)

    def user_gain(self, run: Run, user_id: str | None = None) -> Figure:
        """By default, for a typical user."""
        self._require("ndcg")
        last = self.comparison.in_window()
        if user_id is None and (tally := last.measured(self.reference, "ndcg").tally):
            user_id = users.usual_user(last.top_k(self.reference), tally.per_user)
        user = str(user_id)
        top_k = self.comparison.top_ks(run)[users.window_of(self.comparison.folds, user)]
        marked = one_user.marked_list(top_k, users.row_of(top_k.fold, user))
        return gains.user_gain(marked, look_of(run), user=user, noun=top_k.fold.noun)

    def trade_off(self, key: str) -> Figure:
        shown = self.comparison.without_random
        points = shown.points(key, "ndcg")
        return lists.trade_off(points, key, "ndcg", self._k, self._looks_of(shown))

    def exposure(self) -> Figure:
        shown = self.comparison.without_random
        return lists.exposure(shown.breakdown(breakdowns.exposure_curve), self._looks_of(shown))

    def novelty(self) -> Figure:
        shown = self.comparison.without_random
        table = shown.cached_breakdown(breakdowns.novelty_distribution)
        return lists.novelty_distribution(
            table, shown.scoring.novelty, self._k, self._looks_of(shown)
        )

    def churn(self) -> Figure:
        return reactions.churn(self.comparison.reactions()[0], self._reacting_looks())

    def responsiveness(self) -> Figure:
        return reactions.response(self.comparison.reactions()[1], self._reacting_looks())

    @property
    def _metric(self) -> Metric:
        return METRICS[self.key].on(self.comparison.study.data)

    @property
    def _k(self) -> int:
        return self.comparison.scoring.k

    @property
    def _looks(self) -> Looks:
        return self._looks_of(self.comparison)

    def _looks_of(self, shown: Comparison) -> Looks:
        faint = {self.reference.name: FAINT} if self.has_faint_reference else {}
        return looks_of(shown.runs) | faint

    def _reacting_looks(self) -> Looks:
        study, stage = self.comparison.study, self.comparison.stage
        if not (runs := [r for r in self.comparison.runs if study.has_reactions(r.spec, stage)]):
            raise NotDrawn("List churn and responsiveness need a model that has fold-in.")
        return looks_of(runs)

    def _require(self, key: str) -> None:
        found = [self.comparison.measured(run, key) for run in self.comparison.runs]
        if all(one.value is None for one in found):
            reason = as_clause(found[0].reason)
            raise NotDrawn(f"{METRICS[key].label} does not apply here: {reason}.")

    def _require_tests(self) -> None:
        if self.comparison.differences(self.key, self.reference):
            return
        base = self.comparison.measured(self.reference, self.key)
        if base.value is None:
            reason = as_clause(base.reason)
            raise NotDrawn(f"{self.reference.name} has no {self._metric.label}: {reason}.")
        lonely = "There is no other run to test. Keep a run on Train, or add the baselines."
        raise NotDrawn(lonely if base.tally else NO_INTERVAL)

    def _by_users(self, parts: list[Segment], grouping: str, note: str) -> Figure:
        comparison, metric = self.comparison, self._metric
        self._require(self.key)
        if not any(comparison.measured(run, self.key).tally for run in comparison.runs):
            raise NotDrawn(
                f"{metric.label} describes all lists together, so it has no segments of users."
            )
        title = metric.title(self._k)
        note += " The lines are 95% confidence intervals."
        if any(part.is_small for part in parts):
            note += f" A small group has under {FEWEST_USERS} users, so its figures are unreliable."
        table, metric = comparison.by_user_segment(self.key, parts), replace(metric, label=title)
        return certainty.by_segment(table, metric, f"{title} by {grouping}", note, self._looks)

    def _by_items(self, tally: Callable[..., Tally], label: str, title: str) -> Figure:
        note = (
            "The head has the most popular items, and the tail has the least popular. Each group "
            "has a third of the training pairs."
        )
        table, metric = self.comparison.by_item_segment(tally), replace(METRICS["hr"], label=label)
        return certainty.by_segment(table, metric, title, note, self._looks)
