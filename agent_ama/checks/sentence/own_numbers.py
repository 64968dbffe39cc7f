"""Numbers that claim nothing about the rows: the user's, the query's, and those of a proposal."""

import re
from collections.abc import Iterable

from agent_ama.checks.sentence import words
from agent_ama.checks.sentence.figures import SECONDS_IN, Figure
from agent_ama.checks.sentence.tables import nouns_in
from agent_ama.checks.sentence.text import Text

_REASON = r"which|where|because|since|as|given|but|with|that|whose|[(;:—]"
_FINDS = r"is|are|was|were|has|have|had|c[ao]mes? to|total(s|l?ed)|placed|sold|made|gibt"
_TALKING_POINTS = r"(\w+ )?(thing|reason|caveat|option|step|point|way|idea|action|suggestion)s"
_SUPPOSE = r"^\W*(even )?(if|an?|at|assuming|\w+ing)( (?!would|could)\w+){0,6}"
_WOULD = r"[^.]*\b(would|could|['’]d)"
_AIM = r"target\w*|goal|budget|quota|threshold|limit|cap|cut-?off|plan\w*|fee|each|instead|rather"


def claims_nothing(figure: Figure, text: Text) -> bool:
    if repeats(figure, text.grounds.noted_figures):
        return True
    return (
        _is_given(figure, text)
        or _is_a_manner_of_speaking(figure, text)
        or _is_proposed(figure, text)
    )


def repeats(figure: Figure, sources: Iterable[Figure]) -> bool:
    """5% repeats 5, 0.05, 1.05 and 0.95. Two weeks repeat 14, and six months 180."""
    for source in sources:
        numbers = [source.value, source.otherwise or source.value]
        if figure.is_percent and source.value and not source.is_percent:
            numbers += [100 * source.value, 100 * abs(source.value - 1)]
        if figure.seconds and source.value:
            lengths = (figure.value * figure.seconds / unit for unit in SECONDS_IN.values())
            if any(abs(length / source.value - 1) < 0.02 for length in lengths):
                return True
        is_rounded = not figure.bound and not source.is_round and figure.fits(source.value)
        if is_rounded or any(abs(abs(figure.value) - abs(number)) < 1e-9 for number in numbers):
            return True
    return False


def _is_given(figure: Figure, text: Text) -> bool:
    """Asked "Are there 4,217?", a reply may say "not 4,217", but not "There are 4,217"."""
    is_in_the_query = repeats(figure, text.grounds.query_figures)
    if not (is_in_the_query or repeats(figure, text.grounds.users_figures)):
        return False
    has_a_unit = figure.is_percent or figure.seconds or not figure.text[0].isalnum()
    is_a_condition = (
        figure.bound or has_a_unit or text.precedes(r"(\w+ )?(or|and|to)|\+", figure.end)
    )
    if is_in_the_query and is_a_condition and (figure.value or figure.bound):
        return True
    if figure.value in (0, 1) and not repeats(figure, text.grounds.users_figures):
        return figure.text in text.grounds.cell_texts  # Any query has these, so a row must too.
    is_set_apart = text.says(
        rf"(?<!^)({words.NOT})|{words.SUPPOSING}|{_AIM}", text.clause_at(figure.start)
    )
    return is_set_apart or not _reads_as_a_finding(figure, text)


def _reads_as_a_finding(figure: Figure, text: Text) -> bool:
    """As "there are 30" and "30 products" do, and "the top 30 products" does not."""
    if text.follows(rf"({_FINDS})( only| just)?|^\W*yes\W*", figure.start):
        return True
    is_all_it_says = text.figures == [figure] and text.precedes(r"(\w+ ?){0,2}\W*$", figure.end)
    is_counted = is_all_it_says or text.columns_named(text.next_words(figure.end, 1))
    is_qualified = text.follows(rf"{words.A_FEW}|past|an?|of|for|with|at|than", figure.start)
    return bool(is_counted) and not is_qualified


def _is_a_manner_of_speaking(figure: Figure, text: Text) -> bool:
    """ "For every £1", "3.4 out of 5", "two reasons"."""
    if figure.value in (1, 100, 1_000) and text.follows(
        r"every|per|each|pro|cada|par", figure.start
    ):
        return True
    if figure.value in (5, 10, 100) and text.follows(
        rf"{words.FIGURE} ?(out of|/|von|sur)", figure.start
    ):
        return not text.figures[text.figures.index(figure) - 1].is_whole
    is_a_few = figure.is_spelt and figure.value in (2, 3)
    is_of_the_data = nouns_in(text.next_words(figure.end, 1)) & text.grounds.profile.words
    return is_a_few and not is_of_the_data and text.precedes(_TALKING_POINTS, figure.end)


def is_in_a_proposal(position: int, text: Text) -> bool:
    """After "I'd" or "please", and before any reason that is given."""
    opening = text.words(range(text.sentence_at(position).start, position))
    cue = rf"(?<![a-z])({words.ADVICE}|{words.REQUEST})(?![a-z])"
    return bool(text.grounds.tables) and bool(
        re.search(rf"{cue}( with| that)?((?!(?<![a-z])({_REASON})(?![a-z])).)*$", opening)
    )


def _is_proposed(figure: Figure, text: Text) -> bool:
    """ "Cap discounts at 20%", "let us know within 7 days", "a 5% rise would add"."""
    if not figure.is_round or text.follows(_FINDS, figure.start):
        return False
    is_a_premise = text.follows(_SUPPOSE, figure.start) and text.precedes(_WOULD, figure.end)
    return is_in_a_proposal(figure.start, text) or (bool(text.grounds.tables) and is_a_premise)
