import random
import sqlite3
import time
import tomllib
from collections import Counter
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import pytest

from agent_ama.checks.query_run import Finding, QueryRun
from agent_ama.checks.sentence.check import check_reply, check_sentence
from agent_ama.checks.sentence.figures import figures_in
from agent_ama.checks.sentence.grounds import Grounds
from agent_ama.checks.sentence.slots import SLOTS
from agent_ama.events import Result
from agent_ama.meaning.data_model import model_of
from agent_ama.meaning.describe import described
from agent_ama.profile.profiler import Profile
from agent_ama.settings import Settings
from agent_ama.sources.query import Query
from benchmarks.sentences import trials
from database import initialize_database

HERE = Path(__file__).parent
CASES = tomllib.loads((HERE / "sentence_cases.toml").read_text("utf-8"))["case"]


def each(kind):
    return [pytest.param(case, text, id=text[:60]) for case in CASES for text in case.get(kind, ())]


@pytest.fixture(scope="module")
def profile(tmp_path_factory):
    path = tmp_path_factory.mktemp("sentences") / "data.db"
    with closing(sqlite3.connect(path)) as db:
        db.executescript((HERE / "sentence_data.sql").read_text("utf-8"))
    with closing(initialize_database([path], Settings())) as database:
        yield Profile(database)


def run(profile, sql):
    query = Query.parse(sql, profile.schema, profile.database.dialect)
    return QueryRun(sql, query, described(profile.database.run(sql), query, model_of(profile)))


def grounds_of(profile, case):
    runs = [run(profile, sql) for sql in case.get("sql", ())]
    if "tied" in case:
        runs[-1] = replace(runs[-1], tied=tuple(map(tuple, case["tied"])))
    return Grounds(profile, runs, case.get("said", ()), case.get("quoted", ()))


def check(profile, case, text):
    grounds = grounds_of(profile, case)
    if case.get("reply"):
        return check_reply(text, grounds)
    return check_sentence(text, grounds, saw_rows="{" not in text and not case.get("unseen"))


@pytest.mark.parametrize(("case", "text"), each("true"))
def test_a_true_sentence_is_kept(profile, case, text):
    assert check(profile, case, text).faults == ()


@pytest.mark.parametrize(("case", "text"), each("false"))
def test_a_false_sentence_is_not_shown(profile, case, text):
    assert check(profile, case, text).faults


@pytest.mark.parametrize(("case", "text"), each("filled"))
def test_slots_are_filled(profile, case, text):
    sentence = check(profile, case, text)
    assert (sentence.text, sentence.faults) == (case["filled"][text], ())


def test_a_fault_names_what_is_wrong(profile):
    faults = check(profile, CASES[0], "Norway leads with 9 orders in 2031.").faults
    assert [fault.split()[0] for fault in faults] == ["9", "2031", "The"]
    assert '"leads"' in faults[2]


def test_a_fault_does_not_give_away_what_a_slot_holds(profile):
    grounds = Grounds(profile, [run(profile, "SELECT SUM(salary) AS pay FROM employees")])
    faults = check_sentence("Pay is ${pay}%.", grounds, saw_rows=False).faults
    assert faults[0] == "{pay} is not what the rows give for that."


def test_the_slots_are_explained_briefly():
    assert len(SLOTS) <= 300


def test_a_findings_date_may_be_repeated(profile):
    counted = run(profile, "SELECT COUNT(*) AS n FROM products")
    noted = replace(counted, findings=(Finding("note", "The data ends on 9 March 2024."),))
    text = "There are 8 products as of 9 March 2024."
    assert not check_sentence(text, Grounds(profile, [noted]), saw_rows=True).faults
    assert check_sentence(text, Grounds(profile, [counted]), saw_rows=True).faults


def test_a_tie_beyond_the_limit_may_be_left_to_its_note(profile):
    top = run(
        profile, "SELECT country, SUM(orders) AS n FROM sales GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT 1"
    )
    tied = replace(top, tied=(("USA", 122),))
    noted = replace(tied, findings=(Finding("note", "There is a tie.", check="tie_at_the_cut"),))
    text = "Germany is the busiest, with 122."
    assert not check_sentence(text, Grounds(profile, [noted]), saw_rows=True).faults
    assert check_sentence(text, Grounds(profile, [tied]), saw_rows=True).faults
    assert check_sentence(
        "{country} is the busiest.", Grounds(profile, [noted]), saw_rows=False
    ).faults


