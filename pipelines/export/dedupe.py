"""Drops near-duplicates without comparing all pairs.

Records whose fingerprints share a band of four bytes are candidates. The texts themselves then decide, because a
wrongly dropped record is lost from the corpus, and notices written from one template have close fingerprints.
"""

import re
import sqlite3
import zlib
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import cached_property

import numpy as np
import orjson
from numpy.typing import NDArray

from mainblock.models.content.fingerprint import FINGERPRINT_BYTES, Hashes, fingerprint, hash_shingles, hash_words
from mainblock.pipelines.export.scratch import scratch_database
from mainblock.pipelines.record import Record

SIMILARITY = 0.6  # the share of their runs of three words that two texts must have in common
SIMILARITY_UNDER_OTHER_TITLE = 0.7
SHORT_WORDS = 150  # below this, a text says little beyond its template
WORDS_FOR_EACH_CHANGED_NUMBER = 150

_BANDS = FINGERPRINT_BYTES // 4
_BUCKET_SIZE = 8  # bounds the work for a record, however many others look like it
_MAX_COMPARED = 4
# How the URLs of lists end: a home page, a numbered page, a tag, or a year, month or day.
_LIST_URL = re.compile(
    r"(?://[^/]+|/page/\d+|/(?:tags?|categor(?:y|ies)|author)/[^/]+|/(?:19|20)\d\d(?:/\d\d){0,2})"
    r"(?:/|/index\.\w+)?$|[?&](?:paged|cat|tag)=[^&]*$",
    re.IGNORECASE,
)
_SCHEMA = """
    CREATE TABLE records (id INTEGER PRIMARY KEY, record BLOB);
    CREATE TABLE ranks (rank TEXT, id INTEGER, PRIMARY KEY (rank, id)) WITHOUT ROWID;
    CREATE TABLE bands (band INTEGER, id INTEGER, PRIMARY KEY (band, id)) WITHOUT ROWID;
"""
_FIND = f"SELECT band, id FROM bands WHERE band IN ({','.join('?' * (_BANDS + 1))})"


def drop_duplicates(records: Iterable[Record], counts: Counter[str]) -> Iterator[Record]:
    """Of each group of copies keep the first published, whatever the order in which they were crawled."""
    with scratch_database(_SCHEMA) as database:
        for record in records:
            number = database.execute("INSERT INTO records VALUES (NULL, ?)", (orjson.dumps(record),)).lastrowid
            database.execute("INSERT INTO ranks VALUES (?, ?)", (_rank(record), number))
        for (number,) in database.execute("SELECT id FROM ranks ORDER BY rank"):
            if _is_new(database, record := _load(database, number), number):
                yield record
            else:
                counts["duplicates"] += 1


def _rank(record: Record) -> str:
    """Sorts the copy to keep first: a post before a list that repeats it, then the oldest, then the shortest URL.

    The shortest URL is likeliest to be the page itself and not its print view.
    """
    url = record["url"] or ""
    is_list = not record["is_topic"] or bool(_LIST_URL.search(url))
    day = (record["published"] or "undated")[:10]
    return f"{is_list:d} {day} {len(url):06} {url[:2000]} {record['fetched_at']}"


def _load(database: sqlite3.Connection, number: int) -> Record:
    record: Record = orjson.loads(database.execute("SELECT record FROM records WHERE id = ?", (number,)).fetchone()[0])
    return record


def _text_of(record: Record) -> str:
    return record["text"] or record["markdown"] or record["xhtml"] or ""


def _is_new(database: sqlite3.Connection, record: Record, number: int) -> bool:
    text = _text_of(record)
    if not (digits := record["fingerprint"] or fingerprint(text)) or not text:
        return True
    bands = [band << 32 | int(digits[8 * band : 8 * band + 8], 16) for band in range(_BANDS)]
    # One more band finds an exact copy even when look-alikes have filled all the other buckets.
    bands.append(exact := _BANDS << 32 | zlib.crc32(f"{record['title']}\n{text}".encode()))
    matches = database.execute(_FIND, bands).fetchall()
    votes: Counter[int] = Counter()
    for band, kept in matches:
        votes[kept] += _BANDS if band == exact else 1
    this = _Text(record["title"], text)
    for kept, _ in votes.most_common(_MAX_COMPARED):
        other = _load(database, kept)
        if _is_copy(this, _Text(other["title"], _text_of(other))):
            return False
    sizes = Counter(band for band, _ in matches)
    database.executemany("INSERT INTO bands VALUES (?, ?)", [(b, number) for b in bands if sizes[b] < _BUCKET_SIZE])
    return True


class _Text:
    def __init__(self, title: str | None, text: str) -> None:
        self.title, self.text = title or "", text

    @cached_property
    def words(self) -> tuple[Hashes, NDArray[np.bool_]]:
        return hash_words(self.text)

    @cached_property
    def shingles(self) -> Hashes:
        shingles = hash_shingles(self.words[0])
        return shingles.compress(np.append(True, shingles[1:] != shingles[:-1]))

    @cached_property
    def numbers(self) -> set[tuple[int, int, int]]:
        """Each number between its neighbours. A neighbour that is a number counts as any number."""
        words, is_number = self.words
        around = np.pad(words * ~is_number, 1)
        at = np.flatnonzero(is_number)
        return set(zip(around[at].tolist(), words[at].tolist(), around[at + 2].tolist(), strict=True))


def _is_copy(one: _Text, other: _Text) -> bool:
    """Whether `one` may be dropped for `other`, which is kept."""
    if (one.title, one.text) == (other.title, other.text):
        return True
    if _is_listed_in(one, other):
        return False
    size = min(len(one.words[0]), len(other.words[0]))
    shared = len(np.intersect1d(one.shingles, other.shingles, assume_unique=True))
    similarity = shared / (len(one.shingles) + len(other.shingles) - shared)
    if similarity < SIMILARITY or _count_changed_numbers(one, other) * WORDS_FOR_EACH_CHANGED_NUMBER > size:
        return False
    first, second = (set(hash_words(text.title)[0].tolist()) for text in (one, other))
    if first <= second or second <= first:
        return True
    # Titles that differ only in a word or two name two cases of one template; a reprint's is the same or quite new.
    if _count_changed_numbers(_Text(None, one.title), _Text(None, other.title)) or size < SHORT_WORDS:
        return similarity == 1 and size >= SHORT_WORDS // 5
    return similarity >= SIMILARITY_UNDER_OTHER_TITLE


def _is_listed_in(post: _Text, other: _Text) -> bool:
    """A list that passed for a topic page shows the post under the post's headline, and has another title itself."""
    return post.title not in other.title and post.title in set(other.text.splitlines()) - set(post.text.splitlines())


def _count_changed_numbers(one: _Text, other: _Text) -> int:
    """A reprint gains and loses passages. Yesterday's prices and today's have other numbers in the same places."""
    first, second = (
        Counter((before, after) for before, _, after in numbers)
        for numbers in (one.numbers - other.numbers, other.numbers - one.numbers)
    )
    return (first & second).total()
