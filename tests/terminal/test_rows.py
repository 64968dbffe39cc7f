"""`/rows`: the records behind an answer, with no model."""

from pathlib import Path

from groq_mock import query, say, together
from helpers import json_lines

BY_COUNTRY = "SELECT Country, COUNT(*) AS n FROM Customers GROUP BY 1 ORDER BY 1"
ANSWERED = query(BY_COUNTRY, answer="Here are the customers by country.")


def names(line):
    return sorted(row[line["columns"].index("Name")] for row in line["rows"])


def test_rows_keep_referring_to_the_answer_and_call_no_model(piped, groq):
    groq.script(ANSWERED, say("OFFTOPIC"))
    done = piped("Customers by country", "/rows", "/rows 3", "/rows 1", "And?", flags=["--json"])
    answer, everyone, german, brazilian, _ = json_lines(done)
    assert set(everyone) == set(answer) and everyone["answer"] == "4 records are behind the answer."
    assert (names(german), names(brazilian)) == (["Alpenhof", "Spree Markt"], ["Casa Verde"])
    assert (german["question"], german["model_calls"]) == ("/rows 3", 0)
    assert groq.sent(skip_system=True).count("SELECT") == 1 and BY_COUNTRY in groq.sent()


def test_a_number_counts_the_rows_as_they_are_shown(piped, groq):
    done = piped(f"/sql {BY_COUNTRY}", "/sort n desc", "/rows 1", "/export r.csv", flags=["--json"])
    assert names(json_lines(done)[1]) == ["Alpenhof", "Spree Markt"]
    assert len(Path("r.csv").read_text("utf-8").splitlines()) == 3


def test_a_summary_leaves_the_records_out(piped, groq):
    groq.script(ANSWERED, say("OFFTOPIC"))
    summary = json_lines(piped("Customers by country", "/rows", "sum up", flags=["--json"]))[-1]
    assert summary["answer"] == "So far:\n- Customers by country Here are the customers by country."


def test_hidden_columns_stay_hidden(piped, groq):
    done = piped(f"/sql {BY_COUNTRY}", "/rows 2", flags=["--json", "--hide", "City"])
    assert names(json_lines(done)[1]) == ["Chez Odile"] and "Lyon" not in done.stdout


def test_what_cannot_be_shown_gets_its_reason(piped, groq):
    done = piped("/rows", f"/sql {BY_COUNTRY}", "/rows 4", "/rows x", "/rows 2", flags=["--json"])
    none, _, beyond, word, french = json_lines(done)
    assert none["status"] == "failed" and "no rows to work on" in none["answer"]
    assert beyond["answer"] == word["answer"] and "from 1 to 3" in word["answer"]
    assert names(french) == ["Chez Odile"]


def test_the_order_and_the_subject_outlast_records_mistakes_and_a_resume(piped, groq):
    typed = [f"/sql {BY_COUNTRY}", "/sort n desc", "/rows 1", "/rows 9", "/rows 1", "/rows 9"]
    _, first, _, again, _ = json_lines(piped(*typed, flags=["--json"]))
    assert names(first) == names(again) == ["Alpenhof", "Spree Markt"]
    (resumed,) = json_lines(piped("/rows 2", flags=["--json", "--resume"]))
    assert names(resumed) == ["Chez Odile"]


def test_save_keeps_the_question_and_never_the_query_for_its_records(piped, groq):
    passwords = "SELECT Name, Password FROM Customers"
    groq.script(query(passwords), say(""), say("OFFTOPIC"))
    done = piped("List logins", "/rows 1", "/save one", "/run one", "List logins", flags=["--json"])
    assert json_lines(done)[2]["sql"] == passwords and "hunter2" not in str(groq.requests)


def test_an_answer_of_several_queries_is_not_saved_as_one(piped, groq):
    groq.script(together(query("SELECT COUNT(*) FROM Orders"), query(BY_COUNTRY)), say(""))
    assert "rests on several queries" in piped("Orders and customers?", "/save both").stderr
