"""The commands that `scrapy` in the checkout and `mainblock` anywhere offer."""
