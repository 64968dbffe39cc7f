"""Clean, seeded data of several trades, with the ordinary oddities that are no faults."""

import random
from collections.abc import Callable
from dataclasses import dataclass
from datetime import date, timedelta


@dataclass(frozen=True)
class Shape:
    """A table of events that links to a `parent`. `more` gives a row's other columns."""

    name: str
    key: str
    date: str
    calendar: str
    label: str
    names: str
    measure: str
    amount: Callable[[random.Random], float]
    parent: str
    link: str
    parent_key: str
    more: Callable[[random.Random, date], dict]


@dataclass
class Data:
    shape: Shape
    tables: dict[str, list[dict]]
    is_csv: bool
    is_declared: bool

    def __post_init__(self) -> None:
        shape = self.shape
        self.rows, self.key, self.date = self.tables[shape.name], shape.key, shape.date
        self.label, self.measure, self.link = shape.label, shape.measure, shape.link

    def constraint(self, table: str, column: str) -> str:
        shape = self.shape
        if not self.is_declared:
            return ""
        if (table, column) == (shape.name, shape.link):
            return f'REFERENCES "{shape.parent}" ("{shape.parent_key}")'
        is_key = (table, column) in ((shape.name, shape.key), (shape.parent, shape.parent_key))
        return "PRIMARY KEY" if is_key else ""


