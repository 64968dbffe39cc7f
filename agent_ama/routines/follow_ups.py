"""Whether a question stands by itself, leans on the one before, or corrects it."""

import re
from collections.abc import Callable

from sqlglot import exp

from agent_ama.sources.query import Query, conjuncts
from agent_ama.support.text import stems, topic_words

Parser = Callable[[], Query | None]
_DENIAL = r"no|nope|sorry|oops|whoops|wrong|correction|my (?:mistake|bad)"
_OPENER = re.compile(
    rf"(?i)\W*(?:(?P<denial>{_DENIAL})|(?P<doubt>actually|wait)|ok|okay)"
    r"(?:\s*(?:[,:;!–—]|- |\.(?! ?of\b))\s*| (?=i |that|it |how |what ))"
)
_TAKES_BACK = re.compile(
    r"(?i)(i (meant?|said|wanted|asked for)|(that|this|it)(['’]?s| is| was) (wrong|not|incorrect)"
    r"|((that|this|it) )?should (be|have been)|not that)\b"
)
_NOT_THIS = re.compile(r"(?i)(?:, not|\brather than|\binstead of) ([\w ]+)\W*$")
_A_WHOLE_QUESTION = re.compile(r"(?i)(how|what|which|who|when|where|why|show|list|give)\b")
_LEANS = re.compile(
    r"(?i)^\W*(and|but|or|also|now|then|just|only|actually|(what|how) about|by|for|in|per|without"
    r"|excluding|that|not)\b(?![-.] ?\w)"
    r"|\b(those|these|them|their|it|its|instead|the rest|that one|he|she|his|her)\b"
    r"|\bthe same\b(?! (day|week|month|quarter|period))|\bthat\W*$"
    r"|\b(of|for|split|break|sort|is|was|does|did|in) that\b|\b(that|this) (down|by|into)\b"
)


def standing_alone(question: str) -> str:
    """Without an opening such as "Actually,". Empty if it needs what came before."""
    opener = _OPENER.match(question)
    rest = question[opener.end() :] if opener else question
    is_a_fragment = (opener or _NOT_THIS.search(rest)) and not _A_WHOLE_QUESTION.match(rest)
    return "" if is_a_fragment or _TAKES_BACK.match(rest) or _LEANS.search(rest) else rest


def corrects(question: str, new: Parser, asked: str, old: Parser) -> bool:
    """Whether it takes back the answer to what was `asked`. In doubt, both answers stand."""
    opener = _OPENER.match(question)
    rest = question[opener.end() :] if opener else question
    is_denied, is_whole = bool(opener and opener["denial"]), bool(standing_alone(question))
    if _TAKES_BACK.match(rest) or (is_denied and not is_whole):
        return True
    unwanted = topic_words(found[1]) if (found := _NOT_THIS.search(rest)) else set()
    is_doubted = bool(opener and opener["doubt"]) and not is_whole
    if not ((is_denied or is_doubted or unwanted) and (now := new()) and (before := old())):
        return False
    is_meant = is_denied or is_doubted or bool(unwanted & stems(f"{asked} {before.sql}"))
    return is_meant and _reworks(now, before)


def _reworks(new: Query, old: Query) -> bool:
    """Whether it reads the same table, and changes only its figures, its filters or its groups."""

    def facets(query: Query) -> list[set[str]]:
        tests = [term for where in query.tree.find_all(exp.Where) for term in conjuncts(where)]
        groups = query.tree.find_all(exp.Group)
        keys = [query.meaning(key) for group in groups for key in group.expressions]
        parts = (query.tree.find_all(exp.AggFunc), tests, keys)
        return [{node.sql().lower() for node in nodes} for nodes in parts]

    changed = sum(ours != theirs for ours, theirs in zip(facets(new), facets(old), strict=True))
    return changed <= 1 and not {*new.tables()}.isdisjoint(old.tables())
