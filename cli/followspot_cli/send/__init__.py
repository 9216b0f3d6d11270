"""Ships events to a server."""
