"""The pipeline: sources, adapters, log, fold and store, in the order that the data flows."""

__version__ = "0.2.0"
