"""The real search model, downloaded from the hub."""

from pathlib import Path

import pytest

from agent_ama.knowledge.search import open_documents
from agent_ama.settings import Settings


@pytest.mark.download
def test_documents_are_found_by_meaning_and_a_damaged_index_is_made_again():
    Path("rules.md").write_text(
        "# Returns\nGoods may be sent back within 45 days.\n# Travel\nHotels are capped at 90 a night."
    )
    for _ in range(2):
        documents, trouble = open_documents(["rules.md"], Settings())
        found = [
            documents.search(words, 1)[0].section
            for words in ("accommodation allowance", "refund period")
        ]
        assert (found, trouble) == (["Travel", "Returns"], [])
        for index in Settings().folder("search").iterdir():
            index.write_bytes(index.read_bytes()[:200])
