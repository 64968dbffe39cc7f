"""Arithmetic on a figure by period, which the analyses share. It runs no query."""
