"""What the data and a result mean, worked out once for every feature."""
