"""Estimates of the time and memory that a fit and its ranking will need on this machine."""

from collections.abc import Sequence
from functools import cache

from scipy.sparse import csr_matrix, random_array

from lmf.data.fold import Fold
from lmf.errors import InputError
from lmf.models.base import Model
from lmf.models.cost import SECONDS_PER_FLOP, SECONDS_PER_RANKED_CELL, Cost, Size
from lmf.models.logistic.model import LogisticMF
from lmf.runtime.control import active_seconds
from lmf.runtime.memory import free_memory
from lmf.runtime.parallel import thread_count

# A top 100 with its scores, and a block of scores with its working copies.
BYTES_PER_LIST = 1600
BYTES_PER_THREAD = 40e6
# What surrounds a fit, on one core: choosing settings, preparing its matrix and storing its lists.
SECONDS_PER_RUN, SECONDS_PER_PAIR, SECONDS_PER_LIST = 0.02, 6e-8, 4e-6
CURVE_POINTS = 10


def estimate_cost(model: Model, size: Size) -> Cost:
    """For a fit and a ranking of every user, on this machine's threads."""
    fit, threads = model.fit_cost(size), thread_count()
    memory = fit.bytes + 60 * size.pairs + BYTES_PER_LIST * size.users + BYTES_PER_THREAD * threads
    return Cost(_seconds(model, size, size.users, threads), int(memory))


def run_seconds(
    model: Model, folds: Sequence[Fold], threads: int | None = None, *, validating: bool = False
) -> float:
    """The time to fit a model to each fold, and to make and store its audience's lists."""
    threads, total = threads or thread_count(), 0.0
    points = CURVE_POINTS if model.has_learning_curve else len(model.checkpoints)
    for fold in folds:
        size, lists = Size.of(fold.train), len(fold.audience)
        # A point of a learning curve ranks less deeply, which takes half the time.
        ranked = lists * (1 + validating * points / 2) * (not model.offers("shared_scores"))
        total += _seconds(model, size, ranked, threads)
        total += SECONDS_PER_RUN + SECONDS_PER_PAIR * size.pairs + SECONDS_PER_LIST * lists
    return total


@cache
def machine_pace() -> float:
    """How many seconds this machine takes for each estimated one, from a short fit of LMF."""
    matrix = random_array((4000, 2000), density=0.0125, rng=0).tocsr().sign()
    short, whole = (LogisticMF(epochs=epochs, dense="sampled") for epochs in (1, 6))
    epochs = whole.fit_epochs(csr_matrix(matrix))
    next(epochs)  # The first epoch may load or compile code.
    began = active_seconds()
    list(epochs)
    first, all_of_them = (one.fit_cost(Size.of(matrix)).seconds for one in (short, whole))
    return (active_seconds() - began) * thread_count() / (all_of_them - first)


def _seconds(model: Model, size: Size, lists: float, threads: int) -> float:
    fit = model.fit_cost(size)
    per_cell = SECONDS_PER_RANKED_CELL + 2 * (model.params.get("factors") or 0) * SECONDS_PER_FLOP
    per_list = size.items * per_cell + fit.scoring_seconds / max(size.users, 1)
    return fit.seconds / (1 if fit.is_serial else threads) + lists * per_list / threads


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
