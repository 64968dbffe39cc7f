"""How people write periods, amounts and the names of columns."""
