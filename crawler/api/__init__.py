"""The Python API: `crawl`, `replay` and `records`."""
