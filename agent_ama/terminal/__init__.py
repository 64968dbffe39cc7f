"""Everything that reads the keyboard or draws on the screen."""
