"""The commands that start with a slash. `registry.py` lists them all."""
