"""What is to be worked around, and what came of it."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import Enum
from fnmatch import fnmatchcase
from pathlib import Path

from harness.model.outcome import Outcome

# Kernels that the CPU lacks, or that hand their backward something in a form of the device's own.
# On the CPU, the op above them must run whole.
_WHOLE_OPS = {
    "linear_backward": "linear",
    "*lstm_mps*": "lstm",
    "max_pool2d_backward": "max_pool2d",
    "_scaled_dot_product_*": "scaled_dot_product_attention",
    "*native_batch_norm*": "batch_norm",
    "_batch_norm_*": "batch_norm",
    "cudnn_batch_norm*": "batch_norm",
    "native_layer_norm*": "layer_norm",
    "native_group_norm*": "group_norm",
    "_fused_rms_norm*": "rms_norm",
    "_embedding_bag*": "embedding_bag",
    "log_sigmoid_*ward": "log_sigmoid",
    "_weight_norm_interface*": "_weight_norm",
}


class Route(Enum):
    """The value names the function that takes it, in the file."""

    COPY = "through_copies"
    CPU = "through_the_cpu"

    @property
    def words(self) -> str:
        return "through contiguous copies" if self is Route.COPY else "through the CPU"


class Trial(Enum):
    PASSES = "Its script passes with it."
    FAILS = "Its script fails even so."
    UNTRIED = "It was not tried, since there is no script that fails without it."


@dataclass(frozen=True)
class Condition:
    """Holds in each faulty call."""

    source: str  # Python, such as `input.size(dim) > 300`
    arguments: Mapping[str, str]  # the schema's name for each one that the source mentions


Trigger = tuple[Condition, ...]


@dataclass(frozen=True)
class Subject:
    """One faulty kernel, of the forward or the backward pass."""

    # `aten.div.Tensor_mode`, or `aten.div` for all its overloads. `aten::div` will do too.
    kernels: tuple[str, ...]
    outcome: Outcome  # of the call that the script makes
    script: Path | None = None  # it fails by itself; None if there is no such script
    script_name: str = "repro.py"  # how the file refers to it
    trigger: Trigger = ()  # without one, every call is sent round
    has_odd_layout: bool = True  # False spares the trial of copies: they would change nothing

    @property
    def names(self) -> list[str]:
        """As `torch.ops` spells them."""
        dotted = (each.removeprefix("torch.ops.").replace("::", ".") for each in self.kernels)
        return list(dict.fromkeys(dotted))

    @property
    def whole_ops(self) -> list[str]:
        """Those that go to the CPU along with the kernels."""
        found = [
            f"aten.{whole}"
            for name in self.names
            for pattern, whole in _WHOLE_OPS.items()
            if fnmatchcase(name, f"aten.{pattern}") or fnmatchcase(name, f"aten.{pattern}.*")
        ]
        return list(dict.fromkeys(found))


@dataclass(frozen=True)
class Tried:
    subject: Subject
    route: Route
    trial: Trial
    output: str = ""  # the last line of a script that failed

    @property
    def sentence(self) -> str:
        subject = self.subject
        which = f"every call of {', '.join(subject.names)}"
        if subject.trigger:
            which += " that meets the trigger"
        elif self.route is Route.COPY:
            which += " that has a strided or offset operand"
        sent = f"It sends {which} {self.route.words}"
        if self.route is Route.CPU and subject.whole_ops:
            sent += f", and with it {', '.join(subject.whole_ops)}, forward and backward"
        return " ".join(filter(None, [f"{sent}.", self.trial.value, self._why]))

    @property
    def _why(self) -> str:
        if self.trial is not Trial.FAILS:
            return ""
        if self.subject.whole_ops:
            return (
                "The script calls the kernel itself, which the CPU may lack; "
                f"a model reaches it through {self.subject.whole_ops[0]}."
            )
        return f"It ends in: {self.output}" if self.output else ""


@dataclass(frozen=True)
class Workaround:
    text: str  # of workaround.py
    tried: list[Tried]  # for each subject, in order
