version: 2
templates:
  resized:
    sizes:
      B: [2, 1, 0]
      C: [3, 1, 4]
      D: [3, 1]
      H: [5, 1]
      W: [7, 20, 1]
      OD: [4, 2, 1]
      OH: [8, 5, 2, 1]
      OW: [11, 14, 7, 3, 1]
    # Every side of the result must have an element. No factor but 1 keeps a longer side's length: the CPU would copy it.
    require: ["not scale_factor or min(input[2:]) > 1 or scale_factor in [1, 2, 1.7, 3]"]
    cost: B * C * numel(size) if size else numel(input) * (3 if scale_factor == 3 else 2) ** (len(input) - 2)
  resized1d:
    like: resized
    args:
      input: {shape: [B, C, W]}
      size: null if scale_factor else [OW]
      scale_factor: [null, 2, 1.7, 0.6, 0.5, 1, 3]
      recompute_scale_factor: [null, true]
    require: &recomputed [scale_factor or not recompute_scale_factor]
  resized2d:
    like: resized
    args:
      input: {shape: [B, C, H, W]}
      size: null if scale_factor else [OH, OW]
      scale_factor: [null, 2, 1.7, 0.6, 0.5, 1, [2.3, 0.7], 3]
      recompute_scale_factor: [null, true]
    require: *recomputed
  resized3d:
    like: resized
    args:
      input: {shape: [B, C, D, H, W]}
      size: null if scale_factor else [OD, OH, OW]
      scale_factor: [null, 2, 1.7, 0.6, 1, [1.4, 2.3, 0.7]]
      recompute_scale_factor: [null, true]
    require: *recomputed

  nearest:
    dtypes: [floats, uint8]
    compare: exact
    args:
      mode: [nearest, nearest-exact]

  smooth:
    avoid: &weightless
      values: nonfinite
      reason: A neighbour of weight zero may or may not be read.
    args:
      align_corners: [false, true]

  sampled:
    positional: 2
    sizes: {B: [2, 1, 0], C: [3, 1], D: [3, 1], H: [5, 1], W: [7, 1], OD: [2, 1], OH: [4, 1], OW: [3, 1]}
    cost: B * C * numel(grid[1:-1]) * 4
  # At a pixel's centre the gradient jumps, and half-way between two the nearest does, so grids stay ordinary.
  sampled2d:
    like: sampled
    args:
      input: {shape: [B, C, H, W]}
      grid:
        - {shape: [B, OH, OW, 2], range: [-1.3, 1.3], values: ordinary, label: near}
        - {shape: [B, OH, OW, 2], range: [-5.3, 5.3], values: ordinary, label: far}
    errors:
      batch-mismatch: {grid: {shape: [B + 1, OH, OW, 2]}}
  sampled3d:
    like: sampled
    args:
      input: {shape: [B, C, D, H, W]}
      grid:
        - {shape: [B, OD, OH, OW, 3], range: [-1.3, 1.3], values: ordinary, label: near}
        - {shape: [B, OD, OH, OW, 3], range: [-5.3, 5.3], values: ordinary, label: far}

  # Forward alone: at such positions and values no gradient is defined.
  odd_grid:
    dtypes: float32
    checks: [forward]
    positional: 2
    sizes: {P: {choices: [[5, 7], [3, 5, 4]], max: 0}, N: [6]}
    cost: N * 64
    args:
      input: {shape: [2, 3, P], values: ordinary, layout: &plain [contiguous, channels_last]}
      grid: {shape: [2, "[2] * (len(P) - 1)", N, len(P)], range: [-1.3, 1.3], layout: contiguous}
      align_corners: [false, true]

  shuffle:
    compare: exact
    dtypes: all
    positional: 2
    sizes: {B: batch, C: [2, 1], H: [3, 1], W: [4, 1], R: {choices: [2, 3, 1], max: 65}}

