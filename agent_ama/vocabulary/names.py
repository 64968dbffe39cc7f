"""What the name of a column suggests that it holds. Values outrank any of it."""

import re
from functools import cached_property, lru_cache

from agent_ama.shape import Unit
from agent_ama.support.text import fold, singular, spoken, stems, words
from agent_ama.vocabulary import column_words as known
from agent_ama.vocabulary.amounts import CURRENCY_CODES, CURRENCY_SIGNS, MEASURES
from agent_ama.vocabulary.calendar_words import MONTHS

_BEFORE_A_PERIOD = r"last|this|next|previous|prior|same|per|each|a|by|to|full|first|on|over"
_A_UNIT = re.compile(rf"( in)? ({MEASURES}|{'|'.join(CURRENCY_CODES)})(?<! day)(?<! days)$")


class NameHints:
    """Every way of writing a name gives the same hints: `UnitPrice`, `unit_price`, `Unit price`."""

    def __init__(self, name: str) -> None:
        self._written = name
        self._name = fold(spoken(name))
        self._words = stems(name)
        self._last_word = singular(self._name.rpartition(" ")[2])

    def _has(self, pattern: re.Pattern[str]) -> bool:
        return bool(pattern.search(self._name))

    @cached_property
    def plain(self) -> str:
        """As it reads in a sentence: "refund amount" for `refund_amount_usd`."""
        name = words(self._written)
        if self.currency:
            name = re.sub(rf"(?i)[ ,(]*(in )?{re.escape(self.currency)}\)?$", "", name)
        name = re.sub(r"[^\W\d_]+", lambda word: _in_a_sentence(word[0]), name)
        return re.sub(r"^(no|num)\.? of ", "number of ", name) or self._written

    @cached_property
    def without_its_unit(self) -> str:
        """As "stock" is of `stock_kg`, and "total value" of `total_value_inr`."""
        return _A_UNIT.sub("", self._name)

    @cached_property
    def currency(self) -> str:
        """The one that its name ends with, as "Spend, GBP" and "Cost (£)" do."""
        *rest, last = self._name.split() or [""]
        sign = re.search(rf"\w[ ,(]+([{CURRENCY_SIGNS}])\)?$", self._written)
        is_a_code = rest and last in CURRENCY_CODES and name_hints(" ".join(rest)).may_be_money
        return sign[1] if sign else last.upper() if is_a_code else ""

    @cached_property
    def is_key(self) -> bool:
        """It tells records apart: "Invoice no", "id", or just "Order". Not "Week no"."""
        if self._words & known.PERIODS or self.is_count:
            return False
        is_a_document = self._name in known.DOCUMENTS
        return self._has(known.KEYS) or self._written.endswith("#") or is_a_document

    @cached_property
    def is_code(self) -> bool:
        """Its digits name something: a key, or a "sku", "postcode" or "phone". Not "Total no"."""
        is_merged = self._name.startswith(("total ", "sum ", "avg ", "average "))
        is_a_sale = self._name in ("sale", "purchase", "bill", "claim")  # Or else their amounts.
        is_named = (self.is_key and not is_a_sale) or self._has(known.CODES)
        return is_named and not (is_merged or self.is_count) and self._name not in ("number", "num")

    @cached_property
    def is_count(self) -> bool:
        """As "number of orders", "num guests" and "order count" are."""
        return self._has(known.COUNTS)

    @cached_property
    def is_amount(self) -> bool:
        """It is named for a figure of some kind, so that only strong evidence makes it a code."""
        is_named = self._has(known.AMOUNTS) or self.is_money or self.interest or self.time_unit
        is_figure = is_named or self.is_count or self.is_balance or self.is_flow or self.is_level
        return bool(is_figure) and not self.is_code

    @cached_property
    def is_position(self) -> bool:
        """A place, a rank or a moment, which is a number but no measure of the business."""
        return bool(self._words & (known.COORDINATES | {"rank"})) or self.is_moment

    @cached_property
    def is_quantity(self) -> bool:
        return self._has(known.QUANTITIES)

    @cached_property
    def is_price(self) -> bool:
        """Of one unit. A "total price" is that of several."""
        is_per_unit = self._words & known.PRICES or (self.is_money and "unit" in self._words)
        of_several = {"total", "extended", "ext", "line", "gesamt"}
        return bool(is_per_unit) and not self._words & of_several

    @cached_property
    def may_be_money(self) -> bool:
        """A "total" or a "value" may be of anything."""
        is_named = self._has(known.MONEY) or self._words & known.MAY_BE_MONEY
        is_of_another_kind = self._words & known.NO_MONEY or self.is_percent or self.time_unit
        return bool(is_named or self.names_its_currency) and not (is_of_another_kind or self.grain)

    @cached_property
    def is_money(self) -> bool:
        telling = " ".join(self._words - known.TOTALS_OF_ANYTHING)
        is_sure = known.MONEY.search(telling) or self._words & known.MAY_BE_MONEY
        return self.may_be_money and bool(is_sure or self.names_its_currency)

    @cached_property
    def names_its_currency(self) -> bool:
        """As "Total EUR", "Spend ($)" and "amount_base" do."""
        has_a_sign = any(sign in self._written for sign in CURRENCY_SIGNS)
        return has_a_sign or bool(self._words & (CURRENCY_CODES | known.CONVERTED))

    @cached_property
    def is_percent(self) -> bool:
        return "%" in self._written or self._has(known.PERCENTS)

    @cached_property
    def may_be_a_share(self) -> bool:
        """A "margin" or a "discount" is a share or an amount of money: its values tell which."""
        return self._has(known.SHARES)

    @cached_property
    def is_rate(self) -> bool:
        return self.is_percent or self._has(known.RATES)

    @cached_property
    def is_level(self) -> bool:
        """An average, a price, a score or an age, whose total means nothing."""
        return self.is_price or bool(self._words & (known.LEVELS | known.COORDINATES))

    @cached_property
    def is_per_unit(self) -> bool:
        """What a sale rightly looks up for each unit: a product's price or weight."""
        return (self.is_price or bool(self._words & known.PER_UNIT)) and "total" not in self._words

    @cached_property
    def is_balance(self) -> bool:
        """What is held at a moment: "stock", "closing balance". Not "stock received"."""
        is_named = known.BALANCES.search(self.without_its_unit)
        return bool(is_named) and self._last_word not in known.FLOWS | known.CHANGES

    @cached_property
    def is_running(self) -> bool:
        return self._has(known.RUNNING)

    @cached_property
    def is_flow(self) -> bool:
        """What comes in or goes out during a period: "revenue", "units sold"."""
        is_other = self.is_level or self.is_rate or self.is_running or self.is_balance
        return not is_other and bool(self._words & known.FLOWS or self._name == "total")

    @cached_property
    def rise(self) -> int:
        """For a change, the sign that means a rise: 1 for "growth", -1 for "drop". Else 0."""
        return -1 if self._words & known.FALLS else 1 if self._words & known.CHANGES else 0

    @cached_property
    def is_scenario(self) -> bool:
        return bool(self._words & known.SCENARIOS)

    @cached_property
    def interest(self) -> int:
        """From 3 for "revenue" to 1 for "quantity", and 0 for a figure seldom asked about."""
        name = re.sub(rf" ({'|'.join(CURRENCY_CODES)})$", "", self._name)
        last = singular(name.rpartition(" ")[2])
        ranked = enumerate(reversed(known.MAIN_MEASURES), 1)
        return max((rank for rank, words in ranked if last in words), default=0)

    @cached_property
    def grain(self) -> str:
        """The period that its values name: "month" for "Order month", none for "same month last
        year" or "sales per month"."""
        for grain, spellings in known.GRAINS.items():
            ending = re.search(rf"\b({spellings})( (number|num|no|name))?$", self._name)
            before = self._name[: ending.start()] if ending else ""
            is_of_a_figure = re.search(rf"\b({_BEFORE_A_PERIOD}) $|^(total|number|avg) ", before)
            starts = re.match(rf"({spellings}) (of \w|\w+ed$)", self._name)  # "Year of birth"
            if (ending and not is_of_a_figure) or starts:
                return grain
        return ""

    @cached_property
    def is_period(self) -> bool:
        """As "Year" and "Week no" are, whose numbers are no figures."""
        words = self._words - stems("fiscal financial calendar no number")
        return bool(words) and words <= known.PERIODS

    @cached_property
    def time_unit(self) -> Unit:
        """That of a duration: "days" for "DaysLate", but none for "Order day"."""
        plurals = stems(" ".join(word for word in self._name.split() if word.endswith("s")))
        return next((unit for unit, words in known.TIME_UNITS.items() if plurals & words), "")

    @cached_property
    def is_date(self) -> bool:
        """A "Sales date" is one. "Sales to date" and a "Due date amount" are not."""
        found = known.DATES.search(self._name)
        if not found or self._has(known.SO_FAR):
            return False
        return self._name.startswith("date of") or not known.AMOUNTS.search(self._name, found.end())

    @cached_property
    def is_moment(self) -> bool:
        ends = [found.end() for found in known.MOMENTS.finditer(self._name)]
        if not ends or any(map(self._has, (known.SO_FAR, known.REFERENCES, known.DURATIONS))):
            return False
        return not known.AMOUNTS.search(self._name, ends[-1])

    @cached_property
    def is_deadline(self) -> bool:
        return self._has(known.DEADLINES)

    @cached_property
    def may_date_events(self) -> bool:
        """Births and deadlines are not recorded as they happen, so do not end with the data."""
        return not (self._has(known.ORIGINS) or self.is_deadline)

    @cached_property
    def is_bookkeeping(self) -> bool:
        """As "last_update" is, which says when a row was written."""
        return self._has(known.BOOKKEEPING)


def _in_a_sentence(word: str) -> str:
    if word.lower() in known.ACRONYMS:
        return word.upper()
    is_proper = word.isupper() or word.lower() in MONTHS
    return known.IN_FULL.get(word.lower()) or (word if is_proper else word.lower())


@lru_cache(maxsize=20_000)
def name_hints(name: str) -> NameHints:
    return NameHints(name)


def document_in(*names: str) -> str | None:
    """The first kind of business paper that they name, such as "invoice"."""
    named = [singular(word) for name in names for word in spoken(name).split()]
    return next((word for word in named if word in known.DOCUMENTS), None)
