"""Understands one page. Knows nothing of Scrapy, Redis or the store."""
