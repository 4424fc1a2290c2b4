# Comparisons, logic, and elementwise selection.
version: 2
templates:
  ordering:
    like: arithmetic
    dtypes: reals
    compare: exact
    differentiable: false
    args:
      input: {accepts: [broadcast, cpu_scalar]}
  # Ordinary floats are never equal, nor zero.
  tied:
    dtypes: all
    args:
      input: {values: [ties, ordinary, special, nan, small, tiny, limits, zeros]}
      other: {values: [ties, ordinary, special, nan, small, tiny, limits, zeros]}
  logical: {like: [ordering, tied], args: {other: {accepts: [broadcast, cpu_scalar]}}}
  extremum:
    like: binary
    dtypes: reals
    compare: exact
    forms: [function, method, out]
    args:
      input: {accepts: [broadcast, cpu_scalar]}
      other: {accepts: [broadcast, cpu_scalar]}
  one_bound:
    like: unary
    dtypes: reals
    compare: exact
    promotes: true
    positional: 2
    require: [input == bound or dtype != torch.bool]
    args:
      input: {accepts: broadcast}
      bound: [{shape: any, accepts: [broadcast, number]}, {number: [ordinary, fraction, big, greatest, least, nan]}]
  # One bool for the whole tensor. The first choices are equal, so that any misread element shows.
  verdict:
    compare: exact
    differentiable: false
    forms: [function, method]
    positional: 2
    args:
      input:
        - {shape: any, data: [1, 0, 2, 5, 3, 7, 4]}
        - {shape: any, label: free}
      other:
        - {shape: any, data: [1, 0, 2, 5, 3, 7, 4]}
        - {shape: any, data: [1, 0, 2, 5, 3, 7, 0], label: nearly}
        - {shape: any, label: free}

ops:
  eq: {like: [ordering, tied], operator: eq}
  ne: {like: [ordering, tied], aliases: [not_equal], operator: ne}
  lt: {like: ordering, aliases: [less], operator: lt}
  le: {like: ordering, aliases: [less_equal], operator: le}
  gt: {like: ordering, aliases: [greater], operator: gt}
  ge: {like: ordering, aliases: [greater_equal], operator: ge}
  logical_and: {like: logical}
  logical_or: {like: logical}
  logical_xor: {like: logical}

  isclose:
    like: [binary, tied]
    promotes: false
    differentiable: false
    forms: [function, method]
    args:
      rtol: [default, 0.5]
      atol: [default, 1.0]
      equal_nan: [false, true]
    errors:
      negative-rtol: {rtol: -1.0, message: rtol must be}
  allclose:
    like: verdict
    dtypes: [floats, complex]
    args:
      rtol: [default, 0.5]
      atol: [default, 4.0]
      equal_nan: [false, true]
  equal:
    like: verdict
    dtypes: all
    promotes: true
    examples:
      other-shape: {input: {shape: [2, 3], values: ones}, other: {shape: [3], values: ones}}
      nan: {input: {shape: [2], data: [1, nan]}, other: {shape: [2], data: [1, nan]}}

  maximum: {like: extremum, errors: {complex: {dtypes: complex}}}
  minimum: {like: extremum}
  fmax: {like: extremum}
  fmin: {like: extremum}

  clamp:
    aliases: [clip]
    like: unary
    dtypes: [floats, integers]
    compare: exact
    promotes: true
    positional: 3
    require: [low != null or high != null]
    errors:
      no-bounds: {low: null, high: null, message: must not be None}
    variants:
      numbers:
        args:
          low: [{number: [zero, negative, fraction, big, -inf, nan]}, null]
          high: [{number: [ordinary, fraction, greatest, nan]}, null]
      tensors:
        args:
          input: {accepts: broadcast}
          low: [{shape: any, range: [-3, 1], accepts: broadcast}, null]
          high: [{shape: any, range: [-1, 3], accepts: broadcast}, null]
  clamp_min: {like: one_bound}
  clamp_max: {like: one_bound}

  # With a condition alone, this is `nonzero`.
  where:
    dtypes: [all, complex32]
    compare: exact
    signed_zeros: true
    promotes: true
    positional: 3
    forms: [function, out]
    args:
      condition: {shape: any, dtype: bool, accepts: broadcast}
      input: {shape: any, accepts: [broadcast, cpu_scalar, number]}
      other: {shape: any, accepts: [broadcast, cpu_scalar, number]}
    errors:
      float-condition: {condition: {dtype: float32}, message: boolean tensor}
      no-broadcast: {other: {shape: [2, 3]}, message: must match the size}
