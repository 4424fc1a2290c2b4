# Failures on more than one major version of macOS.
#
# Where a report names no torch version, its entry ends at the newest release that could have had the bug when the
# entry was written: 2.14, or 2.8 on macOS 12 and 13.
version: 1
entries:
  - op: mm
    where: {dtype: float32, layout: [expanded, expanded_last, expanded_all]}
    when: {macos: [">=15, <=26.3", "27.0.0"], torch: "2.11"}
    expect: wrong-values
    reason: Wrong values when an operand has a stride of 0.
    link: https://github.com/pytorch/pytorch/issues/180201
    evidence: reported

  - op: mm
    where: {check: backward, dtype: float32, gradient: [sum, expanded]}
    when: {macos: [">=15, <=26.3", "27.0.0"], torch: "2.11"}
    expect: wrong-values
    reason: Wrong gradient when the incoming one has a stride of 0, as after .sum().
    link: https://github.com/pytorch/pytorch/issues/180201
    evidence: reported

  - op: [mm, bmm]
    where: {check: out, dtype: float32}
    when: {macos: "<26.0", torch: "2.13"}
    expect: wrong-values
    reason: PyTorch expects its own test of out= to fail.
    link: https://github.com/pytorch/pytorch/blob/v2.13.0/torch/testing/_internal/common_methods_invocations.py
    evidence: reported

  - op: [linalg.matrix_power, linalg.multi_dot]
    where: {check: out, dtype: float32}
    when: {macos: "<26.0", torch: "2.13"}
    expect: wrong-values
    reason: PyTorch expects its own test of out= to fail.
    link: https://github.com/pytorch/pytorch/blob/v2.13.0/torch/testing/_internal/opinfo/definitions/linalg.py
    evidence: reported

  - op: [nn.functional.conv1d, nn.functional.conv2d]
    where: {size: ">65536"}
    when: {macos: "<15.1", torch: ">=2.6, <=2.14"}
    expect: unsupported
    reason: An output dimension above 65536 needs macOS 15.1.
    link: https://github.com/pytorch/pytorch/issues/140726
    evidence: reported

  - op: scatter_reduce
    where: {dtype: int64, reduce: [amax, amin]}
    when: {macos: "<15.0", torch: "2.13"}
    expect: unsupported
    reason: amax and amin of int64 need macOS 15.
    link: https://github.com/pytorch/pytorch/issues/184028
    evidence: reported

  - op: scatter_reduce
    where: {dtype: int32, reduce: [amax, amin]}
    when: {macos: "<15.0", torch: "<2.13"}
    expect: unsupported
    reason: amax and amin of int32 need macOS 15.
    link: https://github.com/pytorch/pytorch/issues/141948
    evidence: reported

  - op: matrix_exp
    when: {macos: "<15.0", torch: "2.14"}
    expect: [raised, unsupported]
    reason: Raises for every dtype before macOS 15.
    link: https://github.com/pytorch/pytorch/blob/main/torch/testing/_internal/common_mps.py
    evidence: reported

  - op: [normal, bernoulli]
    where: {variant: in_place, input.layout: {not: [contiguous, offset, sliced, detached, unsqueezed, negated]}}
    when: {macos: "<15.0", torch: "<=2.14"}
    expect: wrong-values
    reason: Filling a tensor that is not contiguous gives wrong values.
    link: https://github.com/pytorch/pytorch/issues/165267
    evidence: reported

  - op: [uniform, exponential]
    where: {input.layout: {not: [contiguous, offset, sliced, detached, unsqueezed, negated]}}
    when: {macos: "<15.0", torch: "<=2.14"}
    expect: wrong-values
    reason: Filling a tensor that is not contiguous gives wrong values.
    link: https://github.com/pytorch/pytorch/issues/165267
    evidence: reported

  - op: nn.functional.silu
    where: {input.layout: {not: [contiguous, offset, sliced, detached, unsqueezed, negated]}}
    when: {macos: "<15.0", torch: "<=2.14"}
    expect: wrong-values
    reason: Wrong values for an input that is not contiguous.
    link: https://github.com/pytorch/pytorch/issues/139006
    evidence: reported

  - op: [nn.functional.conv1d, nn.functional.conv2d]
    where: {check: backward, layout: channels_last}
    when: {macos: "<15.0", torch: "2.5"}
    expect: wrong-values
    reason: Wrong gradient for channels-last operands.
    link: https://github.com/pytorch/pytorch/issues/140902
    evidence: reported

  - op: mm
    where: {size: ">32768"}
    when: {macos: "<14.4", torch: "<=2.14"}
    expect: [wrong-values, crash]
    reason: Wrong values, or a crash, for a size above 32768.
    link: https://github.com/pytorch/pytorch/issues/116769
    evidence: reported

  - op: [linalg.lu_solve, lu_solve]
    where: {check: out, out.layout: resized}
    when: {torch: "2.13"}
    expect: [wrong-metadata, raised]
    reason: The MPS kernel, linalg_lu_solve_out_mps in torch/_refs/linalg, copies into out= without resizing it.
    link: https://github.com/pytorch/pytorch/blob/v2.13.0/torch/_refs/linalg/__init__.py
    evidence: source

  - op: norm
    where: {variant: vector, dtype: complex64, dtype.argument: stated}
    when: {torch: ">=2.13, <=2.14"}
    expect: raised
    reason: The device list in torch.norm lacks mps, which so gets the older kernel; that takes no complex dtype.
    link: https://github.com/pytorch/pytorch/blob/v2.13.0/torch/functional.py
    evidence: source

  - op: norm
    where: {variant: vector, p: fro, dtype.argument: stated}
    when: {torch: ">=2.13, <=2.14"}
    expect: raised
    reason: The device list in torch.norm lacks mps, which so gets the older path; that refuses a dtype with "fro".
    link: https://github.com/pytorch/pytorch/blob/v2.13.0/torch/functional.py
    evidence: source

  - op: kaiser_window
    where: {N: ">=2"}
    when: {torch: "2.13"}
    expect: unsupported
    reason: MPS has no kernel behind kaiser_window_stub, which every window of two or more points reaches.
    link: https://github.com/pytorch/pytorch/blob/v2.13.0/aten/src/ATen/native/TensorFactories.cpp
    evidence: source

  - op: narrow_copy
    where: {check: out}
    when: {torch: "2.13"}
    expect: unsupported
    reason: The out= overload has a kernel for the CPU alone.
    link: https://github.com/pytorch/pytorch/blob/v2.13.0/aten/src/ATen/native/native_functions.yaml
    evidence: source
