"""`pytest -p harness.watch.plugin --mpsdiff-watch` marks each test in which an op goes wrong."""

import contextlib
import shlex
import tempfile
from collections.abc import Generator, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest

from harness.model.errors import Exit, InputError
from harness.model.paths import shown
from harness.model.text import counted, printable
from harness.watch.settings import FLAGS, WatchSettings, watch_settings_from

if TYPE_CHECKING:
    from harness.expectations.entry import Entry
    from harness.expectations.lists import Lists
    from harness.watch.alarms import Meeting
    from harness.watch.report import Report
    from harness.watch.watcher import Watcher

_FOLDER = "mpsdiff_watch_folder"  # among what xdist hands to a worker
_OWN_FAILURE = "mpsdiff_own_failure"  # on a test's report, which xdist hands back whole
_SELECTING_OPTIONS = ("keyword", "markexpr", "deselect", "lf", "stepwise")
_FLAGS = {name: keywords for name, keywords in FLAGS.items() if name != "screen"}


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("mpsdiff watch")
    group.addoption(
        "--mpsdiff-watch",
        action="store_true",
        help="check every op that the tests run on the device",
    )
    group.addoption(
        "--mpsdiff-xfail",
        dest="mpsdiff_watch_xfail",
        metavar="DIR|none",
        help="lists to lay over the shipped ones (default: ./xfail), or none at all",
    )
    for name, keywords in _FLAGS.items():
        group.addoption(f"--mpsdiff-{name}", dest=_option(name), **keywords)


def pytest_configure(config: pytest.Config) -> None:
    if config.getoption("mpsdiff_watch") and not config.getoption("collectonly"):
        with _as_usage_error():
            plugin = _WatchPlugin(config, _settings(config), _lists(config))
        config.pluginmanager.register(plugin, "mpsdiff-watch")


def _option(flag: str) -> str:
    """The plugin that runs specs has options named `mpsdiff_device` and the like."""
    return f"mpsdiff_watch_{flag.replace('-', '_')}"


def _settings(config: pytest.Config) -> WatchSettings:
    """Tests are not run twice, so they are always screened."""
    given = {name.replace("-", "_"): config.getoption(_option(name)) for name in _FLAGS}
    return watch_settings_from(given | {"screen": True})


def _lists(config: pytest.Config) -> "Lists":
    from harness.expectations.lists import list_folders, load_lists
    from harness.plugin.project import project_defaults

    named = config.getoption(_option("xfail")) or project_defaults().get("xfail")
    return load_lists(list_folders(named))


@contextlib.contextmanager
def _as_usage_error() -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise pytest.UsageError(str(error)) from None


