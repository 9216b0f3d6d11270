"""The checks of `followspot doctor`. They only look: nothing is started, fetched or changed."""
