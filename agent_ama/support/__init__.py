"""Plumbing that knows nothing of data or models."""
