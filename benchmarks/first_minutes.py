"""Twenty obvious questions on the demo shop, each of which should come out right and sure.

    python -m benchmarks.first_minutes [MODEL]

Run it before any change of adapter or prompt. The README's questions and the greeting's are here.
"""

import sys

from agent_ama.support.compare import holds
from main import open_chat

SALES = (
    "order_items JOIN orders USING (order_id) JOIN products p USING (product_id) "
    "JOIN customers c USING (customer_id) JOIN categories k USING (category_id)"
)
REVENUE, UNITS = "SUM(quantity * unit_price)", "SUM(quantity)"
LAST_YEAR = "strftime('%Y', order_date) = strftime('%Y', 'now', 'start of year', '-1 year')"
LAST_MONTH = (
    "strftime('%Y-%m', order_date) = strftime('%Y-%m', 'now', 'start of month', '-1 month')"
)
MONTH = "strftime('%Y-%m', order_date)"


def best_seller(where: str) -> list[str]:
    return [
        f"SELECT p.name FROM {SALES} WHERE {where} GROUP BY 1 ORDER BY {figure} DESC LIMIT 1"
        for figure in (UNITS, REVENUE)
    ]


# Each conversation's questions, with their right queries.
CONVERSATIONS = [
    {"What is the total shipping cost of orders for each carrier?": ["SELECT carrier, SUM(shipping_cost) FROM orders GROUP BY 1"]},
    {"Which 5 orders have the highest shipping cost?": ["SELECT shipping_cost FROM orders ORDER BY 1 DESC LIMIT 5"]},
    {"Plot the total shipping cost of orders by month": [f"SELECT {MONTH}, SUM(shipping_cost) FROM orders GROUP BY 1"]},
    {"Which product has the highest price?": ["SELECT name FROM products ORDER BY price DESC LIMIT 1"]},
    {
        "Which product sold best last year?": best_seller(LAST_YEAR),
        "and in Germany?": best_seller(f"{LAST_YEAR} AND country = 'Germany'"),
    },
    {"revenue by month": [f"SELECT {MONTH}, {REVENUE} FROM {SALES} GROUP BY 1"]},
    {"What were our total sales last year?": [f"SELECT {REVENUE} FROM {SALES} WHERE {LAST_YEAR}"]},
    {"How many customers do we have?": ["SELECT COUNT(*) FROM customers"]},
    {"Who are our top 5 customers?": [f"SELECT c.name FROM {SALES} GROUP BY customer_id ORDER BY {REVENUE} DESC LIMIT 5"]},
    {"which product sold the most units?": best_seller("TRUE")[:1]},
    {
        "sales by category": [f"SELECT k.name, {REVENUE} FROM {SALES} GROUP BY 1"],
        "just last month": [f"SELECT k.name, {REVENUE} FROM {SALES} WHERE {LAST_MONTH} GROUP BY 1"],
    },
    {"How many orders did we get last month?": [f"SELECT COUNT(*) FROM orders WHERE {LAST_MONTH}"]},
    {"What is the average order value?": [f"SELECT {REVENUE} / COUNT(DISTINCT order_id) FROM {SALES}"]},
    {"Which customers have never ordered?": ["SELECT name FROM customers WHERE customer_id NOT IN (SELECT customer_id FROM orders)"]},
    {"Which country buys the most from us?": [f"SELECT country FROM {SALES} GROUP BY 1 ORDER BY {REVENUE} DESC LIMIT 1"]},
    {"How many orders have not shipped yet?": ["SELECT COUNT(*) FROM orders WHERE shipped_date IS NULL"]},
    {"Which carrier is the fastest?": ["SELECT carrier FROM orders GROUP BY 1 ORDER BY AVG(julianday(shipped_date) - julianday(order_date)) LIMIT 1"]},
    {"Which products are out of stock?": ["SELECT name FROM products WHERE units_in_stock = 0"]},
]  # fmt: skip


def main() -> int:
    asked = good = 0
    with open_chat(model=sys.argv[1:] or "local", store="ignore") as chat:
        database = chat.profile().database
        for conversation in CONVERSATIONS:
            chat.transcript.resume(None)
            for question, right in conversation.items():
                answer = chat.ask(question)
                rows = answer.result.rows if answer.result else None
                wanted = (database.run(sql).rows for sql in right)
                is_right = rows is not None and any(holds(rows, w, ordered=False) for w in wanted)
                asked, good = asked + 1, good + (is_right and answer.status == "answered")
                verdict = f"{'right' if is_right else 'WRONG'}, {answer.status}"
                print(f"{verdict}, {answer.seconds:.1f} s: {question} {answer.text}", flush=True)
    print(f"{good} of {asked} right and sure")
    return good < asked


if __name__ == "__main__":
    sys.exit(main())
