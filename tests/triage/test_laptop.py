"""Triage of a run from a machine that is not here; and bad input."""

import json
import shutil
from dataclasses import replace

import pytest

from harness.expectations.lists import load_lists
from harness.model.kinds import Kind
from harness.model.paths import SHIPPED_LISTS
from harness.spec.catalog import load_catalog
from harness.triage.cases import Cases
from harness.triage.known import Known
from tests.conftest import run_mpsdiff
from tests.triage.conftest import MAC, SPECS, recorded, write_run

HOSTILE = "<script>alert(1)</script> ``` | \x1b[31m"
OFFSET = (
    lambda case: case.op == "ceil" and case.operands[0].layout.offset > 0,
    Kind.WRONG_VALUES,
    "differs",
    "result",
)
OLD = (lambda case: case.op == "roll", Kind.UNSUPPORTED, "NotImplementedError: no 'aten::roll'", "")
ABORT = (
    lambda case: case.op in ("mm", "matmul") and 0 in case.operands[0].layout.strides,
    Kind.CRASH,
    f"SIGABRT: failed assertion {HOSTILE}",
    "",
)
ELSEWHERE = {"device": "xpu"}  # no machine that runs these tests has one


@pytest.fixture(scope="module")
def triaged(tmp_path_factory):
    folder = tmp_path_factory.mktemp("laptop")
    write_run(folder / "old.jsonl", [OLD], macos="15.6", **ELSEWHERE)
    write_run(folder / "new.jsonl", [OLD, OFFSET, ABORT], **ELSEWHERE)
    done = run_mpsdiff("triage", "new.jsonl", "--baseline", "old.jsonl", "--out", "out", cwd=folder)
    assert done.returncode == 0, done.stderr
    return folder, done, json.loads((folder / "out/findings.json").read_text())["findings"]


def test_new_failures_are_grouped_and_explained_and_said_not_to_be_shrunk(triaged):
    folder, done, findings = triaged
    assert [(each["kind"], sorted(each["ops"]), each["trigger"]) for each in findings] == [
        ("crash", ["matmul", "mm"], ["`input` has a stride of 0"]),
        ("wrong-values", ["ceil"], ["`input` has a storage offset"]),
    ]
    assert "not shrunk" in done.stdout
    for finding in findings:
        issue = (folder / "out" / finding["folder"] / "issue.md").read_text()
        assert "not shrunk" in issue and "Last good: xpu, macOS 15.6" in issue
        assert "only" not in finding["explanation"][0] and "collect_env" in issue
        assert 'run("xpu")' in finding["script"] and finding["confirmed"] is None
        compile(finding["script"], "repro.py", "exec")


def test_a_shipped_report_that_covers_a_finding_is_linked():
    _, outcomes = recorded([(ABORT[0], Kind.WRONG_VALUES, "differs", "result")], ops=["mm"])
    failures = [each for each in outcomes if each.kind and each.check == "forward"]
    lists, cases = load_lists([SHIPPED_LISTS]), Cases(load_catalog([SPECS]), None)
    for torch, opening in ("2.11.0", "Known: "), ("2.13.0", "Like a report for another version"):
        said = Known(lists, replace(MAC, torch=torch)).sentences(failures, cases)
        (linking,) = [each for each in said if "pytorch/issues/180201" in each]
        assert linking.startswith(opening)


def test_drafts_that_merged_leave_no_folder(triaged):
    folder, _, findings = triaged
    left = sorted(each.name for each in (folder / "out").iterdir() if each.is_dir())
    assert left == [each["folder"] for each in findings]
    assert all(each["finished"] for each in findings)


def test_a_message_stays_text(triaged):
    folder, _, findings = triaged
    page = (folder / "out/index.html").read_text()
    issue = (folder / "out" / findings[0]["folder"] / "issue.md").read_text()
    assert page.count("<script>") == 1 and "\\u003cscript>" in page  # its own, and the text
    assert "\x1b" not in page + issue and "````python" in issue


def test_the_example_pins_the_case_and_the_entry_is_a_list(triaged, mpsdiff, tmp_path):
    folder, _, findings = triaged
    found = folder / "out" / findings[1]["folder"]
    example = "".join(f"    {line}\n" for line in (found / "example.yaml").read_text().splitlines())
    (tmp_path / "my.yaml").write_text(f"version: 1\nops:\n  ceil:\n    like: unary\n{example}")
    (tmp_path / "xfail").mkdir()
    (tmp_path / "xfail/common.yaml").write_text((found / "xfail.yaml").read_text())

    listed = mpsdiff("list", "--specs", "my.yaml", "--case", "*example:*")
    assert listed.stdout.rpartition("/")[2].strip() == findings[1]["case"].rpartition("/")[2]
    assert mpsdiff("lint", "xfail").returncode == 0


def test_old_findings_are_replaced_unless_edited(triaged, mpsdiff, tmp_path):
    folder, _, findings = triaged
    shutil.copytree(folder / "out", tmp_path / "out")
    issue = tmp_path / "out" / findings[0]["folder"] / "issue.md"
    written = issue.read_text()
    words = "triage", folder / "old.jsonl", "--baseline", folder / "new.jsonl", "--out", "out"
    issue.write_text("my own words")

    refused = mpsdiff(*words)
    assert refused.returncode == 4
    assert "issue.md" in refused.stderr
    assert issue.read_text() == "my own words"

    issue.write_text(written)
    assert mpsdiff(*words).returncode == 0
    assert not list((tmp_path / "out").glob("0*"))
    fixed = json.loads((tmp_path / "out/findings.json").read_text())["fixed"]
    assert fixed.keys() == {"ceil", "mm", "matmul"}


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["triage", "none.jsonl", "--out", "x"], "none.jsonl"),
        (["triage", "RUN", "--out", "x", "--budget", "soon"], "--budget"),
        (["triage", "RUN", "--out", "x", "--python", "no/python"], "no/python"),
        (["triage", "RUN", "--out", "RUN"], "not a folder"),
        (["repro", "ceil/forward/float32/S:big", "--specs", SPECS], "no case"),
        (["repro", "ceil"], "not a case id"),
    ],
)
def test_bad_input_is_named(triaged, mpsdiff, words, message):
    done = mpsdiff(*(triaged[0] / "new.jsonl" if word == "RUN" else word for word in words))
    assert done.returncode == 4 and message in done.stderr
