"""LMF Lab. Start it with `streamlit run app.py`, or with `lmf`."""

from lmf.ui.shell import main

main()
