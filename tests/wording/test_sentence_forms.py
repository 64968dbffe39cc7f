"""Each form of code's own sentence, on one small set of deals."""

from agent_ama.answering.evidence import plain_sentence
from agent_ama.checks.sql.run import check_and_run
from agent_ama.profile.profiler import Profile

DEALS = """
CREATE TABLE deals (deal_id INTEGER PRIMARY KEY, agent TEXT, region TEXT, topic TEXT, status TEXT,
    closed_on TEXT, deal_value REAL, sales REAL, profit REAL, calls INT, emails INT, days_late INT);
INSERT INTO deals VALUES
    (1, 'Ana', 'North', 'Renewal', 'Won', '2024-01-05', 100, 100, 10, 1, 2, 0),
    (2, 'Ana', 'South', 'Upgrade', 'Won', '2024-02-07', 300, 300, 90, 2, 2, 0),
    (3, 'Bo', 'North', 'Renewal', 'Lost', '2024-02-19', 50, 50, -5, 3, 1, 9),
    (4, 'Bo', 'South', 'Renewal', 'Won', '2024-03-11', 200, 200, 40, 1, 0, 2),
    (5, 'Cy', 'North', 'Upgrade', 'Lost', '2024-04-02', 80, 80, -20, 4, 4, 30),
    (6, 'Di', 'South', 'Upgrade', 'Open', '2024-04-23', 20, 20, 2, 0, 1, 1)
"""
MONTH = "strftime('%Y-%m', closed_on)"
FORMS = {
    "SELECT COUNT(*) FROM deals WHERE agent = 'Ana' AND status = 'Won'":
        "Ana has 2 won deals.",
    "SELECT SUM(deal_value) FROM deals WHERE status = 'Won'":
        "Total value of won deals came to 600.",
    "SELECT MIN(calls), MAX(calls) FROM deals":
        "The number of calls ranges from 0 to 4.",
    "SELECT region, SUM(profit) / SUM(sales) FROM deals GROUP BY 1":
        "The profit margin is 25.4% for South and -6.5% for North.",
    "SELECT agent, AVG(status = 'Won') FROM deals GROUP BY 1":
        "Ana has the highest win rate, 100%, and Cy and Di the lowest, 0% each.",
    "SELECT agent, AVG(calls > 1) FROM deals GROUP BY 1":
        "The share of deals that have more than 1 call is highest for Cy (100%) and lowest for Di (0%).",
    "SELECT agent FROM deals GROUP BY 1 ORDER BY SUM(calls + emails) DESC LIMIT 1":
        "Cy has the most calls and emails combined.",
    "SELECT agent FROM deals GROUP BY 1 HAVING SUM(profit) < 0":
        "There is 1 agent with a negative total profit: Cy.",
    "SELECT agent FROM deals GROUP BY 1 HAVING MAX(days_late) = 0":
        "There is 1 agent that was never late: Ana.",
    "SELECT COUNT(*) FROM deals WHERE days_late > 5":
        "There are 2 deals that were more than 5 days late.",
    "SELECT COUNT(*) FROM deals WHERE sales > (SELECT AVG(sales) FROM deals)":
        "There are 2 deals with above-average sales.",
    f"SELECT {MONTH}, COUNT(*) FROM deals WHERE topic = 'Renewal' GROUP BY 1":
        "The number of deals closed on the topic 'Renewal' was 1 in January 2024, 1 in February and 1 in March.",
    f"SELECT {MONTH}, SUM(sales) FROM deals GROUP BY 1":
        "Total sales from January to April 2024 came to 750, with a high in February (350) and a low in January and April (100).",
    f"SELECT {MONTH}, SUM(sales) - LAG(SUM(sales)) OVER (ORDER BY {MONTH}) FROM deals GROUP BY 1":
        "Sales rose 250 in February 2024, fell 150 in March and fell 100 in April.",
    "SELECT region, 100.0 * SUM(sales) / (SELECT SUM(sales) FROM deals) FROM deals GROUP BY 1":
        "The share of sales is 69.3% for South and 30.7% for North.",
    "SELECT region, agent FROM (SELECT region, agent, RANK() OVER (PARTITION BY region ORDER BY SUM(sales) DESC) AS r FROM deals GROUP BY 1, 2) WHERE r = 1":
        "Ana has the highest total sales in every region.",
    "SELECT region, agent FROM (SELECT region, agent, RANK() OVER (PARTITION BY region ORDER BY SUM(calls) DESC) AS r FROM deals GROUP BY 1, 2) WHERE r = 1":
        "By region, the agents with the most calls are Cy in North and Ana in South.",
    "SELECT agent, AVG(sales) FROM deals WHERE calls < 9 GROUP BY 1":
        "Among deals with fewer than 9 calls, Ana has the highest average sales, 200, and Di the lowest, 20.",
    "SELECT status, COUNT(*) FROM deals GROUP BY 1":
        "There are 6 deals: 3 won, 2 lost and 1 open.",
    "SELECT region, COUNT(*) FROM deals WHERE agent <> 'Di' GROUP BY 1":
        "There are 5 deals with agent other than Di: 3 for North and 2 for South.",
    "SELECT COUNT(*) FROM deals WHERE strftime('%Y', closed_on) = strftime('%Y', CURRENT_DATE)":
        "There are no deals closed this year.",
    "SELECT AVG(status = 'Won') FROM deals":
        "50% of deals were won.",
    "SELECT COUNT(*) FROM deals WHERE days_late > 0":
        "There are 4 late deals.",
    f"SELECT {MONTH} FROM deals GROUP BY 1 ORDER BY SUM(sales) DESC LIMIT 1":
        "February 2024 had the highest total sales.",
    "SELECT agent, COUNT(*) FROM deals WHERE calls < 9 GROUP BY 1":
        "Of the deals with fewer than 9 calls, Ana and Bo account for the most, 2 each, and Cy and Di the fewest, 1 each.",
    f"SELECT {MONTH}, region, SUM(sales) FROM deals GROUP BY 1, 2":
        "Over the 4 months together, the total sales are 520 for South and 230 for North. The peak was February 2024 (350).",
    f"SELECT {MONTH}, SUM(sales * 50.011) AS revenue FROM deals GROUP BY 1":
        "Revenue from January to April 2024 came to 37,508, with a high in February (17,504) and a low in January and April (5,001).",
    "SELECT deal_id, profit FROM deals WHERE status = 'Won' ORDER BY 2 DESC":
        "There are 3 won deals: 2, 4 and 1. Their total profit is 140. The highest profit is 90, for deal 2.",
    "SELECT agent, SUM(profit) FROM deals GROUP BY 1 HAVING SUM(profit) > 10":
        "Among the 2 agents whose total profit is over 10, the total profit is 100 for Ana and 35 for Bo. Their total profit is 135.",
}  # fmt: skip


