"""What ALS and BPR share: factors from a solver of `implicit`, which runs one epoch at a time."""

from collections.abc import Iterable, Iterator
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_matrix

from lmf.errors import InputError
from lmf.models.base import Arrays, Epoch, Params, require_fitted
from lmf.models.builtin import BuiltInModel
from lmf.runtime.compiled import Floats
from lmf.runtime.control import checkpoint


class FactorModel(BuiltInModel):
    is_baseline = True
    costly_setting = "factors"
    later_settings: ClassVar = {"half_life": None}
    _factors: tuple[Floats, Floats] | None

    def _solve(
        self, solver: Any, matrices: Iterable[csr_matrix], params: Params, failure: str
    ) -> Iterator[Epoch]:
        """An epoch on each matrix. Each continues from the last one's factors and random state."""
        from implicit.recommender_base import ModelFitError

        for number, matrix in enumerate(matrices, 1):
            checkpoint()
            try:
                solver.fit(matrix, show_progress=False)
            except ModelFitError:
                raise InputError(failure) from None
            self._params, self._factors = params, (solver.user_factors, solver.item_factors)
            yield Epoch(number, None)

    def score(self, users: NDArray[np.integer]) -> Floats:
        user_factors, item_factors = require_fitted(self._factors)
        return user_factors[users] @ item_factors.T

    def promising_draw(self) -> Params:
        return {"factors": 128}

    def to_arrays(self) -> Arrays:
        user_factors, item_factors = require_fitted(self._factors)
        return {"user_factors": user_factors, "item_factors": item_factors}

    def load_arrays(self, arrays: Arrays) -> None:
        self._factors = (arrays["user_factors"], arrays["item_factors"])
