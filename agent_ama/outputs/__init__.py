"""What leaves the chat as a file or a drawing."""
