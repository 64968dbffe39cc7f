"""Keyword search against the embedding model, and the two fused by rank, on the handbook.

python -m benchmarks.search
"""

import json
from collections import Counter
from pathlib import Path

from agent_ama.knowledge.keywords import KeywordIndex
from agent_ama.knowledge.knowledge_base import PASSAGES_SHOWN
from agent_ama.knowledge.search import open_documents
from agent_ama.settings import Settings

HANDBOOK = Path(__file__).with_name("handbook")


def main() -> None:
    meanings, trouble = open_documents([HANDBOOK / "docs"], Settings())
    assert not trouble, trouble
    keywords = KeywordIndex(meanings.passages)
    cases = [json.loads(line) for line in (HANDBOOK / "searches.jsonl").read_text().splitlines()]
    found = Counter()
    for case in cases:
        by_words, by_meaning = (
            index.search(case["question"], 20) for index in (keywords, meanings)
        )
        fused = Counter()
        for ranking in (by_words, by_meaning):
            fused.update({passage: 1 / (10 + place) for place, passage in enumerate(ranking)})
        both = [passage for passage, _ in fused.most_common()]
        for name, ranking in (("keywords", by_words), ("embeddings", by_meaning), ("both", both)):
            found[name] += case["section"] in [p.section for p in ranking[:PASSAGES_SHOWN]]
    for name, count in found.items():
        print(f"{name:11} {count} of {len(cases)}")


if __name__ == "__main__":
    main()
