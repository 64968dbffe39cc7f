"""Explain the difference between two periods or groups of an answer."""
