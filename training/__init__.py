"""Makes the embedded model's adapter. See docs/training.md."""
