"""A snippet, or a folder of `watch`'s, as a run that holds one failed case for each faulty call."""

import contextlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timezone
from pathlib import Path
from typing import NamedTuple

from harness.model.errors import InputError
from harness.model.platform import Platform
from harness.model.wire import ChildOptions
from harness.results import faulty_call
from harness.results.run import Run
from harness.snippet.seeds import Sowing
from harness.snippet.watching import Watched, watch
from harness.spec.catalog import load_catalog
from harness.triage.cases import Cases
from harness.triage.machines import Machines


def is_from_a_program(path: Path) -> bool:
    return path.suffix == ".py" or path.name == faulty_call.FILE or path.is_dir()


class Intake(NamedTuple):
    run: Run
    specs: str  # the text of those that had to be improvised
    lost: int  # faulty calls that no case shows


@dataclass(frozen=True)
class Program:
    path: Path
    specs: Sequence[str]
    child: ChildOptions
    pythons: Sequence[str]
    timeout: float

    def take_in(self, say: Callable[[str], None]) -> Intake:
        faulty, every = self._calls()
        cases = Cases(load_catalog(self.specs), None)
        child = replace(self.child, device=faulty[0].platform.device) if faulty else self.child
        with contextlib.closing(Machines(child, self.pythons, self.timeout)) as machines:
            machines.launch()
            machines.start(faulty[0].platform.torch if faulty else "")
            if machines.platform is None:
                raise InputError(
                    f"{self.path}: its calls need the {child.device} device, which is not here. "
                    "Triage it on the machine where it fails."
                )
            sowing = Sowing(cases, machines.on_the_device)
            lost = 0
            for call in faulty:
                say(f"{call.case.op}: {call.outcome.kind}, at {call.site.place}")
                if not (call.outcome.kind and sowing.add(call.case, call.outcome.kind)):
                    lost += 1
                    say(f"  {_DOES_NOT_RECUR}")
            for case in every:
                if case.op not in {each.case.op for each in faulty}:
                    sowing.add_if_it_fails(case)
            seeds = sowing.seeds
            run = self._empty_run(seeds.platform or machines.platform)
        return Intake(replace(run, outcomes=seeds.failures), seeds.specs, lost)

    def _calls(self) -> Watched:
        """A call may fail only under another torch, so with `--python` they are all kept."""
        path = self.path
        if not path.exists():
            raise InputError(f"{path}: no such file. Check the path.")
        if path.suffix == ".py" and not path.is_dir():
            return watch(path, self.child.device, self.timeout, captures=bool(self.pythons))
        faulty = faulty_call.read_calls(path if path.is_dir() else path.parent)
        if not faulty:
            raise InputError(
                f"{path}: holds no {faulty_call.FILE}. Give a run, a Python file, "
                "or a folder in which `mpsdiff watch` has left a finding."
            )
        return Watched(faulty, [])

    def _empty_run(self, platform: Platform) -> Run:
        now = datetime.now(timezone.utc).isoformat(timespec="seconds")
        return Run(self.path, platform, now, {}, "", [], ended=now)


_DOES_NOT_RECUR = (
    "It does not fail here by itself. It may need earlier calls, or more of your values than are "
    "kept: `mpsdiff watch` writes a script that has them."
)
