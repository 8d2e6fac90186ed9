"""mainblock's public names and its console script."""

import os


def main() -> None:
    """Run Scrapy's command line with our project, from any folder."""
    os.environ.setdefault("SCRAPY_SETTINGS_MODULE", "crawler.settings")
    from scrapy.cmdline import execute

    execute()
