"""Plain code that writes SQL: what changed, what is here, and what is wrong with it."""
