version: 2
templates:
  random:
    compare: random
    differentiable: false
    sizes: {S: [3d, scalar, 1d, 5d, hollow, 2d]}

  # Overwrites a tensor with draws.
  refill:
    like: random
    forms: method
    generator: true
    args:
      input: {shape: S, written: true}

  drawing:
    like: random
    dtypes: [floats, complex]
    forms: [function, out]
    generator: true
    args: {size: S, dtype: dtype, device: device}

  drawing_alike:
    like: random
    dtypes: [floats, complex]
    generator: true
    skip: rare  # it fills an empty tensor, as its twin without `_like` does
    args:
      input: {shape: S}

  # Fifty million draws of these take the CPU many seconds.
  slow:
    like: random
    generator: true
    cost: numel(S) * (8 if numel(S) > 2**20 else 1)

  # Both ends fit the dtype.
  whole_numbers:
    require:
      - low < high
      - low >= 0 or dtype != torch.uint8
      - max(-low, high) <= 100 or dtype == torch.int64 or dtype == torch.int32 and max(-low, high) < 2**31
    support: [low, high - 1]

  # Its gradient depends on the draws, and is compared by the same statistics.
  noisy: {like: random, differentiable: true, skip: double-backward}

  certain:
    like: random
    dtypes: float32
    checks: [forward, rare]
    sizes: {S: [1d]}
    args: {input: {shape: S, layout: contiguous}}

  # The weights of the categories that were drawn. Of every 11 categories, 9 have none.
  weighing:
    call: mpsdiff.drawn_weights
    compare: random
    dtypes: [float32, bfloat16]
    forms: function
    checks: [forward, rare]
    support: {above: 0, below: inf}
    cost: B * (N + K)
    args:
      input: {shape: [B, N], data: [0, 0, 0, 1, 0, 0, 0, 0, 2.5, 0, 0], layout: [contiguous, offset, transposed]}
      num_samples: K

  dropping:
    like: noisy
    args:
      input: {shape: S, range: [0.5, 3]}
      p: [0.3, 0, 1, 0.9]
      training: [true, false]
    errors:
      no-probability: {p: 1.5, message: dropout probability has to be between 0 and 1}

  dropping_channels:
    like: dropping
    dtypes: [float32, float16]
    sizes: {N: {choices: [3], max: 0}, C: {choices: [4, 1], max: 257}}

