import pytest
from firm import as_sql

import main


@pytest.fixture
def firm(make_db):
    return make_db(";".join(as_sql(has_dates=False)), "firm.db")


@pytest.fixture
def chat(groq, firm):
    with main.open_chat(firm, store="write") as opened:
        yield opened
