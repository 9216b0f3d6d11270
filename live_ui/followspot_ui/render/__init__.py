"""What the page shows of an action, as JSON tokens. No markup is ever made from an agent's text."""
