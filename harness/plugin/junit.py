"""Keeps pytest's JUnit report from overwriting any file but an earlier one."""

from pathlib import Path

from harness.model.errors import InputError


def check_junit_path(report: Path, run: Path) -> None:
    """The run's file exists by now."""
    if not report.is_file():
        return
    if report.samefile(run):
        raise InputError(f"{report}: is the run's own file. Give --junitxml another name.")
    with report.open("rb") as file:
        start = file.read(1000)
    if start and b"<testsuite" not in start:
        raise InputError(f"{report}: exists, and is no JUnit report. Give --junitxml another name.")
