"""A table that describes another's columns explains them, and is not offered as data."""

from pathlib import Path

import openpyxl
import pytest
from groq_mock import say

import main

SALES = "id,region,amt,qty\n1,North,10,1\n2,South,25,3\n3,North,7,2\n"
MEANINGS = {
    "id": "Number of the receipt",
    "region": "Where the buyer lives",
    "amt": "Takings after any refund",
    "qty": "Boxes that left the depot",
}
CHINESE = {
    "id": "收据的唯一编号",
    "region": "买家居住的地区",
    "amt": "退款之后的收入",
    "qty": "离开仓库的箱数",
}


def dictionary(meanings=MEANINGS, header="Field,Meaning", row="{name},{text}"):
    rows = (row.format(n=n, name=name, text=meanings[name]) for n, name in enumerate(meanings, 1))
    return "\n".join([header, *rows]) + "\n"


def folder(**files):
    Path("shop").mkdir()
    for name, text in files.items():
        Path(f"shop/{name}.csv").write_text(text, encoding="utf-8")
    return Path("shop").absolute()


def described(schema, table):
    return {c.name: c.description for c in schema.table(table).columns if c.description}


@pytest.fixture
def sent(groq):
    def ask(path, question="What is the total amt by region?", **options):
        groq.script(say("OFFTOPIC"), say("OFFTOPIC"))
        with main.open_chat(path, **options) as chat:
            chat.ask(question)
        return groq.sent()

    return ask


@pytest.mark.parametrize(
    ("meanings", "header", "row"),
    [
        (MEANINGS, "Field,Meaning", "{name},{text}"),
        (MEANINGS, "No,Field,Type,Meaning,Example", "{n},{name},whole number,{text},1{n}5"),
        (MEANINGS, "Bedeutung,Spalte", "{text},{name}"),
        (CHINESE, "字段,说明", "{name},{text}"),
    ],
)
def test_a_dictionary_is_known_by_its_cells(open_db, meanings, header, row):
    database = open_db(folder(sales=SALES, other=dictionary(meanings, header, row)))
    schema = database.schema()
    assert described(schema, "sales") == meanings
    assert [table.name for table in schema.offered] == ["sales"]
    assert database.run("SELECT COUNT(*) FROM other").rows == ((4,),)


def test_a_sheet_with_no_header_describes_its_first_column_too(piped, open_db):
    book = openpyxl.Workbook()
    book.active.title = "sales"
    for row in [["id", "region", "amt (GBP)", "qty"], [1, "North", 10, 1], [2, "South", 25, 3]]:
        book.active.append(row)
    key = book.create_sheet("key")
    for row in MEANINGS.items():
        key.append(row)
    book.save("shop.xlsx")
    schema = open_db(Path("shop.xlsx").absolute()).schema()
    assert list(described(schema, "sales").values()) == list(MEANINGS.values())
    shown = piped("/tables", db="shop.xlsx")
    assert "key describes 4 columns of sales" in shown.stdout + shown.stderr


def test_one_dictionary_covers_several_tables(open_db):
    text = (
        "Table,Field,Meaning\nSales,id,Number of the receipt\n,amt,Takings after any refund\n"
        "staff.csv,id,Number on the badge\n,amt,Pay for each month\nGone,qty,Boxes that were lost\n"
        ",name,What the lost thing is called\n"
    )
    schema = open_db(folder(sales=SALES, staff="id,name,amt\n1,Ann,5\n2,Bo,6\n", key=text)).schema()
    assert described(schema, "sales") == {name: MEANINGS[name] for name in ("id", "amt")}
    assert described(schema, "staff") == {"id": "Number on the badge", "amt": "Pay for each month"}


def test_a_whole_has_the_descriptions_of_its_parts(open_db):
    later = "id,region,amt,qty\n4,East,11,1\n5,South,2,4\n"
    schema = open_db(folder(sales_2024=SALES, sales_2025=later, key=dictionary())).schema()
    assert [table.name for table in schema.offered] == ["sales"]
    assert described(schema, "sales") == MEANINGS


@pytest.mark.parametrize(
    "text",
    [
        "metric,value,note\nid,3,The last one given out\namt,42,Up on last year\nqty,6,Lower than we hoped\n",
        dictionary(header="When,Field,Change", row="2024-03-0{n},{name},{text}"),
        dictionary()
        + "amt,Now in whole pounds\nqty,Now counts single tins\nid,Now starts from one\n",
        "old,new\nid,Number of the receipt\namt,Takings after any refund\nvat,Tax on the sale\n",
        "old,new\nid,receipt_number\nregion,Sales region\namt,net_amount_gbp\nqty,Quantity\n",
    ],
    ids=["figures", "dated changes", "repeated changes", "two names", "new names"],
)
def test_near_misses_stay_data(open_db, text):
    schema = open_db(folder(sales=SALES, other=text)).schema()
    assert len(schema.offered) == 2 and not described(schema, "sales")


def test_a_list_of_the_things_across_a_wide_table_stays_data(open_db):
    sold = "shop,Apples,Pears,Plums\nLeeds,1,2,3\nYork,4,5,9\n"
    fruit = "name,about,grower\nApples,Crisp and very sweet,Ann\nPears,Soft when they ripen,Bo\nPlums,Dark and rather sharp,Ann\n"
    assert "fruit" in [t.name for t in open_db(folder(sold=sold, fruit=fruit)).schema().offered]


def test_the_model_gets_the_descriptions_and_not_the_table(sent):
    text = sent(folder(sales=SALES, glossary=dictionary()))
    assert "amt /* Takings after any refund */" in text and "glossary" not in text


def test_of_a_long_dictionary_only_what_is_asked_about_is_sent(sent):
    meanings = {f"v{n}": f"Answer given to question number {n} of the survey" for n in range(60)}
    meanings["v41"] = "Minutes spent commuting each day"
    data = f"{','.join(meanings)}\n{','.join(map(str, range(60)))}\n"
    text = sent(folder(poll=data, key=dictionary(meanings)), "What is the average time commuting?")
    assert "poll.v41: Minutes spent commuting" in text and "Answer given" not in text


@pytest.mark.parametrize(
    "options", [{"private": True}, {"tables": ["sales"]}, {"hide": ["key.Meaning"]}]
)
def test_descriptions_count_as_stored_data(sent, options):
    text = sent(folder(sales=SALES, key=dictionary()), **options)
    assert "qty" in text and not [meaning for meaning in MEANINGS.values() if meaning in text]


def test_a_description_tells_of_no_hidden_column(sent):
    meanings = MEANINGS | {"amt": "Seven pounds times qty"}
    text = sent(folder(sales=SALES, key=dictionary(meanings)), hide=["qty"])
    assert "Where the buyer lives" in text and "qty" not in text and "depot" not in text


def test_no_secret_in_a_description_is_sent(sent):
    meanings = MEANINGS | {
        "amt": f"{'Fetched from the till ' * 4}sk-proj-Zx81Qm40Lp27Vb93Nc65Td18Rk72Hs",
        "password": "Always starts as tulip",
    }
    data = "id,region,amt,qty,password\n1,North,10,1,a8f!k\n2,South,25,3,zz91?\n"
    text = sent(folder(sales=data, key=dictionary(meanings)))
    assert "Where the buyer lives" in text and "sk-proj" not in text and "tulip" not in text
