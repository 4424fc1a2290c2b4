"""A finding's script as a test, in the form of PyTorch's `test/test_mps.py`."""

import ast
import re
import textwrap
import zlib
from collections.abc import Iterator

from harness.model.outcome import Outcome

# Not torch's `run_tests`: where the variable CI is set, that needs the package xmlrunner.
_FILE = """\
{heading}
# To keep the bug fixed, paste the method into TestMPS in test/test_mps.py.
import unittest

import torch
import torch.nn.functional as F
from torch.testing._internal.common_utils import TestCase


class TestMPS(TestCase):
    def {name}(self):
{body}


if __name__ == "__main__":
    unittest.main()
"""
CONFTEST = "conftest.py"
CONFTEST_TEXT = """\
# Keeps this test out of a project's own pytest run. To run it, name it or the findings' folder.
from pathlib import Path


def pytest_ignore_collect(config):
    findings = Path(__file__).resolve().parent.parent
    named = [Path(each.partition("::")[0]).resolve() for each in config.args]
    return None if any(each.is_relative_to(findings) for each in named) else True
"""
_IMPORTED_THERE = ("import torch", "import torch.nn.functional as F")
_IN_ANOTHER_PROCESS = """\
import subprocess
import sys
# The failure is only printed, so the call is made in another process.
script = {script}
done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
self.assertEqual(done.returncode, 0, done.stderr)
self.assertNotIn({words!r}, done.stderr)"""
# `assert_close`'s keywords, as `assertEqual` has them. It ignores devices and equates NaNs.
_KEYWORDS = {"rtol": "rtol", "atol": "atol", "check_dtype": "exact_dtype"}
_CLEANUPS = {
    "faulthandler.dump_traceback_later": "faulthandler.cancel_dump_traceback_later",
    "torch.use_deterministic_algorithms": "torch.use_deterministic_algorithms, False",
}


def file_name(outcome: Outcome) -> str:
    """pytest refuses two files of one name, even in two folders."""
    return f"{_method_name(outcome)}_{zlib.crc32(outcome.id.encode()) & 0xFFFF:04x}.py"


def regression_test(script: str, outcome: Outcome) -> str:
    lines = script.splitlines()
    first = ast.parse(script).body[0].lineno - 1
    heading, code = lines[:first], "\n".join(lines[first:])
    body = _watching_stderr(code) or _asserting(code)
    body = "\n".join(line for line in body.splitlines() if line not in _IMPORTED_THERE)
    text = _FILE.format(
        heading="\n".join(heading),
        name=_method_name(outcome),
        body=textwrap.indent(body.strip("\n"), " " * 8),
    )
    return text if "F." in body else text.replace(f"{_IMPORTED_THERE[1]}\n", "", 1)


def _method_name(outcome: Outcome) -> str:
    op = outcome.op.removeprefix("nn.functional.").removeprefix("aten.")[:60]
    return re.sub(r"[^a-z0-9]+", "_", f"test_{op}_{outcome.kind}".lower())


def _watching_stderr(code: str) -> str | None:
    """Such a script starts itself again, which a method cannot do."""
    for statement in ast.parse(code).body:
        if isinstance(statement, ast.If) and "sys.argv" in ast.unparse(statement.test):
            lines = code.splitlines()
            del lines[statement.lineno - 1 : statement.end_lineno]
            tests = (each for each in ast.walk(statement.body[-1]) if isinstance(each, ast.Compare))
            words = ast.literal_eval(next(tests).left)
            joined = "".join(f"    {f'{line}{chr(10)}'!a}\n" for line in lines if line.strip())
            return _IN_ANOTHER_PROCESS.format(script=f"(\n{joined})", words=words)
    return None


def _asserting(code: str) -> str:
    """With each statement that ends a script replaced by a test's, and all else as it stands."""
    lines = code.splitlines()
    for statement in reversed(list(_outside_functions(ast.parse(code).body))):
        if replacement := _as_in_a_test(statement):
            margin = " " * statement.col_offset
            lines[statement.lineno - 1 : statement.end_lineno] = [margin + replacement]
    cleanups = [
        f"self.addCleanup({undo})" for call, undo in _CLEANUPS.items() if f"{call}(" in code
    ]
    imports = sum(line.startswith(("import ", "from ")) for line in lines)
    return "\n".join([*lines[:imports], *cleanups, *lines[imports:]])


def _outside_functions(statements: list[ast.stmt]) -> Iterator[ast.stmt]:
    """In the order of their lines."""
    for statement in statements:
        match statement:
            case ast.Try(body=body, handlers=handlers, orelse=orelse):
                handling = [each for handler in handlers for each in handler.body]
                yield from _outside_functions([*body, *handling, *orelse])
            case ast.For(body=body) | ast.With(body=body):
                yield from _outside_functions(body)
            case _:
                yield statement


def _as_in_a_test(statement: ast.stmt) -> str | None:
    match statement:
        case ast.Expr(ast.Call(func, args, keywords)) if ast.unparse(func).endswith("assert_close"):
            kept = [
                f"{_KEYWORDS[each.arg]}={ast.unparse(each.value)}"
                for each in keywords
                if each.arg in _KEYWORDS
            ]
            return f"self.assertEqual({', '.join([*map(ast.unparse, args), *kept])})"
        case ast.Assert(ast.Compare(left, [ast.Eq()], [right])):
            return f"self.assertEqual({ast.unparse(left)}, {ast.unparse(right)})"
        case ast.Assert(test):
            return f"self.assertTrue({ast.unparse(test)})"
        case ast.Raise(ast.Call(ast.Name("SystemExit"), [ast.Constant(value)])):
            return f"self.fail({value!a})" if value else "return"
    return None
