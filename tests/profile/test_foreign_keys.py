"""Links that no key declares are found from names and values together."""

import sqlite3
from contextlib import closing

import pytest

from agent_ama.profile.profiler import Profile
from agent_ama.sources.engine import sqlite_engine
from agent_ama.sources.read_only import Database

CASES = {
    "a short key that is not the first column, and does not repeat in a link table": (
        """CREATE TABLE recipe (title, rid); INSERT INTO recipe VALUES ('a', 1), ('b', 2);
        CREATE TABLE recipe_tag (rid, tag); INSERT INTO recipe_tag VALUES (1, 'x'), (2, 'x');
        CREATE TABLE meal (day, rid); INSERT INTO meal VALUES (1, 2), (2, 2);""",
        {"recipe_tag.rid = recipe.rid", "meal.rid = recipe.rid"},
    ),
    "keys behind a prefix that all of a table's columns have": (
        """CREATE TABLE xDepot (xDepId PRIMARY KEY, xDepName, xDepTown);
        INSERT INTO xDepot VALUES (1, 'a', 'b'), (2, 'c', 'd');
        CREATE TABLE xTrip (xTrDay, xTrDepId, xTrMiles); INSERT INTO xTrip VALUES (1, 2, 7), (1, 2, 8);""",
        {"xTrip.xTrDepId = xDepot.xDepId"},
    ),
    "a word before the name, which may make it another thing": (
        """CREATE TABLE orders (id PRIMARY KEY); INSERT INTO orders VALUES (1), (2);
        CREATE TABLE receipt (day, purchase_order_id, legacy_order_id);
        INSERT INTO receipt VALUES (1, 2, 1), (1, 1, 1);""",
        set(),
    ),
    "a sheet to look things up in, by a column of words": (
        """CREATE TABLE vans (Plate, Make); INSERT INTO vans VALUES ('AB1', 'x'), ('CD2', 'x');
        CREATE TABLE fuel (Day, Plate); INSERT INTO fuel VALUES (1, 'CD2'), (2, 'CD2');
        CREATE TABLE menu (Day, Plate); INSERT INTO menu VALUES (1, 'Soup'), (2, 'Soup');""",
        {"fuel.Plate = vans.Plate"},
    ),
    "a short key that two tables could own": (
        """CREATE TABLE cart (cid PRIMARY KEY); INSERT INTO cart VALUES (1), (2);
        CREATE TABLE client (cid PRIMARY KEY); INSERT INTO client VALUES (1), (2);
        CREATE TABLE visit (day, cid); INSERT INTO visit VALUES (1, 2), (2, 2);""",
        set(),
    ),
}


@pytest.mark.parametrize("case", CASES)
def test_inferred_links(case, tmp_path):
    script, expected = CASES[case]
    with closing(sqlite3.connect(path := tmp_path / "data.sqlite")) as connection:
        connection.executescript(script)
    with closing(Database("data", sqlite_engine(path))) as database:
        links = Profile(database).foreign_keys
    found = {f"{k.table}.{k.columns[0]} = {k.parent}.{k.parent_columns[0]}" for k in links}
    assert found == expected
