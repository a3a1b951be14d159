"""The lesson on backtests: leakage, repeat purchases and cold start on one small timeline."""

from collections import Counter
from collections.abc import Iterator
from itertools import product

import pandas as pd

from lmf.data.split_options import REPEATS
from lmf.explain.formulas import equation, figure, fraction, total
from lmf.teaching.examples import figures_of, judge_letters
from lmf.teaching.fields import Field
from lmf.teaching.lessons.lesson import Challenge, Example, Figures, Lesson, Worked

# What each user bought on each day. A dot is a day with no purchase.
TIMELINE = {
    "1": "A.C.AC.CB..C",
    "2": ".BD.D.EDE.E.",
    "3": "A..B.A.BAE.D",
    "4": ".......AEEE.",
}
HORIZON, K = 4, 2
TRAINING, NEW_ITEM, REPEAT, UNUSED = ROLES = ("Training", "New to the user", "Repeat", "Not used")
LESSON_MODELS = {"bestsellers": "Bestsellers", "repeat": "Buy again"}
FALLBACKS = {"bestsellers": "Get the bestsellers", "none": "Get no list"}


def _bought(days: str) -> Counter[str]:
    return Counter(days.replace(".", ""))


def _users(example: Example) -> pd.DataFrame:
    """Each user's history, list and relevant items, as letters."""
    before, counts_repeats = example["cut"] - 1, example["repeats"] == "count"
    known = before + HORIZON * (example["leak"] == "yes")
    sales = _bought("".join(days[:known] for days in TIMELINE.values()))
    rows = []
    for user, days in TIMELINE.items():
        history = _bought(days[:before])
        own = _bought(days[:known] if example["model"] == "repeat" else "")
        left_out = set() if counts_repeats else set(history)
        ranked = sorted(sales.keys() - left_out, key=lambda item: (-own[item], -sales[item], item))
        listed = ranked[:K] if history or example["fallback"] != "none" else []
        relevant = sorted(_bought(days[before : before + HORIZON]).keys() - left_out)
        hits = [item for item in listed if item in relevant]
        rows.append([user, *map("".join, (sorted(history), listed, relevant, hits))])
    return pd.DataFrame(rows, columns=["user", "history", "list", "relevant", "hits"])


def _recall(users: pd.DataFrame) -> float | None:
    held_out = [dict.fromkeys(items, 1) for items in users["relevant"]]
    top_k = judge_letters(users["list"].tolist(), held_out, [{"seen": 1}] * len(users), k=K)
    return figures_of(top_k, ["recall"])["recall"]


def _purchases(example: Example) -> pd.DataFrame:
    cut = example["cut"]

    def role(days: str, day: int, item: str) -> str:
        if cut <= day < cut + HORIZON:
            return REPEAT if item in days[: cut - 1] else NEW_ITEM
        return TRAINING if day < cut else UNUSED

    rows = [
        (f"User {user}", day, item, role(days, day, item))
        for user, days in TIMELINE.items()
        for day, item in enumerate(days, 1)
        if item != "."
    ]
    return pd.DataFrame(rows, columns=["user", "day", "item", "role"])


def _work(example: Example) -> Worked:
    users = _users(example)
    recall, judged = _recall(users), users[users["relevant"] != ""]
    shares = total(fraction(len(one.hits), len(one.relevant)) for one in judged.itertuples())
    formulas = [equation("recall", K, rf"{fraction(1, len(judged))} \left({shares}\right)", recall)]
    if example["leak"] == "yes":
        honest = figure("recall", _recall(_users(example | {"leak": "no"})))
        formulas.append(rf"\text{{Without leakage}} = \mathbf{{{honest}}}")
    return Worked(formulas, {"recall": recall}, {"purchases": _purchases(example), "users": users})


def _challenges(start: Example, was: Figures) -> Iterator[Challenge]:
    edits = [
        {"model": model, "repeats": repeats, "fallback": fallback, "leak": "no"}
        for model, repeats, fallback in product(LESSON_MODELS, REPEATS, FALLBACKS)
    ]
    recalls = [_recall(_users(start | edit)) or 0 for edit in edits]

    def challenge(word: str, recall: float) -> Challenge:
        return Challenge(
            f"Without leakage, find the model and the settings that give the {word} recall, "
            f"{figure('recall', recall)}.",
            "The rules for repeats and for new users can change the figure as much as the model "
            "does. Compare models only under the same rules.",
            lambda example, now: example["leak"] == "no" and now["recall"] == recall,
            edits,
        )

    yield challenge("highest", max(recalls))
    yield challenge("lowest", min(recalls))


LESSON: Lesson = Lesson(
    address="backtest",
    title="Backtests",
    question="How does a backtest evaluate a model?",
    idea="A **backtest** chooses a past day, called the **cut**. The model learns only from the "
    f"purchases before it, and lists {K} items for each user. The **relevant** items are those "
    f"that the user bought in the **test window**, the {HORIZON} days from the cut. Three things "
    "can change the result: **leakage**, **repeat purchases** and **cold start**.",
    terms={
        "Leakage": "The model uses information from the cut or later, which it could not have had "
        "on that day. Here it counts the sales of the test window too.",
        "Repeat purchase": "A user buys an item again. If repeats are excluded, the user's earlier "
        "items are left out of both the list and the relevant items.",
        "Cold start": "A user or an item has no purchase before the cut. A new user can only get a "
        "fallback list, such as the bestsellers. A new item cannot be listed, so it is a miss.",
        "Placement": "Where the list is shown. This lesson evaluates the home page. Another model "
        "may be best for a product page or a cart, as the next lesson's last experiment shows.",
        "The two models": "Bestsellers ranks the items by their purchases, with ties in "
        "alphabetical order. Buy again puts the user's own items first, the most bought on top.",
    },
    misleads="Leakage usually makes a model look better than it will be in use. A model that only "
    "repeats past purchases can win when repeats count, though it shows the user nothing new.",
    metrics=("recall", "recall_repeat", "recall_new"),
    fields={
        "cut": Field(7, range(4, 10)),
        "model": Field("bestsellers", tuple(LESSON_MODELS)),
        "repeats": Field("exclude", REPEATS),
        "fallback": Field("bestsellers", tuple(FALLBACKS)),
        "leak": Field("no", ("no", "yes")),
    },
    work=_work,
    challenges=_challenges,
    holds={"cut": "the cut"},
)
