"""Identifies the platform."""

import os
import platform
import re
import subprocess

from harness.model.platform import Platform
from harness.model.wire import ChildOptions, Greeting

# Variables that choose other kernels. For some, being set at all is what counts.
_SETTINGS = (
    "PYTORCH_MPS_FAST_MATH",
    "PYTORCH_MPS_PREFER_METAL",
    "PYTORCH_MPS_DISABLE_PREFILL_ATTENTION",
)


def detect(greeting: Greeting, options: ChildOptions) -> Platform:
    settings = {
        name: os.environ[name]
        for name in _SETTINGS
        if name in os.environ and greeting.device == "mps"
    }
    settings |= {name: "1" for name in ("allow_tf32", "metal_validation") if getattr(options, name)}
    macos, build, chip, vm = None, None, greeting.chip, False
    # Its number is of no use: older Pythons report 10.16 for 11, and 16.0 for 26.
    if platform.mac_ver()[0]:
        macos, build = parse_sw_vers(_output("sw_vers"))
        chip = chip or _output("sysctl", "-n", "machdep.cpu.brand_string")
        vm = _output("sysctl", "-n", "kern.hv_vmm_present") == "1" or chip.endswith("(Virtual)")
    return Platform(
        device=greeting.device,
        torch=greeting.torch,
        macos=macos,
        build=build,
        chip=chip.removesuffix("(Virtual)").strip(),
        vm=vm,
        system=f"{platform.system()} {platform.machine()}",
        python=greeting.python,
        settings=settings,
    )


def parse_sw_vers(text: str) -> tuple[str | None, str | None]:
    """The version and the build. A security response's `(a)` is left out: its build differs."""
    fields = dict(re.findall(r"^(\w+):\s*(\S+)", text, re.MULTILINE))
    return fields.get("ProductVersion"), fields.get("BuildVersion")


def _output(*command: str) -> str:
    variables = os.environ | {
        "SYSTEM_VERSION_COMPAT": "0",
        "PATH": f"{os.environ.get('PATH', '')}:/usr/bin:/usr/sbin",
    }
    try:
        done = subprocess.run(command, env=variables, capture_output=True, text=True, timeout=30)
    except (OSError, subprocess.TimeoutExpired):
        return ""
    return done.stdout.strip()
