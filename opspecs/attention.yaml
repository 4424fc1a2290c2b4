version: 2
templates:
  attention:
    positional: 3
    rebuilds: true
    avoid:
      - &rescaled
        values: [infinite, masked, special]
        reason: Fused kernels rescale as they go, and so multiply an infinity by zero or subtract it from itself.
      - &magnified
        values: [large, shifted]
        reason: The softmax magnifies the rounding of large scores, and fused gradients rebuild them from a rounded sum.
      - values: [positive, negative]
        when: E > 256 and scale is not None
        reason: Terms of one sign add up to large scores, whose rounding the softmax magnifies.
      - values: nan
        when: attn_mask is not None or is_causal
        reason: A kernel may skip what a mask hides, or give it a weight of zero.
      - values: nan
        when: T == 1
        reason: &short-row The CPU's fused kernel takes a short row of NaN scores for a masked one, and gives zeros.
    sizes: {B: [[2], [], [1], [2, 3], [0]], H: [2, 1], L: [5, 1, 9], T: [7, 5, 1], E: [8, 3, 1]}
    require: [attn_mask is None or not is_causal]
    cost: numel(query[:-1]) * T * (1 + E // 64)
    args:
      query:
        shape: [B, "H * 3 if enable_gqa else H", L, E]
        range: [-1.5, 1.5]
        avoid: {values: nan, when: T < 16, reason: *short-row}
      key: {shape: [B, H, T, E], range: [-1.5, 1.5]}
      value:
        - {shape: [B, H, T, E], label: as-wide}
        - {shape: [B, H, T, E + 8], label: wider}
        - {shape: [B, H, T, (E + 1) // 2], label: narrower}
      attn_mask:
        - null
        - {shape: [L, T], dtype: bool, label: bool}
        - {shape: ["query[:-1]", T], dtype: bool, label: bool-per-head}
        - {shape: [B, 1, 1, T], dtype: bool, label: bool-per-key}
        - {shape: [L, T], values: [ordinary, masked], label: float}
        - {shape: [B, 1, L, T], values: [masked, ordinary], grad: false, label: float-per-batch}
        - {shape: ["[1] * len(B)", "query[-3]", L, T], values: [ordinary, masked], grad: false, label: float-per-head}
        - {shape: [L, 1], values: ordinary, grad: false, label: float-per-query}
        # Whole blocks of keys are hidden before the first that is not.
        - {shape: [B, 1, L, T], dtype: bool, values: sorted, label: left-padded}
        # As libraries write it, with nearly the dtype's least number for minus infinity.
        - {shape: [L, T], data: [0, 0, 0 if T == 1 else -6e4 if dtype == torch.float16 else -1e38], grad: false, label: least}
      is_causal: [false, true]
      scale: [null, 0.3, 1.0]
      enable_gqa: [default, true]

ops:
  nn.functional.scaled_dot_product_attention:
    like: attention
    tolerance:
      times: 4
      dtypes: float32
      reason: Sorted or one-signed terms add up to scores in the hundreds. A weight then errs by as many roundings.
    unplanned:
      when: B and value.shape[0] == 0 and query.shape[0] > 0
      reason: The CPU returns early for an empty operand, before it would find that the batches differ.
    variants:
      small:
        sizes: {E: {choices: [8, 3, 1], boundaries: [32, 64, 72, 80, 96, 128, 256]}}
        args:
          key: [{shape: [B, H, T, E], range: [-1.5, 1.5], label: full}, {shape: ["[1] * len(B)", H, T, E], label: shared}]
        errors:
          widths-differ: {key: {shape: [B, H, T, E + 1]}}
          wrong-mask: {attn_mask: {shape: [L, T + 1]}}
          mask-and-causal: {sizes: {B: [[]]}, attn_mask: {shape: [L, T], dtype: bool}, is_causal: true}
          more-heads-without-gqa: {query: {shape: [B, 2 * H, L, E]}}
          indivisible-heads: {query: {shape: [B, H + 1, L, E]}, enable_gqa: true}
        examples:
          nan-key: {key: {values: nan}, at: {check: forward}}
      # One token against a cache, and a whole prompt, at the widths for which devices have kernels of their own.
      decoding:
        sizes:
          B: [[2], [1], []]
          L: {choices: [1, 4, 8], max: 0}
          T: {choices: [19, 1], boundaries: [1023, 1024, 4096]}
          E: {choices: [64, 96, 128], max: 0, boundaries: [80, 256]}
      prefill:
        sizes:
          B: [[2], [1]]
          L: [19, 32]
          T: [35, 19]
          E: {choices: [64, 80, 128], max: 0, boundaries: [32, 72, 96, 256]}
      # Scores that overflow a half. Fused gradients rebuild them from a rounded log-sum, and so are left out.
      peaked:
        from_tier: ci
        differentiable: false
        avoid:
          values: nan
          reason: A kernel may skip a value whose weight underflows, or multiply it by zero.
        sizes: {L: {choices: [5, 1, 19], max: 0}, T: {choices: [7], max: 65}, E: {choices: [64, 8], max: 0}}
        args:
          query: {range: [-60, 60], values: ordinary}
          key: {range: [-60, 60], values: ordinary}
      dropout:
        dtypes: float32
        compare: random
        checks: [forward, backward, slope]
        require: [check != 'backward']  # the slope check judges the gradient
        sizes: {B: {choices: [[2]], max: 0}, L: {choices: [5, 1], max: 0}, T: {choices: [7], max: 0}, E: {choices: [8, 64], max: 0}}
        args:
          query: {layout: [contiguous, transposed]}
          key: {layout: contiguous}
          value: {layout: contiguous}
          attn_mask: [null, {shape: [L, T], dtype: bool, data: [true, true, false], layout: contiguous, label: bool}]
          dropout_p: [0.5, 0.125]
    kernels:
      scaled_dot_product_attention.default: {whole: true, autocast: lowers}
      _scaled_dot_product_*: {private_results: true}
      _scaled_dot_product_*backward*: {private_results: false, unjudged: probed}
      "*attention*":
        tf32: cublas
        finite: Fused kernels skip or rescale terms, which decides where a NaN or an infinity ends up.

  nn.functional.multi_head_attention_forward:
    positional: 13
    rebuilds: true
    avoid:
      - *rescaled
      - *magnified
      - {values: nan, when: not need_weights, reason: *short-row}
    sizes: {N: [[2], [], [1]], L: [4, 1], T: [5, 1], H: {choices: [2, 1], max: 17}, E: {choices: [4, 1], max: 129}}
    require: ["(bias_k is None) == (bias_v is None)", H * E <= 512]
    cost: numel(N) * H * L * T
    cancellation: true  # the softmax's gradient subtracts a sum over all the keys
    tolerance:
      times: 2
      dtypes: float32
      reason: A gradient that cancels in the softmax keeps the rounding of terms that two projections have enlarged.
    args:
      query: {shape: [L, N, H * E], range: [-1, 1]}
      key: {shape: [T, N, H * E], range: [-1, 1]}
      value: {shape: [T, N, H * E]}
      embed_dim_to_check: H * E
      num_heads: H
      in_proj_weight: {shape: [3 * H * E, H * E], range: [-1.5 / (H * E) ** 0.5, 1.5 / (H * E) ** 0.5], values: ordinary}
      in_proj_bias: [{shape: [3 * H * E], range: [-1, 1]}, null]
      bias_k: [null, {shape: [1, 1, H * E]}]
      bias_v: [null, {shape: [1, 1, H * E]}]
      add_zero_attn: [false, true]
      dropout_p: 0.0
      out_proj_weight: {shape: [H * E, H * E]}
      out_proj_bias: [{shape: [H * E]}, null]
      key_padding_mask: [null, {shape: [N, T], dtype: bool, data: [false, false, T > 2]}]
      need_weights: [true, false]
      attn_mask:
        - null
        - {shape: [L, T], grad: false}
        - {shape: [numel(N) * H, L, T], grad: false, label: per-head}
        - {shape: [L, T], data: [0.5, -inf if T > 2 else 0, -1], grad: false, label: infinite}
      average_attn_weights: [true, false]
