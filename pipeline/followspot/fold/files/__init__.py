"""The file ledger: baselines, patches and diffs."""
