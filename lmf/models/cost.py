"""What a fit and its ranking will take, before they start.

Rates are for one core of an ordinary server, so the time is a guide and not a promise.
"""

from dataclasses import dataclass

import psutil
from scipy.sparse import csr_matrix

from lmf.errors import InputError
from lmf.models.base import Params
from lmf.models.defaults import default_dense, default_epochs
from lmf.models.ease import require_few_items
from lmf.models.registry import MODELS, make_model
from lmf.models.sampling import SAMPLED_COLUMNS
from lmf.parallel import thread_count

SECONDS_PER_FLOP = 1 / 60e9
SECONDS_PER_SIGMOID = 0.8e-9
SECONDS_PER_RANKED_CELL = 1.2e-9
SECONDS_PER_SPARSE_PRODUCT = 3e-9
# A top 100 with its scores, and a block of scores with its working copies.
BYTES_PER_LIST = 1600
BYTES_PER_THREAD = 40e6

_WHAT_TO_LOWER = {"lmf": "factors", "als": "factors", "bpr": "factors", "itemknn": "neighbours"}


@dataclass(frozen=True)
class Cost:
    seconds: float
    bytes: int


def estimate_cost(name: str, params: Params, n_users: int, n_items: int, pairs: int) -> Cost:
    """For a fit and a ranking of every user, on this machine's threads."""
    settings, threads = make_model(name, params).params, thread_count()
    seconds, memory = _fit_cost(name, settings, n_users, n_items, pairs)
    per_cell = SECONDS_PER_RANKED_CELL + 2 * settings.get("factors", 0) * SECONDS_PER_FLOP
    seconds += n_users * n_items * per_cell
    memory += 60 * pairs + BYTES_PER_LIST * n_users + BYTES_PER_THREAD * threads
    return Cost(seconds / threads, int(memory))


def require_affordable(name: str, params: Params, user_items: csr_matrix) -> None:
    n_users, n_items = user_items.shape
    if name == "ease":
        require_few_items(n_items)
    needed = estimate_cost(name, params, n_users, n_items, user_items.nnz).bytes
    available = psutil.virtual_memory().available
    if needed > available:
        smaller = "keep fewer users and items"
        advice = f"Lower {_WHAT_TO_LOWER[name]}, or {smaller}" if name in _WHAT_TO_LOWER else None
        raise InputError(
            f"{MODELS[name].label} would need about {needed / 1e9:,.1f} GB of memory, and "
            f"{available / 1e9:,.1f} GB is free. {advice or smaller.capitalize()}."
        )


def _fit_cost(
    name: str, settings: Params, n_users: int, n_items: int, pairs: int
) -> tuple[float, float]:
    """Seconds on one core, and bytes."""
    rows, cells = n_users + n_items, n_users * n_items
    factors, epochs = settings.get("factors", 0), settings.get("epochs", 1)
    table = 4 * rows * (factors + 2)
    visit = pairs * (10 + 0.15 * factors) * 1e-9
    if name == "lmf":
        swept = 2 * cells
        term = settings["dense"] or default_dense(n_users, n_items)
        epochs = epochs or default_epochs(settings["solver"], term)
        if term == "sampled":
            swept = min(swept, rows * SAMPLED_COLUMNS)
        dense = swept * (4 * factors * SECONDS_PER_FLOP + SECONDS_PER_SIGMOID)
        turning = 8 * rows * factors**2 * SECONDS_PER_FLOP
        return (epochs + 0.5) * (dense + turning + 10 * visit), 7 * table
    if name == "als":
        return epochs * (10 * visit + 32 * rows * factors**2 * SECONDS_PER_FLOP), 2 * table
    if name == "bpr":
        return epochs * 8 * visit * thread_count(), 3 * table  # It runs on one thread.
    # Activity is uneven, which makes about four times the co-occurrences of an even spread.
    together = 4 * pairs**2 / max(n_users, 1) * SECONDS_PER_SPARSE_PRODUCT
    if name == "itemknn":
        kept = min(settings["neighbours"], n_items)
        return 3 * together + pairs * kept * SECONDS_PER_SPARSE_PRODUCT, 48 * n_items * kept
    if name == "ease":
        side = min(n_users, n_items)
        scoring = pairs * side * SECONDS_PER_SPARSE_PRODUCT / 3 + cells * 8e-9
        return together + 6 * side**3 * SECONDS_PER_FLOP + scoring, 8 * side**2
    return (cells * 3e-9 if name == "random" else 0), 0
