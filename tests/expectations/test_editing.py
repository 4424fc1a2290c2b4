"""An update leaves the rest of a list as its author wrote it."""

import codecs
import re

import pytest

from harness.model.kinds import Kind
from tests.expectations.nights import mac

BLOCK = """\
# one
version: 1
entries:  # two
  # three
  - op: mm   # four
    expect: crash
    reason: >
      Not run, # so no comment
      and so kept.

  # five
  - reason: Mended in one op.  # six
    op:
      - ceil  # seven
      - neg
    # eight
    expect: [Unsupported]
  - op: exp
    expect: hang
    reason: Mended.
# nine
"""
STYLES = {
    "block": BLOCK,
    "no indent": re.sub(r"(?m)^  ", "", BLOCK),
    "version last": BLOCK.replace("version: 1\n", "") + "version: 1",
    "document marks": f"---\n{BLOCK}...\n",
    "lone dash": BLOCK.replace("  - reason", "  -\n    reason"),
    "flow entries": """\
version: 1  # one
entries:
  - {op: mm, expect: crash, reason: "a # b"}  # two
  - {op: [ceil, neg], expect: unsupported,  # three
     reason: R}
  - {op: exp, expect: hang, reason: R}
""",
    "flow list": """\
version: 1
entries: [  # one
  {op: mm, expect: crash, reason: R}, {op: [ceil, neg], expect: unsupported, reason: R},  # two
  {op: exp, expect: hang, reason: R}
]  # three
""",
    "aliases": """\
version: 1
entries:
  - &first {op: exp, expect: hang, reason: R}  # one
  - {<<: *first, op: mm, expect: crash}
  # two
  - <<: *first
    op: [ceil, neg]
    expect: unsupported
""",
    "json": """{"version": 1, "entries": [{"op": "mm", "expect": "crash", "reason": "R"},
  {"op": ["ceil", "neg"], "expect": "unsupported", "reason": "R"},
  {"op": "exp", "expect": "hang", "reason": "R"}]}""",
}


def tonight(night, **platform):
    kinds = {"neg": Kind.UNSUPPORTED, "sum": Kind.CRASH}
    return night.run(
        lambda facts: kinds.get(facts["op"]), mac(**platform), ops="ceil neg exp sum", tier="smoke"
    )


def comments(text):
    return re.findall(r"# (one|two|three|four|five|six|seven|eight|nine)\n", text + "\n")


@pytest.mark.parametrize("style", STYLES)
def test_comments_and_order_are_kept(night, style):
    night.write(STYLES[style])
    night.update(tonight(night))
    assert [entry.ops for entry in night.entries()] == [("mm",), ("neg",), ("sum",)]
    assert sorted(comments(night.text())) == sorted(comments(STYLES[style]))


def test_only_the_lines_that_change_are_written_anew(night):
    night.write(BLOCK)
    night.update(tonight(night))
    gone = [line.strip() for line in BLOCK.splitlines() if line not in night.text().splitlines()]
    assert gone == [
        "op:",
        "- ceil  # seven",
        "- neg",
        "- op: exp",
        "expect: hang",
        "reason: Mended.",
    ]


@pytest.mark.parametrize(
    "entries",
    [
        "",
        "entries:\n",
        "entries: []  # one\n",
        "entries: null\n",
        "entries: {op: exp, expect: hang, reason: R}\n",
    ],
)
def test_a_list_can_fill_and_empty_again(night, entries):
    night.write(f"version: 1\n{entries}")
    night.update(tonight(night))
    assert [each.ops for each in night.entries()] == [("sum",)]
    night.update(night.run(ops="neg sum", tier="smoke"))
    assert night.text().startswith("version: 1\nentries: []\n")
    assert comments(night.text()) == comments(entries)


def test_line_ends_a_byte_order_mark_and_the_files_name_are_kept(night):
    path = night.write(BLOCK).rename(night.folder / "xfail" / "macOS-26.yml")
    path.write_bytes(codecs.BOM_UTF8 + BLOCK.replace("\n", "\r\n").encode())
    night.update(tonight(night))
    assert list(path.parent.iterdir()) == [path]
    assert path.read_bytes().startswith(codecs.BOM_UTF8)
    assert path.read_bytes().count(b"\n") == path.read_bytes().count(b"\r\n")
    assert len(night.entries()) == 3
