"""Words for the filters of a result, to go before and after its noun."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from agent_ama.shape import Field, Filter
from agent_ama.support.text import pluralised
from agent_ama.wording.sentences import comparisons, times
from agent_ama.wording.sentences.comparisons import tested

MAX_CHARACTERS = 130
MAX_VALUES = 4
_AGAINST = {"over": "above", "at least": "at or above", "under": "below", "at most": "at or below",
            "is": "equal to", "is not": "different from"}  # fmt: skip
_IN_TIME = {"over": "after", "at least": "on or after", "under": "before",
            "at most": "on or before", "is": "the same as", "is not": "other than"}  # fmt: skip
_STANDS_ALONE = re.compile(r"(in|on|at|from|for|through|up to|outside|where|this|last) ")
_SAY_LITTLE = ("record", "detail", "line")


@dataclass(frozen=True)
class Narrowing:
    """The `adjectives` go before a noun and the `phrases` after it: "won deals in 2017"."""

    adjectives: tuple[str, ...] = ()
    phrases: tuple[str, ...] = ()
    is_past: bool = False

    def __bool__(self) -> bool:
        return bool(self.adjectives or self.phrases)

    def around(self, noun: str) -> str:
        text = " ".join((*self.adjectives, noun))
        for before, phrase in zip(("", *self.phrases), self.phrases, strict=False):
            phrase = times.after_its_noun(phrase, noun)
            opening, _, rest = phrase.partition(" ")
            is_more = opening in ("with", "whose", "where") and before.startswith(f"{opening} ")
            text += f" and {phrase if opening == 'whose' else rest}" if is_more else f" {phrase}"
        return text

    def of_a_figure(self, noun: str) -> str:
        """To follow a figure's name: " in 2017", " for size L", or " for won deals in 2017"."""
        if not self:
            return ""
        needing = [phrase for phrase in self.phrases if not _STANDS_ALONE.match(phrase)]
        are_values = all(re.match(r"with (?!an? |no |the |more |fewer )", p) for p in needing)
        if self.adjectives or (needing and not (are_values and noun.endswith(_SAY_LITTLE))):
            return f" for {self.around(pluralised(noun))}"
        return self.around("").replace(" with ", " for ", 1)


MATCHING = Narrowing(("matching",))


@dataclass(frozen=True)
class FilterWords:
    """`fallback` words a condition from its SQL. `year_starts` is the month that opens the year."""

    noun: str
    fallback: Callable[[str], str]
    year_starts: int = 1

    def __call__(self, filters: Sequence[Filter]) -> Narrowing:
        """No filter goes unsaid. Where they would not fit, the rows are "matching" ones."""
        adjectives, phrases, places = [], [], {}
        dates = [one.field for one in filters if one.field and times.is_of_time(one)]
        has_two_dates = len({times.is_its_own(field, self.noun) for field in dates}) > 1
        for one in dict.fromkeys(filters):
            if adjective := comparisons.adjective(one):
                adjectives.append(adjective)
            elif phrase := self._phrase(one) or self._from_its_sql(one):
                place = _place_in_a_sentence(phrase, is_of_time=times.is_of_time(one))
                if has_two_dates and one.field in dates and _STANDS_ALONE.match(phrase):
                    phrase = f"and dated {phrase}"  # Or it would run on from the other date.
                phrases.append(phrase)
                places[phrase] = place
            else:
                return MATCHING
        if len(" ".join(phrases)) > MAX_CHARACTERS:
            return MATCHING
        phrases.sort(key=places.__getitem__)
        return Narrowing(tuple(adjectives), tuple(phrases), any(map(times.is_of_time, filters)))

    def _from_its_sql(self, one: Filter) -> str:
        return f"where {text}" if one.sql and (text := self.fallback(one.sql)) else ""

    def _phrase(self, one: Filter) -> str:
        field = one.field
        if not field or one.test == "other" or one.values[MAX_VALUES:]:
            return ""
        if one.test in ("has some", "has none"):
            things = self(field.filters).around(pluralised(field.subject))
            return f"with {'no ' * (one.test == 'has none')}{things}" if field.subject else ""
        if field.filters or not tested(field):
            return ""
        if one.other:
            return self._against_another(one, field, one.other)
        if times.is_of_time(one):
            return times.phrase(one, field, self.noun, self.year_starts)
        return comparisons.phrase(one, field).replace(f"with {self.noun} id ", "with id ")

    def _against_another(self, one: Filter, field: Field, other: Field) -> str:
        if field.role == "period" and field.operation != "stored" and field.grain != "day":
            return times.of_the_present(one, field, other, self.noun)
        name, theirs = tested(field), tested(other)
        is_its_own = other.origins == field.origins and other.operation != "stored"
        among = self(other.filters).of_a_figure(self.noun)
        if is_its_own and one.test == "is" and other.operation in ("highest", "lowest"):
            ends = {"highest": "latest", "lowest": "earliest"} if other.role == "period" else {}
            word = "on" if name.endswith("date") else "with"
            return f"{word} the {ends.get(other.operation, other.operation)} {name}{among}"
        if is_its_own and other.operation == "average":
            theirs = "average"
            if one.test in ("over", "under") and not among:
                said = f"{_AGAINST[one.test]}-average {name.removeprefix('average ')}"
                return f"with {comparisons.with_its_article(said)}"
        relations = _IN_TIME if field.role == "period" else _AGAINST
        if not theirs or one.test not in relations:
            return ""
        if one.test == "is" and other.operation == "stored" and name != theirs:
            return f"with the same {name} and {theirs}"
        theirs = theirs if theirs == "today" else f"the {theirs}"
        return f"whose {name} is {relations[one.test]} {theirs}{among}"

    def predicate(self, one: Filter) -> str:
        """As a verb and what follows it: "are disputed", "have size L"."""
        said = self([one])
        if said.adjectives:
            (state,) = said.adjectives
            return "" if said == MATCHING else f"{comparisons.be(state)} {state}"
        (phrase,) = said.phrases
        if phrase.startswith(("where ", "whose ", "who ")):
            return f"are ones {phrase}"
        if phrase.startswith("with "):
            return f"have {phrase.removeprefix('with ')}"
        return f"are {phrase.removeprefix('that are ')}".replace("are that were ", "were ")


def _place_in_a_sentence(phrase: str, *, is_of_time: bool) -> int:
    """A verb keeps by its noun, and a clause comes last: "hired in 2018 in Ohio whose age is…"."""
    if phrase.startswith(("whose ", "where ", "that ")):
        return 4
    if phrase.startswith("with "):
        return 2
    if _STANDS_ALONE.match(phrase):
        return 3 if is_of_time else 1
    return 0
