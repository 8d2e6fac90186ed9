"""Finds the files that a user means by a folder or a glob, and their URLs."""

import fnmatch
import os
import re
from collections.abc import Iterator, Sequence
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote, unquote_to_bytes

from mainblock.pipelines.options import OptionError

_WILDCARD = re.compile(r"[*?[]")
# What version control, macOS and HTTrack keep for themselves.
_BOOKKEEPING = re.compile(r"\.(git|hg|svn|DS_Store)|\._.*|__MACOSX|hts-cache", re.DOTALL)
_URL_PUNCTUATION = "/!$&'()*+,:;=@~"
# wget saves `view.php?id=3` under that very name.
_QUERY = re.compile(r"%3F(?=[^/=]+=[^/]*$)")


class Folder(NamedTuple):
    """A file in it goes by its path from `root`, percent-encoded, since a file's name may be any bytes."""

    root: Path
    pattern: Sequence[str] = ()
    """What a glob asks of each level below `root`."""

    def names(self) -> Iterator[str]:
        """The files in order, each folder's own first. A link to a folder is listed like a file, and not entered."""
        pending: list[tuple[str, ...]] = [()]
        while pending:
            levels = pending.pop()
            try:
                with os.scandir(self.root.joinpath(*levels)) as found:
                    inside = sorted((each.name, each.is_dir(follow_symlinks=False)) for each in found)
            except OSError:
                yield name_of(levels)  # reading it will fail in turn, and store the cause
                continue
            paths = [((*levels, name), is_folder) for name, is_folder in inside if not _BOOKKEEPING.fullmatch(name)]
            yield from (name_of(path) for path, is_folder in paths if not is_folder and _matches(path, self.pattern))
            pending += [path for path, is_folder in reversed(paths) if is_folder and _may_match(path, self.pattern)]

    def path_of(self, name: str) -> str:
        return os.path.join(self.root, os.fsdecode(unquote_to_bytes(name)))

    def url_of(self, name: str, base_url: str | None) -> str:
        if base_url:
            return f"{base_url.rstrip('/')}/{_QUERY.sub('?', name, 1)}"
        return f"{self.root.as_uri().rstrip('/')}/{name}"


def find_folder(path: str) -> Folder:
    """A glob's root is the folder before its first wildcard, and a single file's is the folder that holds it."""
    if re.match(r"\w+://", path):
        raise OptionError(f"{path}: files are read from disk; for a live site, use: crawl site -a url=URL")
    whole = Path(os.path.abspath(os.path.expanduser(path)))
    root = next(place for place in (whole, *whole.parents) if os.path.isdir(place))
    if os.path.lexists(whole) and whole != root:
        return Folder(root, [_WILDCARD.sub(r"[\g<0>]", whole.name)])
    folder = Folder(root, whole.relative_to(root).parts)
    if not os.access(root, os.R_OK | os.X_OK):
        raise OptionError(f"{root}: Permission denied")
    if next(folder.names(), None) is None:
        missing = "nothing matches" if _WILDCARD.search(path) else "no such file or folder"
        raise OptionError(f"{path}: {missing if folder.pattern else 'the folder holds no file'}")
    return folder


def name_of(levels: Sequence[str]) -> str:
    return quote(os.fsencode("/".join(levels)), _URL_PUNCTUATION)


def _matches(levels: Sequence[str], pattern: Sequence[str]) -> bool:
    """Whether the pattern names this path, or a folder that holds it."""
    if not pattern:
        return True
    if not levels:
        return False
    if pattern[0] == "**":
        return _matches(levels, pattern[1:]) or _matches(levels[1:], pattern)
    return fnmatch.fnmatchcase(levels[0], pattern[0]) and _matches(levels[1:], pattern[1:])


def _may_match(levels: Sequence[str], pattern: Sequence[str]) -> bool:
    """Whether anything inside this folder could match."""
    fixed = list(takewhile(lambda level: level != "**", pattern))
    return _matches(levels, fixed[: len(levels)])