ops:
  nn.functional.interpolate:
    aliases: [nn.Upsample, nn.functional.upsample]
    variants:
      bilinear:
        like: [resized2d, smooth]
        args: {mode: bilinear}
        errors:
          empty-result: {size: [[0, 3]]}
          size-and-scale: {size: [[4, 4]], scale_factor: 2}
        examples:
          offset-input: {input: {shape: [1, 1, 4, 5], layout: offset}, size: [[2, 7]]}
          # The NaN is the first pixel of an image, which at these sizes never has a weight of zero.
          nan-corner: &nan-corner {input: {values: nan}, at: {check: forward}}
      nearest1d:
        like: [resized1d, nearest]
        examples:
          exact-halving:
            link: https://github.com/pytorch/pytorch/pull/101108
            input: {shape: [1, 1, 20]}
            size: [[11]]
            mode: nearest-exact
      nearest2d:
        like: [resized2d, nearest]
        examples:
          offset-input: {input: {shape: [1, 1, 4, 5], layout: offset}, size: [[2, 7]], mode: nearest-exact}
      nearest3d: {like: [resized3d, nearest]}
      linear: {like: [resized1d, smooth], args: {mode: linear}, examples: {nan-corner: *nan-corner}}
      bicubic: {like: [resized2d, smooth], args: {mode: bicubic}, examples: {nan-corner: *nan-corner}}
      trilinear: {like: [resized3d, smooth], args: {mode: trilinear}, examples: {nan-corner: *nan-corner}}
      antialiased:
        like: [resized2d, smooth]
        dtypes: float32
        sizes: {H: {choices: [9, 1], max: 1025}, W: {choices: [17, 1], max: 1025}}
        unplanned:
          when: size[-1] == 1 if size else W == 1 or W < 4 and scale_factor in [0.6, 0.5, [2.3, 0.7]]
          reason: The CPU is wrong for a result of one column, which with_reference.yaml has.
        args: {mode: [bilinear, bicubic], antialias: true}
      # Halving gives every neighbour a weight above zero, and keeping the size blends each pixel with itself at most.
      nonfinite:
        checks: [forward]
        nan_or_infinity: true
        sizes: {P: {choices: [[3, 4], [5], [2, 3, 2]], max: 0}}
        args:
          input:
            shape: [2, 3, "[2 * P[0], 2 * P[1 % len(P)], 2 * P[-1]][:len(P)]"]
            values: [infinite, nan, special, masked]
            layout: *plain
          size: [{value: P, label: half}, {value: "input[2:]", label: same}]
          mode: {value: "['linear', 'bilinear', 'trilinear'][len(P) - 1]"}
      # Doubling gives a weight of zero only to the second row and column.
      inner-infinity:
        checks: [forward]
        args:
          input:
            - {shape: [2, 3, 4, 4], data: [1, 2, 3, 4, 2, 0, -1, 1, 3, 1, inf, 2, 0, -2, 1, 5], layout: *plain, label: positive}
            - {shape: [2, 3, 4, 4], data: [1, 2, 3, 4, 2, 0, -1, 1, 3, 1, -inf, 2, 0, -2, 1, 5], layout: *plain, label: negative}
          scale_factor: 2
          mode: bilinear
      area: {like: resized2d, from_tier: ci, args: {mode: area}}

  nn.functional.upsample_nearest:
    dtypes: [float32, uint8]
    compare: exact
    sizes: {P: [[5, 7], [7], [3, 5, 4]]}
    cost: numel(P) * 48
    args: &by-size-or-scale
      input: {shape: [2, 3, P]}
      size: null if scale_factor else 6
      scale_factor: [2, 1.7, null]

  nn.functional.upsample_bilinear:
    dtypes: float32
    avoid: *weightless
    sizes: {P: [[5, 7], [1, 1]]}
    cost: numel(P) * 48
    args: *by-size-or-scale

  _upsample_bilinear2d_aa:
    call: torch._C._nn._upsample_bilinear2d_aa
    dtypes: float32
    forms: [function, out]
    positional: 3
    avoid: *weightless
    sizes: {C: [3, 1]}
    args:
      input: {shape: [2, C, 9, 11]}
      output_size: [[4, 5], [12, 3]]
      align_corners: [false, true]

  nn.functional.grid_sample:
    aliases: [grid_sampler]
    variants:
      2d:
        like: sampled2d
        unplanned:
          when: dtype in (torch.float16, torch.bfloat16) and numel(input.shape[2:]) > 32767
          reason: In halves, the CPU's offsets within so large an image overflow 16 bits, and it reads stray memory.
        avoid: &named-modes
          - values: [infinite, masked, special]
            when: mode != 'nearest'
            reason: &blended A blend may be a weighted sum or a + t * (b - a), which differ on infinities.
          - values: nan
            when: mode != 'nearest' and (padding_mode != 'zeros' or dtype != torch.float32)
            reason: &clamped A position clamped or rounded onto a pixel has neighbours of weight zero, read or not.
        require: &defined
          - dtype == torch.float32 or mode != 'nearest' and not backward  # a half's position may round to either pixel
          - mode != 'bicubic' or check != 'double-backward'  # torch's formula needs float64
        args:
          mode: [bilinear, nearest, bicubic]
          padding_mode: [zeros, border, reflection]
          align_corners: [false, true]
      3d:
        like: sampled3d
        avoid: *named-modes
        require: *defined
        args:
          mode: [bilinear, nearest]
          padding_mode: [zeros, border, reflection]
          align_corners: [false, true]
      half-way:  # positions that every dtype holds exactly, whose ties go to the even pixel
        from_tier: ci
        compare: exact
        positional: 2
        args:
          input: [{shape: [2, 3, 4, 5]}, {shape: [2, 3, 5, 4, 5]}]
          grid: {shape: [2, "[4] * (len(input) - 2)", len(input) - 2], data: [-0.75, -0.5, 0, 0.25, 0.5, 1, -1, 1.25, -0.25, 0.75, -1.5]}
          mode: nearest
          padding_mode: [zeros, border]
          align_corners: [false, true]
      on-pixels:  # and on the image's edges, where a reflection turns
        like: odd_grid
        require: [mode != 'bicubic' or len(P) == 2]
        args:
          grid: {data: [-1, 1, 0, 3, -3, 0.5, -1, -1, 1, 1, 2]}
          mode: [bilinear, bicubic]
          padding_mode: [zeros, border, reflection]
      distant:  # past every integer type
        like: odd_grid
        args:
          grid: {data: [0.3, 1e10, -0.6, 0.1, -1e10, 0.8, -0.2, 0.45, 1e30, -0.9, -1e30]}
          mode: [bilinear, nearest]
          padding_mode: [zeros, border]
      infinite-grid:
        like: odd_grid
        require: [padding_mode == 'border' or mode == 'nearest' or len(P) == 3]  # else the CPU multiplies NaN by zero
        args:
          grid: {values: infinite}
          mode: [bilinear, nearest]
          padding_mode: [border, zeros]
      nan-grid:  # a blend with NaN for weights; in the other modes a cast of NaN picks the pixel
        like: odd_grid
        args:
          grid: {data: [0.3, -0.6, 0.1, nan, 0.8, -0.2, 0.45]}

  # Their first choices are the other corner of grid_sample's, so that pairs here are triples there.
  grid_sampler_2d:
    like: sampled2d
    dtypes: float32
    avoid: &numbered-modes
      - {values: [infinite, masked, special], when: interpolation_mode != 1, reason: *blended}
      - {values: nan, when: interpolation_mode != 1 and padding_mode != 0, reason: *clamped}
    unplanned: &other-modes
      when: interpolation_mode not in range(3) or padding_mode not in range(3)
      reason: The CPU does not check the modes' numbers, and returns uninitialised memory for any other.
    require: [interpolation_mode != 2 or check != 'double-backward']
    args: {interpolation_mode: [2, 0, 1], padding_mode: [2, 1, 0], align_corners: [true, false]}

  grid_sampler_3d:
    like: sampled3d
    dtypes: float32
    avoid: *numbered-modes
    unplanned: *other-modes
    args: {interpolation_mode: [0, 1], padding_mode: [2, 1, 0], align_corners: [true, false]}

  nn.functional.affine_grid:
    avoid:
      values: [infinite, masked, special]
      reason: The base grid's middle may be exactly zero or only tiny when it multiplies an infinity.
    sizes: {B: [2, 1], P: [[4, 5], [3, 4, 5], [1, 5], [2, 1, 3]]}
    cost: B * numel(P) * 4
    args:
      theta: {shape: [B, len(P), len(P) + 1]}
      size: "[B, 3] + P"
      align_corners: [false, true]

  nn.functional.pixel_shuffle:
    like: shuffle
    aliases: [pixel_shuffle, nn.PixelShuffle]
    require: [numel(B) > 0 or not backward]  # with_reference.yaml has the gradient of no images
    args:
      input: {shape: [B, C * R * R, H, W]}
      upscale_factor: R
    errors:
      indivisible: {input: {shape: [2, 7, 3, 4]}}

  nn.functional.pixel_unshuffle:
    like: shuffle
    aliases: [pixel_unshuffle, nn.PixelUnshuffle]
    unplanned: {when: numel(input.shape) == 0, reason: "The CPU's shape is wrong for an empty input, which with_reference.yaml has."}
    args:
      input: {shape: [B, C, H * R, W * R]}
      downscale_factor: R
    errors:
      indivisible: {input: {shape: [2, 2, 5, 4]}}

  nn.functional.channel_shuffle:
    like: shuffle
    aliases: [channel_shuffle, nn.ChannelShuffle]
    sizes: {N: [2, 1, 0], C: [3, 1], P: [[3, 4], [5], [2, 3, 2]]}
    args:
      input: {shape: [N, C * R, P]}
      groups: R
    errors:
      indivisible: {input: {shape: [2, 7, 3, 4]}}
