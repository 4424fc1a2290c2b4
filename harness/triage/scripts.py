"""A finding's script: one for torch alone, which a child writes, and a stopgap until then."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from harness.model.inspection import ListOperands, WriteKernelScripts
from harness.model.kinds import Kind
from harness.model.outcome import Outcome
from harness.model.text import printable
from harness.model.wire import WriteScript
from harness.spec.catalog import shipped_kernel_specs
from harness.triage.cases import Cases
from harness.triage.machines import Machines
from harness.triage.trials import HANG_SECONDS
from harness.triage.words import call_lines

_STOPGAP = """\
# {heading}
# A stopgap, which needs mpsdiff. `mpsdiff repro ID --run RUN` prints a script for torch alone.
import subprocess
import sys
import tempfile

flags = [
{flags}
]
with tempfile.TemporaryDirectory() as folder:
    command = [sys.executable, "-m", "harness", "run", "--out", f"{{folder}}/run.jsonl", *flags]
    sys.exit(subprocess.run(command).returncode)
"""


class Scripts:
    """A script makes some calls in order, each named by its id. The outcome is the last one's."""

    def __init__(self, machines: Machines, cases: Cases, specs: Sequence[str]) -> None:
        self._machines = machines
        self._cases = cases
        self._specs = specs
        self._seconds = min(machines.timeout, 2 * HANG_SECONDS)
        self._written: dict[tuple[object, ...], str] = {}

    def for_torch(self, calls: Sequence[str], outcome: Outcome, thorough: bool = False) -> str:
        """Raises InputError if there is no such case, and Death if the CPU cannot run it."""
        key = (*calls, outcome.kind, outcome.detail, thorough)
        if key not in self._written:
            self._written[key] = self._machines.ask(self._request(calls, outcome, thorough))
        return self._written[key]

    def for_kernel(self, case_id: str, outcome: Outcome, kernel: str) -> list[str]:
        """One for each call of the kernel that the case makes."""
        request = self._request([case_id], outcome, thorough=False)
        return self._machines.ask(WriteKernelScripts(request, kernel, shipped_kernel_specs()))

    def described(self, case_id: str) -> list[str]:
        case = self._cases.named(case_id)
        return call_lines(case, self._machines.ask(ListOperands(case)))

    def _request(self, calls: Sequence[str], outcome: Outcome, thorough: bool) -> WriteScript:
        options = self._machines.options
        return WriteScript(
            case=self._cases.named(calls[-1]),
            device=options.device or "cpu",
            outcome=outcome,
            before=self._cases.find_all(calls[:-1]),
            imports=options.imports,
            seconds=self._seconds,
            thorough=thorough,
        )

    def stopgap(self, calls: Sequence[str], outcome: Outcome) -> str:
        """It takes no child to write, and like the other it exits 0 once the bug is fixed."""
        heading = " ".join(printable(f"{outcome.id}: {outcome.kind}").split())
        flags = "\n".join(f"    {flag!a}," for flag in self._flags(calls, outcome))
        return _STOPGAP.format(heading=heading, flags=flags)

    def _flags(self, calls: Sequence[str], outcome: Outcome) -> Iterator[str]:
        options = self._machines.options
        yield from (f"--case={each}" for each in calls)
        yield f"--device={options.device}"
        yield "--xfail=none"
        if outcome.kind is Kind.HANG:
            yield f"--timeout={self._seconds:f}"
        for path in self._specs:
            yield f"--specs={Path(path).resolve()}"
        for name in options.imports:
            yield f"--import={Path(name).resolve() if name.endswith('.py') else name}"
        if options.allow_tf32:
            yield "--allow-tf32"
        if options.metal_validation:
            yield "--metal-validation"
