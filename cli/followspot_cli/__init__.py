"""The commands and the settings: the only place that wires the rest together."""
