"""The options that choose stores and crawls. They stand apart, since `show` reads them without Scrapy."""

import argparse


def add_store_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--crawl", action="append", default=[], metavar="NAME", help="only this crawl; may be repeated")
    parser.add_argument(
        "--store",
        action="append",
        metavar="URL",
        help="read this store or SQLite file instead of STORE_URL; repeat it to merge several",
    )
