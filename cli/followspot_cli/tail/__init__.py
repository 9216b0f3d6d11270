"""`followspot tail`: follows a session in the terminal."""
