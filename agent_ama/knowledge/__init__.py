"""What the user has taught it: notes, saved questions and documents."""
