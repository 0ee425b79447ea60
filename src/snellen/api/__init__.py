"""One function for each command. `snellen` exports them, and `snellen.cli` calls them."""
