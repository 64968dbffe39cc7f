"""How the adapter's short queries become answers. Only the text that llama.cpp writes is scripted."""

import math
import os
from pathlib import Path

import pytest

import main
from agent_ama.models.embedded.runtime import Completion, Runtime
from agent_ama.terminal.render import render

BILLS = """
CREATE TABLE clients (client_id INTEGER PRIMARY KEY, name TEXT, country TEXT);
CREATE TABLE invoices (invoice_id INTEGER PRIMARY KEY, client_id INT REFERENCES clients,
                       invoice_date DATE, settled_date DATE, amount INT, status TEXT);
INSERT INTO clients VALUES (1, 'Port of Leith', 'United Kingdom'), (2, 'Alpenhof', 'Germany');
INSERT INTO invoices VALUES (1, 1, '2023-12-20', '2024-01-05', 100, 'Paid'),
  (2, 1, '2024-02-01', '2024-02-09', 70, 'Paid'), (3, 2, '2024-03-01', '2024-03-02', 20, 'Disputed');
CREATE TABLE cakes (cake_id INTEGER PRIMARY KEY, price REAL, cake TEXT);
CREATE TABLE sales (cake_id INT REFERENCES cakes, sold_on DATE, quantity INT, order_no INT);
CREATE TABLE tabs (tab_id INTEGER PRIMARY KEY, takings REAL, cover_price REAL, tip_share REAL);
INSERT INTO tabs VALUES (1, 40, 3, 0.1), (2, 60, 4, 0.2);
CREATE TABLE visits (visit_date DATE, spend INT);
INSERT INTO visits VALUES ('2023-03-01', 5), ('2024-03-09', 7), ('2024-04-02', 1);
INSERT INTO cakes VALUES (1, 2.5, 'Kipfel Nut'), (2, 4, 'Kipfel Jam'), (3, 3, 'Kipfel Plain'),
  (4, 5, 'Scone'), (5, 5, 'Bun'), (6, 5, 'Tart'), (7, 5, 'Flan'), (8, 5, 'Pie');
INSERT INTO sales VALUES (1, '2024-01-05', 3, 1), (1, '2024-01-05', 4, 1)
"""
TOTAL = "SELECT SUM(amount)"
BY_INVOICE, BY_SETTLING = (f"{TOTAL} WHERE {day}_date = '2024'" for day in ("invoice", "settled"))


@pytest.fixture
def ask(make_db, monkeypatch, request):
    """Each reply is a text, or a text with its probability and then its forks."""
    monkeypatch.setenv("HF_ENDPOINT", os.environ["GROQ_API_BASE"])
    script, calls = [], []

    def complete(self, messages, *, start, **options):
        calls.append({"messages": messages, "start": start, **options})
        reply = script.pop(0)
        text, probability, *forks = reply if isinstance(reply, tuple) else (reply, 0.95)
        assert text.startswith(start)
        return Completion(text, log_probabilities=[math.log(probability)], forks=forks)

    def ask_it(question, *replies):
        script[:] = replies
        answer = chat.ask(question)
        assert not script and answer.cause is None
        return answer

    Path("model.gguf").touch()
    monkeypatch.setattr(Runtime, "complete", complete)
    monkeypatch.setattr(Runtime, "adapter", Path("model.gguf"))
    options = getattr(request, "param", {})
    with main.open_chat(make_db(BILLS), "local:model.gguf", **options) as chat:
        ask_it.calls, ask_it.chat = calls, chat
        yield ask_it


def test_a_likely_query_takes_one_call_and_runs_as_ordinary_sql(ask):
    answer = ask("billing by client", "SELECT name, SUM(amount)")
    assert (answer.status, answer.model_calls) == ("answered", 1)
    assert answer.result.rows == (("Port of Leith", 170), ("Alpenhof", 20))
    assert "JOIN clients" in answer.result.sql and '"settled_date"' in ask.calls[0]["grammar"]


def wavering(ask):
    fork = (0.4, f"{TOTAL} WHERE settled")
    return ask("amount in 2024", (BY_INVOICE, 0.5, fork), BY_SETTLING)


