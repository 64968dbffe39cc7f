"""Queries and results put into plain words, by code rather than by a model."""
