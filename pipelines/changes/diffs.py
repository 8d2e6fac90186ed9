"""The difference between two versions of a page: by lines as text, and within lines for the eye.

In the text, a line starts with `- ` if it was removed, `+ ` if it was added, and `! ` if it is a remark. An empty line
parts the places where something has changed.
"""

import re
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from itertools import groupby, takewhile
from typing import NamedTuple

from mainblock.models.page.characters import CJK
from mainblock.pipelines.store.wording import Wording

KEPT, DELETED, INSERTED, REMARK = "kept", "deleted", "inserted", "remark"

# Matching takes time with the square of the length, so a longer stretch is compared more simply.
_MOST_LINES = 5000
_MOST_WORDS = 1500
_LEAST_SHARED = 0.4  # of two passages' words; below it, marks within the passage would only confuse
_TELLING_BYTES = 20  # a shorter line may stand elsewhere on a page by chance
# Without spaces between words, each character is one. A figure stays whole.
_WORD = re.compile(rf"\d+(?:[.,:]\d+)*|[{CJK}]|[^\W\d{CJK}]+|\s+|.")

Hunk = tuple[Sequence[str], Sequence[str]]
"""The lines that went, and those that came in their place."""


class Piece(NamedTuple):
    fate: str
    text: str


def write_diff(old: Wording, new: Wording, remarks: Sequence[str]) -> str:
    hunks = list(_hunks(old.lines(unlike=new), new.lines(unlike=old)))
    edits = [hunk for hunk in hunks if not _is_only_extracted_anew(hunk, old, new)]
    files: Hunk = (_attachments(old, new), _attachments(new, old))
    title: Hunk = ([f"Title: {old.title}"], [f"Title: {new.title}"]) if old.title != new.title else ([], [])
    shown = edits if edits or remarks or any(files + title) else hunks
    places = [
        [*(f"- {line}" for line in gone), *(f"+ {line}" for line in come)] for gone, come in (title, *shown, files)
    ]
    places.append([f"! {remark}" for remark in remarks])
    return "\n\n".join("\n".join(lines) for lines in places if lines)


def mark_up(diff: str) -> list[list[Piece]]:
    """Each place of a diff as one passage, of which some pieces are deleted and some inserted."""
    passages = []
    for place in diff.split("\n\n"):
        lines = place.split("\n")
        gone, come, remark = ("\n".join(line[2:] for line in lines if line[:1] == sign) for sign in "-+!")
        pieces = [Piece(REMARK, remark)] if remark else _pieces(gone, come)
        passages.append([piece for piece in pieces if piece.text])
    return passages


def _hunks(old: list[str], new: list[str]) -> Iterator[Hunk]:
    _, old, new, _ = _trim(old, new)
    if max(len(old), len(new)) > _MOST_LINES:
        old_set, new_set = set(old), set(new)
        yield [line for line in old if line not in new_set], [line for line in new if line not in old_set]
        return
    for action, old_start, old_stop, new_start, new_stop in SequenceMatcher(None, old, new).get_opcodes():
        if action != "equal":
            yield old[old_start:old_stop], new[new_start:new_stop]


def _trim(old: list[str], new: list[str]) -> tuple[list[str], list[str], list[str], list[str]]:
    """The common start, the rest of each without the common end, and that end."""
    start = _shared_start(old, new)
    end = _shared_start(old[start:][::-1], new[start:][::-1])
    return old[:start], old[start : len(old) - end], new[start : len(new) - end], old[len(old) - end :]


def _shared_start(old: list[str], new: list[str]) -> int:
    return sum(takewhile(bool, map(str.__eq__, old, new, strict=False)))


def _is_only_extracted_anew(hunk: Hunk, old: Wording, new: Wording) -> bool:
    """Both pages have these lines, but only one has them in its main text."""
    gone, come = hunk
    lines, other = (gone, new) if gone else (come, old)
    is_telling = len("".join(lines).encode()) >= _TELLING_BYTES
    return not (gone and come) and is_telling and other.shows_elsewhere(lines)


def _attachments(wording: Wording, other: Wording) -> list[str]:
    """Those that the other version lacks."""
    known = other.files()
    urls = [url for address, url in wording.files().items() if address not in known]
    return [" ".join(["Attachment:", *wording.attachments[url].split(), url]) for url in urls]


def _pieces(old: str, new: str) -> list[Piece]:
    start, gone, come, end = _trim(_WORD.findall(old), _WORD.findall(new))
    if max(len(gone), len(come)) > _MOST_WORDS:
        middle = [Piece(DELETED, "".join(gone)), Piece(INSERTED, "".join(come))]
    else:
        middle = list(_matched(gone, come))
    pieces = [Piece(KEPT, "".join(start)), *middle, Piece(KEPT, "".join(end))]
    shared = sum(len(piece.text) for piece in pieces if piece.fate == KEPT)
    if shared < _LEAST_SHARED * min(len(old), len(new)):
        return [Piece(DELETED, old), Piece(KEPT, "\n"), Piece(INSERTED, new)]
    return pieces


def _matched(old: list[str], new: list[str]) -> Iterator[Piece]:
    """A lone space or character that two edits leave between them joins them into one."""
    steps = SequenceMatcher(None, old, new, autojunk=False).get_opcodes()
    for is_kept, group in groupby(steps, lambda step: step[0] == "equal" and step[2] - step[1] > 1):
        run = list(group)
        gone, come = "".join(old[run[0][1] : run[-1][2]]), "".join(new[run[0][3] : run[-1][4]])
        yield from [Piece(KEPT, gone)] if is_kept else [Piece(DELETED, gone), Piece(INSERTED, come)]
