"""Plant one cause in a real table, and see whether /drivers and /insights name it unprompted.

    python -m benchmarks.planted_in_real OFFICE_FOLDER [--seed N] [--each N] [--only ...] [--size ...]

The part holds 8-40% of the rows; one in five is a pair. Its amounts are scaled (at most 12-fold),
or its rows resampled (at most half the table again). The monthly total moves by the larger of a
share of the mean month and some SDs of the months about a line: 30-100% or 4-7 in a spike, 20-60% or
2-4 in a shift, 30-100% or 3-5 by the end of a rise. Scaled spikes and shifts may also go down.
An odd group's average passes the next highest by the larger of 30-100% of the table's and 0.5-1.5
times the others' range; its cause holds 20-60% of the group. Null trials shuffle every column but
dates and numbers of over 20 values. Written without sight of the method.
"""

import argparse
import csv
import re
import sys
from collections import Counter
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from python_calamine import CalamineWorkbook

from main import open_chat

# File, date format, date, the amount and those that scale with it, labels to plant in, left out.
TABLES = {
    "superstore": ("superstore/*.csv", "%d.%m.%Y", "Order Date", ["Sales", "Profit"], ["Ship Mode", "Segment", "State", "Region", "Category", "Sub-Category"], ["Row ID", "Order ID", "Postal Code"]),
    "ads": ("marketing/*.xlsx", "%Y-%m-%d", "Date", ["Spend, GBP", "Daily Average CPC"], ["Campaign", "City/Location", "Channel", "Device", "Ad"], []),
    "invoices": ("invoices/*.csv", "%m/%d/%Y", "InvoiceDate", ["InvoiceAmount"], ["countryCode", "Disputed", "PaperlessBill"], ["invoiceNumber"]),
    "deals": ("crm/sales_pipeline.csv", "%Y-%m-%d", "close_date", ["close_value"], ["sales_agent", "product", "deal_stage"], ["opportunity_id"]),
    "bookings": ("hotel/*.csv", "%d-%m-%Y", "arrival_date", ["avg_price_per_room"], ["type_of_meal_plan", "room_type_reserved", "market_segment_type", "booking_status"], ["Booking_ID"]),
    "subscriptions": ("saas/*subscriptions.csv", "%Y-%m-%d", "start_date", ["mrr_amount", "arr_amount"], ["plan_tier", "billing_frequency", "upgrade_flag", "churn_flag", "auto_renew_flag"], ["subscription_id"]),
    "accounts": ("saas/*accounts.csv", "%Y-%m-%d", "signup_date", ["seats"], ["industry", "country", "referral_source", "plan_tier", "is_trial", "churn_flag"], ["account_id", "account_name"]),
}  # fmt: skip
SIZES = {"spike": (0.3, 1, 4, 7), "shift": (0.2, 0.6, 2, 4), "rise": (0.3, 1, 3, 5), "odd": (0.3, 1, 0.5, 1.5)}  # fmt: skip


def typed(cells, form):
    with suppress(ValueError):
        return np.array([datetime.strptime(c, form) if c else None for c in cells], "M8[D]")
    with suppress(ValueError):
        return np.array(cells, float if len(set(cells)) > 20 else str)
    return np.array(cells)


def load(folder, name):
    pattern, form, date, _, _, left_out = TABLES[name]
    if (path := next(folder.glob(pattern))).suffix == ".xlsx":
        head, *rows = CalamineWorkbook.from_path(path).get_sheet_by_index(0).to_python()
    else:
        lines = path.read_text("cp1252" if name == "superstore" else "utf-8-sig").splitlines()
        head, *rows = csv.reader(lines, delimiter=";" if ";" in lines[0] else ",")
    rows = [[re.sub(r"^(-?\d+),(\d+)$", r"\1.\2", str(c).strip()) for c in r] for r in rows if r[head.index(date)]]  # fmt: skip
    return {c: typed([r[i] for r in rows], form) for i, c in enumerate(head) if c not in left_out}


def plain(value):
    """A label, however the product typed it: 391.0 for 391, True for Yes."""
    text = str(value).strip().lower().removesuffix(".0")
    return {"yes": "true", "no": "false"}.get(text, text)


def rows_of(table, part):
    return np.all([np.isin(table[c], [x for x in set(table[c]) if plain(x) == plain(v)]) for c, v in part.items()], axis=0)  # fmt: skip


