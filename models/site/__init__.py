"""Site templates: what the pages of one site have in common, learned from a sample of them without labels."""

SAMPLE_PAGES = 40  # a layout is learned from so many pages
FEWEST_PAGES = 8  # or from all that a smaller site has; fewer than this show nothing


def site_of(url: str | None) -> str:
    """Pages share a template if they share a host. Saved files without a web address count as one site."""
    host = (url or "").partition("//")[2].partition("/")[0].partition("?")[0]
    return host.rpartition("@")[2].lower().removeprefix("www.")
