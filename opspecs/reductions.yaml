version: 2
templates:
  # The dtype in which to compute. None is narrower than the input's, nor casts a float to an integer.
  typed:
    args:
      dtype:
        - default
        - {value: "torch.int32 if integral else dtype if complex else torch.float32", label: stated}

  # Has no result for an empty lane. Among equal elements torch promises the first.
  extremum:
    like: scan
    dtypes: reals
    compare: exact
    require: ["numel(input) > 0 or size(input, dim) > 0"]
    args:
      keepdim: [false, true]
    errors:
      empty-lane: {input: {shape: [2, 0]}}

  whole:
    dtypes: reals
    compare: exact
    forms: [function, method]
    require: [numel(input) > 0]
    args:
      input: {shape: any}

  pairwise: {like: binary, dtypes: reals, compare: exact, forms: [function, method, out]}

  spread:
    like: reduction
    dtypes: [floats, complex]
    rebuilds: true
    args:
      correction: [default, 0, 2, 0.5, 9]
      unbiased: [default, false]
    unplanned:
      when: correction is not None and correction >= 2 and input.values in ['level', 'thresholds']
      reason: With no degree of freedom left, rounding decides whether nearly equal values give infinity or NaN.
    require: [correction is None or unbiased is None]

  extrema:
    like: extremum
    args:
      dim: [{dim_of: input}, {dims_of: input}, default, []]

  position:
    like: extremum
    dtypes: [floats, integers]
    differentiable: false
    args:
      dim: [{dim_of: input}, null]

  truth:
    like: reduction
    dtypes: all
    compare: exact
    differentiable: false
    require: [dim is not None or keepdim is None]
    args:
      input: {values: [ties, ordinary, zeros, ones, rows, special, nan, tiny, limits]}
      dim: [{dim_of: input}, {dims_of: input}, default, []]
      keepdim: [default, true]

  product:
    like: typed
    dtypes: all
    sizes: {S: {choices: any, max: 33}}

  spread_and_mean:
    like: spread
    forms: function
    avoid:
      values: [infinite, masked, special]
      reason: The running mean of Welford's method turns an infinity into NaN, or not, by its position.

