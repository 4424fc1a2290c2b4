"""Keeps the output folder in step with the findings, and tells the user of each once."""

import contextlib
import signal
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from harness.model.text import counted
from harness.triage import summary
from harness.triage.finding import Finding
from harness.triage.folder import OutputFolder, files_of
from harness.triage.regression import CONFTEST
from harness.triage.summary import Summary

PAGE = "index.html"
# So that writing takes a tenth of the time at most, however many findings there are.
_WORK_PER_WRITE = 10


class _Rendered(NamedTuple):
    finding: Finding
    files: dict[str, str]
    description: dict[str, Any]


class Publisher:
    def __init__(self, output: OutputFolder, about: Summary, say: Callable[[str], None]) -> None:
        self.folder = output.path
        self._output = output
        self._about = about
        self._kept: dict[str, str] = {}
        self._say = say
        self._rendered: dict[str, _Rendered] = {}  # by the name of the finding's folder
        self._told: set[str] = set()
        self._due = 0.0

    def keep(self, name: str, text: str) -> Path:
        """Writes a file that belongs to no one finding."""
        self._kept[name] = text
        return self._output.write(name, text)

    def publish(self, findings: list[Finding]) -> None:
        began = time.monotonic()
        with _uninterrupted():
            self._rendered = {name: self._render(name, each) for name, each in _named(findings)}
            self._output.hold(self._files())
        ended = time.monotonic()
        self._due = ended + _WORK_PER_WRITE * (ended - began)

    def publish_if_due(self, findings: list[Finding]) -> bool:
        is_due = time.monotonic() >= self._due
        if is_due:
            self.publish(findings)
        return is_due

    def tell(self, findings: list[Finding], only_finished: bool = False) -> None:
        for name, finding in _named(findings):
            if name not in self._told and (finding.finished or not only_finished):
                self._told.add(name)
                self._say(_account(name, finding))
        if not only_finished:
            self._say(_count(findings))

    def _render(self, name: str, finding: Finding) -> _Rendered:
        earlier = self._rendered.get(name)
        if earlier and earlier.finding is finding:
            return earlier
        files = files_of(finding)
        for_the_reader = [file for file in files if file != CONFTEST]
        return _Rendered(finding, files, self._about.described(name, finding, for_the_reader))

    def _files(self) -> dict[str, str]:
        files = dict(self._kept)
        for name, rendered in self._rendered.items():
            files |= {f"{name}/{file}": text for file, text in rendered.files.items()}
        data = self._about.data([each.description for each in self._rendered.values()])
        return files | {"findings.json": summary.as_json(data), PAGE: summary.as_page(data, files)}


def _named(findings: list[Finding]) -> Iterator[tuple[str, Finding]]:
    for number, finding in enumerate(findings, 1):
        yield finding.folder_name(number), finding


@contextlib.contextmanager
def _uninterrupted() -> Iterator[None]:
    """Ctrl-C, and a polite kill, wait until the folder is whole again."""
    before = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT, signal.SIGTERM})
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def _account(name: str, finding: Finding) -> str:
    lines = [f"{name}: {finding.title} ({len(finding.failures):,} failed)"]
    lines += [*finding.explanation, *finding.known]
    if finding.kernel:
        lines.append(f"First kernel that goes wrong: {finding.kernel}.")
    if finding.remedy:
        lines.append(f"workaround.py: {finding.remedy}")
    for python, torch, verdict in finding.appearances:
        lines.append(f"torch {torch.removesuffix(f' in {python}')} ({python}): {verdict}")
    return "\n  ".join([*lines, *finding.notes])


def _count(findings: list[Finding]) -> str:
    text = counted(len(findings), "finding")
    unfinished = sum(not each.finished for each in findings)
    return f"{text}, {unfinished:,} not finished: see --budget" if unfinished else text
