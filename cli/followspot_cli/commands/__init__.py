"""One module a command. Each has a click command named `command`."""
