"""mainblock's public names and its console script."""

import os
import sys


def main() -> None:
    """Run Scrapy's command line with our project, from any folder."""
    os.environ.setdefault("SCRAPY_SETTINGS_MODULE", "crawler.settings")
    if sys.argv[1:2] == ["extract"]:
        from crawler.one_page import exit_if_file

        exit_if_file(sys.argv[2:])
    from scrapy.cmdline import execute

    execute()