def test_rows_from_code_are_bound_without_the_query(profile):
    source = run(profile, "SELECT day, revenue FROM takings ORDER BY revenue LIMIT 2")
    rows = (("2023-06", 96450.2), ("2023-07", 99906.7))
    result = Result(source.sql, ("month", "forecast"), rows, 2, code="...")
    grounds = Grounds(profile, [replace(source, result=result)])
    assert not check_sentence("July is highest, at 99,907.", grounds, saw_rows=True).faults
    assert check_sentence("June comes to 99,907.", grounds, saw_rows=True).faults


def test_weekdays_in_a_data_file(tmp_path, open_db):
    (tmp_path / "t.csv").write_text("d,n\n2024-01-06,5\n2024-01-07,9\n")
    held = Profile(open_db(tmp_path / "t.csv"))
    for day in ("dayofweek(d)", "isodow(d)", "dayname(d)", "d"):
        grounds = Grounds(held, [run(held, f"SELECT {day} AS w, SUM(n) AS n FROM t GROUP BY 1")])
        assert not check_sentence("Saturday had 5 and Sunday 9.", grounds, saw_rows=True).faults
        assert check_sentence("Saturday had 9 and Sunday 5.", grounds, saw_rows=True).faults


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("1,234.5 and 117.320,16", [1234.5, 117320.16]),
        ("1 234,5 or 1\u202f234\u202f567 or 1'234", [1234.5, 1234567, 1234]),
        ("１２２ and 3.5万", [122, 35000]),
        ("$1.2m, 3k and 2 Mio.", [1.2e6, 3000, 2e6]),
        ("-5, 3-4 and −€7", [-5, 3, 4, -7]),
        ("the one with two hundred and six, or half", [206, 50]),
    ],
)
def test_figures_are_read_in_any_format(text, values):
    assert [figure.value for figure in figures_in(text)] == values


def test_a_random_wrong_figure_is_hardly_ever_shown(profile):
    chance, tried, shown = random.Random(1), Counter(), Counter()
    for _ in range(8):
        for kind, _, is_shown in trials(profile, chance):
            tried[kind] += 1
            shown[kind] += is_shown
    assert min(tried.values()) > 100
    assert shown["true sentences"] >= 0.99 * tried["true sentences"]
    assert shown["wrong figures"] < 0.01 * tried["wrong figures"]
    assert shown["wrong percentages"] < 0.01 * tried["wrong percentages"]


def test_no_text_raises_or_slips_in_an_invented_figure(profile):
    chance = random.Random(2)
    texts = [text for c in CASES for kind in ("true", "false") for text in c.get(kind, ())]
    words = [word for text in texts for word in text.split()]
    words += [
        "{",
        "}",
        "{rows}",
        "{a > b ? c | d}",
        "9" * 400,
        "İ",
        "ſix",
        "\0",
        "■",
        "□",
        "1e+99",
        "²",
    ]
    for case in CASES:
        grounds = grounds_of(profile, case)
        for _ in range(6):
            text = " ".join(chance.choices(words, k=chance.randint(1, 25))) + "; it is 7,654,321.9."
            assert check_sentence(text, grounds, saw_rows=chance.random() < 0.7).faults, text
            assert check_reply(text, grounds).faults, text


def test_a_thousand_rows_are_checked_quickly(profile):
    grounds = Grounds(profile, [run(profile, "SELECT sensor, level FROM readings LIMIT 1000")])
    started = time.process_time()
    sentence = check_sentence("Sensor S1 is at 7,919.", grounds, saw_rows=True)
    assert time.process_time() - started < 0.25
    assert sentence.faults == ()


def test_a_row_of_totals_is_no_rival_for_the_lead(tmp_path, open_db):
    (path := tmp_path / "sales.csv").write_text("line,amount\nCars,50\nShips,20\nCars,10\n")
    own = Profile(open_db(path))
    sql = """SELECT COALESCE(line, 'Total') AS name, SUM(amount) AS takings FROM sales
        GROUP BY ROLLUP(line) ORDER BY GROUPING(line), takings DESC"""
    grounds = Grounds(own, [run(own, sql)])
    checked = check_sentence("{name} leads with {takings}.", grounds, saw_rows=False)
    assert (checked.text, checked.faults) == ("Cars leads with 60.", ())
    assert check_sentence("Ships leads with 20.", grounds, saw_rows=True).faults
