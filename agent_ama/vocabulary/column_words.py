"""The words that columns are commonly called by. The patterns match spoken names: "unit price".

`names.py` draws the conclusions. The reader of files also asks these directly, where a column's
values could be read in two ways.
"""

import re

from agent_ama.shape import Unit
from agent_ama.support.text import stems

ACRONYMS = frozenset({"mrr", "arr", "mrp", "roi", "ctr", "cpc", "vat", "sku", "gdp", "isbn"})
IN_FULL = {"avg": "average", "qty": "quantity", "amt": "amount", "dept": "department",
           "pct": "percent", "jobtitle": "job title", "termdate": "termination date"}  # fmt: skip

# Which thing a row is, or is about.
ID_ENDING = r"( (id|no|nr|num|number|code|key|ref|name))?$"
KEY_WORDS = stems("id no num number nr nro code key ref reference")
KEYS = re.compile(
    r"(\b(no|num|ref|reference|key|code|id)|number|nummer|nr|numero|#)$|^(id|no|nro|num)\b"
)
# Labels that only look like amounts: version 1.10 is not version 1.1.
CODES = re.compile(
    r"\b(id|code|zip|postal|postcode|phone|tel|mobile|fax|version|sku|isbn|ean|upc|gtin|barcode|"
    r"icd ?\d*( cm)?|section|subsection|chapter|clause|paragraph|release|diagnosis|wbs)$"
)
REFERENCES = re.compile(rf"{CODES.pattern}|\b(no|nr|number|ref|reference|key|by)$")
DOCUMENTS = (
    "order", "invoice", "receipt", "bill", "quote", "booking", "reservation", "transaction",
    "ticket", "shipment", "basket", "cart", "claim", "purchase", "sale", "po",
)  # fmt: skip
SALES = re.compile(rf"^(order|invoice|receipt|transaction|booking){ID_ENDING}")
_BUYERS = "customer|cust|client|buyer|kunde|cliente|member|user|patient|guest|donor"
CUSTOMERS = re.compile(rf"^({_BUYERS}){ID_ENDING}")
PRODUCTS = re.compile(rf"^(product|item|sku|article|artikel|producto|produit){ID_ENDING}")
PARTIES = stems("customer client user account member patient employee supplier product item")
OF_LINES = stems("line detail item product sku")
BUYING = stems("purchase purchasing po supplier vendor cost buy buying stock inventory")
NO_THINGS = stems("""
data dataset export sheet table tbl raw sample list final copy new old all report file row index
clean cleaned record entry unique serial sr instant week month year day q v
""")
"""Words in the name of a file or a key that say nothing of what a row is."""
OLDER = stems("old older before previous prior last original backup")
NEWER = stems("new newer after current this latest updated final")
SORTING = re.compile(r"\b(by|to|status|type)$")
# Among these, World is a name like any other.
THINGS = re.compile(
    r"\b(title|product|item|brand|model|company|customer|supplier|vendor|payee|publication|"
    r"magazine|book|film|album|song|channel|tag|word)s?( name)?$"
)
# What a column of words is commonly called, and no value in one.
COLUMN_NOUNS = re.compile(
    r"(sur|vor|nach|user|nick)name|naam|nom|prénom|nombre|nome|apellidos?|cognome|e ?mail|address|"
    r"country|city|town|region|state|category|type|status|role|department|description|task|question"
)
FREE_TEXT = re.compile(r"\b(note|comment|remark|description|memo|message|text|body|reason)s?\b")
STATES = stems("status stage outcome")
OUTCOMES = re.compile(
    r"\b(churn(ed)?|attrition|exited|left|terminated|survived|cancell?ed|no show|default(ed)?|"
    r"fraud|late|won|converted|returned|refunded|resolved|disputed|escalated|approved|outcome)\b"
)
RATE_NAMES = {
    "won": "win", "resolved": "resolution", "disputed": "dispute", "cancelled": "cancellation",
    "canceled": "cancellation", "churn": "churn", "churned": "churn", "returned": "return",
    "converted": "conversion", "refunded": "refund", "completed": "completion",
}  # fmt: skip
"""What the share of rows in a state is called: the win rate."""
PLACES = stems("country state province county city town")
CLASSES = stems("category genre department region segment sector industry campaign channel tier")
GROUPS = (
    stems("category type genre department region product segment sector industry"),
    stems("country status rating"),
    stems("state city"),
)
"""What rows are split by, the likeliest first."""
OF_STAFF = stems("hire hired salary jobtitle job employee emp staff department termdate")
SCENARIOS = stems("budget actual forecast plan target")

