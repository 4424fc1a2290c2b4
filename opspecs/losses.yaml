version: 2
templates:
  loss:
    positional: 2
    sizes: {S: [3d, scalar, 1d, 2d, 5d, single, hollow]}
    args:
      input: {shape: any}
      target: {shape: any}
      reduction: [mean, none, sum]
  # Written in terms of other ops, so fewer shapes do.
  composite: {like: loss, sizes: {S: [2d, scalar, 4d, hollow]}}
  regression:
    like: loss
    promotes: true
    args:
      target: {accepts: broadcast}
    errors:
      no-broadcast: {input: {shape: [2, 3]}, target: {shape: [2, 4]}, message: must match the size}
  weighted:
    args:
      weight: [default, {shape: any, within: [0.25, 2], grad: false}]
  binary_classes:
    like: loss
    args:
      target: {within: [0, 1]}
      weight: [null, {shape: any, range: [0, 2], grad: false, accepts: broadcast}]
    errors:
      other-shape: {target: {shape: [5]}}
  # B is the batch, if any, and D the positions of an image or a sequence.
  classes:
    positional: 2
    sizes: {B: [[6], [1], [0], scalar], C: [5, 1], D: [scalar, [4], [2, 3, 2], [0, 7]]}
    require:
      - len(B) > 0 or len(D) == 0
    args:
      input: {shape: [B, C, D]}
      target: {shape: [B, D], index: C}
      weight:
        - null
        - {shape: [C], within: [0.25, 2], grad: false}
        - {shape: [C], data: [1.5, 0, 0.5], grad: false, label: some-zero}
      reduction: [mean, none, sum]
  labels:
    like: classes
    args:
      target:
        - {shape: [B, D], index: C}
        - {shape: [B, D], dtype: int64, data: [C - 1, -100 if ignore_index == null else ignore_index, 0], label: padded}
        - {shape: [B, D], dtype: int64, data: [-100 if ignore_index == null else ignore_index], label: ignored}
      ignore_index: [default, 0, -1, 255]
    errors:
      target-too-large: {target: {shape: [B, D], dtype: int64, data: [C]}, raises: index}
      negative-target: {target: {shape: [B, D], dtype: int64, data: [-2]}, raises: index}
      wrong-batch: {target: {shape: [7, D], index: C}}
      wrong-weights: {weight: {shape: [C + 1], grad: false}}
  images: {sizes: {B: [[2], [1], [0]], D: [[3, 4], [1, 1], [3, 0]]}}
  rows:
    positional: 2
    sizes: {B: [[4], [1], [0], scalar], C: [5, 1]}
  margin:
    like: rows
    dtypes: float32
    skip: [double-backward]
    avoid:
      values: nonfinite
      reason: A kernel may add the terms that exceed zero, which drops a NaN, or clamp them all, which keeps it.
    # Torch leaves the reduction of no rows uninitialised, so the CPU passes or fails by chance.
    require: [numel(B) > 0 or reduction == "none"]
  triplet:
    like: rows
    dtypes: [floats, int64, complex]
    positional: 3
    args:
      anchor: {shape: [B, C]}
      positive: {shape: [B, C]}
      negative: {shape: [B, C]}
      margin: [default, 2.5]
      swap: [false, true]
      reduction: [mean, none, sum]
  all_pairs:
    dtypes: float32
    positional: 2
    skip: [double-backward]
    sizes: {B: batch, P: [4, 1, 0, 27], R: [5, 1, 0], M: [3, 1, 0]}
    cost: numel(B) * P * R * M
    args:
      x1: {shape: [B, P, M]}
      x2: [{shape: [B, R, M]}, {shape: [R, M]}]
    errors:
      other-width: {x2: {shape: [B, R, M + 1]}, message: same number of columns}

