"""Text, Markdown and XHTML, all written from one outline of the kept blocks."""
