"""One sender for each kind of destination."""
