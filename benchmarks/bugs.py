"""Makes each call of docs/bugs.md on `mps` and on the CPU, and prints both results.

usage: python benchmarks/bugs.py                                          on a Mac
       STANDIN_WHEEL=2.13.0 tests/standin/run python benchmarks/bugs.py   on Linux
"""

import re
from pathlib import Path

import torch

PAGE = Path(__file__).parent.parent / "docs" / "bugs.md"


def result_of(call: str, device: str) -> str:
    def tensor(value: complex, dtype: torch.dtype | None = None) -> torch.Tensor:
        return torch.tensor([value], dtype=dtype, device=device)

    names = vars(torch.nn.functional) | vars(torch) | {"t": tensor}
    try:
        value = eval(call, names).item()
    except RuntimeError as error:
        return type(error).__name__
    return str(value) if isinstance(value, int) else f"{value:.7g}"


def main() -> None:
    print(f"torch {torch.__version__}")
    for call in re.findall(r"^\| `([^`]+)`", PAGE.read_text(), re.MULTILINE):
        on_mps, on_cpu = result_of(call, "mps"), result_of(call, "cpu")
        verdict = "agrees" if on_mps == on_cpu else "DIFFERS"
        print(f"{verdict:8}{call:44}mps {on_mps:30}cpu {on_cpu}")


if __name__ == "__main__":
    main()
