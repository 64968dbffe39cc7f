"""The read-only door to data, and one adapter for each engine."""
