"""Number the distinct values among millions of whole numbers or texts."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from slopewise.numerics.gram import Indices
from slopewise.numerics.kernel import Kernel, helper
from slopewise.numerics.runs import Map, runs_of

MIXER = 0x2545F4914F6CDD1D  # an odd number whose products scatter their high bits
HIGH_BITS = -0x7F7F7F7F7F7F7F80  # that of each byte, which no ASCII letter sets
LONGEST_TEXT = 80  # bytes
RUN = 1 << 16  # texts at a time, so that their hashes stay in the cache


class Numbering:
    """A hash table that numbers whole numbers in the order in which they are first met."""

    def __init__(self) -> None:
        self.size = 0
        self._numbers = np.zeros(8, np.int64)
        self._slots = np.full(16, -1, np.int32)  # twice as many, so that searches are short

    @property
    def numbers(self) -> Indices:
        return self._numbers[: self.size]

    def codes(self, numbers: Indices, add: bool) -> NDArray[np.int32]:
        """Each number's place, or −1 for a new one that is not to be added."""
        codes, done = np.empty(len(numbers), np.int32), 0
        numbers = _read_only(np.ascontiguousarray(numbers))
        while True:
            arguments = numbers[done:], add, self.size, self._numbers, self._slots, codes[done:]
            count, size = _look_up(*arguments, steps=len(numbers) / 3)
            done += count
            if add:
                self.size = size
            if done == len(numbers):
                return codes
            known, room = self.numbers, len(self._numbers) * (8 if size < 1 << 18 else 2)
            self._numbers, self._slots = np.zeros(room, np.int64), np.full(2 * room, -1, np.int32)
            self.size = 0
            self.codes(known, add=True)


@Kernel
def _look_up(
    numbers: Indices,
    add: bool,
    used: int,
    known: Indices,
    slots: NDArray[np.int32],
    codes: NDArray[np.int32],
) -> tuple[int, int]:
    """Returns how many were looked up before the table was full, and how many it then holds."""
    mask = len(slots) - 1
    for r in range(len(numbers)):
        number = numbers[r]
        if r and number == numbers[r - 1]:
            codes[r] = codes[r - 1]
            continue
        slot = ((number ^ number >> 29) * MIXER >> 32) & mask
        while slots[slot] >= 0 and known[slots[slot]] != number:
            slot = (slot + 1) & mask
        if add and slots[slot] < 0:
            if used == len(known):
                return r, used
            slots[slot], known[used] = used, number
            used += 1
        codes[r] = slots[slot]
    return len(numbers), used


def number_integers(values: NDArray[Any], map: Map) -> tuple[NDArray[np.int32], Indices]:
    """Each value's place among the distinct ones, and those."""
    runs = runs_of(len(values), len(values))
    least = min(map(lambda run: int(values[run].min()), runs))
    codes, present = np.empty(len(values), np.int32), np.zeros(len(values), np.bool_)

    def mark(run: slice) -> int:
        own = _read_only(np.ascontiguousarray(values[run], np.int64))
        return _mark(len(own), own, least, codes[run], present, steps=len(values) / 10)

    def renumber(run: slice) -> None:
        _renumber(len(codes[run]), codes[run], places, steps=len(codes) / 10)

    # Values that lie close together can index a table as they are.
    if (span := max(map(mark, runs))) > len(values):
        numbering = Numbering()
        return numbering.codes(values.astype(np.int64, copy=False), add=True), numbering.numbers
    used = np.flatnonzero(present[:span])
    if len(used) < span:
        places = np.cumsum(present[:span], dtype=np.int32) - np.int32(1)
        list(map(renumber, runs))
    return codes, used + least


@Kernel
def _mark(
    size: int, values: Indices, least: int, codes: NDArray[np.int32], present: NDArray[np.bool_]
) -> int:
    """How far the values reach from the least, or more than `present` holds if they overrun it."""
    span = 0
    for r in range(size):
        code = values[r] - least
        if code < 0 or code >= len(present):
            return len(present) + 1
        codes[r] = code
        if not present[np.uint64(code)]:  # threads can share what they only read
            present[np.uint64(code)], span = True, max(span, code + 1)
    return span


