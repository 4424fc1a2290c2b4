"""The command. No user's code runs in its process, so there the name `harness` is ours."""

import importlib
import sys

from mpsdiff import _loading


def main() -> int:
    _loading.claim_the_name()
    code: int = importlib.import_module("harness.cli").main()
    return code


if __name__ == "__main__":
    sys.exit(main())
