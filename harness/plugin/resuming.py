"""Which file a run goes to, and what a resumed run takes over from it."""

import contextlib
import json
from dataclasses import asdict
from datetime import datetime
from pathlib import Path

from harness.model.errors import InputError
from harness.model.status import Reason
from harness.plan.selection import Plan
from harness.plugin.worker import WorkerSetup
from harness.results.run import FORMAT_VERSION, Run, lines_of, read_run

RUNS_FOLDER = Path("reports")


def default_run_path(resume: bool) -> Path:
    if not resume:
        return RUNS_FOLDER / f"run-{datetime.now():%Y%m%d-%H%M%S-%f}.jsonl"
    runs = list(RUNS_FOLDER.glob("*.jsonl"))
    if not runs:
        raise InputError(f"there is no run in {RUNS_FOLDER}/ to resume. Name one with --out.")
    return max(runs, key=lambda path: path.stat().st_mtime)


def run_to_resume(out: Path, plan: Plan, label: str) -> Run | None:
    """None where no outcome has been recorded yet."""
    path = _file_to_resume(out)
    if path is None:
        return None
    run = read_run(path)
    if label and label != run.launch.label:
        raise InputError(
            f"{path}: cannot resume under another label (it was {run.launch.label!r}). "
            "Leave --label out, or start a new run."
        )
    selection = json.loads(json.dumps(asdict(plan.selection)))  # as a run file holds it
    changed = [key for key in selection if selection[key] != run.selection.get(key)]
    if not changed and run.plan_digest == plan.digest():
        return run
    if not changed and run.version < FORMAT_VERSION and _ids_keep_their_meaning(run, plan):
        run.finished_cells.clear()  # an upgrade may have added cases to any cell
        return run
    causes = [f"{key} was {run.selection.get(key)!r:.80}" for key in changed]
    cause = "; ".join(causes) or "the specs have changed"
    raise InputError(
        f"{path}: cannot resume with another plan ({cause}). Restore it, or start a new run."
    )


def _ids_keep_their_meaning(run: Run, plan: Plan) -> bool:
    """An upgrade changes the shipped specs' files, and so the digest of every plan."""
    for outcome in run.outcomes.values():
        with contextlib.suppress(InputError):  # no case of today's plan has such an id
            if outcome.digest and plan.case_named(outcome.id).digest != outcome.digest:
                return False
    return True


def take_over(run: Run, setup: WorkerSetup) -> None:
    """Drops from the run the cases that it had no time for, and tells `setup` what is done."""
    postponed = [each for each in run.outcomes.values() if each.reason is Reason.OUT_OF_TIME]
    finished = run.finished_cells - run.cut_cells - {str(each.cell) for each in postponed}
    for outcome in postponed:
        del run.outcomes[outcome.id]
    setup.finished_cells = sorted(finished)
    setup.recorded_ids = [
        each.id for each in run.outcomes.values() if str(each.cell) not in finished
    ]


def _file_to_resume(out: Path) -> Path | None:
    first_line = next(lines_of(out), b"")
    if first_line:
        is_cut = first_line.startswith(b"{") and not first_line.endswith(b"\n")
        return None if is_cut else out
    # Format 1 kept a run that was to be gzipped under its plain name, until it ended.
    plain = out.with_suffix("")
    if out.suffix == ".gz" and plain.is_file():
        with contextlib.suppress(InputError):
            return None if read_run(plain).ended else plain
    return None
