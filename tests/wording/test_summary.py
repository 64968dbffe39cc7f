"""The sentence and the heading that code makes when the model's cannot be used."""

import pytest

from agent_ama.events import Result
from agent_ama.sources.listings import list_columns, list_tables
from agent_ama.sources.query import Query
from agent_ama.wording.cells import show_column
from agent_ama.wording.summary import summarise, title

BY_MONTH = "SELECT strftime('%m', PlacedAt) AS month, SUM(Freight) / 3 AS cost FROM Orders"
SENTENCES = {
    "SELECT COUNT(*) FROM Customers": "The number of customers is 4.",
    "SELECT SUM(Freight) FROM Orders": "The total freight is 70.",
    "SELECT ROUND(AVG(Freight), 1) AS total FROM Orders": "The average freight is 23.30.",
    "SELECT COUNT(DISTINCT Country) FROM Customers": "The number of different countries is 3.",
    "SELECT SUM(DISTINCT Price) FROM Products": "Total of the different values of price: 281.50.",
    "SELECT ROUND(100.0 * SUM(Freight > 15) / COUNT(*), 1) AS prozent FROM Orders": "Prozent: 66.70.",
    "SELECT (SELECT SUM(Freight) FROM Orders) AS spent, 80 AS budget": "Spent: 70; budget: 80.",
    "WITH t AS (SELECT SUM(Freight) AS x FROM Orders) SELECT x FROM t": "The total freight is 70.",
    "SELECT Discontinued FROM Products WHERE ProductID = 13": "Discontinued: yes.",
    "SELECT Name, City FROM Customers WHERE Country = 'France'": "The customer name is Chez Odile and the city is Lyon.",
    "SELECT City AS place FROM Customers WHERE 0 UNION SELECT 'Japan'": "Place: Japan.",
    "SELECT MAX(Price) FROM Products WHERE 0": "The data has no value for that.",
    "SELECT Name FROM Customers WHERE 0": "Nothing in the data matches that.",
    f"{BY_MONTH} GROUP BY 1": "I found 2 rows: month 01 (cost: 13.33) and 05 (10.00).",
    "SELECT Country, COUNT(*) FROM Customers GROUP BY 1": "I found 3 rows: Brazil (number of customers: 1), France (1) and Germany (2).",
    "SELECT * FROM Suppliers, Customers ORDER BY 4, 1": "I found 8 rows, starting with Caves du Rhône, Kyoto Leaf and Caves du Rhône.",
    "SELECT 1, 2, 3, 4 FROM Orders": "I found 3 rows.",
}  # fmt: skip
TITLES = {
    f"{BY_MONTH} WHERE strftime('%Y', PlacedAt) = '2020' GROUP BY 1": "Cost by month, 2020",
    "SELECT COUNT(*) FROM Customers WHERE Country = 'Germany'": "Number of customers, Germany",
    "SELECT SUM(Freight) FROM Orders WHERE PlacedAt < '2021-01-01'": "Total freight, before 1 January 2021",
    "SELECT Quantity, COUNT(*) AS lines FROM \"Order Lines\" GROUP BY 1": "Lines by quantity",
    "SELECT Name, City FROM Customers": "Customer name and city",
    "SELECT * FROM Products": "Products",
}  # fmt: skip


def test_sentences_and_titles(shop, open_db):
    database = open_db(shop)

    def worded(function, queries):
        schema = database.schema()
        return {s: function(database.run(s), Query.parse(s, schema, "sqlite")) for s in queries}

    assert worded(summarise, SENTENCES) == SENTENCES
    assert worded(title, TITLES) == TITLES


def test_without_a_query_the_column_names_are_the_labels():
    result = Result("?", ("region", "Growth %"), (("North", 4.6),), 1)
    assert summarise(result, None) == "Region: North; Growth %: 4.60."
    assert title(result, None) == "Growth % by region"


def test_listings_of_the_schema(shop, open_db):
    schema = open_db(shop).schema()
    tables, columns = list_tables(schema), list_columns([schema.table("Bills")])
    assert summarise(tables, None).startswith("The database has 6 tables: Suppliers, Products")
    assert summarise(columns, None) == "Bills has 2 columns."
    assert (title(tables, None), title(columns, None)) == ("Tables", "Columns")


@pytest.mark.parametrize(
    ("cells", "shown"), [([1200, 2.5], ["1,200.00", "2.50"]), ([1200, 3], ["1,200", "3"])]
)
def test_a_column_has_the_same_decimals_all_the_way_down(cells, shown):
    assert show_column("price", cells) == shown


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
