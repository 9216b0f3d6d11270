"""Sessions, as text for a terminal."""
