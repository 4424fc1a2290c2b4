"""Traces the ops of a catalog in a child, and keeps the traces in the user's cache folder."""

import contextlib
import json
import re
import sys
import tempfile
from collections.abc import Collection
from pathlib import Path
from typing import Any

from harness import __version__
from harness.isolation.child import Death
from harness.isolation.runner import Runner
from harness.model.paths import cache_folder
from harness.model.trace import Trace
from harness.model.wire import ReadNativeFunctions, TraceCases
from harness.plan.planner import validate
from harness.plan.probes import probes
from harness.spec.catalog import Catalog
from harness.spec.native_functions import NativeFunctions

# A user's own module may change under an unchanged spec.
_FIXED_CODE = (
    "torch",
    "operator",
    "mpsdiff",
)


class Tracer:
    def __init__(self, runner: Runner, catalog: Catalog) -> None:
        self.runner, self.catalog = runner, catalog
        self.kernels = NativeFunctions(runner.ask(ReadNativeFunctions()))
        self.platform = runner.platform()
        self.on_mps = self.platform.device == "mps"
        self.died: list[str] = []  # cases that killed the child, and so are in no trace
        # The macOS version is part of it, since MPS chooses its paths by that.
        where = f"mps-{self.platform.macos}-{self.platform.build}" if self.on_mps else "cpu"
        name = re.sub(r"[^\w.+-]", "_", f"{__version__}-torch-{self.platform.torch}-{where}")
        self._path = cache_folder() / f"traces-{name}.json"

    def traces(self, ops: Collection[str]) -> dict[str, Trace]:
        keys = {op: f"{op} {self.catalog.digest([op])}" for op in ops}
        cached = self._read()
        found = {op: cached[key] for op, key in keys.items() if key in cached}
        fresh: dict[str, Trace] = {}
        try:
            for op in _with_progress([op for op in ops if op not in found]):
                deaths = len(self.died)
                found[op] = self._trace(op)
                fixed = all(
                    spec.call.partition(".")[0] in _FIXED_CODE for spec in self.catalog.ops[op]
                )
                if fixed and len(self.died) == deaths:
                    fresh[keys[op]] = found[op]
        finally:  # an interrupted trace goes on where it stopped
            if fresh:
                self._write(fresh)
        return {op: found[op] for op in ops}

    def _trace(self, op: str) -> Trace:
        validate(self.catalog.ops[op])
        cases, with_kernels = list(probes(self.catalog.ops[op])), frozenset(self.kernels.overloads)
        with contextlib.suppress(Death):
            return dict(self.runner.ask(TraceCases(cases, with_kernels)))
        # One by one, as far as the first that kills the child: each death costs an import of torch.
        survivors = []
        for case in cases:
            try:
                self.runner.ask(TraceCases([case], with_kernels))
            except Death:
                self.died.append(case.id)
                break
            survivors.append(case)
        try:
            return dict(self.runner.ask(TraceCases(survivors, with_kernels)))
        except Death:
            return {}

    def _read(self) -> dict[str, Any]:
        try:
            cached = json.loads(self._path.read_bytes())
        except (OSError, ValueError):
            return {}
        if not isinstance(cached, dict):
            return {}
        return {key: each for key, each in cached.items() if isinstance(each, dict)}

    def _write(self, fresh: dict[str, Trace]) -> None:
        """An op keeps its latest trace alone. A cache that cannot be written only costs time."""
        ops = {key.partition(" ")[0] for key in fresh}
        kept = {
            key: trace for key, trace in self._read().items() if key.partition(" ")[0] not in ops
        }
        with contextlib.suppress(OSError):
            self._path.parent.mkdir(parents=True, exist_ok=True)
            with tempfile.TemporaryDirectory(dir=self._path.parent) as folder:
                draft = Path(folder, self._path.name)
                draft.write_text(json.dumps(kept | fresh), encoding="utf-8")
                draft.replace(self._path)


def _with_progress(ops: list[str]) -> Any:
    if not ops or not sys.stderr.isatty():
        return ops
    from tqdm import tqdm

    return tqdm(ops, desc="tracing, once for this torch", unit="op", leave=False)
