"""What is most worth knowing in the data."""
