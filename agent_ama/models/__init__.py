"""Hosted services with their limits and errors, and the embedded model."""
