"""Read-only access to data, and one adapter for each engine."""
