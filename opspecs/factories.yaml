version: 2
templates:
  factory:
    dtypes: storable
    compare: exact
    forms: [function, out]
    args:
      size: S
      dtype: dtype
      device: device

  # MPS lacks these dtypes. It may refuse them, but must not crash.
  lacking:
    dtypes: float32
    optional: true
    forms: function
    checks: [forward]
    sizes: {S: {choices: [2d, scalar, empty], max: 0}}
    args:
      dtype: [torch.float64, torch.complex128, torch.float8_e4m3fn, torch.float8_e5m2]

  alike:
    dtypes: all
    compare: exact
    strides: promised
    differentiable: false
    require: [memory_format != torch.channels_last or len(S) == 4]
    args:
      input: {shape: any, values: ordinary}
      dtype: [default, torch.float16, torch.int64]
      memory_format: [default, torch.contiguous_format, torch.channels_last]

  new:
    dtypes: [float32, float16, int64, bool, complex]
    compare: exact
    forms: method
    differentiable: false
    args:
      input: {shape: [2], values: ordinary, layout: [contiguous, offset]}
      size: S
      dtype: [default, torch.float16, torch.uint8]

  # Every element must fit the dtype.
  progression:
    dtypes: [floats, integers]
    forms: [function, out]
    positional: 3
    sizes: {N: [7, 1, 0]}
    require:
      - "dtype in (torch.float32, torch.int64, torch.int32) or abs(start) < 9 and N <= (4097 if floating else 33)"
      - "dtype != torch.uint8 or start >= 0 and step > 0"
      - "floating or step == int(step)"
      - "start < 2**24 or integral and (start < 2**31 or dtype == torch.int64)"
      - "step < 2**24 or dtype == torch.int64"
      - "floating or end == start + N * step"
    args:
      start: [2, 0, -5, 2**24 + 1, 2**40 + 1]
      end: [start + N * step, {value: start + (N + 0.5) * step, label: between}]
      step: [1, 3, -2, 0.375, 2**33 + 1]
      dtype: dtype
      device: device
    errors:
      no-step: {end: 5, step: 0}
      wrong-direction: {end: -9}

  spacing:
    dtypes: [floats, complex]
    forms: [function, out]
    positional: 3
    sizes: {N: [7, 1, 0, 2]}
    args:
      start: [-2, 0.375, 3, {shape: scalar, dtype: float32, within: [-2, 2], grad: false}]
      end: [3, -1.5, {shape: scalar, dtype: float32, within: [-2, 2], grad: false}]
      steps: N
      dtype: dtype
      device: device
    errors:
      negative-steps: {steps: -1}

  triangle_indices:
    dtypes: [int64, int32]
    compare: exact
    positional: 2
    sizes: {M: [4, 1, 0], N: [5, 1, 0]}
    cost: M * N
    grows: {offset: 70000}
    args: {row: M, col: N, offset: [0, 1, -2, 9, -9], dtype: dtype, device: device}

  window:
    dtypes: float32
    sizes: {N: [9, 8, 1, 0]}
    args: {length: N, dtype: dtype, device: device}

  signal_window: {like: window, args: {sym: [true, false]}}
  periodic_window: {like: window, args: {periodic: [true, false]}}

