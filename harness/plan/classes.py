"""The classes of values that covering rows combine. A kernel is likely to treat one class alike.

In each list the first is the plainest, and decides whether the class is valid for a call.
"""

from typing import NamedTuple

REMAINDERS = ("odd", "fours", "tiles")  # no multiple of 4; of 4 to 32; of 64, or of a SIMD group


class Band(NamedTuple):
    """A class of lengths."""

    name: str
    odd: tuple[int, ...]
    fours: tuple[int, ...]
    tiles: tuple[int, ...]
    slices: tuple[int, ...]  # as a product of dimensions, which rounding up must keep in the class

    def lengths(self, remainder: str) -> tuple[int, ...]:
        found: tuple[int, ...] = getattr(self, remainder)
        return found


EMPTY = Band("empty", (0,), (0,), (0,), (0,))
ONE = Band("one", (1,), (1,), (1,), (1,))
SIMD = Band(
    "up to a SIMD group",
    odd=(9, 2, 3, 6, 7, 15, 17, 18, 31),
    fours=(8, 4, 12, 16, 20, 24),
    tiles=(32,),
    slices=(4, 2, 3, 6, 8, 12, 17),
)
THREADGROUP = Band(
    "up to a threadgroup",
    odd=(33, 50, 63, 65, 127, 129, 255, 257, 301, 513, 1023),
    fours=(36, 40, 48, 80, 96, 100, 160, 300, 1000),
    tiles=(64, 128, 192, 256, 320, 512, 768, 1024),
    slices=(33, 64, 100, 128, 257, 513, 768),
)
BEYOND = Band(
    "beyond a threadgroup",
    odd=(1025, 2049, 3001, 4097, 8193, 16385, 32767, 32769),
    fours=(1028, 1500, 2056, 5000, 10000, 20000),
    tiles=(1088, 2048, 4096, 8192, 16384, 32768, 65536),
    slices=(1025, 2048, 4097, 10000, 32769),
)
PAST_16_BITS = Band(
    "past 2^16",
    odd=(65537, 70001, 131073),
    fours=(65540, 100000),
    tiles=(65600, 131072),
    slices=(65537, 70000, 131073),
)
GROWN = (SIMD, THREADGROUP, BEYOND, PAST_16_BITS)

RANKS = ((0,), (1,), (2,), (3,), (4,), (5, 6))
PLACES = ("last", "first", "middle")  # of the axis that an op works along


class Recipes(NamedTuple):
    """A class of an operand's values."""

    names: tuple[str, ...]
    blinds: bool = False  # the results may be all NaN, saturated or alike, whatever else is wrong


VALUES = (
    Recipes(("ordinary",)),
    Recipes(("positive",)),
    Recipes(("negative",)),
    Recipes(("ties", "ascending", "descending")),
    Recipes(("thresholds", "edges")),
    Recipes(("nan", "special"), blinds=True),
    Recipes(("infinite", "masked"), blinds=True),
    Recipes(("large", "limits", "huge", "shifted", "small", "tiny", "subnormal"), blinds=True),
    Recipes(("level", "zeros", "ones", "rows"), blinds=True),
)

# The names of `{number: ...}`. Any other is a class of its own.
ORDINARY_NUMBERS = ("ordinary", "negative", "fraction")
BLINDING_NUMBERS = ("big", "greatest", "least", "inf", "-inf", "nan")

MOST_CLASSES = 7  # of one argument or size; more choices than that share them
