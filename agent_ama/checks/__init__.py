"""Plain code that compares a query with the schema, and a sentence with the result."""