def test_a_duration_says_what_lasted(make_db, open_db):
    leases = """CREATE TABLE leases (lease_id INTEGER PRIMARY KEY, start_date TEXT, end_date TEXT);
    INSERT INTO leases VALUES (1, '2024-01-01', '2024-01-11'), (2, '2024-02-01', '2024-02-21')"""
    sql = "SELECT AVG(julianday(end_date) - julianday(start_date)) FROM leases"
    run = check_and_run(sql, Profile(open_db(make_db(leases))))
    assert plain_sentence(run) == "The average lease duration is 15 days."


def test_two_dates_do_not_run_on(make_db, open_db):
    invoices = """CREATE TABLE invoices (invoice_date TEXT, settled_date TEXT);
    INSERT INTO invoices VALUES ('2024-01-01', '2024-03-11'), ('2024-02-01', '2024-03-21')"""
    sql = "SELECT COUNT(*) FROM invoices WHERE invoice_date < '2024-03-01' AND settled_date >= '2024-03-01'"
    assert plain_sentence(check_and_run(sql, Profile(open_db(make_db(invoices))))) == (
        "There were 2 invoices settled from 1 March 2024 on and dated up to 29 February 2024."
    )


def test_each_form(make_db, open_db):
    profile = Profile(open_db(make_db(DEALS)))
    assert {sql: plain_sentence(check_and_run(sql, profile)) for sql in FORMS} == FORMS
