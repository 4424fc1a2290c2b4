"""The `ci` tier catches each bug that the project was founded on, with no other planted."""

import pytest

from harness.model.status import Status
from tests.conftest import run_mpsdiff
from tests.engine.support import OUT, cases, outcomes_in
from tests.replays import CATALOGUE, ops_of_replays

FOUNDING = {name: op for name, op in ops_of_replays(CATALOGUE).items() if name.startswith("core-")}


@pytest.fixture(scope="module")
def first_failures(standin, tmp_path_factory):
    """The id of the case that catches each, or None."""
    found = {}
    for name, op in FOUNDING.items():
        folder = tmp_path_factory.mktemp(name)
        words = "run", "--tier", "ci", "--op", op, "-x", *OUT
        done = run_mpsdiff(*words, cwd=folder, env=standin(faults=[name]))
        failed = (each.id for each in outcomes_in(folder).values() if each.status is Status.FAIL)
        found[name] = next(failed) if done.returncode == 1 else None
    return found


def test_all_are_caught(first_failures):
    assert len(first_failures) == 22
    assert [name for name, case_id in first_failures.items() if not case_id] == []


def test_the_cases_that_catch_them_pass_on_a_healthy_device(
    first_failures, mpsdiff, standin, tmp_path
):
    catching = set(filter(None, first_failures.values()))
    assert mpsdiff("run", *cases(*catching), *OUT, env=standin()).returncode == 0
    outcomes = outcomes_in(tmp_path)
    assert {outcomes[case_id].status for case_id in catching} == {Status.PASS}
