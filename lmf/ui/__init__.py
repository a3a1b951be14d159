"""The dashboard's widgets: the only layer that imports streamlit."""
