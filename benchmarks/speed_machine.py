"""Measurements that need no real data: compile time, the dense pass, and growth with size."""

import multiprocessing
import os
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor

import numpy as np
from scipy.sparse import csr_matrix

from lmf.models.logistic.dense import dense_pass
from lmf.models.logistic.model import LogisticMF
from lmf.ranking.rank import warm_up
from lmf.runtime.parallel import blocks, map_blocks

PAIRS_PER_USER, PAIRS_PER_ITEM, TASTES = 40, 80, 50
_TIMED_WARM_UP = (
    "import time; from lmf.ranking.rank import warm_up; "
    "start = time.perf_counter(); warm_up(); print(time.perf_counter() - start)"
)


def seconds_of(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def compile_seconds() -> tuple[float, float]:
    """In a new process with an empty cache, and in the next one."""
    with tempfile.TemporaryDirectory() as cache:
        command, env = [sys.executable, "-c", _TIMED_WARM_UP], {"NUMBA_CACHE_DIR": cache}
        cold, warm = (float(subprocess.check_output(command, env=os.environ | env)) for _ in "12")
    return cold, warm


def dense_share(factors: int) -> tuple[float, float]:
    """The dense pass's rate over that of large float32 products, and the latter in GFLOP/s.

    Both run on all threads. Only the pass's two matrix products count as its work.
    """
    rng, rows, columns, side = np.random.default_rng(0), 8192, 8192, 1024
    own, others = (0.3 * rng.standard_normal((n, factors), np.float32) for n in (rows, columns))
    offsets, weights = np.full(columns, -4, np.float32), np.ones(columns, np.float32)
    bias, slope, bend = np.zeros((3, rows), np.float32)
    loss, gradient = np.zeros(rows), np.zeros_like(own)
    square, parts = rng.standard_normal((side, side), np.float32), blocks(rows, 256)

    def one_block(part: slice) -> None:
        sums = (loss[part], gradient[part], slope[part], bend[part])
        dense_pass(own[part], bias[part], others, offsets, weights, False, True, *sums)

    def one_product(_: slice) -> None:
        square @ square

    ours = 4 * rows * columns * factors / seconds_of(lambda: map_blocks(one_block, parts))
    peak = 2 * side**3 * len(parts) / seconds_of(lambda: map_blocks(one_product, parts))
    return ours / peak, peak / 1e9


def synthetic(pairs: int) -> csr_matrix:
    """Exactly this many pairs, with planted tastes and long tails. Users and items grow in step."""
    rng = np.random.default_rng(0)
    users, items, drawn = pairs // PAIRS_PER_USER, pairs // PAIRS_PER_ITEM, pairs * 5 // 4
    user = (users * rng.random(drawn) ** 1.5).astype(np.int64)
    taste = np.where(rng.random(drawn) < 0.7, user % TASTES, rng.integers(TASTES, size=drawn))
    item = (items // TASTES * rng.random(drawn) ** 2).astype(np.int64) * TASTES + taste
    cells = rng.choice(np.unique(user * items + item), pairs, replace=False)
    return csr_matrix((np.ones(pairs), np.divmod(cells, items)), (users, items))


def fit_at_scale(matrix: csr_matrix) -> tuple[float, float]:
    """Seconds of a default fit, and the peak GB of the new process that does it."""
    # A fork server's children start small. A direct child would inherit this process's peak.
    with ProcessPoolExecutor(1, multiprocessing.get_context("forkserver")) as pool:
        return pool.submit(_measured_fit, matrix).result()


def _measured_fit(matrix: csr_matrix) -> tuple[float, float]:
    warm_up()
    seconds = seconds_of(lambda: LogisticMF().fit(matrix))
    unit = 1 if sys.platform == "darwin" else 1024
    return seconds, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit / 1e9
