"""What a model is told of a data dictionary: all that is of use if it is short, else a part."""

from collections.abc import Iterable, Mapping

from agent_ama.corrections import ColumnRef
from agent_ama.profile.profiler import Profile
from agent_ama.profile.schema_text import MAX_COMMENT_CHARACTERS
from agent_ama.profile.secret_columns import is_secret_label
from agent_ama.sources.schema import Column, Table
from agent_ama.support.text import estimate_tokens, shorten, stems, topic_words

MAX_TOKENS = 250
MAX_EXPLAINING = 2
_TOKENS_AROUND_ONE = 3


def descriptions_of(profile: Profile, tables: Iterable[Table]) -> dict[ColumnRef, str]:
    """Those that a model may see, and that say more than the names do."""
    return {
        (table.name, column.name): shorten(column.description, MAX_COMMENT_CHARACTERS)
        for table in tables
        for column in table.columns
        if topic_words(column.description) - stems(f"{table.name} {column.name}")
        and _may_be_sent(profile, table, column)
    }


def _may_be_sent(profile: Profile, table: Table, column: Column) -> bool:
    """They are cells. What is said of a secret may quote it, and one cut short is not known."""
    secrets = profile.stored_secrets
    return not (
        profile.private
        or secrets.whole & {(table.name, column.name), column.described_in}
        or is_secret_label(column.name)
        or secrets.masked([column.description]) != [column.description]
    )


def all_or_none(descriptions: Mapping[ColumnRef, str]) -> Mapping[ColumnRef, str]:
    tokens = sum(estimate_tokens(text) + _TOKENS_AROUND_ONE for text in descriptions.values())
    return descriptions if tokens <= MAX_TOKENS else {}


def asked_about(profile: Profile, descriptions: Mapping[ColumnRef, str], question: str) -> str:
    """A line for each that shares words with the question, the closest first, while they fit."""
    asked, quote = topic_words(question), profile.database.quote
    shared = {
        ref: len(asked & stems(ref[1])) + len(asked & stems(f"{ref[1]} {text}"))
        for ref, text in descriptions.items()
    }
    lines, room = [], MAX_TOKENS
    for table, column in sorted(filter(shared.get, shared), key=lambda ref: -shared[ref]):
        line = f"{quote(table)}.{quote(column)}: {descriptions[table, column]}"
        if (room := room - estimate_tokens(line)) < 0:
            break
        lines.append(line)
    return "\n".join(lines)


def explaining(profile: Profile, words: set[str]) -> dict[ColumnRef, str]:
    """The few that use these words, which no name in the schema does."""
    described = profile.fact(_every_description)
    found = sorted(described, key=lambda ref: -len(words & stems(described[ref])))
    return {ref: described[ref] for ref in found[:MAX_EXPLAINING] if words & stems(described[ref])}


def _every_description(profile: Profile) -> dict[ColumnRef, str]:
    return descriptions_of(profile, profile.schema.offered)
