"""What the first release wrote still opens, and what was written against it still works."""

import gzip
import json
import shutil
from pathlib import Path

import pytest

from harness.model.errors import InputError
from harness.model.evidence import Aspect, Role
from harness.model.kinds import Kind
from harness.model.status import Status
from harness.plan.resolve import case_named
from harness.report import frames
from harness.results.run import read_run
from harness.spec.catalog import load_catalog
from tests.engine.support import cases

RELEASED = Path(__file__).with_name("0226d28")
HEALTHY, FAULTY = "healthy.jsonl.gz", "faulty.jsonl.gz"
OPS = ["ceil", "add", "exp", "nn.functional.gelu", "linalg.svd"]
SELECTION = ["--specs", "specs.yaml", "--dtype", "float32,float16", "--tier", "ci"]
SELECTION += [word for op in OPS for word in ("--op", op)]


@pytest.fixture(autouse=True)
def released_files(tmp_path, monkeypatch):
    shutil.copytree(RELEASED, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)


def lines_of(name):
    return gzip.decompress(Path(name).read_bytes()).decode().splitlines()


def test_a_run_opens_whole():
    records = [each for each in map(json.loads, lines_of(FAULTY)) if "id" in each]
    outcomes = read_run(Path(FAULTY)).outcomes

    assert len(outcomes) == len(records) == 762
    for record in records:
        outcome = outcomes[record["id"]]
        assert (outcome.status, outcome.kind) == (record["status"], record.get("kind"))
        assert outcome.detail == record.get("detail", "")
        assert record.get("evidence", {}).items() <= outcome.known.to_json().items()


def test_a_runs_sentences_become_data():
    outcomes = read_run(Path(FAULTY)).outcomes
    gradient = outcomes["nn.functional.gelu/backward/float32/approximate:tanh"].known
    crash = outcomes["exp/forward/float32/input.layout:stepped"].known

    assert (gradient.aspect, gradient.role) == (Aspect.VALUES, Role.GRADIENT)
    assert crash.signal == "SIGABRT"
    assert "is not large enough" in crash.message


def test_diff_prints_what_it_printed(mpsdiff):
    done = mpsdiff("diff", HEALTHY, FAULTY, "--json")
    assert done.returncode == 1
    for line, before in zip(done.stdout.splitlines(), lines_of("diff.jsonl.gz"), strict=True):
        change = json.loads(line)
        del change["old"]["reason"], change["new"]["reason"]
        assert change == json.loads(before)


def test_a_list_excuses_what_it_did(mpsdiff):
    assert mpsdiff("xfail", "check", FAULTY).returncode == 0
    assert mpsdiff("xfail", "check", FAULTY, "--xfail", "none").returncode == 1
    assert "unexpected pass" in mpsdiff("xfail", "check", HEALTHY).stdout.lower()


def test_history_gives_the_same_matrix(mpsdiff):
    done = mpsdiff("report", FAULTY, "--history", "history", "--xfail", "none", "--out", "site")
    assert done.returncode == 0, done.stderr
    assert Path("site/matrix.csv").read_text() == Path("matrix.csv").read_text()


def test_history_is_the_yesterday_of_a_later_run():
    header, *rest = lines_of(HEALTHY)
    later = json.loads(header) | {"started": "2030-01-01T00:00:00.000+00:00"}
    Path("later.jsonl").write_text("\n".join([json.dumps(later), *rest, ""]))

    squares = frames.squares("later.jsonl", xfail="none", history="history")
    assert squares.fixed.sum() == 43


def test_each_id_makes_the_same_call_with_the_same_outcome(mpsdiff, standin):
    earlier = read_run(Path(HEALTHY)).outcomes
    words = ["run", "--specs", "specs.yaml", "--xfail", "none", *cases(*earlier)]
    done = mpsdiff(*words, "--out", "now.jsonl", env=standin())
    assert done.returncode == 0, done.stdout + done.stderr

    now = read_run(Path("now.jsonl")).outcomes
    for case_id, before in earlier.items():
        assert now[case_id].digest == before.digest, case_id
        assert now[case_id].status in (Status.PASS, Status.REFUSED), case_id
    assert mpsdiff("diff", HEALTHY, "now.jsonl").returncode == 0


