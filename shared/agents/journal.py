"""Follows a JSON Lines file that an agent appends to."""

import os
from typing import BinaryIO

_FIRST_LOOK = 1 << 16
_FARTHEST_BACK = 1 << 22


class Journal:
    def __init__(self, path: str, turn_start: bytes) -> None:
        """Nothing before the last line that contains `turn_start` is needed."""
        self._path, self._turn_start = path, turn_start
        self._inode, self._offset = 0, 0

    def news(self) -> tuple[list[bytes], bool]:
        """The whole lines added since the last call, and whether they follow on from those that it gave."""
        with open(self._path, "rb") as file:
            status = os.fstat(file.fileno())
            follows = status.st_ino == self._inode and 0 <= status.st_size - self._offset <= _FARTHEST_BACK
            if not follows:
                self._inode, self._offset = status.st_ino, self._last_turn(file, status.st_size)
            file.seek(self._offset)
            *lines, _unfinished = file.read(status.st_size - self._offset).split(b"\n")
        self._offset += sum(map(len, lines)) + len(lines)
        return lines, follows

    def _last_turn(self, file: BinaryIO, size: int) -> int:
        span = _FIRST_LOOK
        while True:
            start = file.seek(max(0, size - span))
            tail = file.read(size - start)
            before = tail.rfind(b"\n", 0, max(0, tail.rfind(self._turn_start)))
            if before >= 0 or start == 0:
                return start + before + 1
            if span >= _FARTHEST_BACK:
                return start + tail.find(b"\n") + 1
            span *= 4