ops:
  bernoulli:
    support: [0, 1]
    generator: true
    variants:
      in_place:
        like: refill
        support: [int(p == 1), int(p != 0)]
        method: bernoulli_
        dtypes: reals
        args:
          p: [0.3, 0, 1, {shape: S, within: [0, 1], dtype: [float32, float16], accepts: broadcast}]
        errors:
          no-probability: {p: 1.5}
        examples:
          integers: {link: "https://github.com/pytorch/pytorch/pull/100946", dtypes: int32, sizes: {S: [[9]]}, p: 1.0}
      probabilities:
        like: random
        forms: [function, method, out]
        args:
          input: {shape: S, within: [0, 1]}
      never: {like: certain, support: [0, 0], args: {input: {data: [0]}}}
      always: {like: certain, support: [1, 1], args: {input: {data: [1]}}}
    kernels: {bernoulli: {within: {"*": [0.125, 0.875]}}}

  normal:
    generator: true
    variants:
      tensors:
        like: random
        forms: [function, out]
        positional: 2
        require: [mean == S or std == S]
        support: {above: -inf, below: inf}
        args:
          mean: [{shape: S, accepts: broadcast}, -1.5, 40.0]
          std:
            - {shape: S, within: [0.25, 4], accepts: broadcast}
            - 2.5
            - 0.125
            - {shape: S, data: [0, 1.5], label: some-zero}
        errors:
          negative-std: {std: -1.0}
      in_place:
        like: refill
        method: normal_
        support: {above: -inf, below: inf}
        dtypes: [floats, complex]
        args:
          mean: [default, -3.5]
          std: [default, 0.25, 0]
      size:
        like: random
        dtypes: float32
        positional: 3
        args: {mean: -1.5, std: 2.5, size: S, dtype: dtype, device: device}
      one_number_out:
        like: random
        dtypes: float32
        checks: [out, generator]
        forms: [function, out]
        positional: 2
        require: [(mean == S) != (std == S)]
        args:
          mean: [{shape: S}, -1.5, 40.0]
          std: [2.5, {shape: S, within: [0.25, 4]}, 0.125]

  rand: {like: drawing, support: {least: 0, below: 1}}
  rand_like: {like: drawing_alike, support: {least: 0, below: 1}}
  randn: {like: drawing, support: [-9, 9]}
  randn_like: {like: drawing_alike, support: [-9, 9]}

  randint:
    like: [random, whole_numbers]
    dtypes: [floats, integers]
    forms: [function, out]
    positional: 3
    generator: true
    args:
      low: &lows [3, 0, -7, 2**40 - 9, -2**62]
      high: &highs [10, 100, 2**40, 2**31 - 1, 3 * 2**30, 2**62]
      size: S
      dtype: dtype
      device: device
    errors:
      empty-range: {high: 3}

  randint_like:
    like: drawing_alike
    dtypes: [float32, int64, uint8]
    positional: 3
    support: [low, high - 1]
    require: [low < high]
    args: {low: [3, 0], high: [10, 100]}

  random_:
    like: refill
    positional: all
    variants:
      whole_range: {dtypes: reals}
      below: {dtypes: [float32, int32], support: [0, high - 1], args: {high: [7, 2**24]}}
      between: {like: whole_numbers, dtypes: [floats, integers], args: {low: *lows, high: *highs}}
      upwards:
        dtypes: [int64, int32, float32]
        skip: rare
        require: [low >= -7 or dtype == torch.int64]
        support: [low, 2**63]
        args: {input: {layout: [contiguous, stepped]}, low: [-7, -2**63], high: null}

  randperm:
    sizes: {N: [9, 1, 0]}
    args: {n: N, dtype: dtype, device: device}
    require: ["N <= 100 or dtype in (torch.int64, torch.int32, torch.float32)"]
    variants:
      order:
        compare: random
        dtypes: [int64, int32, uint8]
        forms: [function, out]
        generator: true
        skip: rare  # each_once sees every number
        support: [0, N - 1]
      each_once:
        call: mpsdiff.sorted_permutation
        dtypes: [float32, float16, integers]
        compare: exact
        transfers: true
        cost: N * (8 if N > 2**18 else 1)

  uniform:
    like: refill
    method: uniform_
    dtypes: [floats, complex]
    positional: all
    require: [low <= high]
    support: {least: low, below: high if low < high else inf}
    args: {low: [-2, 0, 5], high: [5, 100, 1, 0]}
    errors:
      empty-range: {high: -3}

  exponential:
    like: refill
    method: exponential_
    # Zero is never drawn, but in float16 the CPU's least draws round to it.
    support: {above: -1e-9 if dtype == torch.float16 else 0, below: inf}
    args: {lambd: [default, 0.25, 1000.0]}
    errors:
      negative-rate: {lambd: -1}

  geometric:
    like: refill
    method: geometric_
    dtypes: [floats, integers]
    require: ["p > 0.25 or dtype in (torch.float32, torch.int64)"]
    support: [1, 1 + 50 / p]
    args: {p: [0.4, 0.9, 1e-8]}
    errors:
      no-probability: {p: 1.5}

  cauchy: {like: refill, method: cauchy_, args: {median: [default, -3], sigma: [default, 0.25]}}
  log_normal:
    like: [refill, slow]
    method: log_normal_
    support: {above: 0, greatest: 1e38}  # in float16 that rounds to infinity, as one honest draw in 4 million does
    args: {mean: [default, -1], std: [default, 0.25]}

  nn.init.trunc_normal_:
    like: [refill, slow]
    forms: function
    dtypes: float32
    require: [a < b]
    support: [a, b]
    args: {mean: [0, 1], std: [1, 0.5], a: [-2, 0.5], b: 2}

  multinomial:
    forms: [function, method, out]
    differentiable: false
    variants:
      weighted:
        compare: random
        sizes: {B: [[3], []], N: [6, 1], K: [4, 1]}
        generator: true
        skip: rare  # the last two variants have fewer possible outcomes
        support: [0, N - 1]
        cost: numel(B) * (N + K)
        require: [replacement or K <= N]
        args:
          input: {shape: [B, N], within: [0.125, 4]}
          num_samples: K
          replacement: [true, false]
        errors:
          too-many: {num_samples: 7, replacement: false}
          negative-weight: {input: {data: [1, -1]}}
          all-zero: {input: {data: [0]}}
      # A category of weight 0 is never drawn, however many draws there are.
      certain:
        compare: exact
        sizes: {B: [3, 1], K: [4, 1]}
        cost: B * (7 + K)
        unplanned: {when: K > 1 and not replacement, reason: "Once the one possible category is drawn, any other may follow."}
        args:
          input: {shape: [B, 7], data: [0, 0, 0, 0, 2, 0, 0]}
          num_samples: K
          replacement: [true, false]
      zero-weights:
        like: weighing
        sizes: {B: {choices: [3, 1], max: 4097}, N: [23, 11], K: {choices: [1, 2], max: 4097}}
        require: [K <= N // 11 * 2]
        args: {replacement: false}
      zero-weights-replaced:
        like: weighing
        dtypes: float32
        sizes: {B: {choices: [1, 3], max: 4097}, N: {choices: [23, 11], max: 131073}, K: [4, 2]}
        require: [N >= 11]
        args: {replacement: true}
    kernels: {multinomial: {within: {self: [0.125, 0.875]}}}

  poisson:
    like: slow
    support: {least: 0, below: inf}
    args:
      input:
        - {shape: S, within: [0, 8], label: small}
        - {shape: S, within: [10, 100], label: large}
        - {shape: S, within: [1000, 30000], label: huge}

  binomial:
    like: slow
    dtypes: float32
    support: [0, 40]
    args:
      count: {shape: S, data: [5, 40, 1, 0, 17]}
      prob: {shape: S, within: [0, 1]}

  _standard_gamma:
    like: slow
    dtypes: float32
    support: {above: 0, below: inf}
    args:
      input:
        - {shape: S, within: [0.25, 6]}
        - {shape: S, within: [0.001, 0.01], label: underflowing}
        - {shape: S, within: [100, 1000], label: large}

  _sample_dirichlet:
    like: _standard_gamma
    support: {above: 0, greatest: 1}
    require: [len(S) > 0]
    args:
      # Where every gamma draw underflows, the shares depend on the precision that a kernel draws in.
      input: [{shape: S, within: [0.25, 6]}, {shape: S, within: [100, 1000], label: large}]

  _standard_gamma_grad:
    dtypes: float32
    differentiable: false
    positional: all
    args:
      input: {shape: any, within: [0.5, 6]}
      output: {shape: any, within: [0.125, 6]}

  _dirichlet_grad:
    dtypes: float32
    differentiable: false
    positional: all
    cost: numel(S) * (8 if numel(S) > 2**18 else 1)
    tolerance: {times: 2, reason: "The CPU sums its series in float64, and a GPU in float32."}
    args:
      x: {shape: any, within: [0.125, 0.875]}
      alpha: {shape: any, within: [0.5, 2]}
      total: {shape: any, within: [3, 5]}

  nn.functional.dropout:
    like: dropping
    variants:
      copying: {}
      in_place: {dtypes: float32, differentiable: false, args: {input: {written: true}, inplace: true}}

  nn.functional.alpha_dropout: {like: dropping, dtypes: [float32, float16]}
  nn.functional.dropout1d: {like: dropping_channels, args: {input: {shape: [N, C, 5]}}}
  nn.functional.dropout2d: {like: dropping_channels, args: {input: {shape: [N, C, 2, 3]}}}
  nn.functional.dropout3d: {like: dropping_channels, args: {input: {shape: [N, C, 2, 3, 2]}}}
  nn.functional.feature_alpha_dropout: {like: nn.functional.dropout2d}

  native_dropout:
    like: noisy
    args:
      input: {shape: S, range: [0.5, 3]}
      p: [0.3, 0, 1]
      train: [true, false]

  native_dropout_backward:
    call: torch.ops.aten.native_dropout_backward
    compare: elementwise
    args:
      grad_output: {shape: any}
      mask: {shape: any, dtype: bool}
      scale: [1.25, 0, 2]

  nn.functional.rrelu:
    args:
      input: {shape: S}
      lower: [default, 0.25]
      upper: [default, 0.75]
    variants:
      training: {like: noisy, dtypes: [float32, bfloat16], args: {training: true}}
      evaluation: {compare: elementwise, inplace: torch.nn.functional.rrelu_}

  nn.functional.gumbel_softmax:
    like: slow
    generator: false
    dtypes: float32
    support: [-1e-6, 1.000001]
    args:
      logits: {shape: S}
      tau: [1, 0.25]
      hard: [false, true]
      dim: [-1, 0]
    require: [numel(S) > 0]
