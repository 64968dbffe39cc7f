"""The passages that a model has been shown for one question, and which of them it relied on."""

import re
from collections.abc import Sequence

from agent_ama.brief.briefer import Brief
from agent_ama.knowledge.documents import Passage
from agent_ama.support.text import stems, topic_words

# [1], [^1], [1, 2], [1-3], and gpt-oss's 【1†L3-L5】.
_MARK = re.compile(
    r" ?[\[【]\^?(?P<numbers>\d{1,2}(?: ?[-–,;] ?\d{1,2})*)(?:†[^\]】]*)?[\]】]|"
    r" ?【[^【】†]*†[^【】]*】"
)
MIN_SHARE_OF_WORDS = 0.6


def numbered(passages: Sequence[Passage], start: int = 1) -> str:
    return "\n".join(
        f"[{n}] {p.section or p.file}: {p.text}" for n, p in enumerate(passages, start)
    )


class Citations:
    def __init__(self, brief: Brief) -> None:
        self._brief = brief
        self._shown = list(brief.passages)
        self._cited: list[Passage] = []

    def show(self, passages: Sequence[Passage]) -> str:
        new = [passage for passage in passages if passage not in self._shown]
        self._shown += new
        return numbered(new, len(self._shown) - len(new) + 1) or "Nothing new was found."

    def add_output(self, tool: str, output: str) -> None:
        """What a caller's own tool returned is a source too."""
        self._cited.append(Passage(f"the tool {tool}", "", output))

    def notice(self, *texts: str) -> None:
        numbers = [n for text in texts for mark in _MARK.finditer(text) for n in _numbers(mark)]
        self._cited += [self._shown[n - 1] for n in numbers if 0 < n <= len(self._shown)]

    def without_marks(self, words: str) -> str:
        return _MARK.sub(lambda found: "" if self._is_a_mark(found) else found[0], words)

    def _is_a_mark(self, found: re.Match[str]) -> bool:
        """Figures in brackets that number no passage are claims, and stay to be checked."""
        if "†" in found[0]:
            return True
        numbers, shown = _numbers(found), len(self._shown)
        return shown > 0 and (len(numbers) == 1 or all(0 < n <= shown for n in numbers))

    def behind(self, words: str, *, has_rows: bool) -> tuple[Passage, ...]:
        """Those cited. A model that forgot to cite is credited with one that it plainly used."""
        if self._cited or not self._shown:
            return tuple(dict.fromkeys(self._cited))
        wanted = self._brief.unexplained_words if has_rows else topic_words(words)

        def share(passage: Passage) -> float:
            text = passage.section if has_rows else f"{passage.section} {passage.text}"
            return len(wanted & stems(text)) / (len(wanted) or 1)

        best = max(self._shown, key=share)
        return (best,) if share(best) >= MIN_SHARE_OF_WORDS else ()


def _numbers(mark: re.Match[str]) -> list[int]:
    spans = re.findall(r"(\d+)(?: ?[-–] ?(\d+))?", mark["numbers"] or "")
    ends = [sorted((int(first), int(last or first))) for first, last in spans]
    return [number for low, high in ends for number in range(low, high + 1)]
