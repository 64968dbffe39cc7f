import pytest

from agent_ama.events import Result
from agent_ama.support.text import estimate_tokens
from agent_ama.wording.excerpt import excerpt


def result(columns, rows, total="all"):
    return Result("SELECT 1", columns, tuple(rows), len(rows) if total == "all" else total)


@pytest.mark.parametrize(
    "rows",
    [
        [(f"2017-{n:02}", 27861.894999999997 + n, n) for n in range(23)],
        [(f"2005-05-{n:02}", 1376.52 + n, 20871.27 + n) for n in range(41)],
        [(f"Product name {n}", 18.4 + n, n) for n in range(60)],
    ],
)
def test_a_modest_result_is_shown_whole(rows):
    shown = excerpt(result(("a", "b", "c"), rows))
    assert shown.is_whole
    assert all(row[0] in shown.text for row in rows)


def test_a_large_result_gives_its_size_ends_and_totals():
    rows = [(n, f"Shop {n}", 5000 if n == 400 else n, "(withheld)") for n in range(1, 901)]
    text = excerpt(result(("shop_id", "shop", "sales", "email"), rows)).text
    assert '"Shop 1"' in text
    assert '"Shop 900"' in text
    assert "880 of 900 rows left out" in text
    assert text.endswith(
        "900 rows:\nsales: total 410050, lowest 1 (Shop 1), highest 5000 (Shop 400)"
    )


@pytest.mark.parametrize(("total", "size"), [(3503, "of 3,503 rows"), (None, "more than 1,000")])
def test_a_cut_result_gives_no_totals(total, size):
    text = excerpt(result(("n",), [(n,) for n in range(1000)], total)).text
    assert size in text
    assert "not known" in text
    assert "499500" not in text


def test_wide_rows_keep_to_the_budget():
    rows = [("word " * 60, *(n * 1234.5678 for n in range(10))) for _ in range(300)]
    assert estimate_tokens(excerpt(result(tuple("abcdefghijk"), rows)).text) < 1_300
