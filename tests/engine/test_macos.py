"""The parsers, on what macOS and torch's Mac builds are reported to print."""

import json

import pytest

from harness.model import messages

CUDA_HINT = "Compile with `TORCH_USE_CUDA_DSA` to enable device-side assertions."


def test_the_platform_of_a_virtual_mac_with_a_security_response(mpsdiff, standin, tmp_path):
    scripts = {
        "sw_vers": '[ "$SYSTEM_VERSION_COMPAT" = 0 ] && printf "ProductName:\\t\\tmacOS\\n'
        "ProductVersion:\\t\\t13.3.1\\n"
        'ProductVersionExtra:\\t(a)\\nBuildVersion:\\t\\t22E772610a\\n"',
        "sysctl": 'case $2 in kern.hv_vmm_present) echo 1;; *) echo "Apple M1 (Virtual)";; esac',
    }
    for name, body in scripts.items():
        (tmp_path / name).write_text(f"#!/bin/sh\n{body}\n")
        (tmp_path / name).chmod(0o755)
    env = standin(macos="10.16") | {"PYTORCH_MPS_PREFER_METAL": "0"}
    found = json.loads(
        mpsdiff("env", "--json", env=env | {"PATH": f"{tmp_path}:{env['PATH']}"}).stdout
    )
    assert (found["macos"], found["build"], found["chip"], found["vm"]) == (
        "13.3.1",
        "22E772610a",
        "Apple M1",
        True,
    )
    assert found["settings"] == {"PYTORCH_MPS_PREFER_METAL": "0"}


@pytest.mark.parametrize(
    ("text", "category"),
    [
        (
            "The operator 'aten::roll' is not currently implemented for the MPS device.",
            "unsupported",
        ),
        (
            "Cannot convert a MPS Tensor to float64 dtype "
            "as the MPS framework doesn't support float64.",
            "unsupported",
        ),
        ("float64 is not supported on MPS", "unsupported"),
        (
            "Trying to convert Float8_e4m3fn to the MPS backend "
            "but it does not have support for that dtype.",
            "unsupported",
        ),
        ("MPS BFloat16 is only supported on MacOS 14 or newer", "unsupported"),
        ("MPS bfloat16 type is supported on MacOS 14.0 or newer.", "unsupported"),
        ("MPS supports tensors with dimensions <= 16", "unsupported"),
        ("Failed to create function state object for: add_dense_ushort", "unsupported"),
        ("MPSGraph does not support tensor dims larger than INT_MAX", "unsupported"),
        ("sparse_grad not supported in MPS yet", "unsupported"),
        ("grid_sampler_3d backward on MPS only supports bilinear", "unsupported"),
        (
            "linalg.svd: the MPS backend supports only float32 and complex64. Got Half",
            "unsupported",
        ),
        ("linalg.solve.triangular(); Only float is supported!", "unsupported"),
        ("Convolution is supported only for Floating types", "unsupported"),
        ("frac_out_mps is only implemented for floating types", "unsupported"),
        ("median_mps not implemented for Bool", "unsupported"),
        ("MPS: Unsupported Bicubic interpolation", "unsupported"),
        ("mps_linear_backward: unsupported weights data type: Int", "unsupported"),
        ("Adaptive pool MPS: input sizes must be divisible by output sizes.", "unsupported"),
        ("MPS backend out of memory (MPS allocated: 0 bytes)", "memory"),
        ("Invalid buffer size: 16.00 GB", "memory"),
        ("Failed to created pipeline state object, error: ...", "internal"),
        ("Failed to create metal library, error: ...", "internal"),
        ("index 10 is out of bounds: 0, range 0 to 10", "index"),
        ("Expected 3D input", "argument"),
        (f"CUDA error: device-side assert triggered\n{CUDA_HINT}", "assertion"),
        (f"CUDA error: misaligned address\n{CUDA_HINT}", "internal"),
        (f"CUDA error: invalid argument\n{CUDA_HINT}", "internal"),
    ],
)
def test_an_error_gets_its_category(text, category):
    assert messages.Raised.of(RuntimeError(text)).category == category


def test_an_assertion_reads_the_same_in_every_macos_build():
    printed = (
        "/AppleInternal/Library/BuildRoots/{}/MPSGraphExecutable.mm:1650: "
        "failed assertion `MLIR pass manager failed'\n"
    )
    reasons = {
        messages.abort_reason(printed.format(build)) for build in ("4e1473ee-9f66", "a0876c02-1788")
    }
    assert reasons == {"failed assertion `MLIR pass manager failed'"}
