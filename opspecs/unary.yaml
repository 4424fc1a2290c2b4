# Elementwise functions of one tensor.
version: 2
templates:
  # Integers and bool give float32.
  analytic: {like: unary, dtypes: all}
  logarithm: {like: analytic, args: {input: {range: [0.0625, 8]}}}
  arc: {like: analytic, args: {input: {range: [-1, 1]}}}
  rounding: {like: unary, dtypes: [floats, integers], compare: exact, signed_zeros: true}
  # Halves and whole numbers, and where the dtype's last fractional bit ends.
  to_whole:
    like: rounding
    thresholds: &wholes [-2.5, -1, -0.5, 0.5, 1, 1.5, 2**10 if dtype == torch.float16 else 2**23]
  # Here exp overflows in float16, and its half does not yet.
  hyperbolic: {like: analytic, thresholds: [-11.5, 11.5]}
  # Ordinary values would give one answer throughout.
  predicate:
    like: unary
    compare: exact
    differentiable: false
    forms: [function, method]
    args:
      input: {values: [special, ordinary, nan, infinite, huge, subnormal, limits]}

ops:
  abs: {like: unary, aliases: [absolute], dtypes: [floats, integers, complex, complex32], signed_zeros: true, operator: abs}
  neg:
    like: rounding
    aliases: [negative]
    dtypes: [floats, integers, complex, complex32]
    operator: neg
    errors:
      bool: {dtypes: bool}
  positive: {like: rounding, dtypes: [floats, integers, complex], forms: [function, method], operator: pos}
  sign: {like: unary, dtypes: reals, compare: exact, errors: {complex: {dtypes: complex}}}
  sgn: {like: analytic}
  angle: {like: analytic, forms: [function, method, out]}
  conj_physical: {like: rounding, dtypes: [all, complex32]}

  ceil:
    like: to_whole
    examples:
      element-of-a-vector:
        link: https://github.com/pytorch/pytorch/pull/83744
        input: {shape: scalar, data: [1.0], layout: offset}
  floor: {like: to_whole}
  trunc: {like: to_whole, aliases: [fix]}
  frac: {like: unary, compare: exact, thresholds: *wholes}
  round:
    aliases: [special.round]
    variants:
      whole: {like: to_whole}
      decimals:
        like: unary
        avoid:
          values: huge
          when: decimals > 0
          reason: The scaled value overflows, or not, by the precision in which a kernel scales it.
        args:
          input: {range: [-30, 30]}
          decimals: [1, 0, 3, -1]
  frexp:
    like: unary
    compare: exact
    forms: [function, method, out]
    differentiable: [0]
    avoid:
      values: nonfinite
      reason: C leaves the exponent of an infinity or a NaN unspecified.
  nan_to_num:
    like: unary
    dtypes: reals
    compare: exact
    referee: false
    args:
      input: {values: [special, ordinary, nan, infinite, huge, limits]}
      nan: [default, 1.5]
      posinf: [default, 100.0, 0.0]
      neginf: [default, -7.0]

  exp: {like: unary, dtypes: all}
  exp2:
    like: analytic
    aliases: [special.exp2]
    tolerance: {times: 2, dtypes: [float32, integers], reason: "MPS takes pow(2, x), which may be off by 16 units in the last place."}
  expm1: {like: analytic, aliases: [special.expm1], thresholds: [-0.5, -1e-5, 1e-5, 0.5]}
  log: {like: logarithm}
  log2: {like: logarithm}
  log10: {like: logarithm}
  log1p: {like: analytic, aliases: [special.log1p], args: {input: {range: [-1, 3]}}}
  sqrt: {like: logarithm}
  rsqrt: {like: logarithm}
  reciprocal: {like: analytic}
  square: {like: analytic}
  sigmoid: {like: unary, aliases: [special.expit, nn.functional.sigmoid], dtypes: all}
  logit:
    like: analytic
    aliases: [special.logit]
    dtypes: reals
    cancellation: true
    thresholds: 1 - eps if eps else 0.5
    args:
      input: {range: [0, 1]}
      eps: [default, 0.125, 0.0]

  sin: {like: analytic}
  cos: {like: analytic}
  tan: {like: analytic}
  sinc: {like: analytic, aliases: [special.sinc], cancellation: true}
  asin: {like: arc, aliases: [arcsin]}
  acos: {like: arc, aliases: [arccos]}
  atan: {like: analytic, aliases: [arctan]}
  sinh: {like: hyperbolic}
  cosh: {like: hyperbolic}
  tanh: {like: unary, aliases: [nn.functional.tanh], dtypes: all}
  asinh: {like: analytic, aliases: [arcsinh]}
  acosh: {like: analytic, aliases: [arccosh], args: {input: {range: [1, 9]}}}
  atanh: {like: arc, aliases: [arctanh]}
  deg2rad: {like: analytic, dtypes: reals}
  rad2deg: {like: analytic, dtypes: reals}

  isnan: {like: predicate, dtypes: all}
  isinf: {like: predicate, dtypes: all}
  isfinite: {like: predicate, dtypes: all}
  isposinf: {like: predicate, dtypes: reals, forms: [function, method, out]}
  isneginf: {like: isposinf}
  signbit: {like: isposinf}
  isreal: {like: predicate, dtypes: all, args: {input: {values: [ties, ordinary, special]}}}
  logical_not:
    like: predicate
    dtypes: all
    forms: [function, method, inplace, out]
    args:
      input: {values: [ties, ordinary, special, small, tiny, limits, zeros]}
  bitwise_not:
    like: unary
    dtypes: [integers, bool]
    compare: exact
    operator: invert
    errors:
      float: {dtypes: float32}
