"""Runs a fetched page's scripts in Chromium. Nothing here is imported until a page needs it."""
