version: 1
ops:
  neg: {like: unary, dtypes: [floats, integers, complex], compare: exact, signed_zeros: true, operator: neg}
  ceil: {like: unary, dtypes: [floats, integers], compare: exact, signed_zeros: true}
  exp: {like: unary, dtypes: all}
  add:
    like: arithmetic
    dtypes: all
    operator: add
    args:
      alpha: [default, {number: moderate}]
  sum: {like: reduction, dtypes: all}
  sort:
    like: scan
    dtypes: reals
    compare: exact
    property: permutation
    args:
      descending: [false, true]
  mm:
    dtypes: [floats, integers, complex]
    forms: [function, method, out]
    sizes: {M: [4, 1, 0], K: [5, 1, 0], N: [3, 1, 0]}
    args:
      input: {shape: [M, K]}
      mat2: {shape: [K, N]}
  nn.functional.gelu:
    like: activation
    cancellation: true
    args:
      approximate: [none, tanh]
  nn.functional.conv1d:
    sizes: {N: [2, 1, 0], G: [1, 3], C: [3, 1], O: [2, 1], L: [12, 5], K: [3, 1]}
    require: [K <= L]
    args:
      input: {shape: [N, C*G, L]}
      weight: {shape: [O*G, C, K]}
      bias: [null, {shape: [O*G]}]
      stride: [1, 2]
      groups: G
    examples:
      grouped-channels-last:
        link: https://github.com/pytorch/pytorch/pull/91822
        sizes: {N: 1024, G: 3, C: 3, O: 3, L: 376, K: 3}
        input: {layout: channels_last}
  nn.LSTM:
    sizes: {T: {choices: [4, 1], max: 257}, N: [2, 1], I: [3, 1], H: {choices: [5, 1], max: 257}, Layers: {choices: [1, 2], max: 3}}
    init:
      input_size: I
      hidden_size: H
      num_layers: Layers
      bias: [true, false]
      batch_first: [false, true]
    args:
      input: {shape: ["[N, T] if batch_first else [T, N]", I]}
      hx: [[{shape: [Layers, N, H]}, {shape: [Layers, N, H]}], null]
  normal:
    compare: random
    forms: [function, out]
    differentiable: false
    args:
      mean: {shape: any}
      std: [1.5, {shape: any, within: [0.5, 2]}]
  nn.functional.embedding:
    compare: exact
    sizes: {S: any, V: [6, 1], D: [3, 1]}
    args:
      input: {shape: S, index: V, dtype: [int64, int32]}
      weight: {shape: [V, D]}
    errors:
      bad-index: {input: {data: [V]}, raises: index}
  linalg.svd:
    dtypes: [float32, complex]
    property: svd
    differentiable: [1]
    avoid: [nonfinite]
    sizes: {B: batch, M: [4, 1], N: [3, 5]}
    args:
      A: {shape: [B, M, N], values: ordinary}
      full_matrices: [false, true]
