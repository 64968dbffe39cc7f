"""Whether a result is a list of people's records, which a report holds only if the user says so."""

from agent_ama.events import Result
from agent_ama.meaning.nouns import thing_in
from agent_ama.meaning.plain_fields import shape_of
from agent_ama.support.text import spoken
from agent_ama.vocabulary.people import NAMES, PEOPLE, PERSONAL


def lists_people(result: Result) -> bool:
    """The best customers by sales are a finding about sales, and an invoice is no person."""
    shape = shape_of(result)
    if not result.rows or not result.sql:
        return False
    is_stored = any(field.origins for field in shape.fields)
    if shape.are_records and is_stored and PEOPLE.search(shape.noun):
        return True
    names = [
        spoken(name)
        for field in shape.fields
        if field.operation not in ("count", "distinct")
        for name in (field.name, field.subject, *(column for _, column in field.origins))
    ]
    keys = [spoken(field.name) for field in shape.fields if not field.is_figure]
    keys += [spoken(c) for field in shape.fields if not field.is_figure for _, c in field.origins]
    says_who = any(NAMES.match(key) or PEOPLE.search(thing_in(key)) for key in keys)
    return says_who and any(map(PERSONAL.search, names))
