# Valid calls that the CPU's own kernel gets wrong, so that a function of references.py gives the answer.
# The last three instead steer both sides clear of a crash or an ill-posed input.
# Each is a variant of its own, since a `reference` serves the default form alone. xfail/cpu.yaml lists the bugs.
version: 2
templates:
  referred: {from_tier: ci, skip: [autocast]}
  no_images:
    like: referred
    compare: exact
    positional: 2
    sizes: {B: {choices: [[0], [2, 0]], max: 0}, R: {choices: [2, 3], max: 0}}
  separated:
    call: mpsdiff.separated_singular_values
    dtypes: [float32, complex]
    from_tier: ci
    checks: [backward]
    normwise: true
    tolerance: {times: 2, reason: Jacobi sweeps round each entry of a large matrix many more times than bidiagonalization.}
    sizes: {B: {choices: [[2], []], max: 0}, N: {choices: [33, 18, 64, 129], max: 0}}
    args:
      A:
        - {shape: [B, N + 2, N], values: dominant, layout: contiguous, label: tall}
        - {shape: [B, N, N + 2], values: dominant, layout: contiguous, label: wide}

ops:
  addmv:
    variants:
      no-terms-broadcast:
        like: referred
        reference: mpsdiff.addmv_reference
        positional: 3
        differentiable: false
        sizes: {M: {choices: [4], max: 0}}
        args:
          input: [{shape: [1], values: ordinary}, {shape: scalar, values: ordinary}]
          mat: {shape: [M, 0], values: ordinary}
          vec: {shape: [0], values: ordinary}
          beta: [default, {number: [ordinary, zero]}]

  nn.functional.group_norm:
    variants:
      bias-alone:
        like: referred
        reference: mpsdiff.group_norm_reference
        positional: 2
        checks: [backward]
        sizes: {N: [3, 1], G: {choices: [2, 1], max: 257}, P: [[3, 5], [7]]}
        args:
          input: {shape: [N, G * 3, P], values: ordinary}
          num_groups: G
          bias: {shape: [G * 3], values: ordinary}

  nn.functional.embedding_bag:
    variants:
      # In every other mode and layout, and in backward, the CPU adds the indices past the last offset to the last bag.
      short-last-offset:
        reference: mpsdiff.bags_to_last_offset_reference
        positional: 3
        differentiable: false
        skip: [autocast]
        sizes: {V: [6], D: [3, 8], N: [4, 1], L: [9, 1]}
        cost: (L + N) * D
        args:
          input: {shape: [L], index: V, dtype: [int64, int32], layout: [contiguous, offset]}
          weight: {shape: [V, D], values: ordinary, layout: [contiguous, offset], dtype: same}
          offsets: {shape: [N + 1], index: L, values: offsets, layout: [contiguous, offset]}
          per_sample_weights: [null, {shape: [L], values: ordinary, layout: [contiguous, offset], dtype: same}]
          mode: sum
          include_last_offset: true
      by-frequency:
        like: referred
        reference: mpsdiff.bags_by_frequency_reference
        positional: 2
        sizes: {V: {choices: [6], max: 0}, L: {choices: [9], max: 65}}
        args:
          input: {shape: [4, L], index: V, values: ordinary, layout: contiguous}
          weight: {shape: [V, 3], values: ordinary, layout: contiguous}
          mode: [sum, mean]
          scale_grad_by_freq: true

  nn.functional.pixel_shuffle:
    variants:
      no-images:
        like: no_images
        reference: mpsdiff.pixel_shuffle_reference
        checks: [backward]
        args:
          input: {shape: [B, 2 * R * R, 3, 4], values: ordinary}
          upscale_factor: R

  nn.functional.pixel_unshuffle:
    variants:
      no-images:
        like: no_images
        reference: mpsdiff.pixel_unshuffle_reference
        args:
          input: {shape: [B, 2, 3 * R, 4 * R], values: ordinary}
          downscale_factor: R

  nn.functional.interpolate:
    variants:
      antialiased-column:
        like: referred
        reference: mpsdiff.interpolate_reference
        dtypes: float32
        sizes: {H: {choices: [9], max: 257}, W: {choices: [17, 1], max: 257}}
        args:
          input: {shape: [2, 3, H, W], values: ordinary, layout: [contiguous, offset]}
          size: [[5, 1], [12, 1]]
          mode: [bilinear, bicubic]
          align_corners: [false, true]
          antialias: true

  nn.functional.scaled_dot_product_attention:
    variants:
      nan-query:
        like: referred
        reference: mpsdiff.attention_reference
        positional: 3
        differentiable: false
        sizes: {E: {choices: [8, 64], max: 0}}
        args:
          query: {shape: [2, 2, 5, E], range: [-1.5, 1.5], values: nan, layout: contiguous}
          key: {shape: [2, 2, 3, E], range: [-1.5, 1.5], values: ordinary, layout: contiguous}
          value: {shape: [2, 2, 3, E], values: ordinary, layout: contiguous}

  # oneDNN's kernel corrupts the heap at these widths, so both sides switch it off. Backward would choose it again.
  nn.functional.conv_transpose1d:
    variants:
      wide:
        from_tier: ci
        call: mpsdiff.conv_transpose1d_without_onednn
        positional: 2
        differentiable: false
        checks: [forward]
        sizes: {C: {choices: [16385, 8192], max: 0}}  # any wider, a plain running sum nears the bound
        args:
          input: {shape: [2, C, 6], values: ordinary, layout: [contiguous, offset, channels_last]}
          weight: {shape: [C, 2, 3], range: [-0.125, 0.125], values: ordinary, layout: [contiguous, offset]}
          bias: [{shape: [2], values: ordinary, layout: contiguous}, null]
          stride: [2, 1]

  # Crowded singular values leave their gradients ill-conditioned, so from order 18 up they are first set apart.
  linalg.svd:
    variants:
      separated: {like: separated, args: {vectors: true}}
  linalg.svdvals:
    variants:
      separated: {like: separated, args: {vectors: false}}
