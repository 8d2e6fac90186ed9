"""The two ways to get pages: `site` and `warc`."""
