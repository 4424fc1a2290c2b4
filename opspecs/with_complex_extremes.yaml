# The planner gives complex arithmetic no extreme values of its own accord. For these calls the result is defined.
version: 2
templates:
  # The squares of the parts overflow or underflow, and the result does not.
  modulus:
    like: unary
    from_tier: ci
    dtypes: complex
    forms: function
    differentiable: false
    skip: outside
    sizes: {S: {choices: [[3, 16]], max: 0}}
    args:
      input: {values: [huge, tiny]}

  # With beta=0 a NaN in `input` must vanish.
  ignoring:
    from_tier: ci
    dtypes: complex
    forms: [function, inplace, out]
    positional: 3
    differentiable: false
    skip: outside
    sizes: {M: {choices: [4], max: 257}, N: {choices: [3], max: 257}}
    cost: M * N

ops:
  abs:
    variants:
      far-modulus: {like: modulus}

  sgn:
    variants:
      far-modulus: {like: modulus}

  angle:
    variants:
      far-modulus: {like: modulus}

  log:
    variants:
      far-modulus: {like: modulus}

  sqrt:
    variants:
      far-modulus: {like: modulus}

  addmm:
    variants:
      ignored-input:
        like: ignoring
        args: {input: {shape: [M, N], values: nan}, mat1: {shape: [M, 5]}, mat2: {shape: [5, N]}, beta: 0}

  addmv:
    variants:
      ignored-input:
        like: ignoring
        args: {input: {shape: [M], values: nan}, mat: {shape: [M, N]}, vec: {shape: [N]}, beta: 0}

  addr:
    variants:
      ignored-input:
        like: ignoring
        args: {input: {shape: [M, N], values: nan}, vec1: {shape: [M]}, vec2: {shape: [N]}, beta: 0}

  baddbmm:
    variants:
      ignored-input:
        like: ignoring
        args: {input: {shape: [2, M, N], values: nan}, batch1: {shape: [2, M, 5]}, batch2: {shape: [2, 5, N]}, beta: 0}

  addbmm:
    variants:
      ignored-input:
        like: ignoring
        args: {input: {shape: [M, N], values: nan}, batch1: {shape: [2, M, 5]}, batch2: {shape: [2, 5, N]}, beta: 0}
