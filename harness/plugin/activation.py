"""Decides whether a pytest run is about specs, and if so joins it."""

import json
from pathlib import Path
from typing import Any

import pytest

from harness.model.errors import InputError, NothingSelected
from harness.model.text import printable
from harness.plugin.project import project_defaults
from harness.plugin.session import Session
from harness.plugin.settings import given_flags, settings_from

SPECS_FOLDER = "opspecs"


def activate(config: pytest.Config) -> None:
    """Does nothing in a pytest run that is not about specs."""
    try:
        _join(config)
    except NothingSelected as error:
        pytest.exit(str(error), error.exit_code)
    except InputError as error:
        raise pytest.UsageError(printable(str(error))) from None


def _join(config: pytest.Config) -> None:
    handed_over = config.getoption("mpsdiff_settings")  # by `mpsdiff run`
    flags = json.loads(handed_over) if handed_over else given_flags(config.option, "mpsdiff_")
    roots = _spec_roots(config, flags)
    if roots is None or config.option.help:
        return
    if roots:
        flags["specs"] = roots
    session = Session(config, settings_from(flags), roots, standalone=bool(handed_over))
    config.pluginmanager.register(session, "mpsdiff")


def _spec_roots(config: pytest.Config, flags: dict[str, Any]) -> list[str] | None:
    """The spec files and folders that pytest is to collect. None if the run is not about specs."""
    from_controller = getattr(config, "workerinput", {}).get("mpsdiff_roots")
    if from_controller is not None:
        return from_controller
    if config.getoption("mpsdiff_settings"):
        return []
    has_arguments = config.args_source is pytest.Config.ArgsSource.ARGS
    roots = _roots_among(config.args) if has_arguments else []
    if roots or "specs" in flags:
        return roots
    if "harness.plugin" not in config.option.plugins:
        return None
    return [] if not has_arguments or _hold_the_projects_specs(config.args) else None


def _hold_the_projects_specs(arguments: list[str]) -> bool:
    folders = {Path(each).resolve() for each in arguments}
    specs = [Path(each).resolve() for each in project_defaults().get("specs", [])]
    return any(folders.intersection([path, *path.parents]) for path in specs)


def _roots_among(arguments: list[str]) -> list[str]:
    """Those that are YAML files, or lie in or directly above a folder named opspecs."""
    roots = []
    for argument in arguments:
        path = Path(argument.partition("::")[0])
        is_yaml = path.suffix.lower() in (".yaml", ".yml")
        if is_yaml or (path.is_dir() and SPECS_FOLDER in path.resolve().parts):
            roots.append(str(path))
        elif (path / SPECS_FOLDER).is_dir():
            roots.append(str(path / SPECS_FOLDER))
    return roots
