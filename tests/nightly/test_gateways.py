"""One run over several machines, with local gateways for the machines."""

from harness.results.run import read_run
from tests.conftest import SAMPLE_SPECS
from tests.expectations.nights import planned

WORDS = ("run", "--specs", SAMPLE_SPECS, "--op", "ceil,neg", "--out", "run.jsonl")


def test_workers_of_one_platform_make_one_run(tmp_path, mpsdiff, standin):
    done = mpsdiff(*WORDS, "--tx", "popen", "--tx", "popen//chdir=elsewhere", env=standin())
    assert done.returncode == 0, done.stdout + done.stderr
    run = read_run(tmp_path / "run.jsonl")
    assert run.is_complete
    assert run.outcomes.keys() == {each.id for each in planned("ceil neg", "smoke")[1]}


def test_workers_of_different_platforms_are_refused(tmp_path, mpsdiff, standin):
    done = mpsdiff(
        *WORDS, "--tx", "popen", "--tx", "popen//env:STANDIN_MACOS=26.0", env=standin("15.1")
    )
    assert done.returncode == 4, done.stdout + done.stderr
    assert "different platforms" in done.stderr
    assert not read_run(tmp_path / "run.jsonl").is_complete
