"""Facts about a query, from the schema and the data."""
