"""Whether a model's words say what the rows say. `check.py` is the way in."""
