"""One item: its neighbours, its exposure, and its place on the map."""

import numpy as np
import pandas as pd
import streamlit as st
from numpy.typing import NDArray

from lmf.charts import one_item as charts
from lmf.charts.style import look_of
from lmf.explain import one_item
from lmf.explain.dataset import train_noun
from lmf.ui import figures
from lmf.ui.inspect.controls import Choices, in_address, item_in_address, pick_item
from lmf.ui.inspect.models import fitted_model, map_layout
from lmf.ui.text import show_hint


def show_item(choices: Choices) -> None:
    top_k = choices.comparison.top_k(choices.run)
    fold, noun = top_k.fold, train_noun(top_k.fold.placement)
    finding, picking, colouring = st.columns([2, 3, 2], gap="xsmall")
    text = finding.text_input(
        "Find an item", placeholder="Title or id", key="find an item", persist_state="session"
    )
    matches = one_item.search(fold, text)
    if not len(matches):
        show_hint(f"No training item matches {text}. Ids look like {fold.data.item_ids[0]}.")
        return
    is_chosen = np.isin(matches, item_in_address(fold, "item"))
    offered = matches[is_chosen | (np.arange(len(matches)) < one_item.MOST_MATCHES)]
    with picking:
        labels = one_item.typeable_labels(fold, offered)
        item = pick_item(fold, "item", labels, filter_mode="contains")
    ways = ("genre", "popularity") if fold.data.genres is not None else ("popularity",)
    choice = in_address("colour", ways[0], {way: way.capitalize() for way in ways})
    way = colouring.selectbox("Colour by", **choice)
    has_embeddings = choices.run.spec.offers("item_embeddings")
    unit = one_item.directions(fitted_model(choices) if has_embeddings else None)

    map_slot = st.container()
    left, right = st.columns(2)
    with left.container(border=True, gap="xsmall", height="stretch"):
        st.markdown("**Most similar items (cosine similarity)**")
        _show_items(one_item.neighbours(fold, item, unit), noun, "No item is similar to this one.")
        source = f"the items' {noun}s in training" if unit is None else "the run's item factors"
        st.caption(f"The similarity is calculated from {source}.")
    with right:
        table = one_item.popularity_and_exposure(top_k, item)
        figures.show(
            charts.exposure(table, top_k.k, len(fold.catalogue), look_of(choices.run), noun)
        )
    with map_slot:
        _show_map(choices, unit, item, matches, way == "genre")


def _show_map(
    choices: Choices,
    unit: NDArray[np.float64] | None,
    item: int,
    matches: NDArray[np.int32],
    by_genre: bool,
) -> None:
    fold = choices.comparison.fold
    noun = train_noun(fold.placement)
    if unit is None:
        show_hint("The map needs Logistic MF's item factors, and this run has none.")
    elif len(unit) < one_item.FEWEST_ON_MAP:
        show_hint(f"A map needs at least {one_item.FEWEST_ON_MAP} items in training.")
    elif (layout := map_layout(choices, unit)) is not None:
        points = one_item.map_points(fold, unit, layout, item, matches)
        figure = charts.item_map(points, by_genre, len(unit), noun)
        event = figures.show(figure, key=choices.run.spec.id, on_select="rerun")
        if brush := event.selection.get(charts.BRUSH):
            inside = one_item.inside(points, brush)
            st.caption(f"Items in the selected area: {len(inside):,}.")
            advice = "Drag a rectangle over some points to list their items."
            _show_items(inside[["title", "users"]], noun, advice)


def _show_items(table: pd.DataFrame, noun: str, if_empty: str) -> None:
    if table.empty:
        st.caption(if_empty)
    else:
        users = st.column_config.NumberColumn(f"{noun.title()}s", format="localized")
        cosine = st.column_config.NumberColumn("Cosine", format="%.3f")
        st.dataframe(
            table,
            hide_index=True,
            column_config={"title": "Item", "users": users, "cosine": cosine},
            row_height=29,
        )
