"""Exercises on LMF itself."""

from math import exp, log, log10
from random import Random

from lmf.teaching.exercises.exercise import Exercise, Question, added, bracketed, rounded


def _sigmoid(score: float) -> float:
    return 1 / (1 + exp(-score))


def _tenths(rng: Random, count: int) -> list[float]:
    return [rng.choice([-1, 1]) * rng.randint(2, 15) / 10 for _ in range(count)]


def factors(rng: Random) -> Exercise:
    user, item = _tenths(rng, 3), _tenths(rng, 3)
    dot, biases = user[0] * item[0] + user[1] * item[1], user[2] + item[2]
    score = dot + biases
    return Exercise(
        "LMF has learned these factors and biases for one user and one item.",
        {"": ["Factor 1", "Factor 2", "Bias"], "User": user, "Item": item},
        [
            Question(
                "dot",
                "What is the dot product of their factors?",
                dot,
                added(f"{bracketed(user[n])} × {bracketed(item[n])}" for n in (0, 1)),
                {
                    "You multiplied the biases too. The dot product uses only the factors.": (
                        dot + user[2] * item[2]
                    ),
                    "You multiplied the user's two factors with each other. Multiply each by the "
                    "item's factor of the same number.": user[0] * user[1] + item[0] * item[1],
                },
            ),
            Question(
                "score",
                "What is the score s?",
                score,
                f"s = dot product + both biases = {added(map(bracketed, (dot, user[2], item[2])))}",
                {
                    "You left out both biases.": dot,
                    "You left out the user's bias.": dot + item[2],
                    "You left out the item's bias.": dot + user[2],
                },
            ),
            Question(
                "p",
                "What is p?",
                _sigmoid(score),
                f"p = 1 / (1 + exp(−s)) = 1 / (1 + exp({rounded(-score)}))",
                {
                    "You left out the minus sign in exp(−s).": _sigmoid(-score),
                    "You applied the sigmoid to the dot product. Add the biases first.": (
                        _sigmoid(dot)
                    ),
                },
            ),
        ],
    )


def objective(rng: Random) -> Exercise:
    alpha, penalty, plays = rng.choice([0.5, 2]), rng.choice([0.5, 2]), rng.randint(2, 4)
    x, *y = _tenths(rng, 3)
    confidence, scores = [alpha * plays, 0], [x * factor for factor in y]
    c, s, p = confidence[0], scores[0], [_sigmoid(score) for score in scores]
    squares = x**2 + y[0] ** 2 + y[1] ** 2
    g = [own - (1 + own) * chance for own, chance in zip(confidence, p, strict=True)]
    pull = g[0] * y[0] + g[1] * y[1]
    used_r = "You used the plays r in place of the confidence c = α × r."
    return Exercise(
        f"One user and two items have one factor each. All biases are 0, so s = x × y. "
        f"The user's factor is x = {rounded(x)}. Use α = {alpha} and λ = {penalty}.",
        {"Item": "AB", "Factor y": y, "Plays r": [plays, 0]},
        [
            Question(
                "term",
                "What is item A's term of the log likelihood, c × s − (1 + c) × ln(1 + exp(s))?",
                c * s - (1 + c) * log(1 + exp(s)),
                f"c = {alpha} × {plays} = {rounded(c)} and s = {rounded(s)}. The term is "
                f"{rounded(c)} × {bracketed(s)} − {rounded(1 + c)} × {rounded(log(1 + exp(s)))}",
                {
                    used_r: plays * s - (1 + plays) * log(1 + exp(s)),
                    "You used the logarithm to base 10. Use the natural logarithm.": (
                        c * s - (1 + c) * log10(1 + exp(s))
                    ),
                    "You multiplied the logarithm by c. Multiply it by 1 + c.": (
                        c * s - c * log(1 + exp(s))
                    ),
                },
            ),
            Question(
                "prior",
                "What is the log prior of the three factors together?",
                -penalty / 2 * squares,
                f"−λ/2 × the sum of squares = −{penalty}/2 × "
                f"({added(f'{bracketed(factor)}²' for factor in (x, *y))})",
                {
                    "You left out the minus sign. The prior is a penalty.": penalty / 2 * squares,
                    "You multiplied by λ. Multiply by λ/2.": -penalty * squares,
                    "You left out the items' factors.": -penalty / 2 * x**2,
                },
            ),
            Question(
                "gradient",
                "What is the gradient of the objective with respect to x?",
                pull - penalty * x,
                f"p is {rounded(p[0])} for A and {rounded(p[1])} for B. So g = c − (1 + c) × p is "
                f"{rounded(g[0])} and {rounded(g[1])}. The gradient is Σ g × y − λ × x = "
                f"{added(f'{bracketed(g[n])} × {bracketed(y[n])}' for n in (0, 1))} − {penalty} × "
                f"{bracketed(x)}",
                {
                    "You left out item B. A cell with no plays also counts, with c = 0.": (
                        g[0] * y[0] - penalty * x
                    ),
                    "You left out the prior's part, −λ × x.": pull,
                    "The sign is reversed. This objective is maximised.": penalty * x - pull,
                },
            ),
        ],
    )


def fitting(rng: Random) -> Exercise:
    users, items, width = 10 * rng.randint(3, 20), 10 * rng.randint(2, 9), rng.randint(2, 8)
    alpha, plays = rng.choice([0.2, 0.5, 1.5, 2, 3]), rng.randint(2, 8)
    c, wanted = alpha * plays, rng.choice([0.6, 0.75, 0.8, 0.9, 0.95])
    odds = wanted / (1 - wanted)
    return Exercise(
        "LMF is fitted with these settings. One of the cells has the plays that the table shows.",
        {
            "": ["Users", "Items", "Factors", "α", "Plays r"],
            "Value": [users, items, width, alpha, plays],
        },
        [
            Question(
                "parameters",
                "How many numbers does the model learn, with the biases?",
                (users + items) * (width + 1),
                f"Each user and item has {width} factors and a bias. "
                f"({users} + {items}) × {width + 1}",
                {
                    "You left out the biases.": (users + items) * width,
                    "You counted the cells. LMF learns numbers for each user and each item.": (
                        users * items
                    ),
                },
            ),
            Question(
                "target",
                "Which p would the cell reach if it were fitted alone, with no prior?",
                c / (1 + c),
                f"c = {alpha} × {plays} = {rounded(c)}. p = c / (1 + c) = "
                f"{rounded(c)} / {rounded(1 + c)}",
                {
                    "You used the plays r in place of the confidence c = α × r.": (
                        plays / (1 + plays)
                    ),
                    "Training also moves p towards 0 with a weight of 1, so p stays below 1.": 1,
                },
            ),
            Question(
                "alpha",
                f"Which α would make that p equal to {wanted}?",
                odds / plays,
                f"c = p / (1 − p) = {rounded(odds)}. α = c / r = {rounded(odds)} / {plays}",
                {"This is the confidence c. Divide it by the plays r to get α.": odds},
            ),
        ],
    )
