"""What a PostgreSQL server holds, and what it would run on a query's behalf."""
