"""What a model may be told of the data."""
