"""Exercises on the lists of several users."""

from collections import Counter
from itertools import combinations
from math import log, log2
from random import Random
from statistics import mean

from lmf.teaching.exercises.exercise import Exercise, Question, added, listed

ITEMS = "ABCDEFGHIJKL"


def hit_rates(rng: Random) -> Exercise:
    users, k = rng.randint(5, 7), rng.randint(3, 6)
    positions = [rng.randint(1, 9) for _ in range(users)]
    ranks = [rng.randint(1, 5) for _ in range(users)]
    hits = [user for user in range(users) if positions[user] <= k]

    def reciprocal(name: str, label: str, own: list[int], other: list[int], hint: str) -> Question:
        total = sum(1 / own[user] for user in hits)
        return Question(
            name,
            f"What is {label}@{k}?",
            total / users,
            f"A miss counts 0. {label} = ({added(f'1/{own[user]}' for user in hits)}) / {users}",
            {
                "You divided by the number of hits. Divide by all users.": total / (len(hits) or 1),
                "You counted items below the top K. A miss counts 0.": mean(1 / n for n in own),
                hint: sum(1 / other[user] for user in hits) / users,
            },
        )

    return Exercise(
        f"Each user has one held-out item, and gets the top {k} of their ranking. The table gives "
        "the item's position in that ranking, and its rank among the user's own ratings.",
        {"User": range(1, users + 1), "Position": positions, "Rank among ratings": ranks},
        [
            Question(
                "hr",
                f"What is HR@{k}?",
                len(hits) / users,
                f"The users with a hit are {listed(user + 1 for user in hits)}. "
                f"HR = {len(hits)}/{users}",
                {"You divided by K. Divide by the number of users.": len(hits) / k},
            ),
            reciprocal(
                "arhr",
                "ARHR",
                positions,
                ranks,
                "You used the ranks among the ratings. ARHR uses the positions in the list.",
            ),
            reciprocal(
                "arhr_preference",
                "Preference ARHR",
                ranks,
                positions,
                "You used the positions. Preference ARHR uses the ranks among the ratings.",
            ),
        ],
    )


def variety(rng: Random) -> Exercise:
    items, users = ITEMS[: rng.randint(8, 11)], 64
    known_by = {item: 2 ** rng.randint(0, 5) for item in items}
    lists = [sorted(rng.sample(items, 3)) for _ in range(3)]
    shown, first = Counter(item for one in lists for item in one), lists[0]
    cosines = {pair: rng.randint(0, 9) / 10 for pair in combinations(first, 2)}
    novelty = mean(log2(users / known_by[item]) for item in first)
    similar = listed(f"{cosine} for {one} and {other}" for (one, other), cosine in cosines.items())
    return Exercise(
        f"The catalogue has {len(items)} items, and the training data has {users} users. Three "
        f"users get these lists: {'; '.join(map(listed, lists))}. In the first list, the cosine "
        f"similarity is {similar}.",
        {"Item": items, "Training users": list(known_by.values())},
        [
            Question(
                "item_coverage",
                "What is the item coverage of the three lists?",
                len(shown) / len(items),
                f"The lists hold {listed(sorted(shown))}. Coverage = {len(shown)}/{len(items)}",
                {
                    "You counted an item once for each list. Count it only once.": 9 / len(items),
                    "You divided by the places in the lists. Divide by the catalogue's size.": (
                        len(shown) / 9
                    ),
                },
            ),
            Question(
                "diversity",
                "What is the diversity of the first list?",
                1 - mean(cosines.values()),
                f"Diversity = 1 − mean cosine = 1 − ({added(cosines.values())}) / 3",
                {"This is the mean similarity. Subtract it from 1.": mean(cosines.values())},
            ),
            Question(
                "novelty",
                "What is the novelty of the first list, the mean of −log₂(an item's share of "
                "the users)?",
                novelty,
                f"Novelty = ({added(f'log₂({users}/{known_by[item]})' for item in first)}) / 3",
                {
                    "You added up the three items. Take their mean.": 3 * novelty,
                    "You used the natural logarithm. Use log₂.": novelty * log(2),
                    "You left out the minus sign.": -novelty,
                },
            ),
        ],
    )


def reactions(rng: Random) -> Exercise:
    k, users = rng.randint(5, 8), rng.randint(5, 8)
    before, after = (rng.sample(ITEMS[: k + 4], k) for _ in range(2))
    entered = sorted(set(after) - set(before))
    needed = [rng.randint(1, 18) for _ in range(users)]
    needed[rng.randrange(users)] = 0
    in_time = sum(0 < events <= 10 for events in needed)
    return Exercise(
        f"The table shows one user's top {k} before and after one new event. In a second "
        f"experiment, {users} users each get a new interest. It enters their lists after this many "
        f"events: {listed(events or 'never' for events in needed)}.",
        {"Position": range(1, k + 1), "Before": before, "After": after},
        [
            Question(
                "churn",
                "What is the churn of the list in the table?",
                len(entered) / k,
                f"The new items are {listed(entered)}. Churn = {len(entered)}/{k}",
                {
                    "You counted the positions that changed. An item that only moves is not "
                    "churn.": mean(one != other for one, other in zip(before, after, strict=True)),
                    "You counted the items that entered and those that left. Count only those "
                    "that entered.": 2 * len(entered) / k,
                },
            ),
            Question(
                "responsiveness",
                "What is the responsiveness in the second experiment?",
                in_time / users,
                f"Count the users who need at most 10 events. Responsiveness = {in_time}/{users}",
                {
                    "You counted users who need more than 10 events.": (users - 1) / users,
                    "You left out the user whose list never reacts. Divide by all users.": (
                        in_time / (users - 1)
                    ),
                },
            ),
        ],
    )
