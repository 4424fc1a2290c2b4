version: 2
templates:
  convolution:
    dtypes: [floats, complex]
    positional: 2
    sizes: {B: [[2], [], [1], [0]], C: [3, 1, 8], O: [2, 1, 8]}
    grows: {groups: 257}

  # `same` and `valid` are paddings too, so these measure the kernel against the bare input or the padded one.
  conv1d:
    like: convolution
    sizes: {L: [12, 5, 2, 1], K: {choices: [3, 1, 4], max: 1025}}
    require:
      - padding != 'same' or stride == 1
      - padding == 'same' or (K - 1) * dilation < L + (0 if padding == 'valid' else 2 * padding)
    grows: {stride: 300, padding: 300, dilation: 300, groups: 4097}
    cost: numel(B) * groups * O * (L if padding in ['same', 'valid'] else L + 2 * padding) * (1 + C * K // 16)
    args:
      input:
        shape: [B, C * groups, L]
        avoid:
          - &transformed
            values: [infinite, masked, special]
            reason: Winograd and FFT kernels subtract terms from each other, which turns an infinity into NaN.
          - values: nan
            when: stride > 1 or dilation > 1 or groups > 1
            reason: &gaps A kernel may pad a strided, dilated or grouped weight with zeros, which spread a NaN.
          - values: nan
            when: max(input) > 16 or K > 4
            reason: &tiles Winograd and FFT kernels, which serve square or large calls, spread a NaN over a whole tile.
      weight:
        shape: [O * groups, C, K]
        avoid:
          - *transformed
          - values: nan
            when: padding not in [0, 'valid']
            reason: &padded The padding may be skipped, or multiplied by the weight.
      bias: [{shape: [O * groups]}, null]
      stride: [1, 2, 5]
      padding: [0, 1, 4, same, valid]
      dilation: [1, 2]
      groups: [1, 3]
    errors: &refused
      wrong-channels: {weight: {shape: [O, C + 1, "[1] * (len(input) - 2)"]}}
      wrong-bias: {bias: {shape: [O + 1]}}
      kernel-too-large: {weight: {shape: [O, C, "[13] * (len(input) - 2)"]}}
      negative-padding: {padding: -1}
      same-and-strided: {padding: same, stride: 2}
      indivisible-groups: {groups: 2, weight: {shape: [3, C, "[1] * (len(input) - 2)"]}, bias: null}

  conv2d:
    like: convolution
    sizes: {H: [7, 2, 1], W: [8, 1], KH: {choices: [3, 1], max: 257}, KW: {choices: [2, 3, 1], max: 257}}
    require:
      - padding != 'same' or max(stride) == 1
      - padding == 'same' or (KH - 1) * dilation[0] < H + (0 if padding == 'valid' else 2 * padding[0])
      - padding == 'same' or (KW - 1) * dilation[-1] < W + (0 if padding == 'valid' else 2 * padding[-1])
    cost: numel(B) * groups * O * H * W * (1 + C * KH * KW // 16)
    args:
      input:
        shape: [B, C * groups, H, W]
        avoid:
          - *transformed
          - values: nan
            when: max(stride) > 1 or max(dilation) > 1 or groups > 1 and C > 1
            reason: *gaps
          - values: nan
            when: max(input) > 16 or weight[-1] == weight[-2] > 1
            reason: *tiles
      weight:
        shape: [O * groups, C, KH, KW]
        avoid: &weight
          - *transformed
          - values: nan
            when: padding == 'same' or padding != 'valid' and max(padding) > 0
            reason: *padded
      bias: [{shape: [O * groups]}, null]
      stride: [[1, 1], [2, 1], [2, 3], [2]]
      padding: [[0, 0], [1, 1], [1, 3], same, valid]
      dilation: [[1, 1], [2, 1], [2, 3]]
      groups: [1, 3]
    errors: *refused

  transposed:
    like: convolution
    sizes: {B: {choices: [[2], [], [1], [0]], max: 65537}}
    require: ["max(output_padding) < max(min(stride), min(dilation))"]
    args:
      input:
        avoid:
          - *transformed
          - values: nan
            when: max(stride) > 1 or max(dilation) > 1 or groups > 1
            reason: *gaps
          - values: nan
            when: max(input) > 16 or len(stride) > 1 and weight[-1] == weight[-2] > 1
            reason: *tiles
      weight:
        avoid:
          values: nonfinite
          reason: The zeros between and around the inputs may be skipped, or multiplied by the weight.
    errors:
      wrong-channels: {weight: {shape: [C + 1, O, "[1] * (len(input) - 2)"]}}
      output-padding-too-large: {output_padding: 2}

ops:
  nn.functional.conv1d:
    like: conv1d
    aliases: [conv1d, nn.Conv1d]
    examples:
      one-channel:
        link: &channels-last https://github.com/pytorch/pytorch/pull/91822
        sizes: {B: [[1]], C: 1, O: 1, L: 176}
        input: {layout: channels_last}
      channels-last:
        link: *channels-last
        sizes: {B: [[1024]], C: 9, O: 1, L: 376}
        input: {layout: channels_last}
      made-contiguous: {link: *channels-last, sizes: {B: [[1024]], C: 9, O: 1, L: 376}}
      grouped-channels-last:
        link: *channels-last
        sizes: {B: [[1024]], C: 3, O: 3, L: 376}
        input: {layout: channels_last}
        groups: 3
      grouped-made-contiguous: {link: *channels-last, sizes: {B: [[1024]], C: 3, O: 3, L: 376}, groups: 3}
      # With a NaN in every operand, the one in the bias hides the one in the weight.
      nan-weight: &nan-weight {weight: {values: nan}, at: {check: forward}}

  nn.functional.conv2d:
    aliases: [conv2d, nn.Conv2d]
    variants:
      dense: {like: conv2d, examples: {nan-weight: *nan-weight}}
      depthwise:
        like: conv2d
        dtypes: floats
        sizes: {G: {choices: [4, 3], max: 257}, C: {choices: [1], max: 0}, O: {choices: [1, 2], max: 17}}
        args: {groups: G}
        grows: null
        errors: null
      padding-modes:
        call: torch.nn.Conv2d
        from_tier: ci
        avoid:
          - *transformed
          - values: nan
            when: groups > 1
            reason: *gaps
          - values: nan
            when: max(input) > 16
            reason: *tiles
        sizes: {B: [[2], []], H: [7], W: [8]}
        cost: numel(B) * H * W * 16
        init:
          in_channels: 4
          out_channels: 6
          kernel_size: [[3, 2]]
          padding: [[1, 2], same]
          groups: [1, 2]
          padding_mode: [reflect, replicate, circular]
        args:
          input: {shape: [B, 4, H, W]}
    kernels:
      convolution*:
        winograd: true
        finite: Winograd and FFT kernels spread a NaN over a tile, and turn an infinity into NaN.
      "*conv*": {tf32: cudnn}

  nn.functional.conv3d:
    like: convolution
    aliases: [conv3d, nn.Conv3d]
    sizes:
      D: [5, 1]
      H: [6, 1]
      W: [7, 1]
      KD: {choices: [2, 1], max: 17}
      KH: {choices: [3, 1], max: 17}
      KW: {choices: [2, 3, 1], max: 17}
    require:
      - padding != 'same' or max(stride) == 1
      - (KD - 1) * dilation[0] < D and (KH - 1) * dilation[1] < H and (KW - 1) * dilation[2] < W
    cost: numel(B) * groups * O * D * H * W * (1 + C * KD * KH * KW // 16)
    args:
      input:
        shape: [B, C * groups, D, H, W]
        avoid:
          - *transformed
          - values: nan
            when: max(stride) > 1 or max(dilation) > 1 or groups > 1
            reason: *gaps
          - values: nan
            when: max(input) > 16 or weight[-1] == weight[-2] > 1
            reason: *tiles
      weight: {shape: [O * groups, C, KD, KH, KW], avoid: *weight}
      bias: [{shape: [O * groups]}, null]
      stride: [[1, 1, 1], [2, 1, 3], [2, 2, 2]]
      padding: [[0, 0, 0], [1, 1, 1], [2, 0, 1], same, valid]
      dilation: [[1, 1, 1], [3, 2, 1]]
      groups: [1, 3]
    errors: *refused
    examples: {nan-weight: *nan-weight}

  nn.functional.conv_transpose1d:
    like: transposed
    aliases: [conv_transpose1d, nn.ConvTranspose1d]
    # With thousands of input channels more, oneDNN corrupts the heap; with_reference.yaml has them without it.
    sizes: {C: {choices: [3, 1, 8], max: 4097}, L: [6, 1], K: {choices: [3, 1, 4], max: 1025}}
    require: ["(L - 1) * stride[0] + (K - 1) * dilation[0] >= 2 * padding[0]"]
    cost: numel(B) * groups * O * (L * stride[0] + K) * (1 + (C + 4) * K // 32)
    args:
      input: {shape: [B, C * groups, L]}
      weight: {shape: [C * groups, O, K]}
      bias: [{shape: [O * groups]}, null]
      stride: [[2], [1], [5]]
      padding: [[0], [1], [3]]
      output_padding: [[0], [1], [4]]
      groups: [1, 3]
      dilation: [[1], [2]]
    examples:
      nan-input: {input: {values: nan}, stride: [[1]], at: {check: forward}}

  nn.functional.conv_transpose2d:
    like: transposed
    aliases: [conv_transpose2d, nn.ConvTranspose2d]
    sizes: {H: [4, 1], W: [5, 1], KH: {choices: [3, 1], max: 65}, KW: {choices: [2, 4, 1], max: 65}}
    require:
      - (H - 1) * stride[0] + (KH - 1) * dilation[0] >= 2 * padding[0]
      - (W - 1) * stride[1] + (KW - 1) * dilation[1] >= 2 * padding[1]
    cost: numel(B) * groups * O * H * W * (numel(stride) + (C + 4) * KH * KW // 32)
    args:
      input: {shape: [B, C * groups, H, W]}
      weight: {shape: [C * groups, O, KH, KW]}
      bias: [{shape: [O * groups]}, null]
      stride: [[2, 2], [1, 1], [3, 2]]
      padding: [[0, 0], [1, 1], [3, 0]]
      output_padding: [[0, 0], [1, 1], [0, 1], [1, 0]]
      groups: [1, 3]
      dilation: [[1, 1], [2, 3]]
    examples:
      nan-input: {input: {values: nan}, stride: [[1, 1]], at: {check: forward}}

  nn.functional.conv_transpose3d:
    like: transposed
    aliases: [conv_transpose3d, nn.ConvTranspose3d]
    sizes: {D: [3, 1], H: [4, 1], W: [5, 1], K: {choices: [3, 1], max: 17}}
    require: ["max(padding) == 0 or min(D, H, W) > 2"]
    cost: numel(B) * groups * O * D * H * W * (numel(stride) + (C + 4) * K * K // 16)
    args:
      input: {shape: [B, C * groups, D, H, W]}
      weight: {shape: [C * groups, O, 2, K, K]}
      bias: [{shape: [O * groups]}, null]
      stride: [[2, 2, 2], [1, 1, 1], [2, 3, 2]]
      padding: [[0, 0, 0], [1, 0, 1]]
      output_padding: [[0, 0, 0], [1, 1, 0], [0, 0, 1]]
      groups: [1, 3]
      dilation: [[1, 1, 1], [3, 1, 2]]
    examples:
      nan-input: {sizes: {K: 2}, input: {values: nan}, stride: [[1, 1, 1]], at: {check: forward}}

  nn.functional.unfold:
    aliases: [nn.Unfold, im2col]
    dtypes: [floats, bool, complex]
    compare: exact
    sizes: &blocks
      B: [[2], [], [1], [0]]
      C: [3, 1]
      H: [6, 2, 1]
      W: [7, 1]
      KH: {choices: [3, 1], max: 65}
      KW: {choices: [2, 1], max: 65}
    require: &fits
      - (KH - 1) * dilation[0] < H + 2 * padding[0]
      - (KW - 1) * dilation[1] < W + 2 * padding[1]
    cost: numel(B) * C * H * W * KH * KW
    args:
      input: {shape: [B, C, H, W]}
      kernel_size: [[KH, KW]]
      dilation: [[1, 1], [2, 3]]
      padding: [[0, 0], [1, 1], [3, 1]]
      stride: [[1, 1], [2, 1], [2, 3]]
    errors:
      kernel-too-large: {kernel_size: [[9, 9]]}

  nn.functional.fold:
    aliases: [nn.Fold, col2im]
    dtypes: [floats, bool, complex]
    sizes: *blocks
    require: *fits
    cost: numel(B) * C * H * W
    args:
      input:
        shape:
          - B
          - C * KH * KW
          - ((H + 2 * padding[0] - (KH - 1) * dilation[0] - 1) // stride[0] + 1)
            * ((W + 2 * padding[1] - (KW - 1) * dilation[1] - 1) // stride[1] + 1)
      output_size: [[H, W]]
      kernel_size: [[KH, KW]]
      dilation: [[1, 1], [2, 3]]
      padding: [[0, 0], [1, 1], [3, 1]]
      stride: [[1, 1], [2, 1], [2, 3]]
    errors:
      wrong-blocks: {input: {shape: [2, 18, 5]}}
