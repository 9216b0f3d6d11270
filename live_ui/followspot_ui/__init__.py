"""The gateway: routes, live feeds and the page."""
