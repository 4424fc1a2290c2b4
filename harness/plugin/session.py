"""Ties the plan, the workers and the recorder into pytest's hooks, with and without xdist."""

import contextlib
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
from harness.model.errors import Exit, InputError
from harness.model.ids import Cell
from harness.model.platform import Platform
from harness.plugin import nodes
from harness.plugin.console import Console, OwnConsole
from harness.plugin.junit import check_junit_path
from harness.plugin.plans import open_plan
from harness.plugin.recorder import Recorder
from harness.plugin.settings import Settings
from harness.plugin.worker import Dispatch, Worker, WorkerSetup
from harness.results.writer import RunWriter

_CRASH_PHASE = "???"  # of the report that xdist makes up for an item whose worker died


def _guard_the_junit_report(config: pytest.Config, writer: RunWriter) -> None:
    report = config.getoption("xmlpath", None)
    try:
        if report:
            check_junit_path(Path(os.path.expandvars(report)).expanduser(), writer.path)
    except InputError:
        writer.close()
        raise


def _is_distributed(config: pytest.Config) -> bool:
    return config.getoption("dist", "no") != "no" and bool(config.getoption("tx", None))


class Session:
    """A plain run has a recorder and a worker. Under xdist each process has one of the two.

    With `roots`, pytest finds the items in those files; without, they follow the project's tests.
    """

    def __init__(
        self, config: pytest.Config, settings: Settings, roots: list[str], standalone: bool
    ) -> None:
        self.config = config
        self.settings = settings
        # No file holds OpInfo's samples, so their items always come from the plan.
        self.roots = [] if settings.selection.opinfo else roots
        self.standalone = standalone  # under `mpsdiff run`, no project's tests are collected
        self.recorder: Recorder | None = None
        self.worker: Worker | None = None
        self._session: pytest.Session | None = None
        self._retried: set[str] = set()
        if config.getoption("collectonly"):
            self._load_plan()
        elif hasattr(config, "workerinput"):
            self._start_xdist_worker(config.workerinput)
        elif _is_distributed(config):
            self._start_xdist_controller()
        else:
            self._start_plain_run()

    def _start_plain_run(self) -> None:
        runner = self._start_runner()
        self._load_plan()
        recorder = self._start_recorder()
        worker = self._start_worker(runner, recorder.setup)
        worker.record = recorder.add
        worker.announce = self._admit

    def _start_xdist_controller(self) -> None:
        self._load_plan()
        recorder = self._start_recorder()
        folder = tempfile.TemporaryDirectory(prefix="mpsdiff-")
        self.config.add_cleanup(folder.cleanup)
        self._setup_for_workers = replace(recorder.setup, folder=folder.name)

    def _start_xdist_worker(self, given: dict[str, Any]) -> None:
        setup = WorkerSetup(**given["mpsdiff_setup"])
        if setup.folder and os.path.isdir(setup.folder):
            runner = self._start_runner(given["workercount"], Path(setup.folder))
        else:  # a remote worker has its machine to itself
            runner = self._start_runner()
        self._load_plan()
        self._start_worker(runner, setup)

    def _start_runner(self, workers: int = 1, locks_folder: Path | None = None) -> Runner:
        """Before the plan is loaded, so that the child imports torch meanwhile."""
        budget = MemoryBudget(self.settings.max_memory, workers, locks_folder)
        runner = Runner(self.settings.child, self.settings.timeout, budget)
        self.config.add_cleanup(lambda: runner.close(gently=False))
        return runner

    def _load_plan(self) -> None:
        self.lists = load_lists(list_folders(self.settings.xfail))
        cleanup = contextlib.ExitStack()
        self.config.add_cleanup(cleanup.close)
        self.plan = open_plan(self.settings, cleanup)
        self.tiers = nodes.item_tiers(self.plan, breadth_first=self.settings.budget is not None)
        self._cells_by_op: dict[str, list[Cell]] = defaultdict(list)
        for cell in self.plan.cells:
            self._cells_by_op[cell.op].append(cell)

    def _start_recorder(self) -> Recorder:
        console = OwnConsole(self.config) if self.standalone else Console(self.config)
        self.recorder = Recorder(self.settings, self.plan, self.lists, console)
        self.config.add_cleanup(self.recorder.writer.close)
        _guard_the_junit_report(self.config, self.recorder.writer)
        return self.recorder

    def _start_worker(self, runner: Runner, setup: WorkerSetup) -> Worker:
        self.worker = Worker(self.settings, self.plan, self.lists, runner, setup)
        self.config.pluginmanager.register(self.worker, nodes.WORKER)
        return self.worker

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
        """Under `mpsdiff run`, searches no folder: the items come from the plan alone."""
        is_controller = self.recorder and not self.worker
        if not self.standalone or is_controller:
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
        if not ops or not self.roots:
            return None
        cells = [cell for op in ops for cell in self._cells_by_op[op]]
        return nodes.SpecFile.from_parent(parent, path=file_path, cells=cells, tiers=self.tiers)

    @pytest.hookimpl(tryfirst=True)  # so that -k and -m select among these too
    def pytest_collection_modifyitems(
        self, session: pytest.Session, items: list[pytest.Item]
    ) -> None:
        if not self.roots:
            cells = list(nodes.make_items(session, self.plan.cells, self.tiers))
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
            cells = [nodes.cell_of_node(nodeid) for nodeid in nodeids]
            self.recorder.expect([cell for cell in cells if cell])

    @pytest.hookimpl(optionalhook=True)
    def pytest_configure_node(self, node: Any) -> None:
        node.workerinput["mpsdiff_setup"] = vars(self._setup_for_workers)
        node.workerinput["mpsdiff_roots"] = self.roots

    @pytest.hookimpl(optionalhook=True)
    def pytest_handlecrashitem(self, crashitem: str, report: pytest.TestReport, sched: Any) -> None:
        """A killed worker takes the outcomes of its cell with it, so another runs it, once."""
        if nodes.cell_of_node(crashitem) and crashitem not in self._retried:
            self._retried.add(crashitem)
            sched.mark_test_pending(crashitem)
            report.outcome = "rerun"  # type: ignore[assignment]

    @pytest.hookimpl(optionalhook=True)
    def pytest_testnodedown(self, node: Any) -> None:
        if self.recorder and (packed := getattr(node, "workeroutput", {}).pop("mpsdiff", None)):
            self.recorder.receive(Dispatch.unpacked(packed))

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        cell = nodes.cell_of_node(report.nodeid)
        if not self.recorder or not cell:
            return
        if packed := vars(report).pop("mpsdiff", None):  # pytest keeps every report to the end
            self.recorder.receive(Dispatch.unpacked(packed), cell)
        is_a_verdict = vars(report).get("mpsdiff_judged")
        if report.failed and report.when != _CRASH_PHASE and not is_a_verdict:
            self.recorder.note_harness_error(f"in {cell}: {report.longreprtext}")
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
            self._session.shouldstop = self.recorder.fatal.message.partition("\n")[0]
            if distributor := self.config.pluginmanager.get_plugin("dsession"):
                distributor.shouldstop = self._session.shouldstop

    def pytest_internalerror(self, excrepr: object) -> None:
        if self.recorder:
            self.recorder.note_harness_error(str(excrepr))

    def pytest_sessionfinish(self, session: pytest.Session, exitstatus: int) -> None:
        stopped_by_failures = session.shouldfail or self._hit_maxfail(session)
        interrupted = exitstatus == Exit.INTERRUPTED and not stopped_by_failures
        last = self.worker.finish(gently=not interrupted) if self.worker else Dispatch()
        if not self.recorder:
            getattr(self.config, "workeroutput", {})["mpsdiff"] = last.packed()
            return
        self.recorder.receive(last)
        if not self.recorder.expects_cells and exitstatus != Exit.NOTHING_SELECTED:
            return  # -k left only the project's own tests, or they could not be collected
        self._set_exit_status(session, self.recorder.finish(interrupted), exitstatus)

    def _set_exit_status(self, session: pytest.Session, ours: Exit, pytests: int) -> None:
        """To ours, unless that would hide that the project's own tests failed."""
        others_failed = pytests in (Exit.UNEXPECTED, Exit.BAD_INPUT)
        if others_failed and ours is Exit.INTERRUPTED and self._stopped_by_another_test():
            return
        if others_failed and ours in (Exit.OK, Exit.NOTHING_SELECTED):
            session.exitstatus = pytests
        else:
            session.exitstatus = ours

    def _stopped_by_another_test(self) -> bool:
        """As -x does, before any cell has had its turn."""
        return self.recorder is not None and not self.recorder.fatal and not self.standalone

    def _hit_maxfail(self, session: pytest.Session) -> bool:
        return 0 < (self.config.getoption("maxfail") or 0) <= session.testsfailed
