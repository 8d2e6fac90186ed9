"""Reads the start URLs as people type and save them."""

import re
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import unquote, urlsplit

from w3lib.encoding import html_to_unicode

from mainblock.crawler.site.urls import clean_url, origin_of
from mainblock.pipelines.options import OptionError
from mainblock.pipelines.outages import redact

ENOUGH_TO_GUESS = 16
"""Bytes beyond ASCII. In fewer, Chinese is easily taken for Cyrillic."""

_NOT_ASCII = re.compile(rb"[\x80-\xff]")
_SCHEME = re.compile(r"[a-z][a-z0-9+.-]*://", re.IGNORECASE)
# Without a scheme, only what looks like a host counts, so that a stray word or a column's title is not looked up.
_BARE = re.compile(
    r"(?://)?(?:localhost|[\w-]+(?=:\d)|[\w.-]+\.[^\W\d][\w-]+\.?|\d+(?:\.\d+){3}|\[[0-9a-f:]+\])(?::\d+)?(?:[/?#].*)?",
    re.IGNORECASE,
)
_COMMENT = re.compile(r"(?:^|\s)#.*")
_SECOND_FIELD = re.compile(r'\s|"[,;]|[,;]"|^[^?]*[,;]https?://', re.IGNORECASE)
_AROUND = " \t\xa0\u3000\u200b\ufeff\x1a"


@dataclass
class Starts:
    urls: list[str] = field(default_factory=list)
    logins: dict[str, tuple[str, str]] = field(default_factory=dict)
    """By origin. They stay out of the URLs, and so out of the queue, the store and the log."""

    def add(self, text: str) -> bool:
        """Take one URL, and say whether it is one."""
        if not _SCHEME.match(text):
            if not _BARE.fullmatch(text):
                return False
            # As curl and wget do: a site that has HTTPS redirects to it.
            text = f"{'https' if re.match(r'[^/]*:443(/|$)', text) else 'http'}://{text.removeprefix('//')}"
        if (url := clean_url(text)) is None:
            return False
        if "@" in text and (parts := urlsplit(text)).username:
            self.logins[origin_of(url)] = (unquote(parts.username or ""), unquote(parts.password or ""))
        self.urls.append(url)
        return True


def read_starts(url: str, file: str) -> Starts:
    starts = Starts()
    if not url and not file:
        raise OptionError("site needs -a url=URL or -a urls=FILE")
    if url and not starts.add(url.strip(_AROUND)):
        raise OptionError(f"url: {redact(url)!r} is not an http or https URL")
    if file:
        _read_list(Path(file).expanduser(), starts)
    return starts


def _read_list(path: Path, starts: Starts) -> None:
    try:
        encoding, text = html_to_unicode(None, saved := path.read_bytes())
    except OSError as error:
        raise OptionError(f"urls: cannot read {path}: {error.strerror}") from None
    is_unsure = not encoding.startswith("utf") and len(_NOT_ASCII.findall(saved)) < ENOUGH_TO_GUESS
    wrong = []
    for number, line in enumerate(re.split(r"\r\n?|\n", text), 1):
        # A spreadsheet quotes a cell, and pads its rows with empty ones.
        cell = _COMMENT.sub("", line.strip(_AROUND)).strip(_AROUND).rstrip(",;" + _AROUND)
        is_quoted = cell[:1] == cell[-1:] == '"'
        cell = cell[1:-1] if is_quoted else cell
        # A URL may hold commas and semicolons, but in a CSV file those outside quotes part the columns.
        is_row = path.suffix.lower() == ".csv" and not is_quoted and ("," in cell or ";" in cell)
        if is_unsure and not cell.isascii():
            raise OptionError(f"{path}: cannot tell the encoding of line {number}; save the list as UTF-8")
        if cell and (is_row or _SECOND_FIELD.search(cell) or not starts.add(cell)):
            wrong.append(f"line {number} ({redact(cell)[:80]!r})")
    if wrong:
        more = f" and {len(wrong) - 5} more" if len(wrong) > 5 else ""
        raise OptionError(f"{path}: not one http or https URL: {', '.join(wrong[:5])}{more}; # starts a comment")
    if not starts.urls:
        raise OptionError(f"urls: {path} holds no URL")
