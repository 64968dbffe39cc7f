"""The conversation, and what is remembered of each turn."""
