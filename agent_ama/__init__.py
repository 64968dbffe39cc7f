"""Agent-AMA: question your own data in plain words."""

from pathlib import Path

# In a checkout or an editable install, main.py and its five neighbours are one folder up.
if not Path(__file__).with_name("main.py").exists():
    __path__.append(str(Path(__file__).parents[1]))