def draw(rng, table, name, kind, is_pair):
    """One try at planting: the new table, the cause and the odd group; or None if it won't fit."""
    _, _, date, amounts, labels, _ = TABLES[name]
    y, row = table[amounts[0]], rng.integers(len(table[date]))
    first, second = map(str, rng.choice(labels, 2, replace=False))
    one, two = {first: str(rng.choice(np.unique(table[first])))}, {second: str(table[second][row])}
    a, b = table[first] == one[first], table[second] == two[second]
    part = a & b if is_pair or kind == "odd" else a
    if not 0.08 <= (a if kind == "odd" else part).mean() <= 0.4 or y[part].sum() <= 0:
        return None
    if part is not a and max(part.sum() / min(a.sum(), b.sum()), y[part].sum() / min(y[a].sum(), y[b].sum())) >= 0.8:  # fmt: skip
        return None  # One value of the two would say it all.
    share, spreads = rng.uniform(*SIZES[kind][:2]), rng.uniform(*SIZES[kind][2:])
    is_scaled, months = rng.random() < 0.5, table[date].astype("M8[M]")
    at = (months - months.min()).astype(int)
    if kind == "odd":
        others = [y[table[first] == v].mean() for v in np.unique(table[first][~a])]
        goal = max(others) + max(share * y.mean(), spreads * np.ptp(others))
        if len(others) < 2 or not 0.2 <= b[a].mean() <= 0.6 or goal < 1.25 * y[a].mean():
            return None
        lack, gain = (goal - y[a].mean()) * a.sum(), max(y[part].mean() - goal, 1e-9)
        touched, factor, wanted = part, 1 + part * lack / y[part].sum(), np.array([lack / gain])
    else:
        totals, t = np.bincount(at, y), np.arange(at.max() + 1)
        extra = max(share * totals.mean(), spreads * (totals - np.polyval(np.polyfit(t, totals, 1), t)).std())  # fmt: skip
        start, length = rng.integers(2, len(t) - 3), rng.integers(1, 4)
        shapes = {"spike": (t >= start) & (t < start + length), "shift": t >= int(len(t) * rng.uniform(0.3, 0.75)), "rise": t / t[-1]}  # fmt: skip
        shape = shapes[kind].astype(float)
        touched, own = part & (shape[at] > 0), np.bincount(at, y * part)
        if (own > 0).mean() < 0.6 or not own @ shape:
            return None
        step = extra * shape.sum() / (own @ shape)
        if is_scaled and kind != "rise" and step * own[shape.argmax()] < extra / 2:
            return None  # Its start would not show on the chart.
        step *= -1 if kind != "rise" and step <= 0.9 and rng.random() < 0.5 else 1
        factor, wanted = 1 + part * step * shape[at], extra * shape / y[part].mean()
    if touched.sum() < 5 or (factor.max() > 12 if is_scaled else not 5 <= wanted.sum() <= len(y) / 2):  # fmt: skip
        return None
    new, pool, added = dict(table), np.flatnonzero(part), []
    if is_scaled:
        new |= {c: (table[c] * factor).round(4 if (table[c] % 1).any() else 0) for c in amounts}
    else:
        for month, count in enumerate((wanted + rng.random(len(wanted))).astype(int)):
            # Rows come from the nearest months, so that labels tied to the season stay so.
            far = abs(at[pool] - month) * (kind != "odd")
            drawn = rng.choice(pool[far <= np.sort(far)[:20][-1]], count)
            days = (months.min() + month).astype("M8[D]") + rng.integers(28, size=count)
            added.append((drawn, (days - table[date][drawn]) * int(kind != "odd")))
        picks, moves = map(np.concatenate, zip(*added, strict=True))
        new = {c: np.append(v, v[picks] + moves if v.dtype.kind == "M" else v[picks]) for c, v in table.items()}  # fmt: skip
    return (new, two, one) if kind == "odd" else (new, one | two if is_pair else one, {})


