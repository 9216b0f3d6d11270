"""HTTP and websocket plumbing that the routes share."""
