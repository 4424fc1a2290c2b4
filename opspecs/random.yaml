version: 2
templates:
  random:
    compare: random
    differentiable: false
    sizes: {S: [3d, scalar, 1d, 5d, hollow]}

  # Overwrites a tensor with draws.
  refill:
    like: random
    forms: method
    args:
      input: {shape: S, written: true}

  drawing:
    like: random
    dtypes: [floats, complex]
    forms: [function, out]
    args: {size: S, dtype: dtype, device: device}

  drawing_alike:
    like: random
    dtypes: [floats, complex]
    args:
      input: {shape: S}

  # Its gradient depends on the draws, and is compared by the same statistics.
  noisy: {like: random, differentiable: true, skip: double-backward}

  dropping:
    like: noisy
    args:
      input: {shape: S, range: [0.5, 3]}
      p: [0.3, 0, 1]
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
    variants:
      in_place:
        like: refill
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
    kernels: {bernoulli: {within: {"*": [0.125, 0.875]}}}

  normal:
    variants:
      tensors:
        like: random
        forms: [function, out]
        positional: 2
        require: [mean != -1.5 or std != 2.5]
        args:
          mean: [{shape: S, accepts: broadcast}, -1.5]
          std: [{shape: S, within: [0.25, 4], accepts: broadcast}, 2.5]
        errors:
          negative-std: {std: -1.0}
      in_place:
        like: refill
        method: normal_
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
        checks: [out]
        forms: [function, out]
        positional: 2
        require: [mean == -1.5 or std == 2.5, mean != -1.5 or std != 2.5]
        args:
          mean: [{shape: S}, -1.5]
          std: [2.5, {shape: S, within: [0.25, 4]}]

  # 1 is left out of the range, also where a half would round up to it.
  rand: {like: drawing, support: [0, 0.99999997]}
  rand_like: {like: drawing_alike, support: [0, 0.99999997]}
  randn: {like: drawing, support: [-9, 9]}
  randn_like: {like: drawing_alike, support: [-9, 9]}

  randint:
    like: random
    dtypes: [floats, integers]
    forms: [function, out]
    positional: 3
    support: [low, high - 1]
    require: ["low >= 0 or dtype != torch.uint8", "high < 2**24 or dtype == torch.int64"]
    args: {low: [3, 0, -7], high: [10, 100, 2**40], size: S, dtype: dtype, device: device}
    errors:
      empty-range: {high: 3}

  randint_like:
    like: drawing_alike
    dtypes: [float32, int64, uint8]
    positional: 3
    support: [low, high - 1]
    args: {low: [3, 0], high: [10, 100]}

  random_:
    like: refill
    positional: all
    variants:
      whole_range: {dtypes: reals}
      below: {dtypes: [float32, int32], support: [0, 6], args: {high: 7}}
      between:
        dtypes: [floats, integers]
        support: [low, high - 1]
        require: ["low >= 0 or dtype != torch.uint8", "high < 2**24 or dtype == torch.int64"]
        args: {low: [3, -7], high: [10, 2**40]}

  randperm:
    sizes: {N: [9, 1, 0]}
    args: {n: N, dtype: dtype, device: device}
    require: ["N <= 100 or dtype in (torch.int64, torch.int32, torch.float32)"]
    variants:
      order: {compare: random, dtypes: [int64, int32, uint8], forms: [function, out], support: [0, N - 1]}
      each_once:
        call: mpsdiff.sorted_permutation
        dtypes: [float32, float16, integers]
        compare: exact
        transfers: true
        sizes: {N: {choices: [9, 1, 0], max: 131073}}

  uniform:
    like: refill
    method: uniform_
    dtypes: [floats, complex]
    positional: all
    support: [low, high]
    args: {low: [-2, 0, 5], high: [5, 100]}
    errors:
      empty-range: {high: -3}

  exponential:
    like: refill
    method: exponential_
    support: [0, 6e4]
    args: {lambd: [default, 0.25]}
    errors:
      negative-rate: {lambd: -1}

  geometric:
    like: refill
    method: geometric_
    dtypes: [floats, integers]
    support: [1, 127]
    args: {p: [0.4, 0.9]}
    errors:
      no-probability: {p: 1.5}

  cauchy: {like: refill, method: cauchy_, args: {median: [default, -3], sigma: [default, 0.25]}}
  log_normal: {like: refill, method: log_normal_, support: [0, inf], args: {mean: [default, -1], std: [default, 0.25]}}

  nn.init.trunc_normal_:
    like: refill
    forms: function
    dtypes: float32
    support: [a, b]
    args: {mean: [0, 1], std: [1, 0.5], a: [-2, 0.5], b: 2}

  multinomial:
    forms: [function, method, out]
    differentiable: false
    variants:
      weighted:
        compare: random
        sizes: {B: [[3], []], N: [6, 1], K: [4, 1]}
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
        require: [replacement or K == 1]
        args:
          input: {shape: [B, 7], data: [0, 0, 0, 0, 2, 0, 0]}
          num_samples: K
          replacement: [true, false]
    kernels: {multinomial: {within: {self: [0.125, 0.875]}}}

  poisson:
    like: random
    support: [0, inf]
    args:
      input: [{shape: S, within: [0, 8], label: small}, {shape: S, within: [10, 100], label: large}]

  binomial:
    like: random
    dtypes: float32
    support: [0, 40]
    args:
      count: {shape: S, data: [5, 40, 1, 0, 17]}
      prob: {shape: S, within: [0, 1]}

  _standard_gamma:
    like: random
    dtypes: float32
    support: [0, inf]
    args:
      input: {shape: S, within: [0.25, 6]}

  _sample_dirichlet: {like: _standard_gamma, support: [0, 1], require: [len(S) > 0]}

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
    sizes: {S: {choices: any, max: 131073}}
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
    like: random
    dtypes: float32
    support: [-1e-6, 1.000001]
    args:
      logits: {shape: S}
      tau: [1, 0.25]
      hard: [false, true]
      dim: [-1, 0]
    require: [numel(S) > 0]
