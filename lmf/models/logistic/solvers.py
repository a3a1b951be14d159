"""Two solvers that maximise the objective. Each yields the point and its value every epoch."""

from collections.abc import Iterator

import numpy as np

from lmf.models.logistic.objective import ITEMS, USERS, Objective, Point
from lmf.models.logistic.passes import RowPass
from lmf.models.logistic.side import Side

START_SCALE = 0.25
FULL_PACE_EPOCHS = 4
STEP_LENGTHS = (1.0, 0.5, 0.25, 1 / 16, 1 / 256)
# If the objective falls by less than this share, the cause is noise and shorter steps cannot help.
ROUNDING_NOISE, SAMPLING_NOISE = 1e-7, 1e-4


def newton(objective: Objective, factors: int, epochs: int) -> Iterator[tuple[Point, float]]:
    """Alternating Newton steps. An epoch that would lower the objective is retried, shorter."""
    point = _start(objective, factors)
    item_curvature = objective.mass[ITEMS].astype(np.float32)
    users: RowPass | None = objective.row_pass(USERS, point, 1, item_curvature)
    value, settled = objective.value(point, users), False
    noise = SAMPLING_NOISE if objective.estimated else ROUNDING_NOISE
    for epoch in range(1, epochs + 1):
        if settled:
            yield point, value
            continue
        users = users or objective.row_pass(USERS, point, epoch, item_curvature)
        # Shrinking steps average out the noise of the samples.
        pace = min(1.0, FULL_PACE_EPOCHS / epoch) if objective.estimated else 1.0
        # The next epoch's exact pass over the users gives this one's objective at no cost.
        look_ahead = not objective.estimated and epoch < epochs
        for length in STEP_LENGTHS:
            moved = point[USERS].moved(users.step, pace * length)
            items = objective.row_pass(ITEMS, (moved, point[ITEMS]), epoch, users.curvature)
            trial = (moved, point[ITEMS].moved(items.step, pace * length))
            ahead = (
                objective.row_pass(USERS, trial, epoch + 1, items.curvature) if look_ahead else None
            )
            reached = objective.value(trial, ahead)
            if reached >= value - noise * abs(value):
                break
        if reached >= value:
            point, value, users, item_curvature = trial, reached, ahead, items.curvature
        else:  # Only a new sample could bring another result.
            users, settled = None, not objective.estimated
        yield point, value


def adagrad(objective: Objective, factors: int, epochs: int) -> Iterator[tuple[Point, float]]:
    """The paper's solver: N(0, 1) initial values, and full gradient steps of g/√Σg²."""
    rng = np.random.default_rng(objective.seed)
    starts = [rng.standard_normal((len(m), factors + 1), np.float32) for m in objective.mass]
    point = [_side(start) for start in starts]
    norms = [np.full_like(start, 1e-12) for start in starts]
    users = objective.row_pass(USERS, point, 1)
    for epoch in range(1, epochs + 1):
        for side in (USERS, ITEMS):
            slope = (users if side == USERS else objective.row_pass(ITEMS, point, epoch)).step
            gradient = np.column_stack([slope.factors, slope.bias])
            np.hypot(norms[side], gradient, out=norms[side])
            point[side] = point[side].moved(_side(gradient / norms[side]))
        users = objective.row_pass(USERS, point, epoch + 1)
        yield (point[USERS], point[ITEMS]), objective.value(point, users)


SOLVERS = {"newton": newton, "adagrad": adagrad}


def _side(columns: np.ndarray) -> Side:
    return Side(columns[:, :-1].copy(), columns[:, -1].copy())


def _start(objective: Objective, factors: int) -> Point:
    """Items along the data's main directions, and biases at the log rates of rows and columns."""
    user_bias, item_bias = (
        np.log((mass + 1e-3 * mass.mean() + 1e-20) / np.sqrt(mass.sum() + 1e-20)).astype(np.float32)
        for mass in objective.mass
    )
    # An axis that began at exactly 0 on both sides would stay there.
    rng = np.random.default_rng([objective.seed, 2])
    items = (rng.random((len(item_bias), factors), np.float32) - 0.5) * 0.02
    items += START_SCALE * objective.item_sketch
    users = np.zeros((len(user_bias), factors), np.float32)
    return Side(users, user_bias), Side(items, item_bias)
