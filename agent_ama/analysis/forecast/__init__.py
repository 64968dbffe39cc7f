"""What lies ahead: a series carried on, with a range from its own past errors."""