def test_a_killed_run_resumes_unless_its_spec_was_edited(mpsdiff, standin):
    words = ["run", *SELECTION, "--xfail", "none"]
    mpsdiff(*words, "--budget", "0.001s", "--out", "here.jsonl", env=standin())
    this_machine = json.loads(Path("here.jsonl").read_text().splitlines()[0])["platform"]
    header, *rest = lines_of(HEALTHY)
    header = json.dumps(json.loads(header) | {"platform": this_machine}, separators=(",", ":"))
    Path("killed.jsonl").write_text("\n".join([header, *rest[:300], ""]))

    done = mpsdiff(*words, "--out", "killed.jsonl", "--resume", env=standin())

    assert done.returncode == 0, done.stdout + done.stderr
    resumed, whole = read_run(Path("killed.jsonl")).outcomes, read_run(Path(HEALTHY)).outcomes
    assert resumed.keys() >= {each["id"] for each in map(json.loads, rest[:300]) if "id" in each}
    assert {each.op for each in resumed.values()} == {each.op for each in whole.values()}

    specs = Path("specs.yaml")
    specs.write_text(
        specs.read_text().replace("ceil: {like: unary,", "ceil: {like: unary, call: torch.floor,")
    )
    assert mpsdiff(*words, "--out", "killed.jsonl", "--resume", env=standin()).returncode == 4


def test_a_run_can_be_triaged(mpsdiff, standin):
    lines = [each for each in lines_of(FAULTY) if '"kind"' not in each or '"id":"ceil/' in each]
    Path("ceil.jsonl").write_text("\n".join([*lines, ""]))
    env = standin(faults=["core-ceil-ignores-offset"])

    done = mpsdiff("triage", "ceil.jsonl", "--xfail", "none", "--out", "found", env=env)

    assert done.returncode == 0, done.stderr
    (script,) = Path("found").glob("*/repro.py")
    assert "ceil" in script.read_text()


def test_a_capture_runs(mpsdiff):
    done = mpsdiff("run", "--specs", "captured.yaml", "--device", "cpu")
    assert done.returncode == 0, done.stdout + done.stderr
    assert mpsdiff("lint", "captured.yaml", "specs.yaml", "xfail").returncode == 0


def test_every_id_still_names_a_case():
    catalog = load_catalog([])
    ids = lines_of("ids.txt.gz")
    assert [case_named(catalog, each).id for each in ids] == ids


@pytest.mark.parametrize(
    "case_id",
    [
        "linalg.eigh/backward/float32/variant:one-triangle",
        "linalg.eigvalsh/double-backward/float32/variant:one-triangle",
        "linalg.det/out/float32/variant:singular/A.layout:offset",
        "linalg.slogdet/chain/float32/variant:singular",
        "linalg.pinv/deterministic/float32/variant:singular",
        "linalg.inv_ex/sequence/float32/variant:singular/history:dirty",
        "aten.convolution/forward/float32/variant:resnet-d221807d/input.values:nan",
        "std/forward/float32/correction:9/input.values:level",
    ],
)
def test_an_id_that_has_left_the_plan_still_names_a_case(case_id):
    assert case_named(load_catalog([]), case_id).id == case_id


def test_the_frames_have_their_documented_columns():
    outcomes = frames.outcomes(FAULTY, xfail="none")
    squares = frames.squares(FAULTY, xfail="xfail", history=None)

    assert set(outcomes.columns) >= {
        "id", "platform", "op", "dtype", "check", "status", "kind", "verdict", "share", "seeded",
        "detail",
    }  # fmt: skip
    assert set(outcomes[outcomes.verdict == "new failure"].kind) == {Kind.WRONG_VALUES, Kind.CRASH}
    assert set(squares.columns) >= {
        "op", "dtype", "platform", "state", "support", "kinds", "passed", "failed", "listed",
        "new", "changed", "defect", "missing", "unlisted", "fixed", "grew", "known", "unjudged",
    }  # fmt: skip
    assert squares.listed.sum() == 43
    assert set(frames.matrix(FAULTY, xfail="none").loc["ceil"].iloc[:, 0]) == {"new"}
    with pytest.raises(InputError):
        frames.outcomes("specs.yaml")


def test_watch_takes_its_documented_arguments():
    import torch

    import harness

    flags = {"timeout": 60, "every_call": True, "capture": "mine.yaml", "budget": 5}
    with harness.watch("cpu", out="findings", strict=False, **flags) as watched:
        torch.ones(3).sin()

    assert (len(watched.findings), bool(watched.unjudged)) == (0, False)
    assert watched.judged >= 1
    assert "aten.sin" in Path("mine.yaml").read_text()