@Kernel
def _renumber(size: int, codes: NDArray[np.int32], places: NDArray[np.int32]) -> None:
    for r in range(size):
        codes[r] = places[np.uint32(codes[r])]


def number_texts(
    offsets: Indices, letters: NDArray[np.uint8], missing: NDArray[np.bool_] | None
) -> tuple[NDArray[np.int32], Indices, bool] | None:
    """Each text's code, the first row with each code, and whether all the letters are ASCII.

    Texts are numbered by their hashes, and then compared. None says that two shared a hash, or
    that some are too long for this to be quick.
    """
    if len(letters) < 8:
        return None
    size, offsets = len(offsets) - 1, _read_only(offsets)
    words = _read_only(np.ndarray(len(letters) - 7, "<i8", letters, strides=(1,)))  # overlapping
    if offsets[0] < 0 or offsets[-1] > len(letters):
        raise ValueError("The offsets of texts must lie among their letters.")
    numbering, codes, keys = Numbering(), np.full(size, -1, np.int32), np.empty(RUN, np.int64)
    is_ascii, longest = True, 0
    for start in range(0, size, RUN):
        count = min(RUN, size - start)
        bits, length = _hash_texts(count, offsets[start:], words, keys, steps=size)
        is_ascii, longest = is_ascii and not bits & HIGH_BITS, max(longest, length)
        if longest > LONGEST_TEXT:
            return None
        rows = slice(count) if missing is None else np.flatnonzero(~missing[start : start + count])
        codes[start:][rows] = numbering.codes(keys[rows], add=True)
    firsts = np.empty(numbering.size, np.int64)
    texts = np.empty((numbering.size, 2 + (longest - 1) // 8 if longest > 7 else 0), np.int64)
    if not _find_firsts(size, offsets, words, codes, firsts, texts, steps=size):
        return None
    return codes, firsts, is_ascii


def _read_only(array: NDArray[Any]) -> NDArray[Any]:
    """One type of array, whoever owns it, so that a kernel is compiled once."""
    view = array.view()
    view.flags.writeable = False
    return view


@helper
def _word(words: Indices, start: int, count: int) -> int:
    """Up to eight letters as a number. No letter past the end of them all is read."""
    at = min(start, len(words) - 1)
    word = words[np.uint64(at)] >> 8 * min(start - at, 7)
    return word if count >= 8 else word & ((1 << 8 * count) - 1)


@Kernel
def _hash_texts(size: int, offsets: Indices, words: Indices, keys: Indices) -> tuple[int, int]:
    """A text of under eight letters is its own key. Returns all bits set, and the most letters."""
    bits = longest = 0
    for r in range(size):
        start, stop = offsets[r], offsets[r + 1]
        word = _word(words, start, stop - start)
        key = word ^ (stop - start) << 56
        bits, longest = bits | word, max(longest, stop - start)
        while start + 8 < stop:
            start += 8
            word, key = _word(words, start, stop - start), key * MIXER
            key, bits = (key ^ key >> 29) * MIXER + word, bits | word
        keys[r] = key
    return bits, longest


@Kernel
def _find_firsts(
    size: int,
    offsets: Indices,
    words: Indices,
    codes: NDArray[np.int32],
    firsts: Indices,
    texts: Indices,
) -> bool:
    """Returns false if a text differs from the first with its code, which is copied to `texts`."""
    found = difference = 0
    for r in range(size):
        code, start, stop = codes[r], offsets[r], offsets[r + 1]
        is_first = code == found
        if is_first:
            firsts[found] = r
            found += 1
        for j in range(texts.shape[1] if code >= 0 else 0):
            at = min(start + 8 * (j - 1), stop)
            word = _word(words, at, stop - at) if j else stop - start
            if is_first:
                texts[code, j] = word
            difference |= texts[np.uint32(code), j] ^ word
    return difference == 0
