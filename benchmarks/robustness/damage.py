"""Seeded damage to a file's bytes, of the kinds that disks, transfers and editors do."""

import re
from collections.abc import Callable
from random import Random

ABSURD_NUMBERS = [
    b"-1",
    b"0",
    b"99",
    b"4294967296",
    b"1e308",
    b"1e999",
    b"NaN",
    b"9" * 400,
    b"null",
    b"[]",
    b"",
]
ABSURD_FIELDS = [b"\0\0\0\0", b"\0\0\0\1", b"\x7f\xff\xff\xff", b"\xff\xff\xff\xff", b"\x80\0\0\0"]


def _stretch(data: bytearray, random: Random) -> slice:
    start = random.randrange(len(data))
    return slice(start, min(start + round(len(data) ** random.random()), len(data)))


def cut_off(data: bytearray, random: Random) -> None:
    del data[random.randrange(len(data)) :]


def flip_bits(data: bytearray, random: Random) -> None:
    for _ in range(random.choice([1, 10, 100])):
        data[random.randrange(len(data))] ^= 1 << random.randrange(8)


def blank(data: bytearray, random: Random) -> None:
    stretch = _stretch(data, random)
    data[stretch] = bytes(len(data[stretch]))


def scramble(data: bytearray, random: Random) -> None:
    stretch = _stretch(data, random)
    data[stretch] = random.randbytes(len(data[stretch]))


def lose(data: bytearray, random: Random) -> None:
    del data[_stretch(data, random)]


def repeat(data: bytearray, random: Random) -> None:
    stretch = _stretch(data, random)
    data[stretch] *= random.choice([2, 20])


def spoil_fields(data: bytearray, random: Random) -> None:
    """Sizes, counts and clocks lie at one end of a container or the other."""
    for _ in range(random.choice([1, 3, 10])):
        offset = random.randrange(min(len(data), 1500))
        start = random.choice([offset, len(data) - offset])
        data[start : start + 4] = random.choice(ABSURD_FIELDS)


def spoil_numbers(data: bytearray, random: Random) -> None:
    spans = [number.span() for number in re.finditer(rb"\d+", data)]
    for start, end in sorted(random.sample(spans, random.choice([1, 3])), reverse=True):
        data[start:end] = random.choice(ABSURD_NUMBERS)


Damage = Callable[[bytearray, Random], None]
TO_ANY: list[Damage] = [cut_off, flip_bits, blank, scramble, lose, repeat]
TO_VIDEO = [*TO_ANY, *[spoil_fields] * 3]
TO_TEXT = [*TO_ANY, *[spoil_numbers] * 3]
