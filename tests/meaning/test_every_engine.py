"""Each correction takes effect on each engine, though the model pays it no heed."""

from collections import Counter
from datetime import date

import pytest
from engines import database_on
from firm import BY_SERIES, DEALS, LAST_DAY, STOCK, as_files, as_sql, ask, numbers

import main

YEAR = {"sqlite": "strftime('%Y', closed_on)", "postgresql": "EXTRACT(YEAR FROM closed_on)"}
AGE = {
    "sqlite": "julianday('now') - julianday(closed_on)",
    "files": "date_diff('day', closed_on, today())",
    "postgresql": "CURRENT_DATE - closed_on",
    "mysql": "DATEDIFF(CURDATE(), closed_on)",
    "spark": "datediff(current_date(), closed_on)",
}


def source_on(engine, folder):
    if engine == "files":
        return as_files(folder / "firm")
    return database_on(engine, "firm", ";\n".join(as_sql(has_dates=engine != "sqlite")), folder)


@pytest.mark.parametrize("engine", AGE)
def test_corrections_change_the_figures(engine, groq, tmp_path):
    notes = [
        "ZXPro and ZX Pro are the same product",
        "revenue is quantity × price − discount",
        "our year starts in April",
        "stock is a balance",
        "this export is as of 30 June",
    ]
    with main.open_chat(source_on(engine, tmp_path), notes=notes) as chat:
        answer = ask(chat, groq, "Won by series?", BY_SERIES)
        assert (answer.status, numbers(answer)) == ("answered", [("ZX", 9900), ("MQ", 450)])
        assert answer.used == (f'your correction "{notes[0]}"',)

        year = YEAR.get(engine, "YEAR(closed_on)")
        sql = f"SELECT {year} AS y, SUM(quantity * price) AS revenue FROM deals GROUP BY {year}"
        answer = ask(chat, groq, "Revenue by year?", sql)
        true = Counter()
        for _, _, day, quantity, price, discount in DEALS:
            true[day.year - (day.month < 4)] += quantity * price - (discount or 0)
        assert {int(year): total for year, total in numbers(answer)} == true
        assert {f'your correction "{note}"' for note in notes[1:3]} == set(answer.used)
        assert "2024/25" in answer.text

        answer = ask(chat, groq, "How much stock?", "SELECT SUM(stock) AS stock FROM counts")
        assert numbers(answer) == [(sum(row[2] for row in STOCK[-3:]),)]
        assert (answer.status, answer.used) == ("answered", (f'your correction "{notes[3]}"',))

        answer = ask(chat, groq, "Since the last deal?", f"SELECT MIN({AGE[engine]}) FROM deals")
        assert numbers(answer) == [((date(2025, 6, 30) - LAST_DAY).days,)]
        assert answer.used == (f'your correction "{notes[4]}"',)
