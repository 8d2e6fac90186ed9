"""PDF and Office files. Each is turned into HTML, and from there takes a page's way to its record."""
