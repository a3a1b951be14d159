"""Which items may be listed: an allow list and a block list."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from lmf.errors import InputError


@dataclass(frozen=True)
class ItemRules:
    """Item ids, sorted. Rules change the lists, and never what is trained on or is relevant."""

    only: tuple[str, ...] | None = None
    """None allows every item."""
    exclude: tuple[str, ...] = ()

    @classmethod
    def of(
        cls, only: Iterable[str] | None = None, exclude: Iterable[str] | None = None
    ) -> "ItemRules":
        return cls(
            None if only is None else tuple(sorted(set(only))), tuple(sorted(set(exclude or ())))
        )

    def __bool__(self) -> bool:
        return self.only is not None or bool(self.exclude)

    def allows(self, item_ids: pd.Index | pd.Series) -> NDArray[np.bool_]:
        allowed = ~np.asarray(item_ids.isin(self.exclude))
        return allowed if self.only is None else allowed & np.asarray(item_ids.isin(self.only))

    def blocked_among(self, item_ids: pd.Index) -> NDArray[np.int32]:
        return np.flatnonzero(~self.allows(item_ids) if self else []).astype(np.int32)

    @property
    def words(self) -> str:
        parts = [] if self.only is None else [f"only {len(self.only):,} allowed"]
        return ", ".join(parts + [f"{len(self.exclude):,} blocked"] * bool(self.exclude))

    def checked_against(self, item_ids: pd.Index) -> list[str]:
        """Notices about ids that the data lacks. Rules that leave nothing to list are refused."""
        if self and not self.allows(item_ids).any():
            raise InputError(
                "The rules allow none of the data's items. Check the allow list and the block "
                f"list. The data's item ids look like {item_ids[0]}."
            )
        notices = []
        for name, ids in (("allow", self.only or ()), ("block", self.exclude)):
            if ids and (unknown := pd.Index(ids, dtype="str").difference(item_ids).tolist()):
                notices.append(
                    f"Ids in the {name} list that are not in the data: {len(unknown):,} of "
                    f"{len(ids):,}, such as {unknown[0][:40]}."
                )
        return notices


NO_RULES = ItemRules()
