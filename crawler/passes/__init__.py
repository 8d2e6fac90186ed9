"""One pass over the frontier, whatever the source: leasing, delivering, feeds and progress."""
