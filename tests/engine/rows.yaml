version: 2
ops:
  cumsum: {like: scan, dtypes: float32, checks: forward}
  sin: {like: unary, checks: forward}
  nn.functional.hardtanh:
    compare: exact
    dtypes: float32
    checks: [forward, backward]
    args: {input: {shape: [60], layout: contiguous}, min_val: -0.75, max_val: 1.25}
  nn.functional.leaky_relu:
    compare: elementwise
    dtypes: float32
    checks: [forward, sequence]
    args: {input: {shape: [60], layout: contiguous}, negative_slope: [0.5, 0.01]}
  gather:
    compare: exact
    dtypes: float32
    checks: [forward, outside]
    positional: all
    args: {input: {shape: [3, 4]}, dim: 1, index: {shape: [3, 2], index: 4}}
  mm:
    dtypes: float32
    checks: [forward, outside]
    args: {input: {shape: [3, 4]}, mat2: {shape: [4, 2]}}
  neg: {like: unary, dtypes: int8, compare: exact}
