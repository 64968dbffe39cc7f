"""The How is readable, and differs wherever the queries do."""

import itertools
import random
import tomllib
from pathlib import Path

import pytest

from agent_ama.sources.query import Query
from agent_ama.sources.schema import Column, ForeignKey, Schema, Table
from agent_ama.wording.how import Describer, how

CASES = tomllib.loads(Path(__file__).with_name("how_cases.toml").read_text("utf-8"))["case"]


def table(name, key, **types):
    return Table(name, tuple(itertools.starmap(Column, types.items())), key)


SHOP = Schema(
    (
        table("Suppliers", ("SupplierID",), SupplierID="INT", CompanyName="TEXT", Country="TEXT"),
        table("Products", ("ProductID",), ProductID="INT", ProductName="TEXT", SupplierID="INT", Price="REAL", Weight="NUMERIC"),
        table("Customers", ("CustomerID",), CustomerID="INT", Name="TEXT", City="TEXT", Country="TEXT"),
        table("Orders", ("OrderID",), OrderID="INT", CustomerID="INT", PlacedAt="TEXT", Freight="REAL"),
        table("Order Lines", ("OrderID", "ProductID"), OrderID="INT", ProductID="INT", Quantity="INT"),
        table("Staff", ("StaffID",), StaffID="INT", Name="TEXT", ManagerID="INT", HiredDate="DATE"),
    ),
    (
        ForeignKey("Products", ("SupplierID",), "Suppliers", ("SupplierID",)),
        ForeignKey("Orders", ("CustomerID",), "Customers", ("CustomerID",)),
        ForeignKey("Order Lines", ("OrderID",), "Orders", ("OrderID",)),
        ForeignKey("Staff", ("ManagerID",), "Staff", ("StaffID",)),
    ),
)  # fmt: skip


def told(sql, dialect="sqlite"):
    return how(Query.parse(sql, SHOP, dialect))


def assert_all_differ(queries, dialect="sqlite"):
    seen = {}
    for sql in queries:
        assert seen.setdefault(told(sql, dialect), sql) == sql


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["sql"][:60])
def test_the_words(case):
    assert told(case["sql"], case.get("dialect", "sqlite")) == case["how"].strip()


def test_an_expression_is_a_short_noun_phrase():
    query = Query.parse("SELECT SUM(Freight), MAX(PlacedAt), COUNT(*) FROM Orders", SHOP, "sqlite")
    assert [Describer(query).value(output) for output in query.outputs()] == [
        "total freight", "latest placed at", "number of orders",
    ]  # fmt: skip


def test_a_query_too_deep_for_words_is_quoted():
    sql = "SELECT " + " + ".join(["Freight"] * 2000) + " FROM Orders"
    assert told(sql) == f"As this query says: {sql}"


def test_a_line_break_in_a_value_does_not_start_a_step():
    assert told("SELECT City FROM Customers WHERE City = 'a\nFrom b'").splitlines() == [
        "City, from Customers", "Only where city is 'a↵From b'",
    ]  # fmt: skip


FIGURES = ["COUNT(*)", "COUNT(c.City)", "COUNT(DISTINCT c.City)", "SUM(o.Freight)", "SUM(DISTINCT o.Freight)", "AVG(o.Freight)"]  # fmt: skip
KINDS = ["JOIN", "LEFT JOIN", "RIGHT JOIN", "FULL JOIN"]
ONS = ["o.CustomerID = c.CustomerID", "o.OrderID = c.CustomerID", "o.CustomerID <> c.CustomerID", "o.CustomerID = c.CustomerID AND o.Freight > 99", "o.CustomerID = c.CustomerID OR o.Freight > 99", "o.CustomerID = c.CustomerID AND o.OrderID = c.CustomerID", "1 = 1"]  # fmt: skip
TESTS = [
    "c.City = 'Lyon'", "c.City = 'Lyon '", "c.City = 'lyon'", "c.City <> 'Lyon'", "c.City IS NOT 'Lyon'",
    "LOWER(c.City) = 'lyon'", "c.City = 'lyon' COLLATE NOCASE", "c.City LIKE 'Lyon'", "c.City LIKE 'Lyon%'",
    "c.City LIKE '%Lyon'", "c.City LIKE '%Ly_n'", "c.City NOT LIKE '%Lyon'", "c.City IS NULL", "c.City = NULL",
    "c.City = ''", "o.Freight = 5", "o.Freight = '5'", "o.Freight >= 5", "o.Freight BETWEEN 5 AND 9",
    "o.Freight NOT BETWEEN 5 AND 9", "o.Freight IN (5, 9)", "o.Freight NOT IN (5, 9)", "CAST(o.Freight AS INT) = 5",
    "strftime('%Y', o.PlacedAt) = '2020'", "strftime('%Y', o.PlacedAt) = 2020", "o.PlacedAt > '2020-05-01'",
    "date(o.PlacedAt) > '2020-05-01'", "o.PlacedAt > CAST('2020-05-01' AS DATE)",
    "o.Freight > (SELECT AVG(Freight) FROM Orders)",
    "o.Freight > (SELECT AVG(Freight) FROM Orders x WHERE x.CustomerID = o.CustomerID)",
    "o.Freight > (SELECT AVG(Freight) FROM Orders x WHERE x.CustomerID = x.CustomerID)",
    "EXISTS (SELECT 1 FROM Suppliers s WHERE s.Country = c.Country)", "EXISTS (SELECT 1 FROM Suppliers)",
    "NOT EXISTS (SELECT 1 FROM Suppliers s WHERE s.Country = c.Country)",
]  # fmt: skip
SHAPES = ["{}", "NOT ({} OR {})", "{} AND {}", "{} OR {}", "({} OR {}) AND {}", "{} OR {} AND {}"]
GROUPS = ["", "GROUP BY c.CustomerID", "GROUP BY o.CustomerID", "GROUP BY c.Name", "GROUP BY c.Name, c.City", "GROUP BY strftime('%m', o.PlacedAt)", "GROUP BY strftime('%Y-%m', o.PlacedAt)", "GROUP BY c.Name HAVING COUNT(*) > 1"]  # fmt: skip


