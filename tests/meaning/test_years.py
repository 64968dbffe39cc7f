"""A year that starts in another month than January."""

from collections import Counter

import pytest
from firm import DEALS, as_files, ask, numbers, sent, write_csv
from groq_mock import query

import main


@pytest.mark.parametrize(
    ("question", "test", "first", "after"),
    [
        ("In 2024?", "closed_on >= '2024-01-01' AND closed_on < '2025-01-01'", "2024-04", "2025-04"),
        ("In 2024?", "closed_on BETWEEN '2024-01-01' AND '2024-12-31'", "2024-04", "2025-04"),
        ("In 2024?", "closed_on LIKE '2024%'", "2024-04", "2025-04"),
        ("In 2024?", "strftime('%Y', closed_on) = '2024'", "2024-04", "2025-04"),
        ("In 2024?", "closed_on >= '2024-04-01' AND closed_on < '2025-04-01'", "2024-04", "2025-04"),
        ("This year?", "closed_on >= date('now', 'start of year')", "2025-04", "2026-04"),
        ("In calendar 2024?", "closed_on LIKE '2024%'", "2024-01", "2025-01"),
        ("May I see 2024?", "closed_on LIKE '2024%'", "2024-04", "2025-04"),
        ("Since January?", "closed_on >= '2025-01-01'", "2025-01", "2026-01"),
        ("Then?", "strftime('%Y', closed_on) = '2024' AND strftime('%m', closed_on) = '02'", "2024-02", "2024-03"),
    ],
)  # fmt: skip
def test_a_year_runs_as_the_user_said(chat, groq, question, test, first, after):
    chat.ask("our year starts in April; this export is as of 30 June")
    answer = ask(chat, groq, question, f"SELECT COUNT(*) FROM deals WHERE {test}")
    assert numbers(answer) == [(sum(first <= str(deal[2]) < after for deal in DEALS),)]
    assert "Today is 2025-06-30. The user's year starts on 1 April." in sent(groq)


@pytest.mark.parametrize(
    ("period", "named"),
    [
        ("date_trunc('year', closed_on)", "2024/25"),
        ("EXTRACT(YEAR FROM closed_on)", "2024/25"),
        ("strftime(closed_on, '%Y')", "2024/25"),
        ("year(closed_on), quarter(closed_on)", "Q1 2024/25"),
        ("date_trunc('quarter', closed_on)", "Q1 2024/25"),
        ("year(closed_on), month(closed_on)", "Apr"),
    ],
)
def test_years_and_quarters_are_named_as_the_users(piped, groq, tmp_path, period, named):
    groq.script(*[query(f"SELECT {period}, SUM(price) FROM deals GROUP BY ALL ORDER BY ALL")] * 3)
    done = piped("our year starts in April", "Over time?", db=as_files(tmp_path / "firm"))
    assert named in done.stdout
    assert ("your correction" in done.stdout) == ("/" in named)
    assert "not sure" not in done.stdout


def test_a_files_own_calendar_columns_do_not_pass_for_the_users(groq, tmp_path):
    rows = [
        (d[2], d[2].year, f"Q{(d[2].month + 2) // 3}", d[2].year - (d[2].month < 4)) for d in DEALS
    ]
    path = write_csv(tmp_path / "sales.csv", ("sold_on", "year", "quarter", "fiscal_year"), rows)
    true = sorted(Counter(row[3] for row in rows).items())
    with main.open_chat(path, notes=["FY starts 1 April"]) as chat:
        for column in ("year", "fiscal_year"):
            answer = ask(
                chat,
                groq,
                f"By {column}?",
                f"SELECT {column}, COUNT(*) FROM sales GROUP BY {column} ORDER BY 1",
            )
            assert (answer.status, numbers(answer)) == ("answered", true)
        answer = ask(chat, groq, "By quarter?", "SELECT quarter, COUNT(*) FROM sales GROUP BY 1")
        assert answer.status == "unsure" and "follows the calendar" in answer.notes[0]
