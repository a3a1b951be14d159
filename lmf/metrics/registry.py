"""The one list of metrics. Tables, tooltips, commands, searches, the report and the docs use it."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from lmf.data.interactions import Interactions
from lmf.errors import require_choice
from lmf.metrics import accuracy, ratings, reactions, variety, whole_ranking
from lmf.metrics.pooling import pooled, with_owners
from lmf.metrics.tally import Measured, Tally, Undefined
from lmf.metrics.top_k import TopK

ACCURATE, NEAR_THE_TOP, USES_CATALOGUE = "accuracy", "order", "coverage"
VARIED, REACTS = "variety", "reactions"
# Each group of metrics, and the question that heads it.
QUESTIONS = {
    ACCURATE: "Accuracy: are the recommendations right?",
    NEAR_THE_TOP: "Ranking: are the best items near the top?",
    USES_CATALOGUE: "Coverage: is the whole catalogue used?",
    VARIED: "Variety: are the lists diverse and novel?",
    REACTS: "Reactions: do the lists follow new events?",
}

HIGHER, LOWER, NEITHER = 1, -1, 0
RATINGS, TRAINING, FULL_RANKING, FOLD_IN = "ratings", "training data", "a full ranking", "fold-in"
PRICES, COUNTED_REPEATS = "prices", "repeats to count"
NO_INTERVAL = (
    "Item coverage and Gini have no confidence interval. They describe all lists together, so "
    "they have no value for each user."
)


@dataclass(frozen=True)
class Metric:
    key: str
    label: str
    compute: Callable[[TopK], Tally | float]
    group: str
    meaning: str
    formula: str
    """LaTeX. h is a user's hits, L their list, T their held-out items and m = min(K, |T|)."""
    direction: int = HIGHER
    number_format: str = ".3f"
    """A format that both Python and Vega (the charts) understand."""
    needs: str = ""
    cut_at_k: bool = True
    per_user: bool = True
    """False for a metric of all lists together, which has no confidence interval or test."""
    options: tuple[str, ...] = ()
    """The fields of Scoring, other than K, that change it."""
    currency: str | None = None

    @property
    def question(self) -> str:
        return QUESTIONS[self.group]

    @property
    def is_accuracy(self) -> bool:
        return self.group in (ACCURATE, NEAR_THE_TOP)

    def on(self, data: Interactions) -> "Metric":
        """A metric of money gets the data's currency, which its title then shows."""
        return replace(self, currency=data.currency) if self.needs == PRICES else self

    def title(self, k: int) -> str:
        title = f"{self.label}@{k}" if self.cut_at_k else self.label
        return f"{title} ({self.currency})" if self.currency else title

    @property
    def arrow(self) -> str:
        return {HIGHER: "↑", LOWER: "↓", NEITHER: ""}[self.direction]

    @property
    def advice(self) -> str:
        return {
            HIGHER: "Higher is better.",
            LOWER: "Lower is better.",
            NEITHER: "A higher value is neither better nor worse.",
        }[self.direction]

    @property
    def tooltip(self) -> str:
        return f"{self.meaning} {self.advice}"

    def format(self, value: float | None) -> str:
        return "–" if value is None or math.isnan(value) else format(value, self.number_format)

    def format_change(self, value: float) -> str:
        """A signed difference, never rounded to zero. Percentages differ by points (pts)."""
        if math.isnan(value):
            return "–"
        text = format(value, f"+z{self._format_that_tells_apart(abs(value), 0)}")
        return text.replace("%", " pts").replace("-", "−")

    def format_pair(self, first: float | None, second: float | None) -> tuple[str, str]:
        """Two figures, with more decimals if they differ and would look alike."""
        if first is None or second is None:
            return self.format(first), self.format(second)
        finer = self._format_that_tells_apart(first, second)
        return format(first, finer), format(second, finer)

    def _format_that_tells_apart(self, first: float, second: float) -> str:
        grouping, usual = self.number_format.split(".")
        finer = (f"{grouping}.{places}{usual[-1]}" for places in range(int(usual[:-1]), 12))
        apart = (one for one in finer if format(first, one) != format(second, one))
        return next(apart, self.number_format)


