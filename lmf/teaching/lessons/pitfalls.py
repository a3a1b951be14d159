"""The lesson on five ways in which an evaluation can mislead."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import pandas as pd

from lmf.explain.formulas import figure
from lmf.teaching.fields import Field
from lmf.teaching.lessons import experiments
from lmf.teaching.lessons.lesson import Challenge, Example, Figures, Lesson, Worked


@dataclass(frozen=True)
class Experiment:
    title: str
    chart_title: str
    setup: str
    field: str
    setting: str
    steps: Sequence[int]
    run: Callable[[], pd.DataFrame]
    metric: str
    """The key whose number format the two figures take."""
    series: tuple[str, str]
    challenge: str
    meets: Callable[[pd.Series, pd.Series], pd.Series]
    """The answer is the first step whose two figures meet this."""
    explanation: str
    axis: str = ""
    """Its title, if that is not the metric's."""


EXPERIMENTS = {
    "tuning": Experiment(
        "Tuning on test",
        "NDCG of the chosen fit, on the test users and on other users",
        "LMF is fitted several times, with only the random seed changed. The fit that is best on "
        f"{experiments.TEST_USERS} test users is reported, and then evaluated on the other users. "
        f"Each point is the mean of {experiments.ROUNDS:,} repetitions.",
        "tries",
        "Fits tried",
        experiments.TRIES,
        experiments.tuning_on_test,
        "ndcg",
        ("Reported", "On other users"),
        "Find the smallest number of fits at which the reported figure is over 5% too high.",
        lambda reported, fresh: reported > 1.05 * fresh,
        "The chosen fit was best on these users only by chance, so it does worse on others. "
        "Tune on validation, and use test once.",
    ),
    "negatives": Experiment(
        "Sampled negatives",
        "Hit rate of two models by the number of sampled negatives",
        "Each held-out item is ranked against a random sample of the other items, which are called "
        "negatives. At the right end, nearly all of them are used.",
        "negatives",
        "Negatives sampled",
        experiments.NEGATIVES,
        experiments.sampled_negatives,
        "hr",
        ("Item-KNN", "LMF, 1 factor"),
        "Find the fewest negatives at which Item-KNN, which is really the better model, wins.",
        lambda sharp, broad: sharp > broad,
        "A small sample favours a model whose ranking is only roughly right. Users see only the "
        "top of the ranking, so evaluate by ranking all items.",
    ),
    "future": Experiment(
        "Training on the future",
        "NDCG under a random split and under a split by time",
        "The popularity of each item rises and falls over time. LMF is evaluated on the same late "
        "interactions twice. The random split trains on interactions from any time. The split by "
        "time trains on the same number of interactions, but only on earlier ones.",
        "drift",
        "How fast popularity changes",
        experiments.DRIFTS,
        experiments.seeing_the_future,
        "ndcg",
        ("Random split", "Split by time"),
        "Find the slowest change at which the random split's figure is over 50% too high.",
        lambda mixed, cut: mixed > 1.5 * cut,
        "With a random split, the model has already seen which items will be popular. "
        "If popularity changes over time, split by time.",
    ),
    "users": Experiment(
        "Too few users",
        "Share of studies in which the better model is ahead",
        f"Each of {experiments.ROUNDS:,} studies compares LMF with Item-KNN by NDCG. It draws its "
        "users at random from one population, for which the better model is known.",
        "users",
        "Users in a study",
        experiments.AUDIENCES,
        experiments.too_few_users,
        "hr",
        ("Better model ahead", "Not ahead"),
        "Find the fewest users with which the better model is ahead in 95% of studies.",
        lambda right, wrong: right >= 0.95,
        "A small difference can only be detected with many users. Check the confidence interval "
        "before you trust a mean.",
        axis="Share of studies",
    ),
    "placement": Experiment(
        "The wrong placement",
        "Recall of two models, from a product page to a full cart",
        "A placement is where a list is shown. A product page gives the model one item, and a cart "
        f"gives it several. Here each basket has {experiments.EACH} items, mostly from one recipe, "
        "and the list should find those that are not given.",
        "given",
        "Items given",
        experiments.GIVEN,
        experiments.by_given_items,
        "recall",
        ("Bought together", "EASE"),
        "Bought together wins on the product page. Find the smallest cart in which EASE wins.",
        lambda rule, model: model > rule,
        "For one item, counting its baskets is hard to beat. For several, EASE wins, because it "
        "allows for their overlap. The best model depends on the placement, so evaluate each one.",
    ),
}


def _work(example: Example) -> Worked:
    experiment = EXPERIMENTS[example["experiment"]]
    table, step = experiment.run(), example[experiment.field]
    first, second = table.set_index("step").loc[step]
    key, (one, other) = experiment.metric, experiment.series
    figures = {one: first, other: second}
    formulas = [rf"\text{{{name}}} = \mathbf{{{figure(key, x)}}}" for name, x in figures.items()]
    if key == "ndcg":
        formulas.append(
            rf"\text{{Too high by}} \approx \mathbf{{{100 * (first / second - 1):z.0f}\%}}"
        )
    curves = table.set_axis(["step", one, other], axis=1).melt("step", var_name="run")
    return Worked(formulas, figures, {"curves": curves})


def _challenges(start: Example, was: Figures) -> Iterator[Challenge]:
    experiment = EXPERIMENTS[start["experiment"]]
    table, setting = experiment.run(), experiment.field
    answer = int(table["step"][experiment.meets(table["first"], table["second"])].min())
    yield Challenge(
        experiment.challenge,
        experiment.explanation,
        lambda example, _: example[setting] == answer,
        [{setting: answer}],
    )


LESSON: Lesson = Lesson(
    address="pitfalls",
    title="Pitfalls",
    question="How can an evaluation mislead you?",
    idea="A figure can be wrong even when its formula is right. Here are five common causes. Each "
    f"is a real experiment on made-up users and {experiments.ITEMS} items.",
    misleads="The figure itself shows none of these problems. The Compare page guards against "
    "them: it counts how often the test part was used, ranks all items and gives confidence "
    "intervals. The Data page can split by time, and asks where the list will be shown.",
    metrics=("ndcg",),
    fields={
        "experiment": Field("tuning", tuple(EXPERIMENTS)),
        **{one.field: Field(one.steps[0], one.steps) for one in EXPERIMENTS.values()},
    },
    work=_work,
    challenges=_challenges,
    fits_models=True,
    modes=("experiment",),
)
