"""Every metric, once. Tables, tooltips, commands, searches, the report and the docs read this."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from lmf.errors import require_choice
from lmf.metrics import accuracy, ratings, reactions, variety, whole_ranking
from lmf.metrics.pooling import pooled
from lmf.metrics.tally import Measured, Tally, Undefined
from lmf.metrics.top_k import TopK

ACCURATE, NEAR_THE_TOP, USES_CATALOGUE = "accuracy", "order", "coverage"
VARIED, REACTS = "variety", "reactions"
# Each group of metrics, and the question that heads it.
QUESTIONS = {
    ACCURATE: "Is it accurate?",
    NEAR_THE_TOP: "Are the best items near the top?",
    USES_CATALOGUE: "Does it use the catalogue?",
    VARIED: "Is it varied and fresh?",
    REACTS: "Does it react?",
}

HIGHER, LOWER, NEITHER = 1, -1, 0
RATINGS, TRAINING, FULL_RANKING, FOLD_IN = "ratings", "training data", "a full ranking", "fold-in"
PRICES, COUNTED_REPEATS = "prices", "repeats to count"
NO_INTERVAL = (
    "Item coverage and Gini have no interval: they describe all lists together, and a resample "
    "repeats some users and drops others, so it always reaches fewer items."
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
    """Understood alike by Python and by the charts."""
    needs: str = ""
    cut_at_k: bool = True
    per_user: bool = True
    """False for a figure of all the lists together, which has no interval and no test."""
    options: tuple[str, ...] = ()
    """The fields of Scoring, other than K, that change it."""

    @property
    def question(self) -> str:
        return QUESTIONS[self.group]

    @property
    def is_accuracy(self) -> bool:
        return self.group in (ACCURATE, NEAR_THE_TOP)

    def title(self, k: int) -> str:
        return f"{self.label}@{k}" if self.cut_at_k else self.label

    @property
    def arrow(self) -> str:
        return {HIGHER: "↑", LOWER: "↓", NEITHER: ""}[self.direction]

    @property
    def advice(self) -> str:
        return {
            HIGHER: "Higher is better.",
            LOWER: "Lower is better.",
            NEITHER: "Neither end is better.",
        }[self.direction]

    @property
    def tooltip(self) -> str:
        return f"{self.meaning} {self.advice}"

    def format(self, value: float | None) -> str:
        return "–" if value is None or math.isnan(value) else format(value, self.number_format)

    def format_change(self, value: float) -> str:
        """A signed difference, never rounded to zero. One between percentages is in points."""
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
        "The share of the K places filled by items that the user went on to choose.",
        r"\frac{h}{K}",
    ),
    Metric(
        "recall",
        "Recall",
        accuracy.recall,
        ACCURATE,
        "The share of the user's held-out items that the list found.",
        r"\frac{h}{\lvert T \rvert}",
    ),
    Metric(
        "recall_repeat",
        "Repeat recall",
        accuracy.repeat_recall,
        ACCURATE,
        "Recall of the held-out items that the user already had, over the users who have any.",
        r"\frac{\text{hits that are repeats}}{\text{held-out repeats}}",
        needs=COUNTED_REPEATS,
    ),
    Metric(
        "recall_new",
        "New-item recall",
        accuracy.new_item_recall,
        ACCURATE,
        "Recall of the held-out items that are new to the user, over the users who have any.",
        r"\frac{\text{hits that are new}}{\text{held-out new items}}",
        needs=COUNTED_REPEATS,
    ),
    Metric(
        "hr",
        "HR",
        accuracy.hit_rate,
        ACCURATE,
        "Hit rate: the share of users with at least one held-out item in their list.",
        r"\frac{\text{users with a hit}}{\text{users}}",
        number_format=".1%",
    ),
    Metric(
        "chr",
        "cHR",
        ratings.cumulative_hit_rate,
        ACCURATE,
        "Cumulative hit rate: of the held-out items whose value reaches the threshold, the share "
        "that were listed.",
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
        "Rating hit rate: the share of held-out items that were listed, for each actual rating; "
        "as one figure, over all ratings.",
        r"\frac{\text{hits rated } v}{\text{held-out items rated } v}",
        number_format=".1%",
        needs=RATINGS,
    ),
    Metric(
        "revenue",
        "Matched revenue",
        accuracy.matched_revenue,
        ACCURATE,
        "What a user went on to spend on the items in their list. It is not extra revenue, since "
        "they would have spent most of it anyway.",
        r"\sum_{\text{hits}} \text{spend}",
        number_format=",.2f",
        needs=PRICES,
    ),
    Metric(
        "ndcg",
        "NDCG",
        accuracy.ndcg,
        NEAR_THE_TOP,
        "How close the list comes to the ideal one, with hits near the top counting most.",
        r"\frac{\mathrm{DCG}}{\mathrm{IDCG}}",
        options=("gain",),
    ),
    Metric(
        "dcg",
        "DCG",
        accuracy.dcg,
        NEAR_THE_TOP,
        "Discounted cumulative gain: the hits added up, each worth less the lower it stands.",
        r"\sum_{p=1}^{K} \frac{\mathrm{gain}_p}{\log_2(p+1)}",
        options=("gain",),
    ),
    Metric(
        "idcg",
        "IDCG",
        accuracy.idcg,
        NEAR_THE_TOP,
        "The DCG of a perfect list. It depends on the data and not on the model.",
        r"\sum_{p=1}^{m} \frac{\text{p-th largest gain}}{\log_2(p+1)}",
        direction=NEITHER,
        options=("gain",),
    ),
    Metric(
        "map",
        "MAP",
        accuracy.average_precision,
        NEAR_THE_TOP,
        "Mean average precision: the precision at each hit, averaged over the hits possible.",
        r"\frac{1}{m} \sum_{\text{hits}} \frac{\text{hits down to } p}{p}",
    ),
    Metric(
        "mrr",
        "MRR",
        accuracy.reciprocal_rank,
        NEAR_THE_TOP,
        "Mean reciprocal rank: how soon the first hit comes.",
        r"\frac{1}{\text{position of the first hit}}",
    ),
    Metric(
        "arhr",
        "ARHR",
        accuracy.reciprocal_hit_rank,
        NEAR_THE_TOP,
        "Average reciprocal hit rank: each hit counts 1 over its position in the list.",
        r"\sum_{\text{hits}} \frac{1}{p}",
    ),
    Metric(
        "arhr_preference",
        "Preference ARHR",
        ratings.reciprocal_preference_rank,
        NEAR_THE_TOP,
        "A variant of ARHR: each hit counts 1 over its rank among the user's own ratings.",
        r"\sum_{\text{hits}} \frac{1}{\text{rank among own ratings}}",
        needs=RATINGS,
    ),
    Metric(
        "mpr",
        "MPR",
        whole_ranking.mean_percentile_rank,
        NEAR_THE_TOP,
        "Mean percentile rank: how far down the whole ranking held-out items lie, each weighted by "
        "how much the user did with it. 0 is the top, and a random ranking gets 50.",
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
        "The probability that a held-out item scores higher than another item. A random ranking "
        "gets 0.5.",
        r"P(s_\text{held out} > s_\text{other}) + \tfrac{1}{2} P(\text{tie})",
        needs=FULL_RANKING,
        cut_at_k=False,
    ),
    Metric(
        "item_coverage",
        "Item coverage",
        variety.item_coverage,
        USES_CATALOGUE,
        "The share of the training catalogue that is recommended to anyone.",
        r"\frac{\text{distinct items listed}}{\text{items in training}}",
        number_format=".1%",
        needs=TRAINING,
        per_user=False,
    ),
    Metric(
        "user_coverage",
        "User coverage",
        variety.user_coverage,
        USES_CATALOGUE,
        "The share of all users, new ones included, who get a list.",
        r"\frac{\text{users with a list}}{\text{all users}}",
        number_format=".1%",
        options=("min_score",),
    ),
    Metric(
        "gini",
        "Gini",
        variety.gini,
        USES_CATALOGUE,
        "How unevenly items are recommended. It is 0 if all items are listed equally often, and "
        "near 1 if a few items fill all the lists.",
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
        "How unlike one another the items of one list are.",
        r"1 - \operatorname{mean}_{i \ne j \in L} \cos(i, j)",
        needs=TRAINING,
        options=("similarity",),
    ),
    Metric(
        "novelty",
        "Novelty",
        variety.novelty,
        VARIED,
        "How little known the listed items are, in bits. A value that is higher by 1 means that "
        "the items have half as many users.",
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
        "How many training users a listed item has, on average.",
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
        "Hits that are unlike what the user already had.",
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
        "The share of users whose list picks up a new interest within 10 events.",
        r"\frac{\text{users who gain an item of the interest}}{\text{users}}",
        number_format=".1%",
        needs=FOLD_IN,
    ),
)
METRICS = {metric.key: metric for metric in _RECORDS}
# Those that a run's lists settle alone, and that have a better end.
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
        return Measured(None, reason="no user to measure it on")
    return Measured(found.value, found)


def measure_windows(windows: Sequence[TopK], key: str) -> Measured:
    """The pooled figure of one run's windows or folds."""
    return pooled([top_k.fold for top_k in windows], [measure(top_k, key) for top_k in windows])
