"""Agent-AMA: question your own data in plain words."""
