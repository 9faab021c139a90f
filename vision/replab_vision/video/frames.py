"""A video as a sequence of pictures."""

import operator
import os
import threading
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any, SupportsIndex, overload

import numpy as np

lazy from replab_vision.video.frame import Frame
lazy from replab_vision.video.reader import read_frames


class Frames(Sequence[np.ndarray]):
    """Upright RGB frames, each (height, width, 3) uint8, decoded when they are asked for.

    Frames are counted from the start and never sought by time, so their numbers are exact. Going forward
    carries on from the last frame, and going back starts again: a slice or a list takes one pass.
    """

    def __init__(self, video: str | PathLike[str], shown_as: str = "") -> None:
        self._path, self._name = Path(video), shown_as or Path(video).name
        self._cursor = threading.local()

    def __reduce__(self) -> tuple[Callable[..., Frames], tuple[Path, str]]:
        return Frames, (self._path, self._name)

    def __len__(self) -> int:
        return self._length

    def __iter__(self) -> Iterator[np.ndarray]:
        return (frame.rgb() for frame in self._decode())

    @overload
    def __getitem__(self, wanted: SupportsIndex) -> np.ndarray: ...
    @overload
    def __getitem__(self, wanted: slice | Sequence[int]) -> list[np.ndarray]: ...
    def __getitem__(self, wanted: Any) -> np.ndarray | list[np.ndarray]:
        if isinstance(wanted, slice):
            wanted = range(*wanted.indices(len(self)))
        if np.ndim(wanted) == 0:
            return self._frame(self._number(wanted)).rgb()
        numbers = [self._number(each) for each in wanted]
        pictures = {number: self._frame(number).rgb() for number in sorted(set(numbers))}
        return [pictures[number] for number in numbers]

    @cached_property
    def _length(self) -> int:
        """Only decoding tells, since a file's header may be wrong."""
        return sum(1 for _ in self._decode())

    def _number(self, index: SupportsIndex) -> int:
        number = operator.index(index)
        if number < 0 and -number > len(self):
            raise IndexError(f"{self._name} has no frame {number}.")
        return number + len(self) if number < 0 else number

    def _frame(self, number: int) -> Frame:
        cursor = self._cursor
        # A forked process shares its parent's place in the file, so it opens the file anew.
        if getattr(cursor, "process", None) != os.getpid() or cursor.frame.index > number:
            cursor.frames = self._decode()
            cursor.frame, cursor.process = next(cursor.frames), os.getpid()
        while cursor.frame.index < number:
            cursor.process = None  # so that the next call starts again if this fails
            frame = next(cursor.frames, None)
            if frame is None:
                raise IndexError(f"{self._name} has no frame {number}; its last is {cursor.frame.index}.")
            cursor.frame, cursor.process = frame, os.getpid()
        return cursor.frame

    def _decode(self) -> Iterator[Frame]:
        return read_frames(self._path, self._name)
