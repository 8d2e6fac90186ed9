"""Gets pages: spiders, the frontier, archives and the commands."""
