"""Where events come from: requests, pipes, and the files and databases that agents write."""
