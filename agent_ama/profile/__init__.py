"""What is learnt once for each database: its columns, foreign keys and stored values."""
