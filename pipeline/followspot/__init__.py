"""The pipeline: sources, adapters, log, fold and store, in the order that the data flows."""
