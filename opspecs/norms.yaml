version: 2
templates:
  # Backward subtracts a mean that forward has rounded, and 1 / std magnifies that rounding twice.
  channels:
    rebuilds: true
    sizes: {N: [3, 1], C: [4, 1], P: [[3, 5], [], [7], [2, 3, 4], [1, 1]]}

  batch_norm:
    like: channels
    positional: 3
    require: ["not training or N * numel(P) > 1"]
    unplanned:
      when: >-
        backward and not training and (numel(P) == 1 or not input.contiguous)
        and not (running_mean.contiguous and running_var.contiguous)
      reason: The CPU's channels-last kernel reads a packed copy of such a statistic after freeing it, so it is right or wrong by chance.
    args:
      input:
        shape: [N, C, P]
        avoid:
          values: [infinite, masked, special]
          when: training
          reason: &running A running mean turns an infinity into NaN, or not, by its position.
      running_mean: {shape: [C], values: [ordinary, zeros], grad: false}
      running_var: {shape: [C], within: [0.25, 2], grad: false}
      weight:
        - shape: [C]
          avoid: &folded
            values: [infinite, masked, special]
            reason: A kernel may fold the weight into a scale and a shift, whose infinities cancel.
        - null
      bias: [{shape: [C]}, null]
      training: false
      momentum: 0.1
      eps: [1e-5, 0.5]
    errors:
      wrong-weight: {weight: {shape: [C + 1]}}

  tracking:
    require: ["(running_mean is None) == (running_var is None)"]
    args:
      running_mean: [{shape: [C], values: [ordinary, zeros], written: true}, null]
      running_var: [{shape: [C], within: [0.25, 2], written: true}, null]
      momentum: [0.1, 1.0, 0.0]

  # The saved statistics of halves, and those of eval mode, are each backend's own affair.
  native:
    like: channels
    dtypes: float32
    positional: all
    differentiable: [0]
    require: [N * numel(P) > 1]
    args:
      input: {shape: [N, C, P], avoid: &statistics {values: [infinite, masked, special], reason: *running}}
      weight: [{shape: [C], avoid: *folded}, null]
      bias: [{shape: [C]}, null]
  updating:
    like: native
    args:
      running_mean: {shape: [C], values: ordinary, written: true}
      running_var: {shape: [C], within: [0.25, 2], written: true}

  trailing:
    rebuilds: true
    positional: 2
    sizes: {B: [[2, 3], [], [4], [1], [0], [2, 1, 3]], P: [[], [3], [2, 3]], D: [6, 8, 1]}
    args:
      input: {shape: [B, P, D], avoid: *statistics}
      normalized_shape: "P + [D]"
      weight: [{shape: [P, D], avoid: *folded}, null]
    errors:
      wrong-shape: {normalized_shape: [[D + 1]]}

  module:
    like: channels
    require: [N * numel(P) > 1]
    init:
      num_features: C
      momentum: [0.1, null]
      affine: [true, false]
      track_running_stats: [true, false]
    args:
      input: {shape: [N, C, P], avoid: *statistics}

