"""The controls for the interaction strength r, and the filters."""

from datetime import date
from typing import Any

import streamlit as st

from lmf.ui.data.drafts import Draft
from lmf.ui.data.editing import change, choice_box, number_box, option
from lmf.ui.text import literal
from lmf.ui.widgets import bound

FILTERS = (
    "min_rating",
    "min_per_user",
    "min_per_item",
    "max_per_user",
    "since",
    "until",
    "sample_users",
)
FIRST_DAY, LAST_DAY = date(1900, 1, 1), date(2200, 1, 1)


def show_strength(draft: Draft, summary: dict[str, Any]) -> None:
    kind = summary["chosen"]["value_kind"]
    low = kind == "rating" and summary["values"]["lowest"] <= 0
    if kind == "none" and not summary["events"] and not summary["times"]:
        return
    with st.expander("Interaction strength (r)", expanded=low or bool(summary["events"])):
        if kind != "none":
            kinds = {"rating": "A rating", "count": "A count", "amount": "An amount"}
            tip = (
                "This decides how several rows with the same user and item are merged. The latest "
                "rating is used. Counts and amounts are added up."
            )
            choice_box(draft, "The value is", "value_kind", kind, kinds, help=tip)
        if low:
            choices = {"drop": "Drop", "seen": "Keep as seen", "shift": "Shift the scale"}
            tip = (
                "“Keep as seen” keeps these pairs without a rating, and gives them the lowest r. "
                "“Shift the scale” adds the same number to all ratings, so that the lowest has r "
                "= 1."
            )
            choice_box(draft, "Ratings of 0 or less", "low_ratings", "drop", choices, help=tip)
        for entry in summary["events"]:
            _weight_box(draft, entry)
        if summary["times"]:
            tip = (
                "Older rows get less weight. A row that is this many days older than the latest "
                "row gets half the weight."
            )
            number_box(draft, "Half-life in days", "half_life", step=30.0, format="%g", help=tip)


def _weight_box(draft: Draft, entry: dict[str, Any]) -> None:
    event, given = entry["event"], dict(draft.options.event_weights or {})
    shown = float(given.get(event, entry["weight"]))

    def save(weight: float) -> None:
        def weighted(latest: Draft) -> Draft:
            weights = dict(latest.options.event_weights or {})
            return latest.with_option("event_weights", weights | {event: weight})

        change(draft, weighted)

    st.number_input(
        f"Weight of {literal(event)}",
        step=1.0,
        format="%g",
        help=f"Rows with this event: {entry['rows']:,}. A weight of 0 drops them. A negative "
        "weight is subtracted from the other rows of the same user and item, as for a return.",
        **bound(f"weight of {event} in {draft.lineage.key}", shown, save),
    )


def show_filters(draft: Draft, summary: dict[str, Any]) -> None:
    active = sum(getattr(draft.options, name) is not None for name in FILTERS)
    with st.expander("Filters", key="filters", icon=":material/filter_alt:" if active else None):
        if summary["chosen"]["value_kind"] == "rating":
            number_box(draft, "Minimum rating", "min_rating", step=0.5, format="%g")
        number_box(draft, "Minimum items per user", "min_per_user", min_value=1)
        tip = (
            "Users with more items than this are removed. They are usually bots or shared accounts."
        )
        number_box(draft, "Maximum items per user", "max_per_user", min_value=1, step=100, help=tip)
        number_box(draft, "Minimum users per item", "min_per_item", min_value=1)
        for label, name in (("From", "since"), ("To", "until")) if summary["times"] else ():
            day = getattr(draft.options, name)
            shown = option(draft, name, day and date.fromisoformat(day))
            st.date_input(label, None, FIRST_DAY, LAST_DAY, format="YYYY-MM-DD", **shown)
        number_box(draft, "Random sample of users", "sample_users", min_value=1, step=100)
        if draft.options.sample_users:
            seed = option(draft, "sample_seed", draft.options.sample_seed or 0)
            st.number_input("Seed of the sample", min_value=0, **seed)
