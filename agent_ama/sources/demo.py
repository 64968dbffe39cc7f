"""A made-up coffee and tea shop, for people who want to try the chat before opening their data.

It has things to find: growth, a December peak, a few large customers, one slow carrier, and
customers and products with no orders. Its history ends on the day it is generated.
"""

import random
import sqlite3
import tempfile
from contextlib import closing
from datetime import date, timedelta
from itertools import product
from pathlib import Path

_TABLES = """
CREATE TABLE categories (category_id INTEGER PRIMARY KEY, name TEXT NOT NULL);
CREATE TABLE suppliers (supplier_id INTEGER PRIMARY KEY, name TEXT NOT NULL, country TEXT);
CREATE TABLE products (
    product_id INTEGER PRIMARY KEY, name TEXT NOT NULL, category_id INTEGER REFERENCES categories,
    supplier_id INTEGER REFERENCES suppliers, price REAL, units_in_stock INTEGER);
CREATE TABLE customers (
    customer_id INTEGER PRIMARY KEY, name TEXT NOT NULL, city TEXT, country TEXT);
CREATE TABLE orders (
    order_id INTEGER PRIMARY KEY, customer_id INTEGER REFERENCES customers, order_date DATE,
    shipped_date DATE, carrier TEXT, shipping_cost REAL);
CREATE TABLE order_items (
    order_id INTEGER REFERENCES orders, product_id INTEGER REFERENCES products, quantity INTEGER,
    unit_price REAL, PRIMARY KEY (order_id, product_id));
"""
_CATEGORIES = ("Coffee", "Tea", "Equipment", "Sweets")
_SUPPLIERS = (
    ("Serra Alta Beans", "Brazil"),
    ("Rift Valley Growers", "Kenya"),
    ("Misty Hill Gardens", "India"),
    ("Uji Leaf Company", "Japan"),
    ("Officina del Vapore", "Italy"),
    ("Maison Praliné", "Belgium"),
)
# Name, category, supplier, price, and how often it is bought compared with the others.
_PRODUCTS = (
    ("House Espresso", 1, 1, 14.5, 30),
    ("Santos Dark Roast", 1, 1, 12.9, 18),
    ("Evening Decaf", 1, 1, 13.4, 7),
    ("Nyeri Peaberry", 1, 2, 21.0, 9),
    ("Highland Filter Blend", 1, 2, 16.2, 14),
    ("Assam Breakfast", 2, 3, 7.8, 16),
    ("Darjeeling First Flush", 2, 3, 18.6, 5),
    ("Masala Chai", 2, 3, 8.4, 12),
    ("Sencha", 2, 4, 11.3, 8),
    ("Ceremonial Matcha", 2, 4, 32.0, 6),
    ("Cast Iron Teapot", 3, 4, 58.0, 2),
    ("Stovetop Moka Pot", 3, 5, 27.5, 4),
    ("Burr Grinder", 3, 5, 149.0, 1.5),
    ("Lever Espresso Machine", 3, 5, 890.0, 0.3),
    ("Copper Milk Jug", 3, 5, 44.0, 0),
    ("Almond Biscotti", 4, 6, 4.6, 15),
    ("Dark Chocolate Truffles", 4, 6, 9.9, 11),
    ("Crème Caramels", 4, 6, 6.2, 7),
)
_PLACES = (
    ("Berlin", "Germany"),
    ("München", "Germany"),
    ("Paris", "France"),
    ("Lyon", "France"),
    ("London", "United Kingdom"),
    ("Leeds", "United Kingdom"),
    ("Málaga", "Spain"),
    ("Zürich", "Switzerland"),
    ("Dublin", "Ireland"),
)
_NAME_STARTS = ("Harbour", "Old Mill", "Linden", "Blue Door", "Station", "Juniper", "Riverside",
                "Copper Kettle", "Northgate", "Sunrise", "Lantern", "Orchard")  # fmt: skip
_NAME_ENDS = ("Café", "Bakery", "Hotel", "Deli", "Bistro")
_USUAL_DAYS_TO_SHIP = {"Swift Parcel": 1, "City Freight": 3, "Economy Post": 7}
_YEARS = 3
_NEVER_ORDERED = 4


def demo_shop(folder: Path) -> Path:
    path = folder / "shop-1.db"
    if not path.exists():
        with tempfile.TemporaryDirectory(dir=folder) as scratch:
            draft = Path(scratch, path.name)
            with closing(sqlite3.connect(draft)) as db, db:
                _fill(db, random.Random(1), date.today())
            draft.chmod(0o600)
            draft.replace(path)
    return path


def _fill(db: sqlite3.Connection, chance: random.Random, today: date) -> None:
    db.executescript(_TABLES)
    db.executemany("INSERT INTO categories VALUES (NULL, ?)", [(name,) for name in _CATEGORIES])
    db.executemany("INSERT INTO suppliers VALUES (NULL, ?, ?)", _SUPPLIERS)
    stock = [(*item[:4], max(0, chance.randint(-20, 200))) for item in _PRODUCTS]
    db.executemany("INSERT INTO products VALUES (NULL, ?, ?, ?, ?, ?)", stock)
    names = [" ".join(parts) for parts in product(_NAME_STARTS, _NAME_ENDS)]
    chance.shuffle(names)
    customers = [(name, *chance.choice(_PLACES)) for name in names]
    db.executemany("INSERT INTO customers VALUES (NULL, ?, ?, ?)", customers)

    buyers = range(1, len(customers) + 1 - _NEVER_ORDERED)
    first_day = date(today.year - _YEARS, 1, 1)
    for days in range((today - first_day).days + 1):
        day = first_day + timedelta(days)
        busyness = (1 + days / 900) * {8: 0.6, 11: 1.3, 12: 1.9}.get(day.month, 1)
        for _ in range(round(chance.uniform(0, busyness * (3 if day.weekday() < 5 else 1)))):
            (buyer,) = chance.choices(buyers, [1 / (rank + 3) for rank in buyers])
            _place_order(db, chance, buyer, day, today)


def _place_order(
    db: sqlite3.Connection, chance: random.Random, buyer: int, day: date, today: date
) -> None:
    carrier, usual_days = chance.choice(list(_USUAL_DAYS_TO_SHIP.items()))
    shipped = day + timedelta(usual_days + chance.randint(0, usual_days))
    cost = round(chance.uniform(3, 7) + 9 / usual_days, 2)
    order = db.execute(
        "INSERT INTO orders VALUES (NULL, ?, ?, ?, ?, ?)",
        (buyer, str(day), str(shipped) if shipped <= today else None, carrier, cost),
    ).lastrowid
    popularity = [item[4] for item in _PRODUCTS]
    for index in sorted(
        set(chance.choices(range(len(_PRODUCTS)), popularity, k=chance.randint(1, 5)))
    ):
        list_price = _PRODUCTS[index][3]
        price_then = round(list_price * 0.96 ** (today.year - day.year), 2)
        quantity = chance.randint(1, 12 if list_price < 40 else 2)
        db.execute(
            "INSERT INTO order_items VALUES (?, ?, ?, ?)", (order, index + 1, quantity, price_then)
        )
