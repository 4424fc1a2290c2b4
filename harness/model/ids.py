"""Case ids: `op/check/dtype/axis:label/...`, with the choices that differ from the defaults."""

import re
from collections.abc import Mapping
from functools import lru_cache
from typing import NamedTuple

from harness.model.errors import InputError

EXIT_CHECK = "exit"  # no planned case has it: it names a child's crash at exit
WATCHED = "watched"  # the variant of a call that a watched program made
PARTIAL = "partial"  # in the selection of a watched run that left out some of its program
MAX_LENGTH = 2000

OP_NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_.]*\Z")
_STEP = re.compile(r"([A-Za-z_][A-Za-z0-9_.]*):([A-Za-z0-9_.:+-]+)\Z")
_FIRST = {"variant": 0, "example": 1, "error": 1}

Point = Mapping[str, str]  # axis -> label


class Cell(NamedTuple):
    op: str
    dtype: str

    def __str__(self) -> str:
        return f"{self.op}/{self.dtype}"

    @classmethod
    def named(cls, text: str) -> "Cell":
        op, _, dtype = text.partition("/")
        return cls(op, dtype)


class CaseId(NamedTuple):
    op: str
    check: str
    dtype: str
    point: Point

    def __str__(self) -> str:
        axes = sorted(self.point, key=lambda axis: (_FIRST.get(axis, 2), axis))
        return "/".join(
            [self.op, self.check, self.dtype, *(f"{axis}:{self.point[axis]}" for axis in axes)]
        )

    def changed(self, changes: Mapping[str, str | None]) -> "CaseId":
        """This id with other labels. `check` and `dtype` are axes too; None restores a default."""
        point = {
            axis: label for axis, label in {**self.point, **changes}.items() if label is not None
        }
        return CaseId(
            self.op, point.pop("check", self.check), point.pop("dtype", self.dtype), point
        )


def parse_id(text: str) -> CaseId:
    parts = text.split("/")
    steps = [_STEP.match(part) for part in parts[3:]] if len(text) <= MAX_LENGTH else [None]
    point = {step[1]: step[2] for step in steps if step}
    if len(parts) < 3 or not OP_NAME.match(parts[0]) or len(point) != len(steps):
        raise InputError(
            f"{text[:200]!r} is not a case id. "
            "An id reads op/check/dtype/axis:label/..., with each axis once; "
            "`mpsdiff list` prints them."
        )
    return CaseId(parts[0], parts[1], parts[2], point)


# A run holds millions of ids, which its reader has checked. These take a part of one, quickly.


def trusted_id(text: str) -> CaseId:
    op, check, dtype, *steps = text.split("/")
    labelled = (step.partition(":") for step in steps)
    return CaseId(op, check, dtype, {axis: label for axis, _, label in labelled})


def op_of(text: str) -> str:
    """Also of a cell's name, or of a glob over ids."""
    return text.partition("/")[0]


def check_of(text: str) -> str:
    return text.split("/", 2)[1]


def cell_of(text: str) -> Cell:
    parts = text.split("/", 3)
    return Cell(parts[0], parts[2])


def has_axis(text: str, axis: str) -> bool:
    """Also of a glob over ids."""
    return f"/{axis}:" in text


def without_axis(text: str, axis: str) -> str:
    return "/".join(part for part in text.split("/") if not part.startswith(f"{axis}:"))


def axis_of(argument: str) -> str:
    """An argument's axis is its name, but for the two names that are facts of every case."""
    return f"{argument}.argument" if argument in ("dtype", "size") else argument


def label_items(label: str) -> list[str]:
    """Those of a list, such as `0_2`. A list of one is written `0_`."""
    return label.removesuffix("_").split("_")


def shape_label(shape: tuple[int, ...]) -> str:
    return "x".join(map(str, shape)) or "scalar"


@lru_cache(maxsize=1024)  # planning asks for the same few, millions of times
def parse_shape(label: str) -> tuple[int, ...] | None:
    if label == "scalar":
        return ()
    if not re.fullmatch(r"[0-9]{1,15}(x[0-9]{1,15})*", label):
        return None
    return tuple(map(int, label.split("x")))
