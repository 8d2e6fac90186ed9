"""Reads WARC, ARC and WACZ files, damaged ones too, and records a crawl as WARC."""

from crawler.archive.captures import Capture, Damage, read_archive
from crawler.archive.files import ArchiveError, find_archives
from crawler.archive.recorder import Recorder
from crawler.bodies import MAX_BODY_BYTES, decode_body, is_html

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
