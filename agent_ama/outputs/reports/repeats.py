"""What several findings would each say is said once."""

from collections.abc import Sequence
from dataclasses import replace

from agent_ama.outputs.reports.document import Finding, Text
from agent_ama.outputs.reports.topic import WITHHOLDING, is_of_a_part_period
from agent_ama.support.text import listed

_OF_ONE_FINDING = (WITHHOLDING, "The figures have changed")


def said_once(findings: Sequence[Finding]) -> tuple[list[Text], list[Finding]]:
    """What opens the report, and the findings without it. A shared note goes with its first."""
    having: dict[Text, list[int]] = {}
    for finding in findings:
        for one in dict.fromkeys(finding.statement):
            having.setdefault(one, []).append(finding.number)
    days = [one for one in having if one.style == "caption" and one.text.startswith("As of ")]
    of_all = [] if days[1:] else days
    anchors = [one for one in having if one.text.startswith("The period is counted from ")]
    of_all += [
        one for one in anchors if "the data's last day" not in one.text
    ]  # Its period ends so.

    def kept(one: Text, number: int) -> list[Text]:
        first, *others = having[one]
        is_its_own = one.text.startswith(_OF_ONE_FINDING) or is_of_a_part_period(one.text)
        if one.style != "caveat" or is_its_own or not others:
            return [one] * (one not in (*of_all, *anchors))
        also = f"finding{'s' * bool(others[1:])} {listed(list(map(str, others)))}"
        return [replace(one, text=f"{one.text} This also holds for {also}.")] * (number == first)

    return of_all, [
        replace(f, statement=[text for one in f.statement for text in kept(one, f.number)])
        for f in findings
    ]
