"""`pytest -p harness.watch.plugin --mpsdiff-watch` fails a test in which an op goes wrong."""

import contextlib
from collections.abc import Generator
from typing import TYPE_CHECKING, Any

import pytest

from harness.model.errors import Exit, InputError
from harness.watch.settings import FLAGS

if TYPE_CHECKING:
    from harness.watch.context import Watch


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("mpsdiff watch")
    group.addoption(
        "--mpsdiff-watch",
        action="store_true",
        help="check every op that the tests run on the device",
    )
    for name, keywords in FLAGS.items():
        group.addoption(f"--mpsdiff-{name}", **keywords)


def pytest_configure(config: pytest.Config) -> None:
    if not config.getoption("mpsdiff_watch"):
        return
    if config.getoption("numprocesses", None):
        raise pytest.UsageError(
            "--mpsdiff-watch writes one report from one process. Leave out -n, or pass -n 0."
        )
    config.pluginmanager.register(_WatchPlugin(config), "mpsdiff-watch")


class _WatchPlugin:
    """Watches only after collection, so that a conftest can set what torch reads as it loads."""

    def __init__(self, config: pytest.Config) -> None:
        self.config = config
        self.watch: Watch | None = None

    @pytest.hookimpl(wrapper=True)
    def pytest_runtestloop(self, session: pytest.Session) -> Generator[None, Any, Any]:
        if self.config.getoption("collectonly") or not session.items:
            return (yield)
        from harness.watch.context import Watch

        names = [flag.replace("-", "_") for flag in FLAGS]
        given = {name: self.config.getoption(f"mpsdiff_{name}") for name in names}
        with contextlib.ExitStack() as stack:
            try:
                self.watch = stack.enter_context(Watch(**given, strict=False, quiet=True))
            except InputError as error:
                raise pytest.UsageError(str(error)) from None
            return (yield)

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_call(self) -> Generator[None, Any, Any]:
        """An op fails the first test that shows its fault."""
        assert self.watch is not None
        raised = self.watch.watcher.alarms.raised
        known = len(raised)
        result = yield
        if news := list(raised.values())[known:]:
            pytest.fail("\n".join(f"mpsdiff: {alarm.headline}" for alarm in news), pytrace=False)
        return result

    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        if self.watch and session.exitstatus == Exit.OK:
            session.exitstatus = int(self.watch.report.exit_code)

    def pytest_terminal_summary(self, terminalreporter: Any) -> None:
        if self.watch:
            terminalreporter.section("mpsdiff watch")
            terminalreporter.write_line(self.watch.report.text)