def prepare(rng, table, name, size, kind, is_null):
    """The trial's table, its cause, and the group whose column the query goes by."""
    keep = np.sort(rng.permutation(len(table[TABLES[name][2]]))[: 500 if size == "cut" else None])
    table, is_pair = {c: v[keep] for c, v in table.items()}, rng.random() < 0.2
    if is_null:
        by = str(rng.choice([c for c in TABLES[name][4] if len(set(table[c])) > 2]))
        table = {c: rng.permutation(v) if v.dtype.kind == "U" else v for c, v in table.items()}
        return table, {}, {by: None} if kind == "odd" else {}
    for attempt in range(6000):  # Some tables have no pair that fits.
        if planted := draw(rng, table, name, kind, is_pair and attempt < 1000):
            return planted
    raise ValueError(f"No {kind} fits {name}, {size}")


def score(table, cause, group, analysis, answer):
    if answer.status == "failed" or not cause:
        return "failed" if answer.status == "failed" else "claimed" if answer.causes else "quiet"
    causes = answer.causes[: 1 if analysis == "drivers" else 5]
    claims = [rows_of(table, c) for c in causes if c and c.keys() <= table.keys()]
    right = [cause, cause | group] + [group] * (bool(group) and analysis == "insights")
    for verdict, parts in {"found": right, "half": [{c: v} for c, v in cause.items()]}.items():
        wanted = [rows_of(table, part) for part in parts]
        if any((a & b).sum() >= 0.8 * (a | b).sum() for a in claims for b in wanted):
            return verdict
    return "missed"


def answers(table, name, group, analyses):
    _, _, date, (amount, *_), _, _ = TABLES[name]
    order = np.argsort(table[date], kind="stable")  # Added rows must not stand out at the end.
    cells = [[re.sub(r"^NaT$|\.0$", "", c) for c in v[order].astype(str)] for v in table.values()]
    with TemporaryDirectory() as folder:
        with (path := Path(folder, f"{name}.csv")).open("w", newline="", encoding="utf-8") as file:
            csv.writer(file).writerows([list(table), *zip(*cells, strict=True)])
        with open_chat(str(path), store="ignore") as chat:
            source = max(chat.profile().schema.tables, key=lambda t: len(t.columns)).name
            figure = f'"{next(iter(group))}", AVG' if group else f"""date_trunc('month', "{date}") AS month, SUM"""  # fmt: skip
            sql = f'SELECT {figure}("{amount}") FROM "{source}" GROUP BY 1 ORDER BY 1'
            return {a: chat.drivers(sql=sql) if a == "drivers" else chat.insights() for a in analyses}  # fmt: skip


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--each", type=int, default=32, help="planted trials a size; 5/8 as many null")  # fmt: skip
    parser.add_argument("--only", choices=["drivers", "insights"])
    parser.add_argument("--size", choices=["cut", "whole"])
    args = parser.parse_args()
    analyses = [args.only] if args.only else ["drivers", "insights"]
    trials = [(0, i) for i in range(args.each)] + [(1, i) for i in range(args.each * 5 // 8)]
    tables, tally, is_met = {name: load(args.folder, name) for name in TABLES}, {}, True
    for size in [args.size] if args.size else ["cut", "whole"]:
        for is_null, i in trials:
            rng = np.random.default_rng([args.seed, size == "cut", is_null, i])
            name, kind = list(TABLES)[(i + args.seed) % len(TABLES)], list(SIZES)[i % len(SIZES)]
            try:
                table, cause, group = prepare(rng, tables[name], name, size, kind, is_null)
            except ValueError as misfit:
                print(misfit)
                continue
            line = f"{name}, {size}, {kind}: {group | cause if cause else 'null'}"
            for analysis, answer in answers(table, name, group, analyses).items():
                verdict = score(table, cause, group, analysis, answer)
                line += f" | {analysis} {verdict}: {answer.text if verdict == 'failed' else answer.causes}"
                for key in ["null"] if is_null else ["all planted", kind]:
                    tally.setdefault((analysis, size, key), Counter())[verdict] += 1
            print(line, flush=True)
    for (analysis, size, key), counts in sorted(tally.items()):
        main_one, n = "claimed" if key == "null" else "found", counts.total()
        rest = "".join(f", {counts[v]} {v}" for v in ("half", "failed") if counts[v])
        print(f"{analysis:9}{size:6}{key:12}{counts[main_one]:3} of {n} {main_one} ({counts[main_one] / n:.0%}){rest}")  # fmt: skip
        is_met &= counts["found"] + counts["quiet"] >= n * {"all planted": 0.75, "null": 0.95}.get(key, 0)  # fmt: skip
    return not is_met


if __name__ == "__main__":
    sys.exit(main())