def test_where_it_wavered_the_two_readings_are_put_in_plain_words(ask):
    answer = wavering(ask)
    assert answer.status == "unsure" and ask.calls[1]["messages"] == ask.calls[0]["messages"]
    assert [(one.sense, one.result.rows) for one in answer.readings] == [
        ("by invoice date", ((90,),)),
        ("by settled date", ((190,),)),
    ]


def test_the_terminal_asks_which_was_meant(ask):
    assert (
        next(render(wavering(ask), 80)).plain
        == "I am not sure: by invoice date, or by settled date?"
    )


def test_readings_that_differ_in_a_filter_say_which_rows(ask):
    paid = f"{TOTAL} WHERE status = 'Paid'"
    answer = ask("total amount", (TOTAL, 0.5, (0.4, f"{TOTAL} WHERE")), paid)
    assert [one.sense for one in answer.readings] == [
        "not only paid invoices",
        "only paid invoices",
    ]


def test_the_pick_can_be_remembered_and_is_told_next_time(ask):
    wavering(ask)
    picked = ask("2")
    assert (picked.status, picked.result.rows) == ("answered", ((190,),))
    assert ask("1").result.rows == ((190,),)
    ask("amount in 2024?", BY_SETTLING)
    assert "means by settled date" in ask.calls[-1]["messages"][-1]["content"]


def test_two_readings_with_the_same_winner_are_no_doubt(ask):
    by_sum, by_count = (
        f"SELECT name, {figure} ORDER BY 2 DESC LIMIT 1"
        for figure in ("SUM(amount)", "COUNT(invoices)")
    )
    answer = ask("biggest client", (by_sum, 0.35, (0.3, "SELECT name, COUNT")), by_count)
    assert (answer.status, answer.result.rows) == ("answered", (("Port of Leith", 170),))


def test_a_count_of_the_kinds_sold_is_offered_beside_the_units(ask):
    answer = ask("cakes sold in 2024", "SELECT COUNT(cakes) WHERE sold_on = '2024'")
    assert [one.result.rows for one in answer.readings] == [((7,),), ((1,),)]
    assert ask("how many cakes are there", "SELECT COUNT(cakes)").status == "answered"


def test_money_is_not_multiplied_by_money(ask):
    answer = ask("what did the tabs bring in", "SELECT SUM(takings * cover_price)")
    assert answer.status == "unsure"
    assert [one.result.rows for one in answer.readings] == [((100,),), ((360,),)]
    assert ask("tips", "SELECT SUM(takings * tip_share)").status == "answered"


def test_by_month_keeps_the_years_apart(ask):
    answer = ask("spend by month", "SELECT MONTHNAME(visit_date), SUM(spend)")
    assert [[row[-1] for row in one.result.rows] for one in answer.readings] == [[5, 7, 1], [12, 1]]
    assert ask("busy season", "SELECT MONTHNAME(visit_date), SUM(spend)").status == "answered"


def test_an_average_of_lines_is_doubted_where_orders_are_asked_about(ask):
    answer = ask("average order value", "SELECT AVG(revenue)")
    assert [one.result.rows for one in answer.readings] == [((17.5,),), ((8.75,),)]
    assert ask("average quantity of cakes", "SELECT AVG(quantity)").status == "answered"


def test_a_reading_that_finds_something_leads_one_that_finds_nothing(ask):
    blank, filled = (f"{TOTAL} WHERE settled_date IS {test}" for test in ("NULL", "NOT NULL"))
    answer = ask(
        "amount settled", (blank, 0.55, (0.3, f"{TOTAL} WHERE settled_date IS NOT")), filled
    )
    assert answer.result.rows == ((190,),)


def test_an_unlikely_query_with_no_other_is_unsure(ask):
    assert ask("total amount", (TOTAL, 0.1)).status == "unsure"


def test_a_follow_up_is_no_surer_than_the_answer_that_it_leans_on(ask):
    paid = f"{BY_INVOICE} AND status = 'Paid'"
    wavering(ask)
    answer = ask("paid ones", paid)
    assert answer.status == "unsure" and "not sure of" in answer.notes[-1]
    assert ask("how many clients are there", "SELECT COUNT(clients)").status == "answered"
    wavering(ask)
    ask("1")
    assert ask("paid ones", paid).status == "answered"


