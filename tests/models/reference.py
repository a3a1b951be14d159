"""The objective as the paper writes it, dense and in float64, and small matrices to try it on."""

import numpy as np
from scipy.optimize import minimize
from scipy.sparse import csr_matrix
from scipy.special import expit

from tests.tables import interactions, planted_rows


def planted(**shape):
    data = interactions(planted_rows(**shape))
    return csr_matrix((data.r, (data.user, data.item)))


def counts(users=14, items=11, seed=0):
    """Values that are not whole, with no empty row or column."""
    rng = np.random.default_rng(seed)
    r = rng.uniform(0.2, 4, (users, items)) * (rng.random((users, items)) < 0.35)
    diagonal = np.arange(max(users, items))
    r[diagonal % users, diagonal % items] = 1.5
    return csr_matrix(r)


def vectors_of(model):
    parts = (model.user_factors, model.user_bias, model.item_factors, model.item_bias)
    return [part.astype(float) for part in parts]


def log_posterior(c, regularization, x, user_bias, y, item_bias):
    """`regularization` is one number, or one for each user and one for each item."""
    on_users, on_items = (
        regularization if isinstance(regularization, tuple) else [regularization] * 2
    )
    s = x @ y.T + user_bias[:, None] + item_bias
    penalty = np.sum(on_users * (x**2).sum(axis=1)) + np.sum(on_items * (y**2).sum(axis=1))
    return np.sum(c * s - (1 + c) * np.logaddexp(0, s)) - penalty / 2


def residuals(c, s):
    return c - (1 + c) * expit(s)


def maximise(value_and_gradient, start):
    def negated(point):
        value, gradient = value_and_gradient(point)
        return -value, -gradient

    options = {"maxiter": 20_000, "maxfun": 50_000, "ftol": 1e-16, "gtol": 1e-9}
    return minimize(negated, start, jac=True, method="L-BFGS-B", options=options).x


def optimum(c, regularization, factors):
    users, items = c.shape

    def unpack(point):
        rows = point.reshape(users + items, factors + 1)
        return rows[:users, :-1], rows[:users, -1], rows[users:, :-1], rows[users:, -1]

    def climb(point):
        x, user_bias, y, item_bias = vectors = unpack(point)
        g = residuals(c, x @ y.T + user_bias[:, None] + item_bias)
        by_user = np.column_stack([g @ y - regularization * x, g.sum(axis=1)])
        by_item = np.column_stack([g.T @ x - regularization * y, g.sum(axis=0)])
        return log_posterior(c, regularization, *vectors), np.vstack([by_user, by_item]).ravel()

    start = np.random.default_rng(1).normal(0, 0.1, (users + items) * (factors + 1))
    return unpack(maximise(climb, start))


def best_user(c, regularization, y, item_bias):
    """One user's factors, followed by their bias."""

    def climb(point):
        x, bias = point[:-1], point[-1:]
        g = residuals(c, y @ x + bias + item_bias)
        value = log_posterior(c[None], (regularization, 0), x[None], bias, y, item_bias)
        return value, np.append(g @ y - regularization * x, g.sum())

    return maximise(climb, np.zeros(y.shape[1] + 1))
