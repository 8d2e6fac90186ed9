"""Reads WARC, ARC and WACZ files, damaged ones too, and records a crawl as WARC."""

from mainblock.crawler.archive.captures import Capture, Damage, read_archive
from mainblock.crawler.archive.files import ArchiveError, find_archives
from mainblock.crawler.archive.recorder import Recorder
from mainblock.crawler.bodies import MAX_BODY_BYTES, decode_body, is_html

__all__ = [
    "MAX_BODY_BYTES",
    "ArchiveError",
    "Capture",
    "Damage",
    "Recorder",
    "decode_body",
    "find_archives",
    "is_html",
    "read_archive",
]
