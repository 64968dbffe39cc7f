"""A result as a chart: one plan, drawn as text, as a picture or in Excel."""
