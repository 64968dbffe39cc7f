"""Short queries: the model says what is wanted, and `expand` writes each engine's SQL."""
