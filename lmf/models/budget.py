"""Estimates of the time and memory that a fit and its ranking will need on this machine."""

from scipy.sparse import csr_matrix

from lmf.errors import InputError
from lmf.models.base import Model
from lmf.models.cost import SECONDS_PER_FLOP, SECONDS_PER_RANKED_CELL, Cost, Size
from lmf.runtime.memory import free_memory
from lmf.runtime.parallel import thread_count

# A top 100 with its scores, and a block of scores with its working copies.
BYTES_PER_LIST = 1600
BYTES_PER_THREAD = 40e6


def estimate_cost(model: Model, size: Size) -> Cost:
    """For a fit and a ranking of every user, on this machine's threads."""
    fit, threads = model.fit_cost(size), thread_count()
    per_cell = SECONDS_PER_RANKED_CELL + 2 * (model.params.get("factors") or 0) * SECONDS_PER_FLOP
    memory = fit.bytes + 60 * size.pairs + BYTES_PER_LIST * size.users + BYTES_PER_THREAD * threads
    return Cost((fit.seconds + size.cells * per_cell) / threads, int(memory))


def require_affordable(model: Model, user_items: csr_matrix) -> None:
    size = Size.of(user_items)
    model.check_size(size)
    needed, available = estimate_cost(model, size).bytes, free_memory()
    if needed > available:
        advice = f"Lower {model.costly_setting}, or keep" if model.costly_setting else "Keep"
        raise InputError(
            f"{model.label} would need about {needed / 1e9:,.1f} GB of memory, and "
            f"{available / 1e9:,.1f} GB is free. {advice} fewer users and items."
        )
