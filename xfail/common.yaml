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
    when: {torch: ">=2.12, <=2.13"}
    expect: [wrong-metadata, raised]
    reason: The MPS kernel, linalg_lu_solve_out_mps in torch/_refs/linalg, copies into out= without resizing it.
    link: https://github.com/pytorch/pytorch/blob/v2.13.0/torch/_refs/linalg/__init__.py
    evidence: source

  - op: norm
    where: {variant: vector, dtype: complex64, dtype.argument: stated}
    when: {torch: ">=2.12, <=2.14"}
    expect: raised
    reason: The device list in torch.norm lacks mps, which so gets the older kernel; that takes no complex dtype.
    link: https://github.com/pytorch/pytorch/blob/v2.13.0/torch/functional.py
    evidence: source

  - op: norm
    where: {variant: vector, p: fro, dtype.argument: stated}
    when: {torch: ">=2.12, <=2.14"}
    expect: raised
    reason: The device list in torch.norm lacks mps, which so gets the older path; that refuses a dtype with "fro".
    link: https://github.com/pytorch/pytorch/blob/v2.13.0/torch/functional.py
    evidence: source

  - op: [copy_, cpu, to]
    where: {check: chain}
    when: {torch: "<=2.12"}
    expect: [wrong-values, wrong-nonfinite, wrote-outside]
    flaky: true
    reason: A non-blocking upload reads its source later, when that may have been freed.
    link: https://github.com/pytorch/pytorch/issues/189690
    evidence: reported

  # Bugs in torch's own kernels. docs/bugs.md has an example of each.

  - op: erfc
    where: {dtype: {not: float16}}
    when: {torch: ">=2.12, <=2.13"}
    expect: [imprecise, wrong-values]
    max_error: 2.0e-7
    reason: It is 1 - erf(x), which is 0 from about 4 on.
    link: https://github.com/pytorch/pytorch/pull/189291
    evidence: source

  - op: [nn.functional.elu, nn.functional.celu, nn.functional.selu]
    where: {dtype: {not: float16}}
    when: {torch: ">=2.12, <=2.14"}
    expect: [imprecise, wrong-values]
    max_error: 5.0e-7
    reason: They take exp(x) - 1, which loses a small negative x.
    link: https://github.com/pytorch/pytorch/blob/v2.13.0/aten/src/ATen/native/mps/kernels/ActivationKernel.metal
    evidence: source

  - op: expm1
    where: {dtype: float32}
    when: {torch: ">=2.12, <=2.14"}
    expect: imprecise
    max_error: 2.0e-7
    reason: Above 1e-5 it is exp(x) - 1, which keeps as few as two digits.
    link: https://github.com/pytorch/pytorch/blob/v2.13.0/aten/src/ATen/native/mps/kernels/UnaryKernel.metal
    evidence: source

  - op: [remainder, __rmod__]
    where: {dtype: floats, values: [huge, tiny, subnormal]}
    when: {torch: ">=2.12, <=2.14"}
    expect: [imprecise, wrong-values, wrong-nonfinite]
    ceiling: .inf
    reason: It is x - y * floor(x / y), which is noise once the quotient passes 2^24.
    link: https://github.com/pytorch/pytorch/blob/v2.13.0/c10/metal/utils.h
    evidence: source

  - op: [remainder, __rmod__]
    where: {dtype: floats, values: [infinite, masked, special]}
    when: {torch: ">=2.12, <=2.14"}
    expect: wrong-nonfinite
    reason: For an infinite y, x - y * floor(x / y) is NaN.
    link: https://github.com/pytorch/pytorch/blob/v2.13.0/c10/metal/utils.h
    evidence: source

  - op: [remainder, __rmod__]
    where: {dtype: float32}
    when: {torch: ">=2.12, <=2.14"}
    expect: wrong-values
    max_fraction: 0.001
    reason: A rare x / y rounds up to a whole number, which leaves the result off by y.
    link: https://github.com/pytorch/pytorch/blob/v2.13.0/c10/metal/utils.h
    evidence: source

  - op: [div, floor_divide]
    where: {dtype: floats, values: [infinite, masked, special, huge, tiny, subnormal]}
    when: {torch: ">=2.12, <=2.13"}
    expect: [wrong-values, wrong-nonfinite]
    reason: Floor division is floor(x / y), which is wrong for an infinity and for a quotient that underflows.
    link: https://github.com/pytorch/pytorch/issues/189243
    evidence: source

  - op: hypot
    where: {values: [huge, tiny, special]}
    when: {torch: ">=2.12, <=2.13"}
    expect: [imprecise, wrong-values, wrong-nonfinite]
    ceiling: .inf
    reason: It squares its operands, which overflows or underflows, and lets NaN win over an infinity.
    link: https://github.com/pytorch/pytorch/issues/192507
    evidence: source

  - op: [i0, special.i1]
    where: {dtype: float16}
    when: {torch: ">=2.12, <=2.14"}
    expect: wrong-nonfinite
    reason: exp(x) is taken in float16, and overflows before the result does.
    link: https://github.com/pytorch/pytorch/blob/v2.13.0/c10/metal/special_math.h
    evidence: source

  - op: lgamma
    where: {values: [infinite, masked, special, huge, tiny, subnormal]}
    when: {torch: ">=2.12, <=2.14"}
    expect: wrong-nonfinite
    reason: Its series gives NaN for an infinity or a huge x, and its reflection squares a tiny negative x to zero.
    link: https://github.com/pytorch/pytorch/blob/v2.13.0/c10/metal/special_math.h
    evidence: source

  - op: lgamma
    where: {dtype: float32}
    when: {torch: ">=2.12, <=2.14"}
    expect: imprecise
    ceiling: 16
    reason: It adds 1 to a small x and takes it away again, which rounds x.
    link: https://github.com/pytorch/pytorch/blob/v2.13.0/c10/metal/special_math.h
    evidence: source

  - op: digamma
    where: {dtype: floats}
    when: {torch: ">=2.12, <=2.14"}
    expect: imprecise
    ceiling: 1000
    reason: The fractional part of a small negative x rounds towards 1.
    link: https://github.com/pytorch/pytorch/blob/v2.13.0/c10/metal/special_math.h
    evidence: source

  - op: digamma
    where: {dtype: float32}
    when: {torch: ">=2.12, <=2.14"}
    expect: wrong-values
    max_fraction: 0.01
    reason: The same, for the rare ordinary x that lies very near zero.
    link: https://github.com/pytorch/pytorch/blob/v2.13.0/c10/metal/special_math.h
    evidence: source

  - op: digamma
    where: {values: [small, tiny, subnormal]}
    when: {torch: ">=2.12, <=2.14"}
    expect: [wrong-values, wrong-nonfinite]
    reason: The fractional part of a tiny negative x is all rounding.
    link: https://github.com/pytorch/pytorch/blob/v2.13.0/c10/metal/special_math.h
    evidence: source

  - case: nextafter/*bfloat16*
    when: {torch: ">=2.12, <=2.13"}
    expect: wrong-values
    reason: In bfloat16 it steps in float32 and rounds back to its input.
    link: https://github.com/pytorch/pytorch/issues/190476
    evidence: source

  - op: [abs, nn.functional.softsign]
    where: {dtype: integers, values: limits}
    when: {torch: ">=2.12, <=2.13"}
    expect: [imprecise, wrong-values]
    ceiling: 64
    reason: The abs of an integer goes through float32.
    link: https://github.com/pytorch/pytorch/issues/190052
    evidence: source

  - op: [bitwise_left_shift, bitwise_right_shift, __lshift__, __rshift__]
    where: {other: past-the-width}
    when: {torch: ">=2.13, <=2.14"}
    expect: wrong-values
    reason: A shift by the width of the result or more wraps around, where the CPU shifts every bit out.
    link: https://github.com/pytorch/pytorch/blob/v2.13.0/aten/src/ATen/native/mps/kernels/BinaryKernel.metal
    evidence: source

  - op: [bitwise_left_shift, bitwise_right_shift]
    where: {check: outside, other.values: below}
    when: {torch: ">=2.13, <=2.14"}
    expect: wrong-values
    reason: The same, for a negative shift.
    link: https://github.com/pytorch/pytorch/blob/v2.13.0/aten/src/ATen/native/mps/kernels/BinaryKernel.metal
    evidence: source

  - op: [bitwise_left_shift, bitwise_right_shift, __lshift__, __rshift__]
    where: {dtype: int64, mixed: true, shape: [scalar, cpu_scalar, number]}
    when: {torch: ">=2.13, <=2.14"}
    expect: wrong-values
    reason: The same, where a scalar int64 leaves the result narrower than the shift.
    link: https://github.com/pytorch/pytorch/blob/v2.13.0/aten/src/ATen/native/mps/kernels/BinaryKernel.metal
    evidence: source

  - op: [nn.functional.relu, nn.functional.softshrink, nn.functional.hardsigmoid]
    where: {values: [nan, special]}
    when: {torch: "2.12"}
    expect: wrong-nonfinite
    reason: NaN becomes 0.
    link: https://github.com/pytorch/pytorch/pull/183571
    evidence: source

  - op: acos
    where: {dtype: complex64, values: [ones, ties]}
    when: {torch: ">=2.12, <=2.14"}
    expect: wrong-values
    reason: The special cases for 1 and -1 return pi and -pi.
    link: https://github.com/pytorch/pytorch/blob/v2.13.0/aten/src/ATen/native/mps/kernels/UnaryKernel.metal
    evidence: source

  - op: sinc
    where: {dtype: complex64, values: [zeros, ties]}
    when: {torch: ">=2.12, <=2.14"}
    expect: wrong-values
    reason: The special case for a complex 0 returns 0.
    link: https://github.com/pytorch/pytorch/blob/v2.13.0/c10/metal/special_math.h
    evidence: source

  - op: logaddexp
    where: {dtype: complex64, values: ties}
    when: {torch: ">=2.12, <=2.14"}
    expect: wrong-values
    reason: Where the real parts are equal, it takes the second operand twice.
    link: https://github.com/pytorch/pytorch/blob/v2.13.0/c10/metal/special_math.h
    evidence: source

  - op: [log, sqrt]
    where: {variant: far-modulus}
    when: {torch: ">=2.12, <=2.14"}
    expect: wrong-nonfinite
    reason: The modulus squares both parts, and so overflows past 1e19 and underflows below 1e-19.
    link: https://github.com/pytorch/pytorch/blob/v2.13.0/aten/src/ATen/native/mps/kernels/UnaryKernel.metal
    evidence: source

  - op: [sqrt, rsqrt, pow, asin, acos, asinh, acosh]
    where: {dtype: complex64}
    when: {torch: ">=2.12, <=2.14"}
    expect: imprecise
    ceiling: 1000
    reason: Near the real axis the square root subtracts the real part from the modulus, and keeps half its digits.
    link: https://github.com/pytorch/pytorch/blob/v2.13.0/aten/src/ATen/native/mps/kernels/UnaryKernel.metal
    evidence: source

  - op: [atan, log1p, expm1, sinh, cosh]
    where: {dtype: complex64}
    when: {torch: ">=2.12, <=2.14"}
    expect: imprecise
    ceiling: 1000
    reason: The textbook formulas subtract numbers near 1, so a small result keeps few digits.
    link: https://github.com/pytorch/pytorch/blob/v2.13.0/aten/src/ATen/native/mps/kernels/UnaryKernel.metal
    evidence: source

  - op: [sinh, cosh]
    where: {dtype: complex64, values: large}
    when: {torch: "2.12"}
    expect: wrong-nonfinite
    reason: exp(x) overflows before it is halved.
    link: https://github.com/pytorch/pytorch/blob/v2.12.0/aten/src/ATen/native/mps/kernels/UnaryKernel.metal
    evidence: source

  - op: sigmoid
    where: {dtype: complex64}
    when: {torch: ">=2.12, <=2.14"}
    expect: [imprecise, wrong-values]
    max_error: 1.0e-18
    reason: The division squares a large denominator, so a result below 1e-19 is 0.
    link: https://github.com/pytorch/pytorch/blob/v2.13.0/aten/src/ATen/native/mps/kernels/UnaryKernel.metal
    evidence: source

  - op: linalg.lu_solve
    where: {other: [more, shared, crossed]}
    when: {torch: ">=2.12, <=2.13"}
    expect: [raised, wrong-values, wrong-nonfinite]
    reason: The MPS kernel, which is written in Python, applies the pivots without broadcasting the batches.
    link: https://github.com/pytorch/pytorch/blob/v2.13.0/torch/_refs/linalg/__init__.py
    evidence: source

  - op: [linalg.lu_solve, lu_solve]
    where: {check: outside, shape: [unit_first, deeper, shallower]}
    when: {torch: ">=2.12, <=2.13"}
    expect: [raised, wrong-values, wrong-nonfinite]
    reason: The same, for any other batches that broadcast.
    link: https://github.com/pytorch/pytorch/blob/v2.13.0/torch/_refs/linalg/__init__.py
    evidence: source

  - op: [linalg.lu_solve, lu_solve]
    where: {check: out, out.dtype: int32}
    when: {torch: ">=2.12, <=2.13"}
    expect: did-not-raise
    reason: The MPS kernel, which is written in Python, does not check the dtype of out=.
    link: https://github.com/pytorch/pytorch/blob/v2.13.0/torch/_refs/linalg/__init__.py
    evidence: source

  - op: [linalg.lu_solve, lu_solve]
    where: {check: out, out.layout: negated}
    when: {torch: ">=2.12, <=2.13"}
    expect: raised
    message: cloned_mutable_input.is_same
    reason: With a lazily negated out=, the MPS kernel, which is written in Python, trips an internal assertion.
    link: https://github.com/pytorch/pytorch/blob/v2.13.0/torch/_refs/linalg/__init__.py
    evidence: source

  - op: [linalg.solve, linalg.solve_ex]
    where: {check: backward, A: tensor.N.N}
    when: {torch: ">=2.12, <=2.13"}
    expect: [raised, wrong-values, wrong-nonfinite]
    reason: The gradient goes through lu_solve, which does not broadcast one matrix's pivots.
    link: https://github.com/pytorch/pytorch/blob/v2.13.0/torch/_refs/linalg/__init__.py
    evidence: source

  - op: [linalg.solve, linalg.solve_ex]
    where: {check: backward, other: crossed}
    when: {torch: ">=2.12, <=2.13"}
    expect: [raised, wrong-values, wrong-nonfinite]
    reason: The same, where the batches broadcast against each other.
    link: https://github.com/pytorch/pytorch/blob/v2.13.0/torch/_refs/linalg/__init__.py
    evidence: source

  - op: [logical_and, logical_or, logical_xor]
    where: {input.shape: cpu_scalar}
    when: {torch: ">=2.12, <=2.14"}
    expect: raised
    message: Expected all tensors to be on the same device
    reason: The result is allocated on the first operand's device, so a 0-d CPU tensor only works as the second.
    link: https://github.com/pytorch/pytorch/blob/v2.13.0/aten/src/ATen/native/BinaryOps.cpp
    evidence: source

  - op: [pow, __rpow__]
    where: {shape: cpu_scalar, gradient: {not: none}}
    when: {torch: ">=2.12, <=2.14"}
    expect: raised
    message: Expected all tensors to be on the same device
    reason: The forward takes a 0-d CPU base, but the exponent's gradient then mixes devices.
    link: https://github.com/pytorch/pytorch/blob/v2.13.0/torch/csrc/autograd/FunctionsManual.cpp
    evidence: source

  - op: norm
    where: {check: out, p: fro, dim: null, rank: ">=3"}
    when: {torch: ">=2.13, <=2.14"}
    expect: raised
    message: Expected at most 2 dimensions
    reason: On MPS, torch.norm with out= hands every dimension to frobenius_norm, which takes two at most.
    link: https://github.com/pytorch/pytorch/blob/v2.13.0/torch/functional.py
    evidence: source
