"""The text of `workaround.py`: a heading, the code of `runtime.py`, and a rule for each kernel."""

import textwrap
from collections.abc import Iterator, Sequence
from pathlib import Path

from harness.model.platform import Platform
from harness.model.text import printable
from harness.workaround.choice import Condition, Route, Tried

FILE = "workaround.py"
_RUNTIME = Path(__file__).with_name("runtime.py")
_WIDTH = 98
_HEADING = """\
Works around faulty kernels of torch. It needs only torch. Put it beside your program, and write
`import workaround` before the model runs. Each rule at the end says when it can be deleted."""


def workaround_text(rules: Sequence[Tried], platform: Platform) -> str:
    _, _, runtime = _RUNTIME.read_text(encoding="utf-8").partition("\n\n")
    seen = f"torch_version={platform.torch!a}, macos={platform.macos!a}"
    blocks = [
        "\n".join([*_comment(_HEADING), *_comment(f"The faults were seen on {platform.label}.")]),
        f"{runtime}\n\nwarn_unless_seen_on({seen})",
        *("\n".join(_rule(each, platform.device)) for each in rules),
    ]
    return "\n\n".join(blocks) + "\n"


def _rule(tried: Tried, device: str) -> Iterator[str]:
    subject = tried.subject
    kind = subject.outcome.kind
    yield from _comment(f"{subject.names[0]} {kind.deed if kind else 'fails'}.")
    yield from _comment(tried.sentence)
    if subject.script:
        script = f"the finding's script, {subject.script_name},"
        yield from _comment(f"Delete it once {script} exits 0 without it.")
    else:
        yield from _comment("Delete it once `mpsdiff watch` finds no fault without it.")
    names = subject.names + (subject.whole_ops if tried.route is Route.CPU else [])
    call = f"{names!a}, {device!a}, {tried.route.value}"
    if not subject.trigger:
        yield f"reroute({call})"
        return
    yield "reroute("
    yield f"    {call},"
    yield from (f"    {_condition(each)}," for each in subject.trigger)
    yield ")"


def _condition(condition: Condition) -> str:
    names = condition.arguments
    return f"when({list(names.values())!a}, lambda {', '.join(names)}: {condition.source})"


def _comment(text: str) -> list[str]:
    lines = textwrap.wrap(" ".join(printable(text).split()), _WIDTH, break_on_hyphens=False)
    return [f"# {line}" for line in lines]