def _days(calendar: str, chance: random.Random) -> list[date]:
    first = date(chance.randrange(2015, 2023), chance.randrange(1, 13), 1)
    if calendar == "monthly":
        return [date(first.year + n // 12, n % 12 + 1, 1) for n in range(chance.randrange(24, 48))]
    days = [first + timedelta(n) for n in range(chance.choice([120, 365, 730]))]
    worked = {"weekdays": range(5), "weekly": [4], "six days": range(6)}.get(calendar, range(7))
    return [day for day in days if day.weekday() in worked]


def make(shape: Shape, chance: random.Random) -> Data:
    size, is_text = chance.choice([300, 1_000, 4_000, 15_000]), chance.random() < 0.4
    keys = [f"K{n:04}" if is_text else n for n in range(1, chance.choice([15, 60, 250]))]
    parents = [{shape.parent_key: key, "name": _name(chance)} for key in keys]
    days, names, growth = _days(shape.calendar, chance), shape.names.split(","), chance.random()
    when = chance.choices(days, [1 + 2 * growth * n / len(days) for n in range(len(days))], k=size)
    rows = []
    for number, day in enumerate(sorted(when) if chance.random() < 0.7 else when, 1001):
        clock = f" {chance.randrange(24):02}:{chance.randrange(60):02}:00"
        row = {shape.key: f"R-{number}" if is_text else number} if shape.key else {}
        row[shape.date] = day.isoformat() + (clock if shape.calendar == "timed" else "")
        row[shape.link] = keys[int(len(keys) * chance.random() ** 2)]
        row[shape.label] = names[int(len(names) * chance.random() ** 1.5)]
        rows.append(row | {shape.measure: shape.amount(chance)} | shape.more(chance, day))
    is_csv = chance.random() < 0.3
    tables = {shape.name: rows, shape.parent: parents}
    return Data(shape, tables, is_csv, not is_csv and chance.random() < 0.5)


def _name(chance: random.Random) -> str:
    syllables = ["".join(map(chance.choice, ("bdfgklmnprstv", "aeiou"))) for _ in range(6)]
    return f"{''.join(syllables[:3])} {''.join(syllables[3:])}".title()


def _skewed(middle: float, spread: float) -> Callable[[random.Random], float]:
    return lambda chance: round(middle * chance.lognormvariate(0, spread), 2)


def _later(chance: random.Random, day: date, share: float) -> str | None:
    return (day + timedelta(chance.randrange(20))).isoformat() if chance.random() < share else None


def _sometimes(chance: random.Random, share: float, *values: object) -> object:
    return chance.choice(values) if chance.random() < share else None


def _delivery(chance: random.Random, _: date) -> dict:
    mode = chance.choices(["Road", "Rail", "Collected"], [6, 3, 1])[0]
    carrier = None if mode == "Collected" else chance.choice(["Swift Lines", "Nordfracht"])
    return {"mode": mode, "carrier": carrier, "pallets": chance.randint(1, 26)}


# fmt: off
SHAPES = {
    "tuning": (
        Shape("orders", "order_id", "order_date", "daily", "region",
              "North,South,East,West,Central", "amount", _skewed(120, 0.8),
              "customers", "customer_id", "customer_id",
              lambda c, day: {"shipped_date": _later(c, day, 0.9), "quantity": c.randint(1, 9),
                              "coupon": _sometimes(c, 0.2, "SPRING", "WELCOME")}),
        Shape("Invoices", "Invoice No", "Date", "weekdays", "Product",
              "Green Tea,Espresso Beans,Oat Milk,Paper Cups,Cane Sugar,Filter Papers", "Total",
              lambda c: round(c.uniform(50, 5_000), 2), "Clients", "Client ID", "ID",
              lambda c, day: {"Due Date": _later(c, day, 1), "Paid": c.choice(["Yes", "No"]),
                              "Notes": _sometimes(c, 0.1, "call first", "Call first")}),
        Shape("payroll", "", "month", "monthly", "department",
              "Finance,Engineering,Marketing,Customer Care,Logistics", "salary",
              _skewed(4_000, 0.35), "employees", "employee_id", "id",
              lambda c, _: {"bonus": _sometimes(c, 0.15, 200, 500, 1_000)}),
        Shape("readings", "id", "taken_at", "timed", "site", "Harbour,Old Mill,Airport,Quarry Road",
              "pressure", lambda c: round(c.gauss(1_010, 12), 1), "sensors", "sensor_id", "id",
              lambda c, _: {"temperature": round(c.gauss(9, 8), 1)}),
    ),
    "held-out": (
        Shape("Visits", "VisitID", "AdmittedOn", "daily", "Ward",
              "Cardiology,Oncology,Maternity,Day Surgery,Neurology,Urology", "Charge",
              _skewed(900, 1.0), "Patients", "PatientID", "PatientID",
              lambda c, day: {"DischargedOn": _later(c, day, 0.95), "Age": c.randint(0, 97),
                              "Insurer": _sometimes(c, 0.6, "Medisure", "Vitalis")}),
        Shape("deliveries", "tracking_number", "dispatched", "six days", "destination",
              "Rotterdam,Hamburg,Le Havre,Antwerp,Gdansk,Valencia,Genoa", "weight_kg",
              lambda c: round(c.gammavariate(2, 300), 1), "depots", "depot_code", "code", _delivery),
        Shape("timesheets", "", "week_of", "weekly", "activity",
              "Design,Site Survey,Drafting,Client Meeting,Travel", "billed",
              lambda c: round(c.uniform(100, 3_000), 2), "projects", "project_id", "project_id",
              lambda c, _: {"hours": c.randint(1, 80) / 2}),
        Shape("Donations", "Receipt", "Received", "weekdays", "Campaign",
              "Winter Appeal,Clean Water,School Meals,Marathon,Legacy", "Gift",
              lambda c: c.choices([5, 10, 20, 50, 100, 250, 500], [9, 20, 20, 9, 5, 2, 1])[0],
              "Donors", "Donor No", "Donor No",
              lambda c, _: {"Channel": c.choice(["Web", "Post", "Phone"]),
                            "In memory of": _sometimes(c, 0.05, "A friend", "A parent")}),
        Shape("tickets", "ticket_id", "opened_at", "timed", "queue",
              "Billing,Hardware,Network Access,Onboarding,Printing", "minutes_spent",
              lambda c: 1 + int(c.expovariate(1 / 35)), "agents", "agent_id", "id",
              lambda c, day: {"closed_on": _later(c, day, 0.85), "priority": c.randint(1, 4),
                              "satisfaction": _sometimes(c, 0.4, 1, 2, 3, 4, 5)}),
    ),
}
# fmt: on
