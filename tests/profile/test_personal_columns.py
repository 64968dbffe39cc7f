"""Which columns' values are kept from a model because of their names."""

import pytest
from groq_mock import say

import main

PERSONAL = [
    "email", "emailaddress", "homephone", "homephonenumber", "Telephone", "cell", "workcell",
    "CellNo", "workcellnumber", "cellular", "zip", "zip5", "zipcode", "billingzipcode", "birthdate",
    "HomePage", "webpage", "facebook_page", "PhotoPath", "photopath2", "path_to_cv", "urlimage",
    "profileurl", "mailing_list_address", "page_views_url", "career_path_email",
]  # fmt: skip
ORDINARY = [
    "cancellation_type", "hourly_rate", "page_views", "pageviews", "career_path", "marketplace",
    "miscellaneous", "excellence", "automobile_class", "pathology", "care_pathway", "stoppage",
    "headphones", "empathy", "curly",
]  # fmt: skip


@pytest.mark.parametrize(("names", "are_sent"), [(PERSONAL, False), (ORDINARY, True)])
def test_only_a_personal_columns_values_are_withheld(make_db, groq, names, are_sent):
    row = ", ".join(f"'of {name}'" for name in names)
    path = make_db(
        f"CREATE TABLE t ({' TEXT, '.join(names)} TEXT); INSERT INTO t VALUES ({row}), ({row})"
    )
    groq.script(say("OFFTOPIC"))
    with main.open_chat(path) as chat:
        chat.ask("Who won the cup?")
    assert [name for name in names if f"'of {name}'" in groq.sent()] == (names if are_sent else [])
