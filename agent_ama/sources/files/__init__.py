"""Data files, each read once into a DuckDB copy that queries then run on."""
