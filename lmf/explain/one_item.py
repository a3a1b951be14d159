"""Finding an item, its neighbours, and a map of the catalogue. Items are codes of the data."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

from lmf.data.fold import Fold
from lmf.metrics.similarity import item_vectors
from lmf.metrics.top_k import TopK
from lmf.metrics.variety import exposure
from lmf.models.base import Model

# A select box searches only its own options, so the limit is high enough for most catalogues.
MOST_MATCHES = 20_000
NEIGHBOURS, MOST_ON_MAP, MOST_IN_SCATTER, NAMED_GENRES = 10, 1000, 1000, 5
FEWEST_ON_MAP = 4
OTHER_GENRE = "(other)"


def by_popularity(fold: Fold) -> NDArray[np.int32]:
    return fold.catalogue[np.argsort(-fold.item_popularity[fold.catalogue], kind="stable")]


def search(fold: Fold, text: str) -> NDArray[np.int32]:
    """The training items whose title holds every word, most popular first. An exact id is first."""
    items = by_popularity(fold)
    if not text.strip():
        return items
    labels = _without_accents(pd.Series(fold.data.item_labels[items], dtype="str"))
    words = _without_accents(pd.Series(text.split(), dtype="str"))
    holds = [labels.str.contains(word, case=False, regex=False) for word in words]
    is_id = fold.data.item_ids[items] == text.strip()
    return np.concatenate([items[is_id], items[np.all(holds, axis=0) & ~is_id]])


def _without_accents(texts: pd.Series) -> pd.Series:
    return (
        texts.str.normalize("NFD")
        .str.replace("[\u0300-\u036f]", "", regex=True)
        .str.normalize("NFC")
    )


def typeable_labels(fold: Fold, items: NDArray[np.integer]) -> dict[int, str]:
    """For a box that is typed into: words with accents are repeated without them."""
    labels = pd.Series(distinct_labels(fold, items), dtype="str")
    plain, found = _without_accents(labels), labels.to_dict()
    for item in labels.index[plain != labels]:
        words = [w.strip("(),:") for w in plain[item].split() if w not in found[item].split()]
        found[item] += f" · {' '.join(dict.fromkeys(words))}"
    return found


def distinct_labels(fold: Fold, items: NDArray[np.integer]) -> dict[int, str]:
    """A title that several of them share is followed by the id."""
    labels = pd.Series(fold.data.item_labels[items], items.tolist(), dtype="str")
    with_id = labels + " · " + fold.data.item_ids[items].to_numpy(str)
    return labels.mask(labels.duplicated(keep=False), with_id).to_dict()


def labels_by_id(fold: Fold, text: str, chosen: Sequence[str], most: int) -> dict[str, str]:
    """The best matches of a search, and the ids that are chosen already."""
    ids = fold.data.item_ids
    codes = ids.get_indexer(pd.Index(chosen, dtype="str"))
    offered = pd.unique(np.concatenate([search(fold, text)[:most], codes[codes >= 0]]))
    labels = dict(zip(ids[offered], typeable_labels(fold, offered).values(), strict=True))
    return labels | {one: one for one in chosen if one not in labels}


def directions(model: Model | None) -> NDArray[np.float64] | None:
    """Unit item factors, in the order of the catalogue. None if the model offers none."""
    embeddings = model.item_embeddings() if model else None
    if embeddings is None or not embeddings.any():
        return None
    factors = embeddings.astype(float)
    return factors / np.maximum(np.linalg.norm(factors, axis=1, keepdims=True), 1e-300)


def neighbours(fold: Fold, item: int, unit: NDArray[np.float64] | None) -> pd.DataFrame:
    """Columns title, cosine and users. By the factors, or else by shared training users."""
    if unit is None:
        vectors = item_vectors(fold)
        cosines = (vectors @ vectors[item].toarray().ravel())[fold.catalogue]
    else:
        cosines = unit @ unit[fold.train_column[item]]
    nearest = np.argsort(-cosines, kind="stable")
    nearest = nearest[(fold.catalogue[nearest] != item) & (cosines[nearest] > 0)][:NEIGHBOURS]
    return _about(fold, fold.catalogue[nearest]).assign(cosine=cosines[nearest])


def popularity_and_exposure(top_k: TopK, item: int) -> pd.DataFrame:
    """Columns title, users, lists and chosen: the item, and others evenly spread by popularity."""
    fold, ranked = top_k.fold, by_popularity(top_k.fold)
    places = np.unique(np.geomspace(1, len(ranked), MOST_IN_SCATTER).round().astype(int)) - 1
    items = np.union1d(ranked[places] if len(ranked) > MOST_IN_SCATTER else ranked, [item])
    lists = exposure(top_k)[fold.train_column[items]]
    return _about(fold, items).assign(lists=lists, chosen=items == item)


def lay_out(fold: Fold, unit: NDArray[np.float64]) -> pd.DataFrame:
    """Columns x and y for the most popular items, by t-SNE."""
    from sklearn.manifold import TSNE  # Slow to import, and most visits never need it.

    items = by_popularity(fold)[:MOST_ON_MAP]
    perplexity = min(25, (len(items) - 1) / 3)
    tsne = TSNE(perplexity=perplexity, max_iter=400, angle=0.7, init="random", random_state=0)
    # Its threads spin while they wait, which is far slower than one on a busy machine.
    with threadpool_limits(1, "openmp"):
        return pd.DataFrame(tsne.fit_transform(unit[fold.train_column[items]]), items, ["x", "y"])


def map_points(
    fold: Fold, unit: NDArray[np.float64], layout: pd.DataFrame, item: int, found: NDArray[np.int32]
) -> pd.DataFrame:
    """The layout with title, users, genre, chosen and found.

    If the chosen item is not in the layout, it is placed on its nearest neighbour.
    """
    points = layout.copy()
    if item not in points.index:
        cosines = unit[fold.train_column[points.index]] @ unit[fold.train_column[item]]
        points.loc[item] = points.iloc[int(cosines.argmax())]
    items = points.index.to_numpy(int)
    points = points.join(_about(fold, items))
    if fold.data.genres is not None:
        first = pd.Series(fold.data.genres[items], items, dtype="str").str.split("|").str[0]
        common = first[first != ""].value_counts().index[:NAMED_GENRES]
        points["genre"] = first.where(first.isin(common), OTHER_GENRE)
    return points.assign(chosen=items == item, found=np.isin(items, found))


def inside(points: pd.DataFrame, brush: dict[str, list[float]]) -> pd.DataFrame:
    """The points within a range of x and of y."""
    within = [points[axis].between(min(brush[axis]), max(brush[axis])) for axis in "xy"]
    return points[within[0] & within[1]]


def _about(fold: Fold, items: NDArray[np.integer]) -> pd.DataFrame:
    about = {"title": fold.data.item_labels[items], "users": fold.item_popularity[items]}
    return pd.DataFrame(about, items)
