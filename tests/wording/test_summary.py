"""The sentence and the heading that code makes when the model's cannot be used."""

import pytest

from agent_ama.answering.evidence import plain_sentence
from agent_ama.checks.sql.run import check_and_run
from agent_ama.events import Result
from agent_ama.profile.profiler import Profile
from agent_ama.shape import Field
from agent_ama.sources.listings import list_columns, list_tables
from agent_ama.sources.query import Query
from agent_ama.wording.cells import show_column, unbroken
from agent_ama.wording.summary import summarise, title

BY_MONTH = "SELECT strftime('%m', PlacedAt) AS month, SUM(Freight) / 3 AS cost FROM Orders"
JOINED = "FROM Customers c JOIN Orders o USING (CustomerID) GROUP BY c.CustomerID"
SENTENCES = {
    "SELECT COUNT(*) FROM Customers": "There are 4 customers.",
    "SELECT COUNT(*) FROM Orders WHERE PlacedAt >= '2021-01-01'": "There was 1 order placed from 2021 on.",
    "SELECT SUM(Freight) FROM Orders": "Total freight came to 70.",
    "SELECT ROUND(AVG(Freight), 1) AS total FROM Orders": "The average freight is 23.30.",
    "SELECT COUNT(DISTINCT Country) FROM Customers": "There are 3 different countries.",
    "SELECT SUM(DISTINCT Price) FROM Products": "Total of the different values of price: 281.50.",
    "SELECT ROUND(100.0 * SUM(Freight > 15) / COUNT(*), 1) AS prozent FROM Orders": "66.7% of orders have a freight over 15.",
    "SELECT COUNT(*), SUM(Country = 'Germany'), AVG(Country = 'Germany') FROM Customers": "50% of customers are in Germany (2 of 4).",
    "SELECT (SELECT SUM(Freight) FROM Orders) AS spent, 80 AS budget": "Total freight: 70; budget: 80.",
    "WITH t AS (SELECT SUM(Freight) AS x FROM Orders) SELECT x FROM t": "Total freight came to 70.",
    "SELECT AVG(n) FROM (SELECT COUNT(*) n FROM Orders GROUP BY CustomerID)": "The average number of orders per customer is 1.5.",
    'SELECT SUM(l.Quantity * p.Price) FROM "Order Lines" l JOIN Products p USING (ProductID)': "Total revenue came to 551.50.",
    "SELECT Discontinued FROM Products WHERE ProductID = 13": "For the product with id 13, discontinued: yes.",
    "SELECT City FROM Customers WHERE Name = 'Alpenhof'": "For the customer with name Alpenhof, the city is München.",
    "SELECT Name FROM Customers WHERE Country = 'France'": "There is 1 customer in France: Chez Odile.",
    "SELECT Name FROM Customers WHERE Country = 'Peru'": "There are no customers in Peru.",
    "SELECT MAX(Price) FROM Products WHERE 0": "There is no highest price for matching products.",
    "SELECT Name FROM Customers WHERE 0": "Nothing in the data matches that.",
    f"{BY_MONTH} GROUP BY 1": "The cost was 13.33 in January and 10 in May.",
    "SELECT strftime('%Y', PlacedAt), SUM(Freight) FROM Orders GROUP BY 1": "The total freight was 40 in 2021, against 30 in 2020: up 33.3%.",
    "SELECT Country, COUNT(*) FROM Customers GROUP BY 1": "There are 4 customers: 2 in Germany, 1 in Brazil and 1 in France.",
    "SELECT City, SUM(CustomerID % 20) AS points FROM Customers GROUP BY 1": "Recife has the highest points, 4 of 10 (40%), and München the lowest, 1.",
    f"SELECT c.Name {JOINED} ORDER BY COUNT(*) DESC LIMIT 1": "Alpenhof has the most orders.",
    f"SELECT c.Name, SUM(o.Freight) {JOINED} ORDER BY 2 LIMIT 1": "Alpenhof has the lowest total freight: 30.",
    f"SELECT c.Name, COUNT(*) {JOINED} HAVING COUNT(*) > 1": "Among customers with more than 1 order, for Alpenhof, the number of orders is 2.",
    "SELECT ProductName, Price FROM Products WHERE Price > 0 ORDER BY 2 LIMIT 1": "Green Tea and Rice Crackers share the lowest price among products with a price over 0: 18 each.",
    "SELECT Name FROM Customers WHERE CustomerID NOT IN (SELECT CustomerID FROM Orders)": "There are 2 customers with no orders: Spree Markt and Casa Verde.",
    "SELECT c.Name FROM Customers c LEFT JOIN Orders o USING (CustomerID) WHERE o.OrderID IS NULL": "There are 2 customers with no orders: Spree Markt and Casa Verde.",
    "SELECT * FROM Orders": "There are 3 orders: 31, 32 and 33. Their total freight is 70.",
    "SELECT Name FROM Customers LIMIT 2": "Here are 2 customers: Alpenhof and Spree Markt.",
    "SELECT * FROM Suppliers, Customers ORDER BY 4, 1": "There are 8 records, including Caves du Rhône and Kyoto Leaf.",
    "SELECT COUNT(*) FROM (SELECT * FROM Orders ORDER BY Freight LIMIT 2)": "There are 2 matching orders.",
}  # fmt: skip
TITLES = {
    f"{BY_MONTH} WHERE strftime('%Y', PlacedAt) = '2020' GROUP BY 1": "Cost by month, 2020",
    "SELECT COUNT(*) FROM Customers WHERE Country = 'Germany'": "Number of customers, Germany",
    "SELECT SUM(Freight) FROM Orders WHERE PlacedAt < '2021-01-01'": "Total freight, before 1 January 2021",
    "SELECT Quantity, COUNT(*) AS lines FROM \"Order Lines\" GROUP BY 1": "Lines by quantity",
    "SELECT Name, City FROM Customers": "Customer name and city",
    'SELECT SUM(l.Quantity * p.Price) FROM "Order Lines" l JOIN Products p USING (ProductID)': "Total revenue",
    "SELECT * FROM Products": "Products",
}  # fmt: skip


