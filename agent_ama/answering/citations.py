"""The passages that a model has been shown for one question, and which of them it relied on."""

import re
from collections.abc import Sequence

from agent_ama.brief.briefer import Brief
from agent_ama.knowledge.documents import Passage
from agent_ama.support.text import stems, topic_words

_MARK = re.compile(r" ?[\[【](\d{1,2})[\]】]")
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
        numbers = [int(number) for text in texts for number in _MARK.findall(text)]
        self._cited += [self._shown[n - 1] for n in numbers if 0 < n <= len(self._shown)]

    def without_marks(self, words: str) -> str:
        return _MARK.sub("", words) if self._shown else words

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