def test_queries_that_differ_in_a_filter_a_join_or_a_grouping_never_share_a_how():
    chance = random.Random(2)
    template = "SELECT {} {} FROM Customers c {} Orders o ON {} WHERE {} {}"
    for _ in range(8):
        tests = chance.sample(TESTS, 3)
        filters = [shape.format(*tests) for shape in SHAPES] + TESTS
        choices = [["", "DISTINCT"], FIGURES, KINDS, ONS, filters, GROUPS]
        base = [chance.choice(options) for options in choices]
        assert_all_differ(
            template.format(*base[:place], option, *base[place + 1 :])
            for place, options in enumerate(choices)
            for option in options
        )


def test_windows_that_differ_never_share_a_how():
    calls = ["SUM(Freight)", "AVG(Freight)", "COUNT(*)", "LAST_VALUE(Freight)"]
    partitions = ["", "PARTITION BY CustomerID"]
    orders = ["ORDER BY OrderID", "ORDER BY OrderID DESC"]
    spans = ["UNBOUNDED PRECEDING AND 1 PRECEDING", "1 PRECEDING AND CURRENT ROW", "2 PRECEDING AND CURRENT ROW", "1 PRECEDING AND 1 FOLLOWING", "CURRENT ROW AND UNBOUNDED FOLLOWING", "1 PRECEDING AND CURRENT ROW EXCLUDE TIES"]  # fmt: skip
    frames = [f"{unit} BETWEEN {span}" for unit in ("ROWS", "RANGE", "GROUPS") for span in spans]
    frames += ["", "ROWS UNBOUNDED PRECEDING"]
    others = ["ROW_NUMBER()", "RANK()", "DENSE_RANK()", "NTILE(4)", "NTILE(5)", "LAG(Freight)", "LAG(Freight, 2)", "LAG(Freight, 1, 0)", "LEAD(Freight)"]  # fmt: skip
    windows = [
        *itertools.product(calls, partitions, orders, frames),
        *itertools.product(calls, partitions, [""], [""]),
        *itertools.product(others, partitions, orders, [""]),
    ]
    assert_all_differ("SELECT {} OVER ({} {} {}) FROM Orders".format(*parts) for parts in windows)


@pytest.mark.parametrize("dialect", ["sqlite", "postgres"])
def test_calculations_that_differ_never_share_a_how(dialect):
    """Every way to nest two of these, so that a lost bracket or a lost cast would show."""
    steps = ["SUM({})", "AVG({})", "ROUND({})", "ROUND({}, 1)", "CAST({} AS INT)", "NULLIF({}, 0)", "COALESCE({}, 0)", "ABS({})", "({}) * SupplierID", "({}) / SupplierID", "({}) * 1.0 / SupplierID", "SupplierID - ({})", "({}) - SupplierID", "CASE WHEN Price > 1 THEN {} END", "CASE WHEN Price > 1 THEN {} ELSE 0 END"]  # fmt: skip
    nested = [outer.format(inner.format("ProductID")) for outer in steps for inner in steps]
    # Once a value has a fraction, `* 1.0` does nothing.
    nested = [text for text in nested if not ("1.0 /" in text[-17:] and ("AVG" in text or text.count("1.0") > 1))]  # fmt: skip
    assert_all_differ((f"SELECT {text} FROM Products" for text in nested), dialect)


def test_one_of_two_keys_between_tables_is_always_named():
    keys = [ForeignKey("Orders", (name,), "Customers", ("CustomerID",)) for name in ("CustomerID", "OrderID")]  # fmt: skip
    sql = "SELECT Name FROM Orders o JOIN Customers c ON c.CustomerID = o.CustomerID"
    steps = how(Query.parse(sql, Schema(SHOP.tables, tuple(keys)), "sqlite"))
    assert steps.endswith("From Orders matched with Customers on customer id")
