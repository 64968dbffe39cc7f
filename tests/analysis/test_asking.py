"""The analyses asked for in words, and called by a model."""

import json

import pytest
from groq_mock import call, error, query, say
from sales import MONTH, REVENUE, north_halved, sales, stored, total

import main
from agent_ama.analysis.phrases import why_in

BY_MONTH = f"SELECT {MONTH} AS month, {REVENUE} AS revenue FROM sales GROUP BY 1 ORDER BY 1"
ROWS = sales(change=north_halved)
CAUSE = "What stands out is customer region North"
NO_TOOLS = error(400, "", "`tool calling` is not supported with this model")


@pytest.fixture
def chat(groq):
    with main.open_chat(stored(ROWS)) as opened:
        yield opened


def drivers(of="2021-05 2021-06", sql=BY_MONTH):
    return call("analyse", {"kind": "drivers", "query": sql, "of": of})


@pytest.mark.parametrize(
    ("question", "subject", "filters", "between"),
    [
        ("Why did revenue drop in June?", "revenue", "", ("June",)),
        ("why were our sales so low in june 2017", "sales", "", ("2017-06",)),
        ("Why did sales in Germany fall between Q1 and Q2 2017?", "sales in Germany", "", ("Q1", "2017-Q2")),
        ("Why is the margin lower in 2018 than in 2017?", "margin", "", ("2017", "2018")),
        ("What caused the spike in returns last week?", "returns", "", ("weeks",)),
        ("Why have orders gone up for Tea this month?", "orders", "for Tea", ("this month",)),
        ("What changed between 2016 and 2017?", "", "", ("2016", "2017")),
        ("Why?", "", "", ()),
    ],
)  # fmt: skip
def test_a_question_about_a_change(question, subject, filters, between):
    why = why_in(question)
    assert (why.subject, why.filters, why.between) == (subject, filters, between)


@pytest.mark.parametrize(
    "question",
    ["Why is the sky blue?", "Did revenue drop in June?", "Why is North lower than South?", "Why did you use that table?"],
)  # fmt: skip
def test_other_questions_are_left_to_the_model(question):
    assert why_in(question) is None


@pytest.mark.parametrize(
    ("words", "name", "arguments"),
    [
        ("Give me an overview of this data", "overview", ()),
        ("What's in this file?", "overview", ()),
        ("Is there anything wrong with this data?", "quality", ()),
        ("check the sales table for errors", "quality", ("sales",)),
    ],
)
def test_words_for_an_overview_or_a_check_need_no_model(chat, words, name, arguments):
    answer = chat.ask(words)
    assert (answer.analysis.name, answer.analysis.arguments) == (name, arguments)
    assert (answer.status, answer.model_calls) == ("answered", 0)


def test_one_query_for_a_why_is_taken_apart(chat, groq):
    groq.script(query(BY_MONTH, answer="Here is revenue by month."))
    answer = chat.ask("Why did revenue drop in June?")
    assert CAUSE in answer.text and answer.model_calls == 1
    assert "No one part stands out" in chat.ask("And why did it change in April?").text


def test_a_why_after_the_figure_needs_no_model(chat, groq):
    groq.script(query(BY_MONTH, answer="Here is revenue by month."))
    chat.ask("Revenue by month")
    for words in ("why?", "Why did revenue fall in June?", "what changed between May and June"):
        assert CAUSE in chat.ask(words).text


def test_a_model_without_tools_is_asked_only_for_the_figure(chat, groq):
    groq.script(NO_TOOLS, say(BY_MONTH), say(BY_MONTH))
    answer = chat.ask("Why did revenue drop in June?")
    assert groq.requests[-1]["messages"][-1]["content"].endswith("Show revenue by month")
    assert CAUSE in answer.text and answer.question == "Why did revenue drop in June?"