class _WatchPlugin:
    """Watches only after collection, so that a conftest can set what torch reads as it loads.

    Each process that runs tests keeps a journal, and the one that the user started reports on all.
    """

    def __init__(self, config: pytest.Config, settings: WatchSettings, lists: "Lists") -> None:
        self.config = config
        self.settings = settings
        self.lists = lists
        self.watcher: Watcher | None = None
        self.report: Report | None = None
        self.is_worker = hasattr(config, "workerinput")
        if self.is_worker:
            self.folder = Path(config.workerinput[_FOLDER])  # type: ignore[attr-defined]
        else:
            folder = tempfile.TemporaryDirectory(prefix="mpsdiff-watch-")
            config.add_cleanup(folder.cleanup)
            self.folder = Path(folder.name)

    @pytest.hookimpl(optionalhook=True)
    def pytest_configure_node(self, node: Any) -> None:
        """A worker has no way to refuse an absent device, so that is asked here."""
        from harness.isolation.runner import Runner
        from harness.model.wire import ChildOptions

        if self.settings.device and not any(self.folder.iterdir()):
            with _as_usage_error(), Runner(ChildOptions(self.settings.device)) as runner:
                runner.platform()
            (self.folder / "device-is-present").touch()
        node.workerinput[_FOLDER] = str(self.folder)

    @pytest.hookimpl(wrapper=True)
    def pytest_runtestloop(self, session: pytest.Session) -> Generator[None, Any, Any]:
        if not session.items:  # as in xdist's controller
            return (yield)
        with contextlib.ExitStack() as stack:
            with _as_usage_error():
                self._begin(stack)
            return (yield)

    def _begin(self, stack: contextlib.ExitStack) -> None:
        from harness.execution.device import present_device
        from harness.watch import supervisor
        from harness.watch.context import detected_platform, recording
        from harness.watch.known import Acquaintance

        device = present_device(self.settings.device)
        platform = detected_platform(device)
        self.folder.mkdir(parents=True, exist_ok=True)  # a worker may be on another machine
        folder = Path(tempfile.mkdtemp(prefix="journal-", dir=self.folder))
        if not self.is_worker:  # a worker's death is the controller's to report
            stack.enter_context(supervisor.sentinel(folder, self.settings, platform))
        self.watcher = stack.enter_context(recording(folder, device.name, self.settings.duties))
        self.watcher.journal.write("platform", platform)
        self.watcher.alarms.lists = Acquaintance(self.lists, platform)

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_setup(self) -> None:
        if self.watcher:
            self.watcher.begin_anew()

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_makereport(self) -> Generator[None, pytest.TestReport, pytest.TestReport]:
        """What a fixture met counts for its test."""
        report = yield
        if self.watcher and not (report.when == "setup" and report.passed):
            _mark(report, self.watcher.alarms.take_meetings())
        return report

    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        from harness.watch.report import joint_report

        if self.is_worker:
            return
        self.report = joint_report(sorted(self.folder.glob("journal-*")), self.settings)
        if self.report:
            self.report.write(is_partial=_leaves_out_tests(session))
            # A test may well make a NaN, or fail by itself: pytest's code says what matters.
            is_telling = self.report.exit_code in (Exit.UNEXPECTED, Exit.NOTHING_SELECTED)
            if is_telling and session.exitstatus == Exit.OK:
                session.exitstatus = int(self.report.exit_code)

    def pytest_terminal_summary(self, terminalreporter: Any) -> None:
        from harness.watch.folders import RUN

        if not self.report:
            return
        terminalreporter.section("mpsdiff watch")
        terminalreporter.write_line(self.report.text)
        for line in _own_failures(terminalreporter.stats.get("xfailed", [])):
            terminalreporter.write_line(line)
        if self.report.findings and self.report.out:
            run = shlex.quote(shown(self.report.out / RUN))
            command = f"mpsdiff xfail update {run} --write"
            terminalreporter.write_line(f"To expect these faults from now on: {command}")
        for entry in self._entries_that_pass(self.report):
            terminalreporter.write_line(
                f"note: the calls of {entry.place} are right here. To retire it, run all the tests "
                f"with --mpsdiff-out, and give {RUN} to `mpsdiff xfail update`."
            )

    def _entries_that_pass(self, report: "Report") -> "list[Entry]":
        from harness.expectations.verdict import Tally

        tally = Tally(self.lists.for_platform(report.platform))
        for outcome in report.record.outcomes:
            tally.add(outcome)
        return [entry for entry in tally.passing_entries() if entry.is_strict]


def _leaves_out_tests(session: pytest.Session) -> bool:
    """A folder is taken for the whole suite, as in `pytest tests`."""
    config = session.config
    selects = any(config.getoption(name, None) for name in _SELECTING_OPTIONS)
    names_files = any(".py" in each for each in config.args)
    ended_early = session.exitstatus == pytest.ExitCode.INTERRUPTED or session.shouldfail
    return selects or names_files or bool(ended_early)


def _mark(report: pytest.TestReport, meetings: "list[Meeting]") -> None:
    """A new fault fails the test. Listed ones alone make it an expected failure, even if it
    failed by itself: it computed with wrong numbers."""
    news = "\n".join(f"mpsdiff: {each.headline}" for each in meetings if each.excuse is None)
    if news and report.failed:
        report.sections.append(("mpsdiff watch", news))
    elif news and not report.skipped:
        report.outcome, report.longrepr = "failed", news
        vars(report).pop("wasxfail", None)
    elif meetings and not news and report.when != "teardown" and not report.skipped:
        if report.failed:
            setattr(report, _OWN_FAILURE, _error_line(report))
        report.outcome = "skipped"
        report.wasxfail = "; ".join(f"{each.headline}: {each.excuse}" for each in meetings)


def _error_line(report: pytest.TestReport) -> str:
    crash = getattr(report.longrepr, "reprcrash", None)
    message: str = crash.message if crash else report.longreprtext
    return message.partition("\n")[0]


def _own_failures(excused: list[pytest.TestReport]) -> Iterator[str]:
    """Only a reader can tell whether the listed fault made these fail."""
    failed = [each for each in excused if hasattr(each, _OWN_FAILURE)]
    if failed:
        yield f"Excused by a listed fault, {counted(len(failed), 'test')} also failed:"
    for report in failed:
        yield printable(f"   {report.nodeid}: {getattr(report, _OWN_FAILURE)}")
