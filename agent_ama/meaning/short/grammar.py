"""The replies that the embedded model may write, as a llama.cpp grammar: only real names.

Values are left free, so that one which is not stored is noticed, and not bent into one that is.
"""

import json
import re
from collections.abc import Collection

from agent_ama.meaning.short.syntax import FUNCTIONS

_KEYWORDS = """SELECT DISTINCT FROM JOIN LEFT ON AS WHERE GROUP HAVING ORDER BY DESC ASC LIMIT
OFFSET PER AND OR NOT IN IS NULL LIKE BETWEEN CASE WHEN THEN ELSE END TRUE FALSE TODAY UNION ALL
INTERSECT EXCEPT EXISTS ABS COALESCE LENGTH LOWER UPPER SUBSTRING GREATEST LEAST"""
# A full query's short alias for a table is the only name that may be made up.
_RULES = r"""
rest ::= (gap word)* gap?
gap ::= [ ,().*/+<>=!|%-]{1,8}
word ::= known | [0-9]{1,12} | "'" text | alias "." known | (table | ")") " " alias
text ::= ([^'\n] | "''")* "'"
alias ::= [a-z]{1,3} [0-9]?
other ::= ("OFFTOPIC" | "READONLY" | ("MISSING: " | "ASK: ") [^\n]+)
"""


def grammar(tables: Collection[str], columns: Collection[str], start: str = "") -> str:
    """For what follows `start`. Empty if that ends in a word that is not known."""
    words = {*tables, *columns, *FUNCTIONS, *_KEYWORDS.split()}
    root = _going_on_from(start, words) if start else '"SELECT" rest | other'
    rules = f"root ::= {root}\nknown ::= {_any_of(words)}\ntable ::= {_any_of(tables or words)}"
    return rules + _RULES if root else ""


def _going_on_from(start: str, words: Collection[str]) -> str:
    if not start.startswith("SELECT"):
        return ""
    if start.count("'") % 2:
        return "text rest"
    begun = re.split(r"\W", start)[-1]
    if not begun:
        return "word? rest"
    if begun.isdecimal():
        return "[0-9]{0,11} rest"
    endings = [word.removeprefix(begun) for word in words if word.startswith(begun)]
    return f"({_any_of(endings)}) rest" if endings else ""


def _any_of(words: Collection[str]) -> str:
    return " | ".join(json.dumps(word, ensure_ascii=False) for word in sorted(words))