ops:
  nn.functional.batch_norm:
    variants:
      eval: {like: batch_norm, sizes: {N: [3, 1, 0]}}
      training:
        like: [batch_norm, tracking]
        args: {training: true}
        errors:
          one-value: {input: {shape: [1, C]}, message: more than 1 value}
      mixed:
        like: batch_norm
        dtypes: halves
        rebuilds: false  # its statistics are float32, so a mean that is rounded to a half is a fault
        args:
          running_mean: {dtype: float32, written: true}
          running_var: {dtype: float32, written: true}
          weight: {dtype: float32}
          bias: {dtype: float32}
          training: [true, false]
        errors: null
    kernels:
      batch_norm.default: {whole: true, autocast: keeps, finite: *running}
      "*batch_norm": {writes: [running_mean, running_var]}  # their schemas do not say so
      "*batch_norm*": {within: {running_var: [1, 2]}}
      native_batch_norm _native_batch_norm_legit* cudnn_batch_norm _batch_norm_*: {private_results: true}
      _batch_norm_*backward: {private_results: false}
      native_batch_norm_backward.default: {reference: mpsdiff.batch_norm_backward_twin}
      cudnn_batch_norm_backward.default: {reference: mpsdiff.cudnn_batch_norm_backward_twin}

  native_batch_norm:
    like: updating
    forms: [function, out]
    require: ["(running_mean is None) == (running_var is None)"]
    args:
      running_mean: [{shape: [C], values: ordinary, written: true}, null]
      running_var: [{shape: [C], within: [0.25, 2], written: true}, null]
      training: true
      momentum: &momenta [0.3, 1.0]
      eps: &epsilons [1e-5, 0.5]
    kernels:
      native_batch_norm.out _native_batch_norm_legit:
        fixed:
          training: In eval mode the saved statistics are each backend's own. nn.functional.batch_norm runs that path.
      native_batch_norm_backward batch_norm_backward:
        fixed:
          save_mean: &saved Autograd always passes what the forward saved.
          save_invstd: *saved
          save_var: *saved

  _native_batch_norm_legit:
    forms: [function, out]
    variants:
      statistics: {like: updating, args: {training: true, momentum: *momenta, eps: *epsilons}}
      no-statistics: {like: native, from_tier: ci, args: {training: true, momentum: *momenta, eps: *epsilons}}

  _batch_norm_with_update:
    like: updating
    call: mpsdiff.batch_norm_with_update
    require: [not backward or weight is not None]
    args: {momentum: *momenta, eps: *epsilons}
    kernels:
      batch_norm_backward:
        fixed:
          running_mean: &updating It is the gradient of _batch_norm_with_update, which always updates both statistics.
          running_var: *updating
          update: *updating

  nn.BatchNorm1d: {like: module, sizes: {P: [[7], []]}}
  nn.BatchNorm2d: {like: module, sizes: {P: [[3, 5], [1, 1]]}}
  nn.BatchNorm3d: {like: module, sizes: {P: [[2, 3, 4]]}}

  nn.functional.instance_norm:
    like: [channels, tracking]
    aliases: [nn.InstanceNorm1d, nn.InstanceNorm2d, nn.InstanceNorm3d]
    sizes: {P: [[3, 5], [7], [2, 3, 4]]}
    require: [use_input_stats or running_mean is not None]
    args:
      input: {shape: [N, C, P], avoid: *statistics}
      running_mean: [null, {shape: [C], values: ordinary, written: true}]
      running_var: [null, {shape: [C], within: [0.25, 2], written: true}]
      weight: [{shape: [C], avoid: *folded}, null]
      bias: [{shape: [C]}, null]
      use_input_stats: [true, false]
      momentum: [0.1, 1.0]
      eps: [1e-5, 0.5]
    examples:
      running-statistics: {running_mean: {values: ordinary}, running_var: {values: ordinary}, use_input_stats: false}
    kernels:
      instance_norm.default:
        whole: true
        writes: [running_mean, running_var]
        within: {running_var: [1, 2]}
        finite: *running

  nn.functional.layer_norm:
    like: trailing
    aliases: [layer_norm, nn.LayerNorm]
    args:
      bias: [{shape: [P, D]}, null]
      eps: [1e-5, 0.5, 1e-12]
    kernels:
      layer_norm.default: {whole: true}
      native_layer_norm: {private_results: true}
      native_layer_norm_backward.default: {reference: mpsdiff.layer_norm_backward_twin}

  native_layer_norm:
    like: trailing
    dtypes: float32  # the statistics of halves are float32 on some backends
    positional: all
    differentiable: [0]
    args:
      bias: [{shape: [P, D]}, null]
      eps: *epsilons

  nn.functional.rms_norm:
    like: trailing
    aliases: [rms_norm, nn.RMSNorm]
    variants:
      stated-eps: {args: {eps: [1e-5, 0.5]}}
      default-eps: {from_tier: ci, reference: mpsdiff.rms_norm_reference}
    kernels:
      rms_norm.default: {whole: true}
      _fused_rms_norm: {private_results: true}
      _fused_rms_norm_backward.default: {reference: mpsdiff.rms_norm_backward_twin}

  nn.functional.group_norm:
    like: channels
    aliases: [group_norm, nn.GroupNorm]
    positional: 2
    sizes: {N: [3, 1, 0], G: [2, 1], C: [3, 1]}
    require: [C * numel(P) > 1, weight or not bias or not backward]  # with_reference.yaml has a bias alone
    args:
      input: {shape: [N, G * C, P], avoid: *statistics}
      num_groups: G
      weight: [{shape: [G * C], avoid: *folded}, null]
      bias: [{shape: [G * C]}, null]
      eps: [1e-5, 0.5]
    errors:
      indivisible: {num_groups: 5}
    kernels:
      group_norm.default: {whole: true}
      native_group_norm: {private_results: true}

  # Its operands must be contiguous, which group_norm sees to.
  native_group_norm:
    like: channels
    dtypes: float32
    positional: all
    differentiable: [0]
    sizes: {G: [2, 1], C: [3, 1]}
    require: [C * numel(P) > 1, weight or not bias or not backward]  # as for group_norm
    args:
      input: {shape: [N, G * C, P], avoid: *statistics, layout: [contiguous, offset]}
      weight: [{shape: [G * C], avoid: *folded, layout: [contiguous, offset]}, null]
      bias: [{shape: [G * C], layout: [contiguous, offset]}, null]
      batch: N
      channels: G * C
      elements: numel(P)
      group: G
      eps: *epsilons

  nn.functional.local_response_norm:
    aliases: [nn.LocalResponseNorm]
    dtypes: float32
    sizes: {N: [2, 1, 0], C: [5, 1], P: [[3, 4], [7], [2, 3, 2]]}
    args:
      input: {shape: [N, C, P]}
      size: [3, 2, 1, 7]
      alpha: [0.5, 1e-4]
      beta: [0.75, 2]
      k: [1.0, 2.5]

  nn.functional.normalize:
    dtypes: [floats, complex]
    forms: [function, out]
    require: [numel(S) > 0 or p != inf]
    args:
      input: {shape: any}
      p: [2.0, 1.0, 3.0, inf]
      dim: [{dim_of: input}, {dims_of: input}]
      eps: [1e-3, 4.0]

  _weight_norm:
    aliases: [nn.utils.weight_norm, _weight_norm_interface]
    positional: all
    sizes: {O: [4, 1], P: [[3], [], [2, 3]], K: [5, 2]}
    args:
      v:
        shape: [O, P, K]
        avoid:
          values: [zeros, ties]
          when: backward
          reason: A slice of zeros has no direction, and so no derivative.
      g: {shape: ["put([1] * len(v), dim, v[dim])"]}
      dim: [0, {value: len(v) - 1, label: last}, 1]
    kernels:
      _weight_norm.default: {whole: true}
      _weight_norm_interface: {private_results: true}
      _weight_norm*backward: {unjudged: probed}
