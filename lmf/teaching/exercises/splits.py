"""Exercises on what a model may see, and on what it is evaluated."""

from random import Random

from lmf.teaching.exercises.exercise import Exercise, Question, listed

ITEMS = "ABCDEFGHI"


def start(rng: Random) -> Exercise:
    sizes = {"train": rng.randint(2, 5), "val": 1, "test": rng.randint(1, 2)}
    parts = [part for part, size in sizes.items() for _ in range(size)]
    part_of = dict(zip(rng.sample(ITEMS, len(parts)), parts, strict=True))
    plays = {item: rng.randint(1, 9) if item in part_of else 0 for item in ITEMS}
    score = dict(zip(ITEMS, rng.sample(range(1, 40), len(ITEMS)), strict=True))
    everything = sorted(ITEMS, key=lambda item: -score[item])
    ranked = [item for item in everything if part_of.get(item) != "train"]
    (wanted,) = (item for item in part_of if part_of[item] == "val")
    among_all, from_below = everything.index(wanted) + 1, len(ranked) - ranked.index(wanted)
    position, unknown = ranked.index(wanted) + 1, len(ITEMS) - len(parts)
    return Exercise(
        "The table shows one user's plays, and the part of the split that each belongs to (val is "
        "validation). A model was fitted on the train part, and gave the scores in the last row.",
        {
            "Item": ITEMS,
            "Plays": list(plays.values()),
            "Part": [part_of.get(item, "–") for item in ITEMS],
            "Score": list(score.values()),
        },
        [
            Question(
                "unknown",
                "For how many items does the model see a 0 for this user, when it is fitted on "
                "the train part?",
                len(ITEMS) - sizes["train"],
                f"Held-out plays are hidden, so all but the train items are 0. "
                f"{len(ITEMS)} − {sizes['train']}",
                {
                    "You counted only the items with no plays. The model also sees a 0 for the "
                    "validation and test items, because they are hidden.": unknown,
                    "You left out the validation item. It is hidden too.": unknown + sizes["test"],
                },
            ),
            Question(
                "position",
                f"At which position of the user's list is the validation item {wanted}?",
                position,
                f"Without the train items, the list is {listed(ranked)}. The position of {wanted}",
                {
                    "You kept the train items in the list. Leave them out.": among_all,
                    "You put the lowest score first. A list starts with the highest.": from_below,
                },
            ),
            Question(
                "final",
                "From how many of this user's items does the model learn before the final test?",
                sizes["train"] + 1,
                f"It learns from train and validation together. {sizes['train']} + 1",
                {
                    "You left out validation. For the test, the model learns from it too.": (
                        sizes["train"]
                    ),
                    "You included the test items. The model must never see them.": len(parts),
                },
            ),
        ],
    )


def backtest(rng: Random) -> Exercise:
    days = sorted(rng.sample(range(1, 31), 11))
    bought = [rng.choice(ITEMS) for _ in days]
    first, last = rng.randint(2, 5), rng.randint(8, 9)
    cut, end = days[first], days[last]
    history, relevant = set(bought[:first]), set(bought[first : last + 1])
    new, ranking = relevant - history, rng.sample(ITEMS, len(ITEMS))
    plain, fresh = ranking[:3], [item for item in ranking if item not in history][:3]

    def recall(top: list[str], wanted: set[str]) -> float:
        return len(wanted.intersection(top)) / (len(wanted) or 1)

    def steps(top: list[str], wanted: set[str]) -> str:
        return (
            f"The list is {listed(top)}, and the relevant items are {listed(sorted(wanted))}. "
            f"Recall = {len(wanted.intersection(top))}/{len(wanted)}"
        )

    return Exercise(
        f"The table shows one user's purchases. The test window runs from day {cut} to day {end}, "
        f"with both days included. For this user, a model ranks the items {listed(ranking)}.",
        {"Day": days, "Item": bought},
        [
            Question(
                "training",
                "From how many of these purchases may the model learn?",
                first,
                f"The number of purchases before day {cut}",
                {
                    "You included the first day of the test window. That is leakage.": first + 1,
                    "You included purchases after the test window. That is leakage: they had not "
                    "happened at the cut.": first + len(days) - last - 1,
                },
            ),
            Question(
                "count",
                "What is Recall@3 if repeat purchases count?",
                recall(plain, relevant),
                steps(plain, relevant),
                {
                    "You divided by K. Divide by the number of relevant items.": (
                        len(relevant.intersection(plain)) / 3
                    ),
                    "You excluded the repeats.": recall(fresh, new),
                },
            ),
            Question(
                "exclude",
                "What is Recall@3 if repeat purchases are excluded?",
                recall(fresh, new),
                steps(fresh, new),
                {
                    "You kept the user's earlier items in the list. Leave them out, so that other "
                    "items move up.": recall(plain, new),
                    "You kept the user's earlier items among the relevant items.": (
                        recall(fresh, relevant)
                    ),
                },
            ),
        ],
    )


def pitfalls(rng: Random) -> Exercise:
    # The figures lie further apart than the tolerance, so that only one of them is accepted.
    validation, test = ([n / 100 for n in rng.sample(range(10, 50, 3), 5)] for _ in range(2))
    chosen = validation.index(max(validation))
    others, above = 100 * rng.randint(5, 20), 10 * rng.randint(3, 15)
    sampled = rng.choice([20, 50, 100])
    expected = sampled * above / others
    return Exercise(
        "Five settings of a model were evaluated by NDCG. For one user, the chosen model ranks "
        f"{above} of the {others} other items above the held-out item.",
        {"Setting": range(1, 6), "Validation": validation, "Test": test},
        [
            Question(
                "reported",
                "Which NDCG should be reported as the final result?",
                test[chosen],
                f"Setting {chosen + 1} is best on validation. Its test figure",
                {
                    "You chose the best test figure, which is tuning on test. Choose the setting "
                    "on validation.": max(test),
                    "This validation figure was used to choose the setting, so it is too "
                    "optimistic. Report that setting's test figure.": max(validation),
                },
            ),
            Question(
                "sampled",
                f"The held-out item is now ranked against only {sampled} random negatives. What is "
                "its expected position?",
                1 + expected,
                f"Each negative ranks higher with a chance of {above}/{others}. The expected "
                f"position is 1 + {sampled} × {above}/{others}",
                {
                    "This counts the negatives above it. Its position is 1 more.": expected,
                    "This is its position among all items. Sampling makes it look better.": (
                        above + 1
                    ),
                },
            ),
        ],
    )
