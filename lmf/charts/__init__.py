"""From a DataFrame to an Altair chart, for the pages and the report alike."""
