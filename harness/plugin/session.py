"""Ties the plan, the workers and the recorder into pytest's hooks, with and without xdist."""

import contextlib
import json
import os
import tempfile
from collections import defaultdict
from collections.abc import Generator
from dataclasses import replace
from pathlib import Path
from typing import Any

import pytest

from harness.expectations.lists import list_folders, load_lists
from harness.isolation.memory import MemoryBudget
from harness.isolation.runner import Runner
from harness.model import messages
from harness.model.errors import Exit, InputError, NothingSelected
from harness.model.ids import Cell
from harness.model.platform import Platform
from harness.model.text import printable
from harness.plugin import nodes
from harness.plugin.console import Console, OwnConsole
from harness.plugin.junit import check_junit_path
from harness.plugin.plans import open_plan
from harness.plugin.recorder import Recorder
from harness.plugin.settings import Settings, given_flags, settings_from
from harness.plugin.worker import Dispatch, Worker, WorkerSetup
from harness.results.writer import RunWriter

SPECS_FOLDER = "opspecs"


def activate(config: pytest.Config) -> None:
    """Does nothing in a pytest run that is not about specs."""
    handed_over = config.getoption("mpsdiff_settings")
    flags = json.loads(handed_over) if handed_over else given_flags(config.option, "mpsdiff_")
    from_workers = getattr(config, "workerinput", {}).get("mpsdiff_roots")
    roots = from_workers if from_workers is not None else [] if handed_over else _spec_roots(config)
    asked_for = (
        "harness.plugin" in config.option.plugins
        and config.args_source is not pytest.Config.ArgsSource.ARGS
    )
    if (
        not (handed_over or roots or asked_for or "specs" in flags or from_workers is not None)
        or config.option.help
    ):
        return
    try:
        settings = settings_from(flags | ({"specs": roots} if roots else {}))
        config.pluginmanager.register(
            Session(config, settings, roots, own_console=bool(handed_over)), "mpsdiff"
        )
    except InputError as error:
        if isinstance(error, NothingSelected):
            pytest.exit(str(error), error.exit_code)
        raise pytest.UsageError(printable(str(error))) from None


def _spec_roots(config: pytest.Config) -> list[str]:
    """The arguments that are YAML files, or lie in or directly above a folder named opspecs."""
    roots = []
    for argument in config.args if config.args_source is pytest.Config.ArgsSource.ARGS else ():
        path = Path(argument.partition("::")[0])
        if path.suffix.lower() in (".yaml", ".yml") or (
            path.is_dir() and SPECS_FOLDER in path.resolve().parts
        ):
            roots.append(str(path))
        elif (path / SPECS_FOLDER).is_dir():
            roots.append(str(path / SPECS_FOLDER))
    return roots


def _guard_the_junit_report(config: pytest.Config, writer: RunWriter) -> None:
    report = config.getoption("xmlpath", None)
    try:
        if report:
            check_junit_path(Path(os.path.expandvars(report)).expanduser(), writer.path)
    except InputError:
        writer.close()
        raise


