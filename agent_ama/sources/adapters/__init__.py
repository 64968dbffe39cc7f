"""One small adapter for each engine. They run only in a child process; see `session.py`."""
