"""What is counted over a join that keeps the rows with no match."""

import pytest

from agent_ama.answering.direct import answer_sql

DATA = """
CREATE TABLE leads (id INTEGER PRIMARY KEY, origin TEXT);
CREATE TABLE deals (id INTEGER PRIMARY KEY, lead_id INTEGER REFERENCES leads);
CREATE TABLE calls (id INTEGER PRIMARY KEY, lead_id INTEGER REFERENCES leads);
INSERT INTO leads VALUES (1, 'web'), (2, 'web'), (3, 'fair');
INSERT INTO deals VALUES (1, 1), (2, 3);
INSERT INTO calls VALUES (1, 1), (2, 1), (3, 2);
"""


@pytest.mark.parametrize(
    ("source", "things"),
    [
        ("leads l LEFT JOIN deals x", ["lead", "deal"]),
        ("leads l JOIN deals x", ["deal", "deal"]),
        ("calls x LEFT JOIN leads l", ["call", "call"]),
        ("leads l LEFT JOIN calls x", ["record", "call"]),
        ("calls x RIGHT JOIN leads l", ["record", "call"]),
    ],
)
def test_all_rows_are_never_those_of_the_optional_table(make_db, open_db, source, things):
    sql = f"SELECT COUNT(*) AS a, COUNT(x.id) AS b FROM {source} ON x.lead_id = l.id"
    shape = answer_sql(sql, open_db(make_db(DATA))).result.shape
    assert [field.subject or "record" for field in shape.fields] == things
