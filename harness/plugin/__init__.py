"""The pytest plugin: the one engine that runs cases. It loads only with `-p harness.plugin`."""

from typing import TYPE_CHECKING

from harness.plugin import options

if TYPE_CHECKING:
    import pytest


def pytest_addoption(parser: "pytest.Parser") -> None:
    group = parser.getgroup("mpsdiff")
    for option in options.ALL:
        group.addoption(option.pytest_flag, dest=f"mpsdiff_{option.name}", **option.keywords())
    group.addoption("--mpsdiff-settings", help="how `mpsdiff run` hands over its flags, as JSON")


def pytest_configure(config: "pytest.Config") -> None:
    from harness.plugin.activation import activate

    activate(config)
