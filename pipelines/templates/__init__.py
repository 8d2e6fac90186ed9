"""Site templates in a running crawl: where they are kept, and the pages that wait for one."""
