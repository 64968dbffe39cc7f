"""What is kept between runs: conversations, notes, saved questions and routines."""
