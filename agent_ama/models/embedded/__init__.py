"""The model that runs on this computer: fetching it, hosting it and talking to it."""
