# Elementwise arithmetic on two or three tensors.
version: 2
templates:
  # Either operand may be a 0-d CPU tensor.
  pair:
    like: binary
    args:
      input: {accepts: [broadcast, cpu_scalar]}
      other: {accepts: [broadcast, cpu_scalar]}
  # Either operand may also be a Python number.
  numeric:
    like: binary
    args:
      input: {accepts: [broadcast, cpu_scalar, number]}
      other: {accepts: [broadcast, cpu_scalar, number]}
  quotient: {like: numeric, dtypes: [floats, integers], args: {other: {nonzero: true}}}
  # A half tensor meets these numbers in float32: its own dtype cannot hold them.
  scaling:
    like: numeric
    dtypes: all
    args:
      other: [{shape: any, accepts: [broadcast, cpu_scalar, number]}, 100000.0, 1e-8]
  bitwise: {like: numeric, dtypes: [integers, bool], compare: exact}
  shift:
    like: arithmetic
    dtypes: integers
    compare: exact
    args:
      other:
        - shape: any
          within: &counts [0, "62 if dtype == torch.int64 else 30 if dtype == torch.int32 else 14 if dtype == torch.int16 else 6"]
          accepts: [broadcast, cpu_scalar, number]
        # Torch shifts every bit out, where the hardware would take the count modulo the width.
        - {shape: any, within: [0, 70], accepts: [broadcast, number], label: past-the-width}
    errors:
      no-broadcast: {input: {shape: [2, 3]}, other: {shape: [2, 4], within: *counts}, message: must match the size}
  # Python swaps the operands and calls the kernel that the plain op tests in depth.
  reflected:
    like: arithmetic
    forms: method
    skip: [sequence, chain, deterministic, double-backward]
    sizes: {S: {choices: [2d, scalar], max: 17}}
  ternary:
    like: unary
    promotes: true
    positional: 3
    cancellation: true
    args:
      input: {shape: any, accepts: broadcast}
      tensor1:
        shape: any
        accepts: broadcast
        avoid: &factor
          values: huge
          reason: Whether the product overflows depends on the order and the precision of its factors.
      tensor2: {shape: any, accepts: [broadcast, cpu_scalar], avoid: *factor}
      value: [default, {number: [ordinary, zero, negative, fraction]}]
    errors:
      no-broadcast: {tensor1: {shape: [2, 3]}, message: must match the size}
  power:
    like: unary
    promotes: true
    positional: 2
    operator: pow
    tolerance: &metal_pow {times: 2, dtypes: [float32, integers], reason: Metal's pow may be off by 16 units in the last place.}
    sizes: {S: [3d, scalar, 1d, 4d, 5d, thin, hollow]}
    args:
      input: {accepts: [broadcast, cpu_scalar, number]}

ops:
  add:
    like: numeric
    dtypes: [all, complex32]
    operator: add
    args:
      alpha: [default, {number: [ordinary, zero, negative, fraction]}]
    errors:
      float-alpha: {dtypes: int32, alpha: 0.5}
  sub:
    like: add
    aliases: [subtract]
    dtypes: [floats, integers, complex, complex32]
    operator: sub
    errors:
      bool: {dtypes: bool}
  rsub:
    like: arithmetic
    dtypes: [floats, integers, complex]
    forms: function
    args:
      alpha: [default, {number: [ordinary, negative]}]
  mul: {like: scaling, aliases: [multiply], dtypes: [all, complex32], operator: mul, signed_zeros: true}
  div:
    aliases: [divide]
    variants:
      exact: {like: scaling, operator: truediv}
      rounded:
        like: quotient
        args:
          rounding_mode: [floor, trunc]
        errors:
          no-such-mode: {rounding_mode: ceil, message: rounding_mode}
  true_divide: {like: arithmetic, dtypes: all, sizes: {S: {choices: [3d, scalar], max: 17}}}
  floor_divide: {like: quotient, operator: floordiv, differentiable: false}
  remainder: {like: quotient, operator: mod}
  fmod: {like: quotient, args: {input: {accepts: [broadcast, cpu_scalar]}}}

  pow:
    variants:
      real:
        like: power
        args:
          input: {range: [0.125, 4]}
          exponent:
            - {shape: any, accepts: [broadcast, cpu_scalar, number]}
            - {shape: any, dtype: [int64, int32], within: [-3, 4], label: whole}
            - 2
            - 3
            - 0
            - 1
            - 7
            - 0.5
            - -0.5
            - -1
            - -2
            - 2.5
      integer:
        like: power
        dtypes: integers
        args:
          exponent:
            - {shape: any, within: [0, 11], accepts: [broadcast, cpu_scalar, number]}
            - 2
            - 3
            - 0
            - 0.5
            - {shape: any, within: [-3, 3], label: negative}
            - {shape: any, within: [12, 70], label: wrapping}
        errors:
          negative-power: {exponent: -1, message: negative integer powers}
      complex:
        like: power
        dtypes: complex
        compare: accumulating  # exp(y * log(x))
        args:
          input:
            avoid:
              values: [zeros, ties]
              when: exponent not in (2, 0.5)
              reason: Complex powers of zero are left to each library, but for a square and a square root.
          exponent:
            - shape: any
              accepts: [broadcast, number]
              avoid:
                values: [large, shifted]
                reason: Complex powers that overflow are left to each library.
            - 2
            - 0.5
            - -1
            - 1.5-0.5j
  # The result is float64, which MPS must refuse cleanly.
  float_power:
    like: [arithmetic, reflected]
    dtypes: reals
    forms: [function, method]
    optional: true
    args:
      input: {range: [0.125, 4]}
  ldexp:
    like: binary
    tolerance: *metal_pow
    dtypes: all
    args:
      other:
        - {shape: any, dtype: [int32, int64], within: [-12, 12], accepts: broadcast}
        - {shape: any, within: [-4, 4]}

  atan2: {like: pair, aliases: [arctan2], dtypes: reals, signed_zeros: true}
  hypot: {like: pair}
  copysign: {like: arithmetic, dtypes: reals, compare: exact, signed_zeros: true}
  nextafter: {like: binary, compare: exact, referee: false}
  logaddexp: {like: binary, dtypes: [floats, complex], forms: [function, method, out], cancellation: true}
  logaddexp2: {like: logaddexp, dtypes: floats}
  xlogy: {like: numeric, aliases: [special.xlogy], dtypes: reals, args: {other: {range: [0.0625, 8]}}}
  heaviside:
    like: binary
    dtypes: reals
    compare: exact
    promotes: false
    differentiable: false
    args:
      input: {values: [ties, ordinary, special, tiny, limits]}
  gcd:
    like: binary
    dtypes: integers
    compare: exact
    args:
      input:  # the least integer has no absolute value
        - {shape: any, within: [-120, 120], accepts: broadcast}
        - {shape: any, within: [0, 2**50], label: wide}
      other: {within: [-120, 120]}
  lcm:  # must not overflow int8
    like: binary
    dtypes: integers
    compare: exact
    args:
      input: {within: [-12, 12]}
      other: {within: [-10, 10]}

  complex:
    like: binary
    dtypes: [float32, float16]
    compare: exact
    promotes: false
    forms: [function, out]
  polar:
    like: complex
    dtypes: float32
    compare: elementwise
    args:
      input: {within: [0, 4]}

  addcmul:
    like: ternary
    dtypes: [floats, integers, complex]
    examples:
      mixed-dtypes:
        link: https://github.com/pytorch/pytorch/pull/96164
        input: {shape: [3, 3], dtype: float16}
        tensor1: {shape: [3]}
        tensor2: {shape: [3]}
  addcdiv:
    like: ternary
    dtypes: [floats, complex]
    args:
      tensor2: {range: [0.5, 4], accepts: broadcast}
    errors:
      integers: {dtypes: int32}
  lerp:
    like: unary
    dtypes: [floats, complex]
    positional: 3
    cancellation: true
    nan_or_infinity: true  # input + w * (end - input), or end - (end - input) * (1 - w)
    avoid:
      values: huge
      reason: Whether a term such as end - input overflows depends on the form and the precision of the formula.
    args:
      input: {accepts: broadcast}
      end: {shape: any, accepts: broadcast}
      weight: [{shape: any, range: [-0.5, 1.5], accepts: [broadcast, cpu_scalar, number]}, 0.25, 0.875, 0, 1]

  bitwise_and: {like: bitwise, operator: and_, errors: {float: {dtypes: float32}}}
  bitwise_or: {like: bitwise, operator: or_}
  bitwise_xor: {like: bitwise, operator: xor}
  bitwise_left_shift: {like: shift, args: {input: {accepts: [broadcast, number]}}}
  bitwise_right_shift: {like: bitwise_left_shift}
  __lshift__: {like: shift, forms: method, operator: lshift, inplace: torch.Tensor.__ilshift__}
  __rshift__: {like: shift, forms: method, operator: rshift, inplace: torch.Tensor.__irshift__}

  __radd__: {like: reflected, dtypes: all}
  __rsub__: {like: reflected, dtypes: [floats, integers, complex]}
  __rmul__: {like: reflected, dtypes: all}
  __rdiv__: {like: reflected, dtypes: all}
  __rmod__: {like: reflected, dtypes: [floats, integers], args: {input: {nonzero: true}}}
  __rpow__:
    like: reflected
    dtypes: [floats, integers]
    tolerance: *metal_pow
    args: {input: {within: [0, 4]}, other: {range: [0.125, 4]}}
  __rand__: {like: reflected, dtypes: [integers, bool], compare: exact}
  __ror__: {like: __rand__}
  __rxor__: {like: __rand__}