# What a figure is of.
MONEY = re.compile(
    r"\b(amount|amt|price|cost|fee|sale|revenue|income|profit|turnover|budget|spend|balance|"
    r"salary|value|valuation|funding|worth|total|sum|net|gross|tax|debit|credit|"
    r"betrag|preis|umsatz|montant|prix|importe|precio|importo|prezzo|valor|bedrag|prijs)s?\b"
)
LENGTHS = re.compile(r"\b(length|height|width|depth|distance|altitude|elevation|metres|meters)\b")
AMOUNTS = re.compile(
    rf"{MONEY.pattern}|{LENGTHS.pattern}|"
    r"\b(count|qty|quantity|units|hours|rate|score|rating|weight|population|visits)\b"
)
MAY_BE_MONEY = stems("""
subtotal expense pay paid payment payroll wage spent discount refund charge shipping freight
takings cogs mrr arr mrp owed kosten gewinn ventas ventes ingresos
""")
"""Unlike `MONEY`, these do not make "date paid" an amount."""
NO_MONEY = stems("id code no number count rate fx pct percent percentage quantity qty weight")
TOTALS_OF_ANYTHING = stems("total sum net gross value")
QUANTITIES = re.compile(r"\b(quantity|qty|units|pcs|pieces|menge|cantidad)( (sold|ordered))?$")
COUNTS = re.compile(r"^(no|num|number|count|cnt|n) (?!id\b)\w|\b(count|cnt)$|^n$")
PER_UNIT = stems("cost rate length duration weight fee")
PRICES = stems("price preis prix precio prezzo preco prijs mrp")
REVENUES = stems("revenue sales turnover takings umsatz ventas ventes")
MAIN_MEASURES = (
    REVENUES | stems("amount total betrag importe montant"),
    PRICES | stems("cost value salary freight profit spend"),
    stems("quantity qty units count cnt increase menge cantidad unidades"),
)
"""By the last word of a name, the likeliest to be asked about first."""
CONVERTING = stems("rate fx factor conversion exchange")
CONVERTED = stems("base home converted reporting functional")
COORDINATES = stems("latitude longitude lat lon lng")
DURATIONS = re.compile(
    r"\b(dur|duration|elapsed|length|hours|hrs|minutes|mins|worked|spent|taken|overtime|runtime|"
    r"total|average|avg|wait|talk|cpu|latency|lap|pace|dauer|durée|duración)\b"
)

# Whether it adds up.
FLOWS = REVENUES | stems("""
amount profit spend spent freight cost income expense paid payment sold ordered received shipped
issued used produced new in out visits clicks impressions orders hours
""")
BALANCES = re.compile(
    r"\b(balance|stock|inventory|on ?hand|headcount|saldo|solde|\w*bestand|existencias|estoque|"
    r"voorraad|giacenza)( (level|qty|quantity|units|value|count))?$|^stock |"
    r"^(opening|closing|available) ?(qty|quantity|units)"
)
RUNNING = re.compile(r"cumul|\b(cum|running|ytd|mtd|qtd|to date|so far)\b")
PERCENTS = re.compile(r"\b(pct|perc\w*|pro[zc]ent\w*|pourcent\w*|porcent\w*)\b")
SHARES = re.compile(r"\b(share|margin|marge|margen|discount|tax|vat|anteil)$")
RATES = re.compile(r"\b(rate|ratio|yield|taux|tasa|quote)\b")
LEVELS = stems("""
avg average mean median min max minimum maximum per score rating age rank temperature index
satisfaction
""")
CHANGES = stems("change chg diff difference delta growth increase variance gain gap mom yoy vs")
FALLS = stems("drop decrease decline fall reduction")

# When.
PERIODS = stems("year quarter month week day date period season hour time")
CALENDAR = re.compile(r"\b(holiday|weekend|(work|working|business) ?day)\b")
GRAINS = {
    "weekday": r"weekday|day of (the )?week|dow",
    "year": r"year|yr|fy|jahr|annee|ano|anno",
    "quarter": r"quarter|qtr|quartal|trimestre",
    "month": r"month|mnth|monat|mois|mes",
    "week": r"week|wk",
    "day": r"day",
    "hour": r"hour( of (the )?day)?",
}
TIME_UNITS: dict[Unit, set[str]] = {
    "seconds": stems("seconds secs"),
    "minutes": stems("minutes mins"),
    "hours": stems("hours hrs"),
    "days": stems("days"),
    "years": stems("years"),
}
ORIGINS = re.compile(r"birth|geburt|naissance|nacimiento|\b(dob|born|founded|established)\b")
BOOKKEEPING = re.compile(r"updat|modif|edited|changed|loaded|imported|exported|sync")
DEADLINES = re.compile(
    r"due|expir|requir|plan|schedul|expect|estimat|promis|deadline|renew|next|matur|target|"
    r"\b(end|ends|until|to|thru|through|eta)\b"
)
DATES = re.compile(r"\b(date|datum|fecha|dob)\b|^day$")
SO_FAR = re.compile(r"(?<!valid)(?<!effective) (to|till) date\b")
MOMENTS = re.compile(
    r"\b(ts|dt|epoch|unix|utc|created|updated|modified|expires|expiry|when)\b|"
    r"(time|stamp|(?<!candi)(?<!man)date)\b|\w (at|on)$|^(start|end)$|"
    r"\blast (login|seen|visit|access|active|used)"
)