_RECORDS = (
    Metric(
        "precision",
        "Precision",
        accuracy.precision,
        ACCURATE,
        "The share of the top K items that are hits. A hit is a recommended item that is among the "
        "user's held-out items.",
        r"\frac{h}{K}",
    ),
    Metric(
        "recall",
        "Recall",
        accuracy.recall,
        ACCURATE,
        "The share of the user's held-out items that are in their top K.",
        r"\frac{h}{\lvert T \rvert}",
    ),
    Metric(
        "recall_repeat",
        "Repeat recall",
        accuracy.repeat_recall,
        ACCURATE,
        "Recall of the held-out items that the user already had. It is averaged over the users who "
        "have such items.",
        r"\frac{\text{hits that are repeats}}{\text{held-out repeats}}",
        needs=COUNTED_REPEATS,
    ),
    Metric(
        "recall_new",
        "New-item recall",
        accuracy.new_item_recall,
        ACCURATE,
        "Recall of the held-out items that are new to the user. It is averaged over the users who "
        "have such items.",
        r"\frac{\text{hits that are new}}{\text{held-out new items}}",
        needs=COUNTED_REPEATS,
    ),
    Metric(
        "hr",
        "HR",
        accuracy.hit_rate,
        ACCURATE,
        "Hit rate: the share of users who have at least one held-out item in their top K.",
        r"\frac{\text{users with a hit}}{\text{users}}",
        number_format=".1%",
    ),
    Metric(
        "chr",
        "cHR",
        ratings.cumulative_hit_rate,
        ACCURATE,
        "Cumulative hit rate: the share of held-out items that are in the top K, counting only "
        "those whose rating or value is at or above the threshold.",
        r"\frac{\text{hits rated} \ge t}{\text{held-out items rated} \ge t}",
        number_format=".1%",
        needs=RATINGS,
        options=("threshold", "low_rated_as_misses"),
    ),
    Metric(
        "rhr",
        "rHR",
        ratings.rated_hit_rate,
        ACCURATE,
        "Rating hit rate: for each actual rating, the share of held-out items that are in the top "
        "K. A single rHR figure covers all ratings together.",
        r"\frac{\text{hits rated } v}{\text{held-out items rated } v}",
        number_format=".1%",
        needs=RATINGS,
    ),
    Metric(
        "revenue",
        "Matched revenue",
        accuracy.matched_revenue,
        ACCURATE,
        "The amount that a user later spent on the items in their top K. It is not extra revenue, "
        "because they would have spent most of it anyway.",
        r"\sum_{\text{hits}} \text{spend}",
        number_format=",.2f",
        needs=PRICES,
    ),
    Metric(
        "ndcg",
        "NDCG",
        accuracy.ndcg,
        NEAR_THE_TOP,
        "Normalised discounted cumulative gain: the DCG of the list divided by the DCG of the "
        "ideal list. Hits near the top count most, and a perfect list gets 1.",
        r"\frac{\mathrm{DCG}}{\mathrm{IDCG}}",
        options=("gain",),
    ),
    Metric(
        "dcg",
        "DCG",
        accuracy.dcg,
        NEAR_THE_TOP,
        "Discounted cumulative gain: the sum of the gains of the hits. A hit counts less when it "
        "is lower in the list.",
        r"\sum_{p=1}^{K} \frac{\mathrm{gain}_p}{\log_2(p+1)}",
        options=("gain",),
    ),
    Metric(
        "idcg",
        "IDCG",
        accuracy.idcg,
        NEAR_THE_TOP,
        "Ideal DCG: the DCG of the best possible list. It depends on the data and not on the "
        "model.",
        r"\sum_{p=1}^{m} \frac{\text{p-th largest gain}}{\log_2(p+1)}",
        direction=NEITHER,
        options=("gain",),
    ),
    Metric(
        "map",
        "MAP",
        accuracy.average_precision,
        NEAR_THE_TOP,
        "Mean average precision: the precisions at the positions of the hits, added up and divided "
        "by the number of possible hits.",
        r"\frac{1}{m} \sum_{\text{hits}} \frac{\text{hits down to } p}{p}",
    ),
    Metric(
        "mrr",
        "MRR",
        accuracy.reciprocal_rank,
        NEAR_THE_TOP,
        "Mean reciprocal rank: 1 divided by the position of the first hit, or 0 if the list has no "
        "hit.",
        r"\frac{1}{\text{position of the first hit}}",
    ),
    Metric(
        "arhr",
        "ARHR",
        accuracy.reciprocal_hit_rank,
        NEAR_THE_TOP,
        "Average reciprocal hit rank: each hit adds 1 divided by its position in the list.",
        r"\sum_{\text{hits}} \frac{1}{p}",
    ),
    Metric(
        "arhr_preference",
        "Preference ARHR",
        ratings.reciprocal_preference_rank,
        NEAR_THE_TOP,
        "A variant of ARHR: each hit adds 1 divided by its rank among the user's own ratings.",
        r"\sum_{\text{hits}} \frac{1}{\text{rank among own ratings}}",
        needs=RATINGS,
    ),
    Metric(
        "mpr",
        "MPR",
        whole_ranking.mean_percentile_rank,
        NEAR_THE_TOP,
        "Mean percentile rank: the mean position of the held-out items in the ranking of all "
        "items, from 0 (top) to 100 (bottom). Each item is weighted by its interaction strength r, "
        "such as the number of plays. A random ranking gets 50.",
        r"\frac{\sum r \cdot \text{percentile}}{\sum r}",
        direction=LOWER,
        number_format=".1f",
        needs=FULL_RANKING,
        cut_at_k=False,
    ),
    Metric(
        "auc",
        "AUC",
        whole_ranking.area_under_curve,
        NEAR_THE_TOP,
        "Area under the ROC curve: the probability that a held-out item scores higher than an item "
        "that is not held out. A random ranking gets 0.5.",
        r"P(s_\text{held out} > s_\text{other}) + \tfrac{1}{2} P(\text{tie})",
        needs=FULL_RANKING,
        cut_at_k=False,
    ),
    Metric(
        "item_coverage",
        "Item coverage",
        variety.item_coverage,
        USES_CATALOGUE,
        "The share of the items in the training data that are recommended to at least one user.",
        r"\frac{\text{distinct items recommended}}{\text{items in training}}",
        number_format=".1%",
        needs=TRAINING,
        per_user=False,
    ),
    Metric(
        "user_coverage",
        "User coverage",
        variety.user_coverage,
        USES_CATALOGUE,
        "The share of all users, including new users, who get a list of recommendations.",
        r"\frac{\text{users with a list}}{\text{all users}}",
        number_format=".1%",
        options=("min_score",),
    ),
    Metric(
        "gini",
        "Gini",
        variety.gini,
        USES_CATALOGUE,
        "The Gini coefficient measures how unevenly the items are recommended. It is 0 if all "
        "items are recommended equally often, and near 1 if a few items fill all the lists.",
        r"\frac{\sum_{i,j} \lvert e_i - e_j \rvert}{2 n \sum_i e_i}",
        direction=LOWER,
        needs=TRAINING,
        per_user=False,
    ),
    Metric(
        "diversity",
        "Diversity",
        variety.diversity,
        VARIED,
        "How different the items in one list are from each other: 1 minus their mean cosine "
        "similarity.",
        r"1 - \operatorname{mean}_{i \ne j \in L} \cos(i, j)",
        needs=TRAINING,
        options=("similarity",),
    ),
    Metric(
        "novelty",
        "Novelty",
        variety.novelty,
        VARIED,
        "How little known the recommended items are, in bits. One more bit means that the items "
        "have half as many users.",
        r"\operatorname{mean}_{i \in L} -\log_2 \frac{\text{users of } i}{\text{all users}}",
        number_format=".2f",
        needs=TRAINING,
        options=("novelty",),
    ),
    Metric(
        "popularity",
        "Mean popularity",
        variety.popularity,
        VARIED,
        "The mean number of users that a recommended item has in the training data.",
        r"\operatorname{mean}_{i \in L} (\text{users of } i)",
        direction=LOWER,
        number_format=",.1f",
        needs=TRAINING,
    ),
    Metric(
        "serendipity",
        "Serendipity",
        variety.serendipity,
        VARIED,
        "Serendipity rewards hits that are different from the items in the user's history.",
        r"\operatorname{mean}_{i \in L} \text{hit}_i (1 - \overline{\cos}(i, \text{history}))",
        needs=TRAINING,
        options=("similarity",),
    ),
    Metric(
        "churn",
        "List churn",
        reactions.churn,
        REACTS,
        "The share of a list that one new event replaces. 0% means that the list never changes. "
        "A high value means that one event replaces most of it.",
        r"\frac{\lvert L_\text{after} \setminus L_\text{before} \rvert}{K}",
        direction=NEITHER,
        number_format=".1%",
        needs=FOLD_IN,
    ),
    Metric(
        "responsiveness",
        "Responsiveness",
        reactions.responsiveness,
        REACTS,
        "The share of users whose top K gains an item of a new interest within 10 events on that "
        "interest.",
        r"\frac{\text{users who gain an item of the interest}}{\text{users}}",
        number_format=".1%",
        needs=FOLD_IN,
    ),
)
METRICS = {metric.key: metric for metric in _RECORDS}
# What a search can optimise: metrics that have a better direction and need no fold-in.
GOALS = tuple(key for key, m in METRICS.items() if m.direction and m.needs != FOLD_IN)


def measure(top_k: TopK, key: str) -> Measured:
    require_choice("A metric", key, METRICS)
    try:
        found = METRICS[key].compute(top_k)
    except Undefined as reason:
        return Measured(None, reason=str(reason))
    if not isinstance(found, Tally):
        return Measured(found)
    if found.value is None:
        return Measured(None, reason="no user can be evaluated")
    return Measured(found.value, with_owners(top_k.fold, found))


def measure_windows(windows: Sequence[TopK], key: str) -> Measured:
    """The pooled figure of one run's windows or folds."""
    return pooled([top_k.fold for top_k in windows], [measure(top_k, key) for top_k in windows])
