version: 2
templates:
  planes:
    sizes: {B: [[2], [], [1], [0]], C: [3, 1], D: [6, 2], H: [8, 3, 1], W: [9, 4, 1]}

  # The first choices leave a remainder on every side, so that ceil_mode adds a window.
  window1d:
    like: planes
    sizes: {K: {choices: [4, 3, 2, 1], max: 1025}}
    require: ["2 * padding <= K <= W + 2 * padding"]
    grows: {stride: 300, padding: 512}
    cost: (numel(input) + numel(B) * C * 2 * padding) * (1 + K // 16)
    args:
      input: {shape: [B, C, W]}
      kernel_size: K
      stride: [2, 1, 3, 5, default]
      padding: [1, 0, 2]
      ceil_mode: [false, true]
    errors: &refused
      padding-too-wide: {padding: 3}
      kernel-too-large: {kernel_size: 21}
  window2d:
    like: planes
    sizes: {KH: {choices: [3, 2, 1], max: 257}, KW: {choices: [4, 2, 1], max: 257}}
    require:
      - 2 * padding[0] <= kernel_size[0] <= H + 2 * padding[0]
      - 2 * padding[-1] <= kernel_size[-1] <= W + 2 * padding[-1]
    cost: numel(input) * (1 + numel(kernel_size) // 16)
    args:
      input: {shape: [B, C, H, W]}
      kernel_size: [[KH, KW], [KH], {value: [H, W], label: whole}]
      stride: [[2, 2], [1, 1], [3, 1], [4, 5], [2], default]
      padding: [[1, 1], [0, 0], [0, 2], [1]]
      ceil_mode: [false, true]
    errors: *refused
  window3d:
    like: planes
    sizes: {KD: {choices: [3, 1], max: 17}, KH: {choices: [3, 2], max: 17}, KW: {choices: [4, 2, 1], max: 65}}
    require:
      - 2 * padding[0] <= kernel_size[0] <= D
      - 2 * padding[len(padding) // 2] <= kernel_size[len(kernel_size) // 2] <= H
      - 2 * padding[-1] <= kernel_size[-1] <= W
    cost: numel(input) * (1 + numel(kernel_size) // 32)
    args:
      input: {shape: [B, C, D, H, W]}
      kernel_size: [[KD, KH, KW], [KH]]
      stride: [[2, 2, 2], [1, 1, 1], [1, 3, 2], [4, 4, 5], [2], default]
      padding: [[1, 1, 1], [0, 0, 0], [1, 0, 2], [1]]
      ceil_mode: [false, true]
    errors: *refused

  average:
    args:
      count_include_pad: [true, false]
  divided:
    like: average
    args:
      divisor_override: [null, 5, -2]

  # A dilated window must not lie wholly in the padding.
  maximum:
    compare: exact
    require: ["max(dilation) == 1 or min(input[-len(dilation):]) > 5 and numel(kernel_size) < 40"]
    args:
      return_indices: [false, true]

  # MPS has long had only the sizes that divide the input's, so those come first.
  adaptive1d:
    like: planes
    sizes: {W: [8, 7, 1], OW: [4, 1]}
    cost: numel(B) * C * OW
    args:
      input: {shape: [B, C, W]}
      output_size: [OW, 3, 1, 16, 11]
  adaptive2d:
    like: planes
    sizes: {H: [6, 5, 1], W: [8, 7, 1], OH: [3, 1], OW: [2, 1]}
    cost: numel(B) * C * (OH + 12) * (OW + 16) // 8
    args:
      input: {shape: [B, C, H, W]}
      output_size: [[OH, OW], [4, 5], [1, 1], [null, 4], [12, 16], [7, 11], [12, 4]]
  adaptive3d:
    like: planes
    sizes: {D: [4, 1], H: [6, 1], W: [8, 7], OD: [2, 1], OH: [3], OW: [4]}
    cost: numel(B) * C * OD * OH * OW * 2
    args:
      input: {shape: [B, C, D, H, W]}
      output_size: [[OD, OH, OW], [3, 4, 5], [1, 1, 1], [null, 2, null], [5, 7, 9]]
  adaptive_maximum:
    compare: exact
    args:
      return_indices: [false, true]

  # A repeated index would be a race.
  unpool:
    compare: exact
    positional: 2
    sizes: {B: [[2], [], [1]], C: [2, 1], D: [2, 1], H: [3, 1], W: [4, 1]}
    cost: numel(input) * numel(kernel_size)
    errors:
      bad-index: {indices: {data: [100000]}}
      negative-index: {indices: {data: [-1]}}

  # The CPU places the windows in the input's dtype and GPUs in float32, so halves are left out.
  fractional:
    dtypes: float32
    compare: exact
    sizes: {B: [2, 1], C: [3, 1], D: [6], H: [8], W: [9]}

  power:
    dtypes: [float32, float16]
    sizes: {B: [[2], []], C: [3], W: [9, 4]}
    unplanned: {when: W < kernel_size and not ceil_mode, reason: No window fits.}
    args:
      input: {shape: scalar, within: [0.25, 3]}
      norm_type: [2, 1, 1.5]
      kernel_size: [3, 2]
      stride: [null, 2]
      ceil_mode: [false, true]

ops:
  nn.functional.avg_pool1d: {like: [window1d, average], aliases: [nn.AvgPool1d]}
  nn.functional.avg_pool2d: {like: [window2d, divided], aliases: [nn.AvgPool2d], dtypes: [floats, int64], forms: [function, out]}
  nn.functional.avg_pool3d: {like: [window3d, divided], aliases: [nn.AvgPool3d], dtypes: float32, forms: [function, out]}

  nn.functional.max_pool1d:
    like: [window1d, maximum]
    aliases: [nn.MaxPool1d]
    args: {kernel_size: [[K]], dilation: [[1], [2]]}
    require: ["(K - 1) * dilation[0] < W + 2 * padding"]
  nn.functional.max_pool2d:
    like: [window2d, maximum]
    aliases: [nn.MaxPool2d]
    dtypes: [floats, integers]
    args: {dilation: [[1, 1], [2, 1], [2, 2]]}
    require: ["max(dilation) == 1 or 2 * kernel_size[0] <= H and 2 * kernel_size[-1] <= W"]
    kernels:
      # Made-up values could tie in a probe, and the backward is judged directly.
      max_pool2d.default: {whole: true, autocast: keeps, probe: false}
      "*max_pool*d *max_pool*d_with_indices": {undefined: pooled-ties}
      max_pool2d_backward.default: {reference: mpsdiff.max_pool2d_backward_twin, undefined: pooled-gradient}
      "*max_pool*_backward*": {capture: false}
  nn.functional.max_pool3d:
    like: [window3d, maximum]
    aliases: [nn.MaxPool3d]
    dtypes: [floats, int64, int32, uint8]
    args: {dilation: [[1, 1, 1], [2, 1, 2]]}
    require: ["max(dilation) == 1 or 2 * kernel_size[0] <= D and 2 * kernel_size[-1] <= W"]

  max_pool2d_with_indices_backward:
    call: torch.ops.aten.max_pool2d_with_indices_backward
    positional: all
    differentiable: false
    sizes: {B: [[2], []], C: [3, 1]}
    args:
      grad_output: {shape: [B, C, 2, 2]}
      input: {shape: [B, C, 4, 6]}
      kernel_size: [[2, 3]]
      stride: [[2, 3]]
      padding: [[0, 0]]
      dilation: [[1, 1]]
      ceil_mode: false
      indices: {shape: [B, C, 2, 2], dtype: int64, data: [7, 3, 14, 22], layout: [contiguous, offset, channels_last]}

  nn.functional.adaptive_avg_pool1d: {like: adaptive1d, aliases: [nn.AdaptiveAvgPool1d]}
  nn.functional.adaptive_avg_pool2d: {like: adaptive2d, aliases: [nn.AdaptiveAvgPool2d]}
  nn.functional.adaptive_avg_pool3d: {like: adaptive3d, aliases: [nn.AdaptiveAvgPool3d]}
  nn.functional.adaptive_max_pool1d: {like: [adaptive1d, adaptive_maximum], aliases: [nn.AdaptiveMaxPool1d]}
  nn.functional.adaptive_max_pool2d: {like: [adaptive2d, adaptive_maximum], aliases: [nn.AdaptiveMaxPool2d]}
  nn.functional.adaptive_max_pool3d: {like: [adaptive3d, adaptive_maximum], aliases: [nn.AdaptiveMaxPool3d]}

  nn.functional.max_unpool1d:
    like: unpool
    aliases: [nn.MaxUnpool1d]
    args:
      input: {shape: [B, C, W]}
      indices: {shape: [B, C, W], index: 3 * W - 2 * padding, values: unique, along: -1}
      kernel_size: [[3]]
      padding: [0, 1]
      output_size: [null, {value: [3 * W + 1 - 2 * padding], label: longer}]
  nn.functional.max_unpool2d:
    like: unpool
    aliases: [nn.MaxUnpool2d]
    args:
      input: {shape: [B, C, H, W]}
      indices: {shape: [B, C, H, W], index: 6 * H * W, values: unique}
      kernel_size: [[2, 3]]
      stride: [null, [3, 4]]
      padding: [default, [0, 1]]
      output_size: [null, {value: [2 * H + 1, 3 * W + 2], label: larger}]
    require:
      - not (stride and output_size)
      - numel(B) * C <= 6  # the indices are unique over all planes
      - not padding or stride and H > 2 and W > 3  # which then still have room for them
  nn.functional.max_unpool3d:
    like: unpool
    aliases: [nn.MaxUnpool3d]
    args:
      input: {shape: [B, C, D, H, W]}
      indices: {shape: [B, C, D, H, W], index: 12 * D * H * W, values: unique}
      kernel_size: [[2, 2, 3]]
      stride: [null, [3, 2, 4]]
      padding: [default, [0, 0, 1]]
      output_size: [null, {value: [2 * D + 1, 2 * H, 3 * W + 2], label: larger}]
    require:
      - not (stride and output_size)
      - numel(B) * C <= 6  # the indices are unique over all planes
      - not padding or stride and H > 2 and W > 3  # which then still have room for them

  nn.functional.fractional_max_pool2d:
    like: fractional
    require: ["H >= output_size[0] + 2", "W >= output_size[1] + 1"]
    args:
      input: {shape: [B, C, H, W]}
      kernel_size: [[3, 2], 2]
      output_size: [[4, 5], [1, 2]]
      return_indices: [true, false]
      _random_samples: {shape: [B, C, 2], range: [0.01, 0.99], values: ordinary, dtype: same, grad: false}
  nn.functional.fractional_max_pool3d:
    like: fractional
    require: ["D >= output_size[0] + 2", "H >= output_size[1] + 3", "W >= output_size[2] + 2"]
    args:
      input: {shape: [B, C, D, H, W]}
      kernel_size: [[2, 3, 2], 2]
      output_size: [[3, 4, 5], [2, 1, 2]]
      return_indices: [true, false]
      _random_samples: {shape: [B, C, 3], range: [0.01, 0.99], values: ordinary, dtype: same, grad: false}

  nn.functional.lp_pool1d: {like: power, args: {input: {shape: [B, C, W]}}}
  nn.functional.lp_pool2d: {like: power, args: {input: {shape: [B, C, 6, W]}}}
  nn.functional.lp_pool3d: {like: power, dtypes: float32, args: {input: {shape: [B, C, 4, 6, W]}}}
