import pytest
from threadpoolctl import threadpool_info, threadpool_limits

import lmf
from lmf.models.registry import MODELS
from lmf.runtime.blas import single_threaded_blas
from lmf.runtime.parallel import map_blocks
from tests.tables import interactions, planted_rows


def blas_threads():
    return {found["num_threads"] for found in threadpool_info() if found["user_api"] == "blas"}


@pytest.mark.parametrize("name", MODELS)
def test_the_caller_s_blas_threads_are_restored(name):
    parts = lmf.split(interactions(planted_rows()))
    with threadpool_limits(2, "blas"):
        lmf.evaluate(lmf.make_model(name), parts)
        assert blas_threads() == {2}
        for _ in lmf.make_model(name).fit_epochs(parts.fold("test").train):
            assert blas_threads() == {2}


def test_the_limit_holds_until_the_last_holder_leaves_even_with_an_error():
    with threadpool_limits(2, "blas"):
        with single_threaded_blas():
            with pytest.raises(ZeroDivisionError):
                map_blocks(lambda block: 1 / block, [0])
            assert blas_threads() == {1}
        assert blas_threads() == {2}