ops:
  nn.functional.mse_loss: {like: [regression, weighted]}
  nn.functional.l1_loss: {like: [regression, composite], dtypes: [floats, complex]}
  nn.functional.smooth_l1_loss:
    like: regression
    args:
      beta: [default, 0.5, 2.5, 0.0]
    errors:
      negative-beta: {beta: -1.0, message: negative values for beta}
  nn.functional.huber_loss:
    like: [regression, weighted]
    promotes: false
    args:
      delta: [default, 0.5, 2.5]
    errors:
      zero-delta: {delta: 0.0, message: non-positive values for delta}
  nn.functional.binary_cross_entropy:
    like: binary_classes
    thresholds: [1e-12, 1e-6]  # where its gradient's divisor is clamped, and above
    args:
      input: {within: [0, 1]}
    errors:
      not-a-probability: {input: {data: [1.5]}}
    kernels:
      binary_cross_entropy binary_cross_entropy_backward:
        within: {self: [0.125, 0.875], target: [0.125, 0.875], grad_output: [0.125, 0.875]}
  nn.functional.binary_cross_entropy_with_logits:
    like: binary_classes
    avoid:
      values: [infinite, masked, special]
      reason: Equal forms of the loss multiply an infinity by zero, or subtract it from itself, in different places.
    args:
      pos_weight: [null, {shape: "S[-1:]", range: [0, 3], grad: false}]
  nn.functional.kl_div:
    like: composite
    args:
      input: {range: [-5, 0]}
      target: {within: [0, 1]}
      reduction: [batchmean, mean, none, sum]
      log_target: [false, true]
  nn.functional.poisson_nll_loss:
    like: composite
    dtypes: [floats, int64]
    args:
      input: {range: [0.125, 3]}
      target: {within: [0, 6]}
      log_input: [true, false]
      full: [false, true]
      eps: [default, 0.125]
  nn.functional.gaussian_nll_loss:
    like: composite
    positional: 3
    args:
      input: {shape: any}
      target: {shape: any}
      var: [{shape: any, within: [0.125, 3]}, {shape: ["S[:-1]", 1], within: [0.125, 3], label: shared}, 0.25]
      full: [false, true]
      eps: [default, 0.5]
      reduction: [mean, none, sum]
    require: ["len(input) > 0 or var in (input, 0.25)"]
    errors:
      negative-variance: {var: {data: [-1]}, message: negative entry}
  nn.functional.soft_margin_loss: {like: composite, args: {target: {values: signs, grad: false}}}
  nn.functional.hinge_embedding_loss: {like: nn.functional.soft_margin_loss, args: {margin: [default, -0.5, 2.5]}}
  nn.functional.margin_ranking_loss:
    dtypes: [floats, int64, int32]
    positional: 3
    sizes: {S: [2d, scalar, 1d, hollow]}
    args:
      input1: {shape: any}
      input2: {shape: any}
      target: {shape: any, values: signs}
      margin: [default, 1.5, -0.5]
      reduction: [mean, none, sum]

  nn.functional.nll_loss:
    like: labels
    variants:
      rows: {}
      images: {like: images}
    kernels:
      nll_loss_nd.default: {whole: true}
      nll_loss_forward nll_loss2d_forward: {private_results: true}
      "*loss* *entropy*": {within: {weight: [1, 2], total_weight: [1, 2]}}
  nn.functional.cross_entropy:
    variants:
      labels:
        like: labels
        args:
          label_smoothing: [default, 0.25, 1.0]
      probabilities:
        like: classes
        args:
          target: {shape: [B, C, D], within: [0, 1]}
          label_smoothing: [default, 0.25]
    kernels: {cross_entropy_loss.default: {whole: true}}
  nn.functional.linear_cross_entropy:
    positional: 3
    sizes: {N: [6, 1], K: [4, 1], C: [5, 1]}
    cost: N * K * C // 8
    args:
      input: {shape: [N, K]}
      linear_weight: {shape: [C, K], range: [-1, 1]}
      target: {shape: [N], index: C}
      linear_bias: [default, {shape: [C]}]
      weight: [null, {shape: [C], within: [0.25, 2], grad: false}]
      reduction: [mean, none, sum]
      ignore_index: [default, 0]
      label_smoothing: [default, 0.25]
  nn.functional.multi_margin_loss:
    like: margin
    args:
      input: {shape: [B, C]}
      target: {shape: [B], index: C}
      p: [1, 2]
      margin: [default, 0.25]
      weight: [null, {shape: [C], range: [0, 2], grad: false}]
      reduction: [mean, none, sum]
    errors:
      target-too-large: {target: {data: [C], dtype: int64}}
  nn.functional.multilabel_margin_loss:
    like: margin
    cost: numel(B) * C * C
    args:
      input: {shape: [B, C]}
      target: {shape: [B, C], dtype: int64, within: [-1, C - 1], values: unique, along: -1}  # -1 ends a row's labels
      reduction: [mean, none, sum]
    kernels: {multilabel_margin_loss_forward: {private_results: true}}
  nn.functional.multilabel_soft_margin_loss:
    like: rows
    args:
      input: {shape: [B, C]}
      target: {shape: [B, C], within: [0, 1]}
      weight: [null, {shape: [C], range: [0, 2]}]
      reduction: [mean, none, sum]
  nn.functional.ctc_loss:
    dtypes: float32
    positional: 4
    skip: [double-backward]
    sizes: {T: {choices: [12, 9], max: 2051}, N: [3, 1], C: [5, 2], L: {choices: [4, 1], max: 1025, boundaries: [600]}}
    require:
      - 2 * L < T
      - C > 1
      - T <= 257 and L <= 65 or not backward  # the gradient is exp of a difference of two long sums
    cost: T * N * (C + 8 * L)
    args:
      log_probs: {shape: [T, N, C], values: log_probabilities}
      targets: {shape: [N, L], dtype: int64, within: [1 if blank == 0 else 0, C - 1 if blank == 0 else C - 2]}
      # An input too short for its target has an infinite loss, and a gradient only with zero_infinity.
      input_lengths: {shape: [N], dtype: [int64, int32], within: [1 if zero_infinity else 2 * L, T]}
      target_lengths:
        - {shape: [N], dtype: [int64, int32], within: [0, L]}
        - {shape: [N], dtype: int64, within: [0, L], host: true, label: host}
      blank: [0, C - 1]
      reduction: [mean, none, sum]
      zero_infinity: [false, true]
    errors:
      input-too-long: {input_lengths: {data: [T + 1]}}
    examples:
      concatenated-targets: {targets: {shape: [9]}, input_lengths: [[12, 10, 9]], target_lengths: [[4, 2, 3]]}
      unbatched: {log_probs: {shape: [T, C]}, targets: {shape: [L]}, input_lengths: [[12]], target_lengths: [[4]]}
    kernels: {_ctc_loss: {private_results: true}}

  nn.functional.cosine_embedding_loss:
    like: rows
    positional: 3
    cancellation: true  # 1 - cos, for rows that are nearly parallel
    args:
      input1: {shape: [B, C]}
      input2: {shape: [B, C]}
      target: {shape: [B], values: signs, grad: false}
      margin: [default, 0.5, -0.5]
      reduction: [mean, none, sum]
  nn.functional.triplet_margin_loss: {like: triplet, args: {p: [default, 1.0, 3.0], eps: [default, 0.125]}}
  nn.functional.triplet_margin_with_distance_loss: {like: triplet}

  nn.functional.cosine_similarity:
    positional: 2
    promotes: true
    sizes: {S: [3d, 1d, 2d, thin, hollow]}
    args:
      x1: {shape: any}
      x2: {shape: any, accepts: broadcast}
      dim: {dim_of: x1}
      eps: [default, 4.0]
  nn.functional.pairwise_distance:
    like: rows
    dtypes: [floats, int64, complex]
    unplanned:
      when: backward and complex and p == inf
      reason: The derivative asks where abs(x) equals the norm, and two kernels need not round a complex modulus alike.
    args:
      x1: {shape: [B, C]}
      x2: {shape: [B, C], accepts: broadcast}
      p: [default, 1.0, 3.0, inf, -1.0]
      eps: [default, 0.125]
      keepdim: [false, true]
  nn.functional.pdist:
    dtypes: float32
    skip: [double-backward]
    avoid: &unordered
      values: nonfinite
      when: p in [0, inf]
      reason: Torch does not say how a count or a maximum treats a NaN difference, and its own kernels disagree.
    sizes: {N: [5, 2, 1, 0], M: [3, 1]}
    cost: N * N * M // 2
    args:
      input: {shape: [N, M]}
      p: [2.0, 1.0, 0.0, 0.5, 3.0, inf]
  cdist:
    like: all_pairs
    variants:
      direct:
        avoid: *unordered
        args:
          p: [2.0, 1.0, 0.0, 0.5, 1.5, 3.0, inf]
          compute_mode: donot_use_mm_for_euclid_dist
      # |x|^2 - 2xy + |y|^2 is only accurate for points that lie well apart.
      product:
        args:
          x1: {within: [-3, -0.25]}
          x2: {within: [0.25, 3]}
          compute_mode: [default, use_mm_for_euclid_dist]
