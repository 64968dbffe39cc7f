"""What the model is told about the data before its first call."""
