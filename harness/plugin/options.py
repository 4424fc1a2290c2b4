"""The flags that `mpsdiff` and the pytest plugin share. `[tool.mpsdiff]` takes the same names."""

from typing import Any, NamedTuple


class Option(NamedTuple):
    flag: str
    metavar: str | None  # None: a switch
    help: str
    repeats: bool = False

    @property
    def name(self) -> str:
        return self.flag.lstrip("-").replace("-", "_")

    @property
    def pytest_flag(self) -> str:
        """pytest-timeout has `--timeout`."""
        return "--case-timeout" if self.flag == "--timeout" else self.flag

    def keywords(self) -> dict[str, Any]:
        if self.metavar is None:
            return {"action": "store_true", "default": None, "help": self.help}
        return {
            "action": "append" if self.repeats else "store",
            "metavar": self.metavar,
            "help": self.help,
        }


OP = Option("--op", "NAME", "an op, as OpInfo names it, or a glob", repeats=True)
SPECS = Option(
    "--specs", "PATH", "a spec file or folder to use instead of the shipped ones", repeats=True
)
XFAIL = Option(
    "--xfail", "DIR|none", "lists to lay over the shipped ones (default: ./xfail), or none at all"
)
TIMEOUT = Option("--timeout", "S", "seconds after which a case counts as a hang (default: 60)")
IMPORT = Option(
    "--import",
    "MODULE",
    "load a backend, or your own ops, by module name or file",
    repeats=True,
)
PYTHON = Option("--python", "PATH", "run cases under this Python's torch; it need not have mpsdiff")
DEVICE = Option("--device", "DEVICE", "default: mps, else cuda, else cpu")
FAIL_ON = Option("--fail-on", "KIND", "the kinds of failure that gate (default: all)", repeats=True)

SELECTION = (
    Option("--tier", "TIER", "smoke (default), ci or nightly"),
    OP,
    Option(
        "--kernel",
        "NAME",
        "the ops that reach a kernel, such as aten::gelu_backward, or a glob",
        repeats=True,
    ),
    Option("--dtype", "DTYPE", "a dtype, a group such as floats, or a glob", repeats=True),
    Option(
        "--check",
        "CHECK",
        "forward, backward, inplace, out, error, ...; compile runs only if named",
        repeats=True,
    ),
    Option("--case", "ID", "a case id, from any tier, or a glob over the tier's ids", repeats=True),
    Option("--failed", "RUN", "the cases that failed in another run"),
    SPECS,
    Option("--shard", "I/N", "the I-th of N stable parts"),
    Option("--seed", "N", "draw other values and combinations than the fixed plan's"),
    Option("--no-examples", None, "leave out the specs' examples"),
    Option("--huge", None, "add tensors of over 2**31 elements"),
    Option(
        "--opinfo", None, "take the installed torch's OpInfo samples instead of the specs' cases"
    ),
)
CHILD = (
    DEVICE,
    IMPORT,
    PYTHON,
    Option("--metal-validation", None, "turn on Metal's API and shader validation"),
    Option("--allow-tf32", None, "let CUDA use TF32 for float32"),
)
RUN = (
    TIMEOUT,
    XFAIL,
    FAIL_ON,
    Option(
        "--out", "FILE", "the run file, gzipped if it ends in .gz (default: a new one in reports/)"
    ),
    Option("--label", "NAME", "names the run's column in a report, such as main or my-branch"),
    Option("--resume", None, "go on with the run in --out, or else the newest in reports/"),
    Option("--budget", "TIME", "stop after 90s, 15m or 2h, having gone breadth first"),
    Option(
        "--max-memory",
        "SIZE",
        "for all workers together, such as 6GB (default: 3/4 of the machine's)",
    ),
)
ALL = (*SELECTION, *CHILD, *RUN)
