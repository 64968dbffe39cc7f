"""Split SQL by PostgreSQL's own rules, so that no name can hide in what only seems to be text."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

from agent_ama.errors import QueryError

MAX_NAME_BYTES = 63
_LETTER = r"A-Za-z_\x80-\U0010ffff"
_TOKEN = re.compile(
    rf"""
    (?P<space>[ \t\n\r\f\v]+|--[^\n\r]*)
    |(?P<comment>/\*)
    |(?P<escaped>[uU]&")
    |(?P<text>[eE]'(?:[^'\\]|\\.|'')*+'|'(?:[^']|'')*+'
        |(?P<tag>\$(?:[{_LETTER}][{_LETTER}0-9]*)?\$).*?(?P=tag))
    |(?P<quoted>"(?:[^"]|"")*+")
    |(?P<word>[{_LETTER}][{_LETTER}0-9$]*)
    |(?P<number>\$[0-9]+|(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?)
    |(?P<operator>::|:=|(?:(?!--|/\*)[-+*/<>=~!@\#%^&|`?]){{1,{MAX_NAME_BYTES}}})
    |(?P<mark>[^'"])
    """,
    re.VERBOSE | re.DOTALL,
)
_COMMENT_EDGE = re.compile(r"/\*|\*/")


@dataclass(frozen=True)
class Token:
    """A `word` or a `quoted` name has the `text` by which the server looks it up."""

    kind: str
    text: str
    start: int

    @property
    def is_name(self) -> bool:
        return self.kind in ("word", "quoted")

    def is_one_of(self, *texts: str) -> bool:
        """Keywords and punctuation, which a quoted name never is."""
        return self.text in texts and self.kind not in ("quoted", "text")


def folded(name: str, *, quoted: bool) -> str:
    written = name.encode(errors="replace")
    return (written if quoted else written.lower())[:MAX_NAME_BYTES].decode(errors="ignore")


def tokens_of(sql: str) -> list[Token]:
    tokens = list(_split(sql))
    # The second would continue the first, and by the first one's rules for backslashes.
    if any(one.kind == other.kind == "text" for one, other in pairwise(tokens)):
        raise QueryError("write each text in one pair of quotes")
    return tokens


def _split(sql: str) -> Iterator[Token]:
    position = 0
    while position < len(sql):
        if not (found := _TOKEN.match(sql, position)):
            raise QueryError("syntax error: a quote or a comment is not closed")
        kind, text, position = found.lastgroup or "", found[0], found.end()
        if kind == "escaped":  # Escapes can spell any function's name.
            raise QueryError('write names plainly, without U&"..."')
        if kind == "comment":
            position = _end_of_comment(sql, found.start())
        elif kind == "quoted":
            yield Token(kind, folded(text[1:-1].replace('""', '"'), quoted=True), found.start())
        elif kind != "space":
            yield Token(kind, folded(text, quoted=False) if kind == "word" else text, found.start())


def _end_of_comment(sql: str, start: int) -> int:
    depth = 0
    for edge in _COMMENT_EDGE.finditer(sql, start):
        depth += 1 if edge[0] == "/*" else -1
        if not depth:
            return edge.end()
    raise QueryError("syntax error: a quote or a comment is not closed")
