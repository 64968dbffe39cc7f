"""Whether a sentence says what the rows say."""