class Session:
    """With `roots`, pytest finds the items in those files; without, they follow the project's tests."""

    def __init__(
        self, config: pytest.Config, settings: Settings, roots: list[str], own_console: bool
    ) -> None:
        # No file holds OpInfo's samples, so their items always come from the plan.
        self.config, self.settings, self.roots = (
            config,
            settings,
            [] if settings.selection.opinfo else roots,
        )
        self.specs_alone = own_console  # under `mpsdiff run`, no project's tests are collected
        self.recorder: Recorder | None = None
        self.worker: Worker | None = None
        self._session: pytest.Session | None = None
        self._retried: set[str] = set()
        given = getattr(config, "workerinput", None)
        runs = not config.getoption("collectonly")
        distributes = (
            given is None
            and config.getoption("dist", "no") != "no"
            and bool(config.getoption("tx", None))
        )
        setup = WorkerSetup(**given["mpsdiff_orders"]) if given else WorkerSetup()
        # The child imports torch while the specs are read.
        runner = self._runner(setup, given) if runs and not distributes else None
        self.lists = load_lists(list_folders(settings.xfail))
        cleanup = contextlib.ExitStack()
        config.add_cleanup(cleanup.close)
        self.plan = open_plan(settings, cleanup)
        self.passes = nodes.passes(self.plan, breadth_first=settings.budget is not None)
        if runs and given is None:
            self.recorder = Recorder(
                settings, self.plan, self.lists, (OwnConsole if own_console else Console)(config)
            )
            config.add_cleanup(self.recorder.writer.close)
            _guard_the_junit_report(config, self.recorder.writer)
            setup = self.recorder.setup
        if runner:
            self.worker = Worker(settings, self.plan, self.lists, runner, setup)
            if self.recorder:
                self.worker.record = self.recorder.add
                self.worker.announce = self._admit
            config.pluginmanager.register(self.worker, nodes.WORKER)
        elif runs:
            folder = tempfile.TemporaryDirectory(prefix="mpsdiff-")
            config.add_cleanup(folder.cleanup)
            self.setup = replace(setup, folder=folder.name)
        self._cells_by_op: dict[str, list[Cell]] = defaultdict(list)
        for cell in self.plan.cells:
            self._cells_by_op[cell.op].append(cell)

    def _runner(self, setup: WorkerSetup, given: dict[str, Any] | None) -> Runner:
        shares = (
            given and setup.folder and os.path.isdir(setup.folder)
        )  # a remote worker has its machine to itself
        workers, folder = (
            (given["workercount"], Path(setup.folder))
            if given and shares and setup.folder
            else (1, None)
        )
        runner = Runner(
            self.settings.child,
            self.settings.timeout,
            MemoryBudget(self.settings.max_memory, workers, folder),
        )
        self.config.add_cleanup(lambda: runner.close(gently=False))
        return runner

    @pytest.hookimpl(wrapper=True)
    def pytest_sessionstart(self, session: pytest.Session) -> Generator[None, None, None]:
        self._session = session
        if self.recorder:
            self.recorder.console.take_over()
        try:
            yield
        except Exception as error:  # xdist starts its gateways here
            raise pytest.UsageError(
                f"a worker did not start: {messages.summary(error)}. Check --tx."
            ) from None

    def pytest_collection(self, session: pytest.Session) -> bool | None:
        if not self.specs_alone or (self.recorder and not self.worker):
            return None
        session.items = []
        self.config.hook.pytest_collection_modifyitems(
            session=session, config=self.config, items=session.items
        )
        self.config.hook.pytest_collection_finish(session=session)
        session.testscollected = len(session.items)
        return True

    def pytest_collect_file(
        self, file_path: Path, parent: pytest.Collector
    ) -> pytest.Collector | None:
        ops = self.plan.catalog.files.get(file_path.resolve())
        if not ops:
            return None
        cells = [cell for op in ops for cell in self._cells_by_op[op]]
        return nodes.SpecFile.from_parent(parent, path=file_path, cells=cells, tiers=self.passes)

    @pytest.hookimpl(tryfirst=True)  # so that -k and -m select among these too
    def pytest_collection_modifyitems(
        self, session: pytest.Session, items: list[pytest.Item]
    ) -> None:
        if not self.roots:
            cells = list(nodes.make_items(session, self.plan.cells, self.passes))
            items += cells
            report = pytest.CollectReport("", "passed", None, list(cells))
            self.config.hook.pytest_collectreport(report=report)  # for pytest's count
        if self.settings.budget:
            items.sort(key=nodes.breadth_first_order)

    def pytest_collection_finish(self, session: pytest.Session) -> None:
        self._expect([item.nodeid for item in session.items])

    @pytest.hookimpl(optionalhook=True)
    def pytest_xdist_node_collection_finished(self, ids: list[str]) -> None:
        self._expect(ids)

    def _expect(self, nodeids: list[str]) -> None:
        if self.recorder and not self.recorder.expects_cells:
            self.recorder.expect(list(filter(None, map(nodes.cell_of, nodeids))))

    @pytest.hookimpl(optionalhook=True)
    def pytest_configure_node(self, node: Any) -> None:
        node.workerinput |= {"mpsdiff_orders": vars(self.setup), "mpsdiff_roots": self.roots}

    @pytest.hookimpl(optionalhook=True)
    def pytest_handlecrashitem(self, crashitem: str, report: pytest.TestReport, sched: Any) -> None:
        """A worker was killed, and took the outcomes of its cell with it: another runs the cell, once."""
        if nodes.cell_of(crashitem) and crashitem not in self._retried:
            self._retried.add(crashitem)
            sched.mark_test_pending(crashitem)
            report.outcome = "rerun"  # type: ignore[assignment]

    @pytest.hookimpl(optionalhook=True)
    def pytest_testnodedown(self, node: Any) -> None:
        if self.recorder and (packed := getattr(node, "workeroutput", {}).pop("mpsdiff", None)):
            self.recorder.receive(Dispatch.unpacked(packed))

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if not self.recorder or not (cell := nodes.cell_of(report.nodeid)):
            return
        if packed := vars(report).pop("mpsdiff", None):  # pytest keeps every report to the end
            self.recorder.receive(Dispatch.unpacked(packed), cell)
        if report.failed and report.when != "???" and not vars(report).get("mpsdiff_judged"):
            self.recorder.fatal = self.recorder.fatal or (
                Exit.HARNESS_ERROR,
                f"in {cell}: {report.longreprtext}",
            )
        if report.when == "call":
            self.recorder.console.advance()
        self._stop_if_fatal()

    def _admit(self, platform: Platform) -> None:
        """At once, since another plugin may hold an item's reports back until it has run."""
        assert self.recorder is not None
        self.recorder.receive(Dispatch(platform=platform))
        self._stop_if_fatal()

    def _stop_if_fatal(self) -> None:
        if self.recorder and self.recorder.fatal and self._session:
            self._session.shouldstop = self.recorder.fatal[1].partition("\n")[0]
            if distributor := self.config.pluginmanager.get_plugin("dsession"):
                distributor.shouldstop = self._session.shouldstop

    def pytest_internalerror(self, excrepr: object) -> None:
        if self.recorder:
            self.recorder.fatal = self.recorder.fatal or (Exit.HARNESS_ERROR, str(excrepr))

    def pytest_sessionfinish(self, session: pytest.Session, exitstatus: int) -> None:
        interrupted = exitstatus == Exit.INTERRUPTED and not (
            session.shouldfail or self._hit_maxfail(session)
        )
        last = self.worker.finish(gently=not interrupted) if self.worker else Dispatch()
        if not self.recorder:
            getattr(self.config, "workeroutput", {})["mpsdiff"] = last.packed()
            return
        self.recorder.receive(last)
        if not self.recorder.expects_cells and exitstatus != Exit.NOTHING_SELECTED:
            return  # -k left only the project's own tests, or they could not be collected
        code = self.recorder.finish(interrupted)
        others_failed = exitstatus in (Exit.UNEXPECTED, Exit.BAD_INPUT)
        if code is Exit.OK or (others_failed and code is Exit.NOTHING_SELECTED):
            session.exitstatus = exitstatus if others_failed else Exit.OK
        elif not (others_failed and code is Exit.INTERRUPTED and self._stopped_by_another_test()):
            session.exitstatus = code

    def _stopped_by_another_test(self) -> bool:
        """As -x does, before any cell has had its turn."""
        return self.recorder is not None and not self.recorder.fatal and not self.specs_alone

    def _hit_maxfail(self, session: pytest.Session) -> bool:
        return 0 < (self.config.getoption("maxfail") or 0) <= session.testsfailed
