"""How candidates are drawn from each kind of model."""
