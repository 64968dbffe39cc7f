"""Faults in the data, each kind found by a module of its own."""
