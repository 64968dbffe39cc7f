"""What each kind of model is told of the data's meaning."""

from agent_ama.brief.briefer import Briefer
from agent_ama.brief.outline import outline
from agent_ama.meaning.data_model import model_of
from agent_ama.profile.profiler import Profile
from agent_ama.sources.demo import demo_shop


def test_both_are_told_the_same_measure_and_the_adapter_the_event_date(open_db, tmp_path):
    profile = Profile(open_db(demo_shop(tmp_path)))
    overview = Briefer(profile, 1_800).overview
    assert "revenue = order_items.quantity * order_items.unit_price" in overview.annotated
    assert outline(model_of(profile), overview.tables, overview.detail).splitlines()[-2:] == [
        "orders(order_id key, customer_id > customers, order_date date*, shipped_date date, "
        "carrier [City Freight|Economy Post|Swift Parcel], shipping_cost)",
        "order_items(order_id > orders, product_id > products, quantity (units sold), unit_price, "
        "revenue = quantity * unit_price)",
    ]


def test_no_secret_is_in_the_outline(shop, open_db):
    profile = Profile(open_db(shop))
    overview = Briefer(profile, 1_800).overview
    told = outline(model_of(profile), overview.tables, overview.detail)
    assert "Germany" in told and "password)" in told and "hunter2" not in told