ops:
  sum:
    like: [reduction, typed]
    dtypes: all
    args:
      dim: [{dim_of: input}, {dims_of: input}, null, []]
    errors:
      repeated-dim: {dim: [[0, 0]], message: appears multiple times}
    examples:
      empty: {link: "https://github.com/pytorch/pytorch/pull/94892", sizes: {S: [[0, 5]]}, dim: 0}
      past-int32: {dtypes: int64, input: {shape: [3], data: [2**40, 2**31, 1]}}

  max:
    variants:
      reduction_with_dim: {like: extremum}
      reduction_no_dim:
        like: whole
        errors:
          empty: {input: {shape: [0]}}
      binary: {like: pairwise, dtypes: [float32, int64]}

  min:
    variants:
      reduction_with_dim: {like: extremum}
      reduction_no_dim:
        like: whole
        errors:
          empty: {input: {shape: [0]}}
      binary: {like: pairwise, dtypes: [float32, int64]}

  std: {like: spread}

  trace:
    dtypes: [floats, integers, complex]
    forms: [function, method]
    sizes: {M: [4, 1, 0], N: [4, 6, 2]}
    args:
      input: {shape: [M, N]}
    errors:
      no-matrix: {input: {shape: [2, 2, 2]}}
    examples:
      promotes: {link: "https://github.com/pytorch/pytorch/pull/95045", dtypes: int16, sizes: {M: 3, N: 3}}

  var: {like: spread}
  std_mean: {like: spread_and_mean}
  var_mean: {like: spread_and_mean}

  nansum: {like: [reduction, typed], dtypes: reals}

  mean:
    like: reduction
    variants:
      inexact: {like: typed, dtypes: [floats, complex], args: {dim: [{dim_of: input}, {dims_of: input}, null, []]}}
      of_integers:
        dtypes: [int32, uint8, bool]
        avoid:
          values: limits
          when: dtype == torch.int32
          reason: &cancelling Huge integers of both signs cancel in a float sum, whose rounding depends on its order.
        args:
          dtype: torch.float32

  nanmean: {like: [reduction, typed]}

  prod:
    variants:
      along:
        like: [scan, product]
        avoid:
          values: [large, shifted]
          when: dtype == torch.float16 or size(input, dim) > 9
          reason: &overflow Whether a long product overflows on the way depends on the order of its factors.
        args:
          keepdim: [false, true]
      whole:
        like: product
        avoid: {values: [large, shifted], when: dtype == torch.float16 or numel(input) > 9, reason: *overflow}
        forms: [function, method]
        args:
          input: {shape: any, range: ["-3 if integral else -1.75", "3 if integral else 2"]}
          dtype: [default, {value: "torch.int32 if integral else dtype if complex else torch.float32", label: stated}]
      long:
        dtypes: [float32, float16, int32]
        args:
          input: {shape: any, values: signs}
          dim: [{dim_of: input}, default]

  amax: {like: extrema}
  amin: {like: extrema}
  argmax: {like: position}
  argmin: {like: position}

  aminmax:
    like: position
    dtypes: reals

  all: {like: truth}
  any: {like: truth}

  count_nonzero:
    dtypes: all
    compare: exact
    forms: [function, method]
    differentiable: false
    args:
      input: {shape: any, values: [ties, ordinary, zeros, ones, rows, special, tiny, limits]}
      dim: [{dim_of: input}, {dims_of: input}, null]

  hash_tensor:
    like: extrema
    forms: [function, method]
    differentiable: false
    avoid:
      - values: [nan, special]
        reason: The hash reads the bits of a cast to float64, which need not keep a NaN's sign and payload.
      - values: subnormal
        when: dtype != torch.float16
        reason: A device may flush subnormals as it widens them, or hash their bits as they are.
    require: [dim is not None or not keepdim]
    errors: {empty-lane: null}

  logsumexp:
    aliases: [special.logsumexp]
    like: reduction
    dtypes: all
    args:
      dim: [{dim_of: input}, {dims_of: input}]

  norm:
    variants:
      vector:
        like: reduction
        dtypes: [floats, complex]
        require: [numel(input) > 0 or 0 <= p < inf, "p != 'fro' or dim in (-1, 0, (0, 1), None)"]
        args:
          p: [2, 1, 0, inf, -inf, 3, 0.5, -1, fro]
          dtype: [default, {value: "dtype if complex else torch.float32", label: stated}]
      nuc:
        normwise: true
        dtypes: [float32, complex]
        sizes: {B: batch, M: {choices: [4, 1], max: 129}, N: {choices: [3, 5], max: 129}}
        cost: numel(B) * (M * N * 4 + (4096 if M > 32 or N > 32 else 128))  # a GPU takes larger matrices one by one
        args:
          input: {shape: [B, M, N], values: dominant}
          p: nuc
          dim: [[-2, -1]]
          keepdim: [false, true]
      # torch.norm leads to linalg.vector_norm; TorchScript and C++ still reach these kernels.
      aten:
        call: torch.ops.aten.norm
        forms: [function, out]
        positional: 4
        dtypes: [float32, float16]
        require: [numel(input) > 0]
        args:
          input: {shape: any}
          p: [2, 1, inf, 3]
          dim: [[-1], {dims_of: input}]
          keepdim: [false, true]
          dtype: [default, torch.float32]
      aten_with_dtype:
        call: torch.ops.aten.norm
        forms: [function, out]
        positional: 4
        dtypes: float16
        checks: [forward, out]
        args:
          input: {shape: any}
          p: [2, 1]
          dim: [[-1], [0]]
          keepdim: [false, true]
          dtype: [torch.float32, torch.float16]

  dist:
    like: binary
    dtypes: [floats, complex]
    compare: accumulating
    forms: [function, method]
    require: [numel(S) > 0 or 0 <= p < inf, p != 0 or not backward]
    args:
      p: [2, 1, 0, inf, -inf, 3.5]

  renorm:
    dtypes: [floats, complex]
    forms: [function, method, inplace, out]
    require: [len(input) > 1, numel(input) > 0]
    tolerance:
      times: 4
      dtypes: [float32, complex]
      reason: The CPU's derivative takes the norms in float64, so its own error says nothing of a sum in float32.
    unplanned:
      when: backward and numel(input) == size(input, dim)
      reason: For slices of one element the gradient cancels to 1e-7 of its terms, which only the CPU's float64 resolves.
    summands: numel(drop(input, dim))
    args:
      input: {shape: any}
      p: [2, 1, 0.5, 3, inf]
      dim: {dim_of: input}
      maxnorm: [6, 0.5, 1000]
    errors:
      negative-p: {p: -1}

  sum_to_size:
    dtypes: [floats, int32, bool, complex]
    forms: method
    positional: 2
    args:
      input: {shape: any}
      size:
        - {value: "put(S, 0, 1)", label: first}
        - {value: "put(S, -1, 1)", label: last}
        - {value: "S[1:]", label: fewer}
        - {value: S, label: same}
    errors:
      not-expandable: {size: [[2, 2]], message: is not expandable to size}

  cov:
    dtypes: [floats, int32, complex]
    forms: [function, method]
    avoid: {values: limits, reason: *cancelling}
    sizes: {V: [[3], [], [1]], N: [7, 4]}
    cost: numel(V) ** 2 * N
    # The sum of the weights must stay finite in half precision.
    require: ["dtype != torch.float16 or N <= 4097", aweights is None or not integral]
    args:
      input: {shape: [V, N]}
      correction: [1, 0, 2]
      fweights: [null, {shape: [N], within: [1, 4], dtype: [int64, int32]}]
      aweights: [null, {shape: [N], within: [0.5, 2], dtype: real}]

  corrcoef:
    dtypes: [floats, complex]
    forms: [function, method]
    sizes: {V: [[3], [], [1]], N: [7, 12]}
    cost: numel(V) ** 2 * N
    require: ["dtype != torch.float16 or N <= 4097"]
    args:
      # A row that is expanded from one element has no variance, and so no correlation.
      input: {shape: [V, N], values: [ordinary, positive], layout: [contiguous, offset, transposed, stepped]}

  _segment_reduce:
    call: torch.segment_reduce
    positional: 2
    avoid:
      values: [large, shifted]
      when: reduce == 'prod' and dtype == torch.float16
      reason: A partial product may overflow in float16, or be kept in float32.
    skip: [double-backward, outside]  # the CPU follows offsets past the end of the data
    sizes: {N: [1, 3], B: [[3], [], [2, 3]]}
    args:
      data: {shape: [6 * N, B]}
      reduce: [sum, mean, max, min, prod]
    variants:
      lengths:
        args:
          lengths: {shape: [4 * N], data: [2, 0, 3, 1], dtype: [int64, int32]}
          initial: [1, -2]
      offsets:
        dtypes: float32
        sizes: {N: {choices: [1], max: 0}}
        args:
          offsets:
            - {shape: [5], data: [0, 2, 2, 5, 6], dtype: [int64, int32]}
            - {shape: [6], data: [0, 0, 1, 1, 6, 6], dtype: [int64, int32], label: empty-ends}
          initial: [1, -2]
