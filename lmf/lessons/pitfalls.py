"""The lesson on how evaluations fool you."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import pandas as pd

from lmf.explain.formulas import figure
from lmf.lessons import experiments
from lmf.lessons.lesson import Example, Field, Lesson, Worked
from lmf.metrics.registry import METRICS


@dataclass(frozen=True)
class Experiment:
    title: str
    question: str
    setup: str
    field: str
    setting: str
    steps: Sequence[int]
    run: Callable[[], pd.DataFrame]
    metric: str
    """The key whose number format the two figures take."""
    axis: str
    series: tuple[str, str]
    challenge: str
    meets: Callable[[pd.Series, pd.Series], pd.Series]
    """The answer is the first step whose two figures meet this."""
    moral: str


EXPERIMENTS = {
    "tuning": Experiment(
        "Tuning on test",
        "Does the winner keep its score?",
        f"Fits of LMF that differ only in their seed. The best on {experiments.TEST_USERS} test "
        f"users is reported, then judged on the others. Means of {experiments.ROUNDS:,} draws.",
        "tries",
        "Fits tried",
        experiments.TRIES,
        experiments.tuning_on_test,
        "ndcg",
        METRICS["ndcg"].title(10),
        ("Reported", "On fresh users"),
        "Find the fewest tries at which the reported figure is over 5% too high.",
        lambda reported, fresh: reported > 1.05 * fresh,
        "The search picked luck, and luck does not repeat. Tune on validation, and test once.",
    ),
    "negatives": Experiment(
        "Sampled negatives",
        "Which model wins?",
        "Each held-out item is ranked against a random few of the other items. At the right end, "
        "nearly all of them are used.",
        "negatives",
        "Negatives sampled",
        experiments.NEGATIVES,
        experiments.sampled_negatives,
        "hr",
        METRICS["hr"].title(10),
        ("Item-KNN", "LMF, 1 factor"),
        "Find the fewest negatives at which the model that is really better wins.",
        lambda sharp, broad: sharp > broad,
        "A short sample rewards being roughly right, and a real list needs the top right. "
        "Rank all items.",
    ),
    "future": Experiment(
        "Seeing the future",
        "What does a random split promise?",
        "Items come into fashion and go. LMF is judged on the same late pairs, after training on "
        "equally many: drawn from any time, or only from before.",
        "drift",
        "Speed of fashion",
        experiments.DRIFTS,
        experiments.seeing_the_future,
        "ndcg",
        METRICS["ndcg"].title(10),
        ("Random split", "Cut in time"),
        "Find the slowest fashion at which the random split promises 50% too much.",
        lambda mixed, cut: mixed > 1.5 * cut,
        "The random split had already seen what would be in fashion. Where that changes, "
        "split by time.",
    ),
    "users": Experiment(
        "Too few users",
        "How often does a study pick the better model?",
        f"LMF against Item-KNN by NDCG, in {experiments.ROUNDS:,} studies. Each draws its users "
        "at random from one population, on which the better model is known.",
        "users",
        "Users in a study",
        experiments.AUDIENCES,
        experiments.too_few_users,
        "hr",
        "Share of studies",
        ("Better model ahead", "Not ahead"),
        "Find the fewest users with which the better model is ahead in 95% of studies.",
        lambda right, wrong: right >= 0.95,
        "A small gap takes many users to see. Read the interval before the mean.",
    ),
}


def _work(example: Example) -> Worked:
    experiment = EXPERIMENTS[example["experiment"]]
    table, step = experiment.run(), example[experiment.field]
    first, second = table.set_index("step").loc[step]
    answer = table["step"][experiment.meets(table["first"], table["second"])].min()
    key, (one, other) = experiment.metric, experiment.series
    figures = {one: first, other: second}
    formulas = [rf"\text{{{name}}} = \mathbf{{{figure(key, x)}}}" for name, x in figures.items()]
    if key == "ndcg":
        formulas.append(
            rf"\text{{Too high by}} \approx \mathbf{{{100 * (first / second - 1):z.0f}\%}}"
        )
    curves = table.set_axis(["step", one, other], axis=1).melt("step", var_name="run")
    return Worked(formulas, figures, bool(step == answer), {"curves": curves})


LESSON: Lesson = Lesson(
    "pitfalls",
    "Pitfalls",
    "How do evaluations fool you?",
    f"The formula can be right and the figure still wrong. Here are four ways, each run for real "
    f"on {experiments.USERS} made-up users and {experiments.ITEMS} items.",
    "",
    "",
    "None of these shows in the figure itself. Compare guards against them: it counts the looks "
    "at test, ranks all items and gives intervals. The Data page can split by time.",
    ("ndcg",),
    {
        "experiment": Field("tuning", tuple(EXPERIMENTS)),
        **{one.field: Field(one.steps[0], one.steps) for one in EXPERIMENTS.values()},
    },
    _work,
    fits_models=True,
)


def challenge_of(lesson: Lesson, example: Example) -> tuple[str, str]:
    """The challenge and its moral. In this lesson, each experiment has its own."""
    source = EXPERIMENTS[example["experiment"]] if lesson is LESSON else lesson
    return source.challenge, source.moral
