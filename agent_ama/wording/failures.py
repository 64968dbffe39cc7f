"""Why a query failed, for someone who did not write it and cannot read it."""

import re

_NAME = r"""[`"']?(?:\w+\.)?(?P<name>[^`"'\n,;()]+)"""
_ASK_AGAIN = "Try asking another way."
# Each engine's wording of a kind of failure, and ours.
_KINDS = (
    (
        r"no such (?:column|table): |Referenced (?:column|table) |Table with name |Unknown column |"
        r"does not have a column named |(?:column|relation) (?=.* does not exist)|with name (?=`)",
        'The model looked for "{name}", which is not in your data. /tables shows what is.',
    ),
    (
        r"Could not convert string |invalid input syntax for type [\w ]+: |The value (?='.*cast)",
        '"{name}" stands where a number or a date should. /quality finds such cells.',
    ),
    (
        r"No function matches|operator does not exist|function .* does not exist|Cannot compare|"
        r"DATATYPE_MISMATCH|Cannot mix values|Conversion Error",
        "That needs a number or a date, and one of the columns holds something else. "
        "/describe TABLE shows what each holds.",
    ),
    (r"(?i:divi\w+.by.zero)", "That would divide by zero. Ask for the two figures separately."),
    (
        r"GROUP BY|[Aa]ggregate|misuse of|group function|INVALID_WHERE_CONDITION",
        "The model mixed single rows with totals. Ask for one or the other.",
    ),
)


def reason_for(error: str) -> str:
    """A cause and a next step. One of our own messages, a plain sentence, stays as it is."""
    is_a_sentence = re.fullmatch(r"[A-Z].*[.?]", error) and not re.search(r"Error\b|\[", error)
    if is_a_sentence:
        return error
    for pattern, reason in _KINDS:
        if found := re.search(f"(?:{pattern}){_NAME if '{name}' in reason else ''}", error):
            return reason.format(**{k: v.strip() for k, v in found.groupdict().items()})
    return f"The database would not run the model's query; /why has its words. {_ASK_AGAIN}"
