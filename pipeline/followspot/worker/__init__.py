"""The worker: it reads the log, folds it and commits the result."""