def test_a_follow_up_sees_the_last_short_query_and_its_single_answer(ask):
    best = "SELECT name, SUM(amount) ORDER BY 2 DESC LIMIT 1"
    ask("top client", best)
    ask("invoices sent there", "SELECT COUNT(invoices) WHERE name = 'Port of Leith'")
    *_, recalled, asked = ask.calls[-1]["messages"]
    assert recalled["content"] == best and "name = 'Port of Leith'" in asked["content"]


def test_a_query_that_fails_gives_way_to_a_branch_or_to_a_plain_reason(ask):
    broken = "SELECT GROWTH(SUM(amount))"
    assert ask("amount", (broken, 0.5, (0.45, "SELECT SUM")), TOTAL).result.rows == ((190,),)
    assert ask("growth in invoices", broken).text.endswith("break that down by. Say by what.")


def test_a_value_is_found_by_its_meaning_and_the_answer_says_so(ask):
    written, stored = (f"{TOTAL} WHERE country = '{one}'" for one in ("UK", "United Kingdom"))
    answer = ask("amount for the UK", written, stored)
    assert (answer.status, answer.result.rows) == ("unsure", ((170,),))
    assert "I took 'UK' to mean 'United Kingdom'." in answer.notes


@pytest.mark.parametrize("ask", [{"private": True}], indirect=True)
def test_in_private_no_stored_value_is_told(ask):
    ask("amount for the UK", f"{TOTAL} WHERE country = 'UK'")
    assert ask("amount for leith", f"{TOTAL} WHERE name = 'leith'").result.rows == ((170,),)
    ask("top client", "SELECT name, SUM(amount) ORDER BY 2 DESC LIMIT 1")
    ask("their invoices", "SELECT COUNT(invoices)")
    told = str([call["messages"] for call in ask.calls])
    assert not any(value in told for value in ("United", "Port of", "Paid"))


def test_a_brand_is_told_as_part_of_a_name_and_must_not_be_dropped(ask):
    every, branded = "SELECT COUNT(cakes)", "SELECT COUNT(cakes) WHERE cake LIKE '%Kipfel%'"
    answer = ask("how many kipfel cakes", branded)
    assert (answer.status, answer.result.rows) == ("answered", ((3,),))
    assert "Stored: cake LIKE '%Kipfel%'" in ask.calls[-1]["messages"][-1]["content"]
    assert "does not use 'Kipfel'" in ask("count the kipfel cakes", every).notes[-1]


def test_a_picked_rival_is_recalled_as_a_short_query(ask):
    ask("average order value", "SELECT AVG(revenue)")
    ask("1")
    ask("how many clients are there", "SELECT COUNT(clients)")
    assert "SELECT AVG(SUM(revenue) PER order_no)" in str(ask.calls[-1]["messages"])


def test_a_firm_refusal_costs_no_second_call(ask):
    answer = ask("How can we make our clients happier?", ("OFFTOPIC", 0.99))
    assert (answer.status, answer.model_calls) == ("declined", 1)


def test_a_wavering_refusal_gives_way_to_an_unsure_answer(ask):
    answer = ask("invoice total", ("MISSING: totals", 0.55, (0.4, "SELECT")), TOTAL)
    assert (answer.status, answer.result.rows) == ("unsure", ((190,),))


def test_a_column_that_only_the_question_has_is_missing(ask):
    forced = ("SELECT AVG(status)", 0.001, (0.9, "SELECT AVG(shoe"))
    answer = ask("average shoe size of clients", forced, "SELECT AVG(shoe_size)")
    assert answer.status == "declined" and "shoe size" in answer.text


def test_a_likely_query_is_still_doubted_when_it_ignores_the_question(ask):
    answer = ask("total amount in 2019", TOTAL)
    assert answer.status == "unsure" and "2019" in answer.notes[-1]


def test_a_filter_added_to_an_unsure_ranking_leaves_it_unsure(ask):
    items, ending = "SELECT name, SUM(amount)", "ORDER BY SUM(amount) DESC LIMIT 2"
    assert ask("top two clients", (f"{items} {ending}", 0.1)).status == "unsure"
    answer = ask("leave out disputed invoices", f"{items} WHERE status <> 'Disputed' {ending}")
    assert answer.status == "unsure" and answer.result.rows == (("Port of Leith", 170),)
