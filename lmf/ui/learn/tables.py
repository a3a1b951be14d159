"""Small tables that keep the page's type size, also on a projector."""

import pandas as pd
import streamlit as st


def show_table(table: pd.DataFrame, *, header: bool = True) -> None:
    html = table.rename_axis(index=None, columns=None).to_html(
        header=header, classes="lmf-table", border=0
    )
    st.html(f'<div class="lmf-scroll">{html}</div>')