ops:
  full:
    like: factory
    signed_zeros: true
    args:
      size: S
      fill_value: [{number: any}, -0.0]
      dtype: dtype
      device: device

  zeros:
    like: factory
    variants:
      held:
        errors:
          negative-size: {size: [[2, -1]]}
      lacking: {like: lacking}

  ones:
    like: factory
    variants:
      held: {}
      lacking: {like: lacking}

  empty:
    like: factory
    compare: metadata
    strides: promised
    variants:
      held:
        require: [memory_format is None or len(S) == 4 and check != 'out']
        args:
          memory_format: [default, torch.channels_last]
      lacking: {like: lacking}
    kernels: {empty empty_like empty_strided empty_permuted new_empty*: {unjudged: uninitialised}}

  empty_strided:
    like: factory
    compare: metadata
    strides: promised
    forms: function
    sizes: {M: [3, 1, 0], N: [4, 1]}
    args: {size: [[M, N]], stride: [[N, 1], [1, M], [2 * N, 2]]}

  empty_permuted:
    like: empty_strided
    dtypes: [float32, int8]
    args: {size: [[M, N, 2]], stride: default, physical_layout: [[2, 0, 1], [0, 1, 2]]}

  _efficientzerotensor: {like: factory, dtypes: [float32, int64], forms: function}

  scalar_tensor:
    dtypes: all
    compare: exact
    args: {s: {number: any}, dtype: dtype, device: device}

  tensor:
    like: scalar_tensor
    variants:
      number: {}
      nested: {args: {s: [[[1, 0, 3], [4, 5, 100]], [], [[], []]]}}
      lacking: {like: lacking, args: {s: [[1, 0, 3], 2]}}

  eye:
    like: factory
    dtypes: all
    positional: 2
    sizes: {M: [4, 1, 0], N: [6, 1, 0, 3]}
    cost: M * (M if m is None else N)
    args: {size: M, m: [N, default], dtype: dtype, device: device}
    errors:
      negative-size: {size: -1}

  zeros_like: {like: alike}
  ones_like: {like: alike}
  empty_like: {like: alike, compare: metadata}

  full_like:
    like: alike
    args:
      fill_value: {number: any}
      dtype: [default, {value: "dtype if complex else torch.float32", label: stated}]

  new_zeros: {like: new}
  new_ones: {like: new}
  new_empty: {like: new, compare: metadata}
  new_full: {like: new, args: {fill_value: [3, 0, 100, true]}}

  new_empty_strided:
    like: new_empty
    strides: promised
    sizes: {M: [3, 1, 0], N: [4, 1]}
    args: {size: [[M, N]], stride: [[N, 1], [1, M], [2 * N, 2]]}

  arange: {like: progression}
  range: {like: progression, dtypes: [float32, float16, int64, int32, int16]}

  linspace:
    like: spacing
    variants:
      inexact: {}
      # Whole steps, so that no rounding decides what is truncated.
      integers:
        dtypes: integers
        compare: exact
        require:
          - "N <= 33 or dtype in (torch.int64, torch.int32) and end == start + 3 * (N - 1)"
          - start >= 0 or dtype != torch.uint8
          - start < 2**24 or dtype == torch.int64 and end == start + 3 * max(N - 1, 0)
        args:
          start: [2, 0, -20, 2**40 + 1]
          end:
            - "start + 3 * max(N - 1, 0)"
            - {value: "start + 3 * max(N - 1, 0) + 1", label: uneven}  # only its ends are whole
      # The ends are truncated first. Across zero that gives other steps than truncating the results.
      fractional-ends:
        from_tier: ci
        dtypes: [int64, int32]
        compare: exact
        sizes: {N: {choices: [7], max: 0}}
        args:
          start: -4.5
          end: [14.5, 8.75]

  logspace: {like: spacing, args: {base: [2, 10, 0.5]}}

  tril_indices: {like: triangle_indices}
  triu_indices: {like: triangle_indices}

  bartlett_window: {like: periodic_window}
  blackman_window: {like: periodic_window}
  hann_window: {like: periodic_window}
  hamming_window: {like: periodic_window}
  kaiser_window: {like: periodic_window, args: {beta: [12.0, 0.5]}}

  signal.windows.bartlett: {like: signal_window}
  signal.windows.blackman: {like: signal_window}
  signal.windows.cosine: {like: signal_window}
  signal.windows.hamming: {like: signal_window}
  signal.windows.hann: {like: signal_window}
  signal.windows.nuttall: {like: signal_window}
  signal.windows.exponential: {like: signal_window, args: {tau: [N / 4 + 1, 1.0]}}
  signal.windows.gaussian: {like: signal_window, args: {std: [N / 4 + 1, 1.0]}}
  signal.windows.kaiser: {like: signal_window, args: {beta: [12.0, 0.5]}}
  signal.windows.general_cosine: {like: signal_window, args: {a: [[0.5, 0.3, 0.2], [1.0]]}}
  signal.windows.general_hamming: {like: signal_window, args: {alpha: [0.54, 0.7]}}