def test_sentences_and_titles(shop, open_db):
    profile = Profile(open_db(shop))
    runs = {sql: check_and_run(sql, profile) for sql in (*SENTENCES, *TITLES)}
    assert {sql: plain_sentence(runs[sql]) for sql in SENTENCES} == SENTENCES
    assert {sql: title(runs[sql].result, runs[sql].query) for sql in TITLES} == TITLES


def test_without_a_query_the_column_names_are_the_labels():
    result = Result("?", ("region", "Growth %"), (("North", 4.6),), 1)
    assert summarise(result, None) == "Region: North; growth %: 4.6%."
    assert title(result, None) == "Growth % by region"


def test_listings_of_the_schema(shop, open_db):
    schema = open_db(shop).schema()
    tables, columns = list_tables(schema), list_columns([schema.table("Bills")])
    assert summarise(tables, None).startswith("The database has 6 tables: Suppliers, Products")
    assert summarise(columns, None) == "Bills has 2 columns."
    assert (title(tables, None), title(columns, None)) == ("Tables", "Columns")


@pytest.mark.parametrize(
    ("field", "cells", "shown"),
    [
        (Field("price", "figure", unit="money"), [1200, 2.5, None], ["1,200.00", "2.50", ""]),
        (Field("profit", "figure", "sum", unit="money"), [604763.2914, -0.001], ["604,763.29", "0.00"]),
        (Field("n", "figure", "count"), [1200, 1819], ["1,200", "1,819"]),
        (Field("gap", "figure", "difference"), [12.5, 0.1 + 0.2 - 0.3], ["12.50", "0.00"]),
        (Field("ratio", "figure", "ratio"), [1 / 3, 1 / 300], ["0.3333", "0.0033"]),
        (Field("sku", "code"), [104548, 7.0], ["104548", "7"]),
        (Field("late", "figure", "share", unit="fraction"), [0.39583, 1], ["39.6%", "100.0%"]),
        (Field("growth", "figure", "change", unit="percent"), [5.9, -2.25], ["+5.90%", "-2.25%"]),
        (Field("q", "period", grain="quarter"), ["2017-10-01 00:00:00"], ["Q4 2017"]),
        (Field("m", "period", grain="month"), ["2015-01", None], ["Jan 2015", ""]),
        (Field("y", "period", grain="year from month 4"), [2024], ["2024/25"]),
        (Field("d", "period", grain="weekday from Sunday 0"), [0, "5"], ["Sunday", "Friday"]),
        (Field("h", "period", grain="hour number"), [9], ["09:00"]),
        (Field("talk", "figure", "average", unit="seconds"), [224.6, 7260], ["3 min 45 s", "2 h 1 min"]),
        (Field("talk", "text", unit="duration"), ["00:02:23", "3 days 04:00:00"], ["2 min 23 s", "3 d 4 h"]),
    ],
)  # fmt: skip
def test_a_column_is_shown_as_what_it_is(field, cells, shown):
    assert show_column(field, cells) == shown


def test_only_a_negative_number_gets_a_true_minus():
    assert unbroken("-5 (-1.2%), A-1, 2024-01-05, 1-30, -£7") == (
        "−5 (−1.2%), A-1, 2024-01-05, 1-30, −\u2060£7"
    )


def test_a_heading_is_plain_and_keeps_every_filter(tmp_path, open_db):
    (tmp_path / "plan_by_month.csv").write_text(
        "day,month,status,amount\n2020-01-05,May,Open,950\n"
    )
    database = open_db(tmp_path / "plan_by_month.csv")
    for rest, expected in {
        "date_trunc('month', day), SUM(amount) FROM @ GROUP BY 1": "Total amount by month",
        "SUM(amount) AS unpaid FROM @ WHERE status = 'Open'": "Unpaid, status Open",
        "SUM(amount) AS due FROM @ WHERE amount > 900": "Due, where amount is over 900",
        "a.month, SUM(b.amount) AS due FROM @ a JOIN @ b USING (day) GROUP BY 1": "Due by month",
    }.items():
        result = database.run(f"SELECT {rest}".replace("@", "plan_by_month"))
        assert title(result, Query.parse(result.sql, database.schema(), "duckdb")) == expected
