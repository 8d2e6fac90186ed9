"""What differs between a crawl's passes, as rows, an HTML digest or an Atom feed."""
