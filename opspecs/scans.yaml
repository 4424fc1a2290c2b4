version: 2
templates:
  running:
    like: scan
    dtypes: all
    forms: [function, method, inplace, out]
    args:
      dtype:
        - default
        - {value: "torch.int32 if integral else dtype if complex else torch.float32", label: stated}

  running_extremum:
    like: scan
    dtypes: reals
    compare: exact
    property: selection
    summands: size(input, dim)  # one element may get the gradient of all that follow it

  integration:
    dtypes: [floats, int32, complex]
    avoid: &cancelling
      values: limits
      reason: Huge integers of both signs cancel in a float sum, whose rounding depends on its order.
    require: [len(y) > 0, x is None or dx is None, "size(y, dim) > 0"]
    args:
      y: {shape: any}
      x: [default, {shape: S, label: alike}, {shape: ["size(S, dim)"], label: vector}]
      dx: [default, 0.375]
      dim: {dim_of: y}

ops:
  cumsum:
    like: running
    examples:
      past-int32: {dtypes: int64, input: {shape: [3], data: [2**40, 2**31, 1]}}

  cumprod:
    like: running
    variants:
      short:
        avoid:
          values: [large, shifted]
          when: dtype == torch.float16 or size(input, dim) > 9
          reason: Whether a long product overflows on the way depends on the order of its factors.
        sizes: {S: {choices: any, max: 17}}
      long:
        dtypes: [float32, float16, int32]
        args:
          input: {values: signs}

  cummax:
    like: running_extremum
    kernels: {cummax.default: {}}
  cummin:
    like: running_extremum
    kernels: {cummin.default: {}}

  logcumsumexp:
    like: scan
    sizes: {S: {choices: any, max: 131073}}
    rebuilds: true
    tolerance:
      times: 4
      dtypes: [float32, complex]
      reason: The CPU scans in float64. In float32 each step rounds a logarithm, and late steps are too small to count in full.

  _logcumsumexp: {like: logcumsumexp, dtypes: float32, forms: [function, out], differentiable: false}

  diff:
    like: scan
    dtypes: all
    require: [len(input) > 0]
    args:
      n: [1, 2, 0, 9]
      prepend: [null, {shape: "put(S, dim, 2)"}]
      append: [null, {shape: "put(S, dim, 1)"}]

  gradient:
    dtypes: [floats, int32, complex]
    avoid: *cancelling
    require: ["min(S) > edge_order"]
    args:
      input: {shape: any}
      spacing:
        - default
        - 0.5
        - {value: [{shape: ["size(S, dim)"], data: [0, 1, 3, 3.5, 5], dtype: float32, grad: false}], label: positions}
      dim: [{dim_of: input}, {dims_of: input}, default]
      edge_order: [1, 2]

  trapezoid: {like: integration}
  trapz: {like: integration, dtypes: float32}
  cumulative_trapezoid: {like: integration}
