"""Write the sample files again.

python sample_data/make.py                 Music and Shop
python sample_data/make.py PATH/Rdata.rdb  Movies too, from the R package dslabs (needs pyreadr)
"""

import sys
import tempfile
import zlib
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

FOLDER = Path(__file__).parent
STYLES = [
    "Rock",
    "Pop",
    "Jazz",
    "Folk",
    "Metal",
    "Hip-hop",
    "Electronic",
    "Classical",
    "Soul",
    "Punk",
]
MOODS = """
Amber Brass Copper Distant Electric Faded Gentle Hollow Indigo Jagged Kindred Lunar Marble
Northern Opal Paper Quiet Restless Silver Tidal Upper Velvet Winter Young Zinc Early Frozen Glass
Hidden Iron Late Mellow Neon Olive Polar Rusty Slow Tiny Violet Wooden""".split()  # noqa: SIM905
THINGS = """
Anchors Badgers Comets Dunes Engines Ferries Gardens Herons Islands Jackals Kites Lanterns
Meadows Needles Orchards Pylons Quarries Rivers Signals Towers Umbrellas Valleys Windmills Yards
Zephyrs Atlases Bridges Canyons Dials Embers Fjords Gulls Harbours Icicles Junipers Kettles Ladders
Moths Nettles Otters Pebbles Quills Rooftops Sparrows Thistles Urchins Vines Walnuts Wrens Yarrows
""".split()  # noqa: SIM905
WARES = {
    "Kitchen": ["kettle", "pan", "knife", "grinder"],
    "Garden": ["spade", "planter", "hose", "trowel"],
    "Camping": ["tent", "stove", "lantern", "flask"],
    "Office": ["notebook", "desk lamp", "pen", "stapler"],
    "Audio": ["speaker", "turntable", "headset", "radio"],
    "Cycling": ["helmet", "pump", "saddle", "pannier"],
    "Toys": ["puzzle", "kite", "train set", "robot"],
    "Bath": ["towel", "mirror", "robe", "soap dish"],
}


def save(frame: pd.DataFrame, name: str) -> None:
    compression = {"method": "gzip", "mtime": 0}
    frame.to_csv(FOLDER / name, index=False, lineterminator="\n", compression=compression)


def planted_pairs(
    rng: np.random.Generator, users: int, groups: NDArray[np.int64], usual_items: int
) -> pd.DataFrame:
    """Each user favours a few groups, and a corner within them. Popularity follows a power law."""
    popularity = rng.permutation(np.arange(1, len(groups) + 1)) ** -0.9
    flavour = rng.normal(size=(len(groups), 4))
    frames = []
    for user in range(users):
        taste = rng.dirichlet(np.full(groups.max() + 1, 0.15))[groups] + 0.005
        liking = taste * np.exp(flavour @ rng.normal(scale=0.6, size=4))
        chance = liking * popularity
        count = int(np.clip(rng.lognormal(np.log(usual_items), 0.7), 3, 300))
        items = rng.choice(len(groups), count, replace=False, p=chance / chance.sum())
        relative = liking[items] / liking[items].mean()
        frames.append(pd.DataFrame({"user": user, "item": items, "liking": relative}))
    return pd.concat(frames, ignore_index=True)


def make_music() -> None:
    rng = np.random.default_rng(1)
    names = [f"{mood} {thing}" for mood, thing in product(MOODS, THINGS)]
    styles = rng.integers(len(STYLES), size=len(names))
    ids = np.array([f"A{number:04}" for number in range(len(names))])
    pairs = planted_pairs(rng, 1500, styles, usual_items=32)
    plays = np.ceil(pairs["liking"] ** 0.7 * rng.lognormal(2.5, 1.4, len(pairs))).astype(int)
    listeners = pairs["user"].map("L{:04}".format)
    log = {"listener_id": listeners, "artist_id": ids[pairs["item"]], "plays": plays}
    save(pd.DataFrame(log), "music.csv.gz")
    artists = {"artist_id": ids, "name": names, "genre": np.array(STYLES)[styles]}
    save(pd.DataFrame(artists), "music-items.csv.gz")


def make_shop() -> None:
    rng = np.random.default_rng(2)
    wares = pd.DataFrame(
        [(f"{mood} {ware}", aisle) for aisle in WARES for ware in WARES[aisle] for mood in MOODS],
        columns=["title", "category"],
    )
    wares.insert(0, "product_id", [f"P{number:04}" for number in range(len(wares))])
    pairs = planted_pairs(rng, 2000, pd.factorize(wares["category"])[0], usual_items=16)
    year = 365 * 86_400
    arrival = rng.beta(1, 4, 2000)[pairs["user"]] * year
    pairs["second"] = rng.uniform(arrival, year - 86_400)
    views = pairs.loc[pairs.index.repeat(1 + rng.poisson(0.5 * pairs["liking"]))]
    carts = pairs[rng.random(len(pairs)) < 0.25 * pairs["liking"] ** 0.5]
    purchases = carts[rng.random(len(carts)) < 0.5]
    log = pd.concat(
        rows.assign(event=event, second=rows["second"] + start + rng.uniform(0, 900, len(rows)))
        for rows, event, start in (
            (views, "view", 0),
            (carts, "cart", 900),
            (purchases, "purchase", 1800),
        )
    ).sort_values("second")
    events = {
        "time": pd.to_datetime(log["second"].to_numpy(int), unit="s", origin="2024-01-01"),
        "customer_id": log["user"].map("C{:04}".format).to_numpy(),
        "product_id": wares["product_id"].to_numpy()[log["item"]],
        "event": log["event"].to_numpy(),
    }
    save(pd.DataFrame(events), "shop.csv.gz")
    save(wares, "shop-items.csv.gz")


def movielens_table(database: Path) -> pd.DataFrame:
    """R's lazy-load database is a row of zlib streams, each after four bytes of length."""
    import pyreadr

    rest = database.read_bytes()
    while rest:
        stream = zlib.decompressobj()
        stored, rest = stream.decompress(rest[4:]), stream.unused_data
        if b"movieId" in stored:
            with tempfile.TemporaryDirectory() as folder:
                (Path(folder) / "table.rds").write_bytes(stored)
                return pyreadr.read_r(Path(folder) / "table.rds")[None]
    raise SystemExit(f"{database} holds no movielens table.")


def make_movies(database: Path) -> None:
    table = movielens_table(database).astype({"userId": int, "movieId": int, "timestamp": int})
    save(table[["userId", "movieId", "rating", "timestamp"]], "movies.csv.gz")
    films = table.drop_duplicates("movieId").sort_values("movieId")
    year = films["year"].map(lambda year: "" if pd.isna(year) else f" ({year:.0f})")
    films = films.assign(title=films["title"] + year)
    save(films[["movieId", "title", "genres"]], "movies-items.csv.gz")


if __name__ == "__main__":
    make_music()
    make_shop()
    if len(sys.argv) > 1:
        make_movies(Path(sys.argv[1]))
