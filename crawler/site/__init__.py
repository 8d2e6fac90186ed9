"""What the `site` spider knows about the web: URLs, links, sitemaps, robots.txt, scope and traps."""
