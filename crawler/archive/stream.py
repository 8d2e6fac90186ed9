"""A window on an archive's unpacked bytes, which knows the place in the file of each of them."""

import re
from collections import deque
from collections.abc import Iterator
from typing import IO

from mainblock.crawler.archive.compression import Fault, Place, Unpacked, find_codec, read_members, read_plain

_STEP_BYTES = 2**18


class Stream:
    """Look ahead with `fill` and `buffer`, then `drop` what is done with. The bytes stop at each `fault`."""

    def __init__(self, file: IO[bytes], name: str, record_start: re.Pattern[bytes], place: Place) -> None:
        self._file = file
        self._record_start = record_start
        self.codec = find_codec(file, name)
        self.seek(place)

    def seek(self, place: Place) -> None:
        self._pieces: Iterator[Unpacked | Fault]
        self.pass_fault()
        if self.codec is None:
            self._pieces = read_plain(self._file, place.inner)
        else:
            self._pieces = read_members(self._file, self.codec, place.member, self._record_start)
            self.drop(place.inner)

    def pass_fault(self) -> None:
        """Forget the bytes before the fault, and go on behind it."""
        self.buffer = bytearray()
        self.fault: Fault | None = None
        self._dropped = 0
        self._checked = 0
        self._places: deque[tuple[int, Place]] = deque()  # where each piece in the buffer ends

    def fill(self, size: int) -> bool:
        """Try to have `size` bytes in the buffer."""
        while len(self.buffer) < size:
            if self.fault or (piece := next(self._pieces, None)) is None:
                return False
            if isinstance(piece, Fault):
                self.fault = piece
                return False
            if piece.data:
                self.buffer += piece.data
                member, inner = piece.place
                self._places.append((self._dropped + len(self.buffer), Place(member, inner + len(piece.data))))
            if piece.is_checked:
                self._checked = self._dropped + len(self.buffer)
        return True

    def drop(self, size: int) -> bool:
        """Try to move on by `size` bytes, however many, in constant memory."""
        while size and self.fill(1):
            step = min(size, len(self.buffer))
            del self.buffer[:step]
            self._dropped += step
            size -= step
            while self._places and self._places[0][0] <= self._dropped:
                self._places.popleft()
        return size == 0

    def drop_until(self, pattern: re.Pattern[bytes], longest: int) -> None:
        """Move on to the next match, which is at most `longest` bytes long, or to the end of the bytes."""
        while True:
            more = self.fill(_STEP_BYTES)
            if match := pattern.search(self.buffer):
                self.drop(match.start())
                return
            self.drop(len(self.buffer) - longest if more else len(self.buffer))
            if not more:
                return

    def slice(self, start: int, stop: int) -> bytes:
        return bytes(memoryview(self.buffer)[start:stop])

    def is_checked(self, size: int) -> bool:
        """Whether the compression's own checksum has vouched for the next `size` bytes."""
        return self._dropped + size <= self._checked

    @property
    def place(self) -> Place:
        """The place of the buffer's first byte, which must be there."""
        end, (member, inner) = self._places[0]
        return Place(member, inner + self._dropped - end)
