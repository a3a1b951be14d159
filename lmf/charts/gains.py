"""DCG against IDCG, position by position."""

import altair as alt
import pandas as pd

from lmf.charts.channels import IN_ORDER, RUN_TIP, metric_tip, tip, whole_axis
from lmf.charts.marks import base, layered, run_lines
from lmf.charts.style import INK, MUTED, Figure, Look, Looks
from lmf.metrics.registry import METRICS

IDEAL = "Ideal (IDCG)"
REPEAT_MARK = "↻"


def mean_gain(table: pd.DataFrame, looks: Looks, with_ideal: bool = True) -> Figure:
    """Columns run, position, dcg and idcg."""
    ideal = table.drop_duplicates("position").assign(run=IDEAL, dcg=lambda rows: rows["idcg"])
    gap = "The ideal line is the DCG of a perfect list."
    if with_ideal:
        table, looks = pd.concat([ideal, table]), {IDEAL: Look(INK, "stroke")} | looks
    else:
        gap = f"A perfect list would reach {ideal['dcg'].max():.3f}, far above this chart."
    axis = whole_axis("Rank in the list")
    chart = base(table[["run", "position", "dcg"]], 260).encode(
        x=alt.X("position:Q", axis=axis, scale=alt.Scale(zero=False, nice=False)),
        y=alt.Y("dcg:Q", axis=alt.Axis(title="Mean DCG", tickCount=5)),
        tooltip=[RUN_TIP, tip("position:Q", "Rank"), metric_tip("dcg", METRICS["dcg"])],
    )
    return Figure(
        "DCG and ideal DCG (IDCG) by rank",
        f"DCG adds up the hits down to each rank, and higher ranks count more. {gap}",
        run_lines(chart, looks),
    )


def user_gain(
    table: pd.DataFrame, look: Look, in_hits: bool = False, user: str = "", noun: str = "user"
) -> Figure:
    """One user's list, from lmf.metrics.breakdowns.user_list. Its bars add up DCG, or else hits."""
    marks = table["hit"].map({True: "✓ ", False: ""})
    has_repeats = "repeat" in table and table["repeat"].any()
    if has_repeats:
        marks += table["repeat"].map({True: f"{REPEAT_MARK} ", False: ""})
    table = table.assign(label=table["position"].astype(str) + ". " + marks + table["title"])
    own, ideal, number_format = "DCG so far", "IDCG so far", METRICS["dcg"].number_format
    note = "The thin bar is the DCG down to that rank, and the wide bar is the ideal DCG."
    if in_hits:
        table = table.assign(dcg=table["hit"].cumsum(), idcg=(table["idcg_gain"] > 0).cumsum())
        own, ideal, number_format = "Hits so far", "Hits possible", "d"
        note = "The thin bar counts the hits down to that rank, and the wide bar the most possible."
    side = alt.Axis(title=None, labelLimit=220, labelAlign="left", labelPadding=230, ticks=False)
    chart = base(table, 26 * len(table)).encode(
        y=alt.Y("label:N", sort=IN_ORDER, axis=side),
        tooltip=[
            tip("title:N", "Item"),
            tip("dcg:Q", own, number_format),
            tip("idcg:Q", ideal, number_format),
        ],
    )
    axis = alt.Axis(title=own, tickCount=5, tickMinStep=int(in_hits))
    wide = chart.mark_bar(color=MUTED, opacity=0.25, size=18).encode(x=alt.X("idcg:Q", axis=axis))
    thin = chart.mark_bar(color=look.colour, size=9).encode(x=alt.X("dcg:Q"))
    legend = "✓ marks a hit"
    if has_repeats:
        legend += f", and {REPEAT_MARK} an item that was chosen before"
    whose = f", for {noun} {user}" if user else ""
    title = f"{'Hits' if in_hits else 'DCG and ideal DCG'} by rank{whose}"
    return Figure(title, f"{legend}. {note}", layered(wide, thin))