def test_a_capable_model_looks_further_and_answers_from_it_all(chat, groq):
    web = total(ROWS, 6, lambda sale: sale.channel == "Web")
    words = f"Revenue fell to {total(ROWS, 6):,.2f} in June 2021. The Web channel made {web:,.2f}."
    own = f"-- Web\nSELECT channel, {REVENUE} AS revenue FROM sales WHERE channel = 'Web' AND sold_on >= '2021-06-01' GROUP BY 1"
    groq.script(say("TOOLS"), drivers(), query(own), say(words))
    answer = chat.ask("Warum ist der Umsatz im Juni gefallen?")
    assert CAUSE in groq.requests[2]["messages"][-1]["content"]
    assert answer.text.startswith(words) and CAUSE in answer.text
    assert answer.evidence[0].title == "Web" and answer.evidence[-1].ends


def test_a_figure_that_the_analysis_did_not_give_is_not_shown(chat, groq):
    groq.script(drivers(), say("North lost 98,765."), say("North lost 98,765."))
    answer = chat.ask("Why did revenue drop in June?")
    assert CAUSE in answer.text and "98,765" not in answer.text


def test_a_refusal_goes_back_to_the_model(chat, groq):
    highest = f"SELECT {MONTH}, MAX(price) FROM sales GROUP BY 1"
    groq.script(drivers(sql=highest), drivers(), say("Revenue fell in June."))
    answer = chat.ask("Why did revenue drop in June?")
    assert "comes from one row" in groq.requests[1]["messages"][-1]["content"]
    assert CAUSE in answer.text and "MAX(price)" not in json.dumps(answer.as_json())


def test_a_model_may_call_for_the_check_of_quality(chat, groq):
    groq.script(say("TOOLS"), call("analyse", {"kind": "quality"}))
    assert chat.ask("Sind die Daten sauber?").analysis.name == "quality"


def test_under_private_the_model_learns_nothing_of_it(groq):
    with main.open_chat(stored(ROWS), private=True) as chat:
        groq.script(drivers("2019-01 2019-02"), drivers(), query("SELECT COUNT(*) FROM sales"))
        answer = chat.ask("Why did revenue drop in June?")
        chat.ask("How many sales are there?")
        for shown in (answer, chat.overview(), chat.quality(), chat.drivers("2019", sql=BY_MONTH)):
            served = json.dumps(chat.tools.for_another_model(shown))
            assert not any(value in served for value in ("North", "January", "2021", "Web"))
    assert CAUSE in answer.text
    assert not any(value in json.dumps(groq.requests) for value in ("North", "January"))


def test_rows_in_hand_are_shown_when_the_next_call_fails(chat, groq):
    groq.script(query("SELECT COUNT(*) FROM products"), error(402, "", "Out of credit"))
    answer = chat.ask("How many products are there?")
    assert (answer.status, answer.result.rows) == ("unsure", ((8,),))
    assert "cut off" in answer.notes[0]


def test_quarters_are_worked_out_from_a_small_models_months(chat, groq):
    groq.script(NO_TOOLS, say(BY_MONTH), say(BY_MONTH))
    answer = chat.ask("Why did revenue drop last quarter?")
    assert groq.requests[-1]["messages"][-1]["content"].endswith("Show revenue by month")
    assert [name for name, _ in answer.evidence[-1].ends] == ["Q1 2021", "Q2 2021"]


def test_under_private_a_withheld_analysis_is_not_repeated_to_another_agent(groq):
    with main.open_chat(stored(ROWS), private=True) as chat:
        groq.script(drivers(), say("OFFTOPIC"))
        answers = [chat.ask("Why did revenue drop in June?"), chat.ask("explain that")]
        assert all(CAUSE in answer.text for answer in answers)
        assert "North" not in json.dumps(list(map(chat.tools.for_another_model, answers)))


def test_the_last_query_may_be_analysed_without_being_turned_back(chat, groq):
    forecast = call("analyse", {"kind": "forecast", "query": BY_MONTH, "of": "2 months"})
    groq.script(query(BY_MONTH, answer="Revenue totals {total revenue}."), forecast)
    chat.ask("Show revenue by month")
    answer = chat.ask("What will we take over the next two months?")
    assert (answer.analysis.name, answer.model_calls) == ("forecast", 1)
