"""Choosing what to keep of a page: its blocks, posts, pictures and attachments."""
