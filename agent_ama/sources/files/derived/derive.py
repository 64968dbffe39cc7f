"""Find every derived table, within a limit of time."""

import threading

from agent_ama.sources.files.derived.catalogue import Catalogue
from agent_ama.sources.files.derived.dictionaries import add_descriptions
from agent_ama.sources.files.derived.orders import add_orders
from agent_ama.sources.files.derived.uneven_ends import warn_of_uneven_ends
from agent_ama.sources.files.derived.wholes import add_wholes
from agent_ama.sources.files.derived.wide_tables import add_long_forms

STEP_SECONDS = 25
# Each step also works on the tables that those before it have made.
_STEPS = {
    add_descriptions: "descriptions of columns",
    add_wholes: "parts of one table",
    add_long_forms: "periods across the columns",
    add_orders: "orders with several lines",
    warn_of_uneven_ends: "tables that end at different times",
}


def derive(catalogue: Catalogue) -> bool:
    """Whether it ran to its end. The tables as they were read are of use either way."""
    is_complete = True
    for step, subject in _STEPS.items():
        catalogue.is_out_of_time = False
        timer = threading.Timer(STEP_SECONDS, catalogue.stop)
        timer.start()
        try:
            step(catalogue)
        except Exception:  # Whatever went wrong here, the files must still open.
            catalogue.tell(f"Could not finish looking for {subject}.")
            is_complete = False
        finally:
            timer.cancel()
    return is_complete
