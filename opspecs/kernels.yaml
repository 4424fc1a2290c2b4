# ATen overloads with an MPS kernel that no public function calls. `mpsdiff coverage` finds them.
# The ops of nn.functional try these kernels at more sizes; here it is the destination that is new.
version: 2
templates:
  overload:
    dtypes: float32
    differentiable: false
    sizes: {N: [2, 1], C: [3, 1]}
  out: {like: overload, forms: [function, out], checks: [out]}
  # A backward kernel takes its destination under another name than out.
  gradient:
    like: overload
    checks: [forward]
    args:
      grad_output: {shape: [N, C, Out]}
      grad_input: {shape: [N, C, In], values: ordinary, written: true}

  1d: {sizes: {In: {choices: [[7]], max: 0}, Out: {choices: [[11], [4]], max: 0}}}
  2d: {sizes: {In: {choices: [[5, 7]], max: 0}, Out: {choices: [[8, 11], [3, 4]], max: 0}}}
  3d: {sizes: {In: {choices: [[3, 5, 7]], max: 0}, Out: {choices: [[4, 8, 11], [2, 3, 4]], max: 0}}}

  nearest: {like: out, compare: exact, args: {input: {shape: [N, C, In]}, output_size: Out}}
  smooth:
    like: nearest
    compare: accumulating
    avoid: &weightless
      values: nonfinite
      reason: A neighbour of weight zero may or may not be read.
    args: {align_corners: [false, true]}
  nearest_gradient: {like: gradient, args: {output_size: Out, input_size: "[N, C] + In"}}
  smooth_gradient: {like: nearest_gradient, avoid: *weightless, args: {align_corners: [false, true]}}

  pad:
    like: out
    compare: exact
    args:
      input: {shape: [N, C, In]}
      padding: &pads
        - {value: "[2, 1, 0, 3, 1, 2][:2 * len(In)]", label: uneven}
        - {value: "[0, 3, 2, 1, 2, 1][:2 * len(In)]", label: other}
  pad_gradient:
    like: gradient
    positional: 2
    args:
      grad_output: {shape: [N, C, "[6, 8, 10][3 - len(In):]"]}
      input: {shape: [N, C, In]}
      padding: *pads
      grad_input: {shape: [N, C, In]}

  average_gradient:
    like: gradient
    positional: 2
    args:
      grad_output: {shape: [N, C, "[2, 3, 4][3 - len(In):]"]}
      input: {shape: [N, C, In]}
      kernel_size: [[3]]
      stride: [[2]]
      padding: [[1]]
      ceil_mode: false
      count_include_pad: [true, false]
      divisor_override: [null, 5]
      grad_input: {shape: [N, C, In]}
  window:
    like: out
    compare: exact
    args:
      input: {shape: [N, C, 5, 7]}
      kernel_size: [[2, 3], [3, 1]]
      dilation: [[1, 1], [2, 1]]
      padding: [[0, 1], [1, 0]]
      stride: [[1, 2], [2, 1]]

ops:
  ops.aten.upsample_nearest1d: {like: [nearest, 1d]}
  ops.aten.upsample_nearest1d_backward: {like: [nearest_gradient, 1d]}
  ops.aten._upsample_nearest_exact1d: {like: [nearest, 1d]}
  ops.aten._upsample_nearest_exact1d_backward: {like: [nearest_gradient, 1d]}
  ops.aten.upsample_nearest2d: {like: [nearest, 2d]}
  ops.aten.upsample_nearest2d_backward: {like: [nearest_gradient, 2d]}
  ops.aten._upsample_nearest_exact2d: {like: [nearest, 2d]}
  ops.aten._upsample_nearest_exact2d_backward: {like: [nearest_gradient, 2d]}
  ops.aten.upsample_nearest3d: {like: [nearest, 3d]}
  ops.aten.upsample_nearest3d_backward: {like: [nearest_gradient, 3d]}
  ops.aten._upsample_nearest_exact3d: {like: [nearest, 3d]}
  ops.aten._upsample_nearest_exact3d_backward: {like: [nearest_gradient, 3d]}
  ops.aten.upsample_linear1d: {like: [smooth, 1d]}
  ops.aten.upsample_linear1d_backward: {like: [smooth_gradient, 1d]}
  ops.aten.upsample_bilinear2d: {like: [smooth, 2d]}
  ops.aten.upsample_bilinear2d_backward: {like: [smooth_gradient, 2d]}
  ops.aten.upsample_bicubic2d: {like: [smooth, 2d]}
  ops.aten.upsample_bicubic2d_backward: {like: [smooth_gradient, 2d]}
  ops.aten.upsample_trilinear3d: {like: [smooth, 3d]}
  ops.aten.upsample_trilinear3d_backward: {like: [smooth_gradient, 3d]}
  ops.aten._upsample_bicubic2d_aa: {like: [smooth, 2d]}

  ops.aten.reflection_pad1d: {like: [pad, 1d]}
  ops.aten.reflection_pad1d_backward: {like: [pad_gradient, 1d]}
  ops.aten.reflection_pad2d: {like: [pad, 2d]}
  ops.aten.reflection_pad2d_backward: {like: [pad_gradient, 2d]}
  ops.aten.reflection_pad3d: {like: [pad, 3d]}
  ops.aten.reflection_pad3d_backward: {like: [pad_gradient, 3d]}
  ops.aten.replication_pad1d: {like: [pad, 1d]}
  ops.aten.replication_pad1d_backward: {like: [pad_gradient, 1d]}
  ops.aten.replication_pad2d: {like: [pad, 2d]}
  ops.aten.replication_pad2d_backward: {like: [pad_gradient, 2d]}
  ops.aten.replication_pad3d: {like: [pad, 3d]}
  ops.aten.replication_pad3d_backward: {like: [pad_gradient, 3d]}

  ops.aten.adaptive_avg_pool2d: {like: [nearest, 2d], compare: accumulating}
  ops.aten.avg_pool2d_backward: {like: [average_gradient, 2d]}
  ops.aten.avg_pool3d_backward: {like: [average_gradient, 3d]}
  ops.aten.im2col: {like: window}
  ops.aten.col2im:
    like: window
    compare: accumulating
    args:
      input:
        shape:
          - N
          - C * numel(kernel_size)
          - ((output_size[0] + 2 * padding[0] - (kernel_size[0] - 1) * dilation[0] - 1) // stride[0] + 1)
            * ((output_size[1] + 2 * padding[1] - (kernel_size[1] - 1) * dilation[1] - 1) // stride[1] + 1)
      output_size: [[5, 7], [6, 4]]

  _assert_async:
    dtypes: [float32, int64, bool]
    compare: exact
    differentiable: false
    checks: [forward, chain]
    positional: all
    args:
      input: {shape: scalar, data: [1]}
      message: [default, {text: it holds}, {text: it still holds}]
    errors:
      zero: {input: {data: [0]}}

# What `watch` and `triage` must know of kernels that belong to no one op.
kernels:
  _foreach_*: {listwise: true}
  _unsafe_view: {view: true}
  _efficientzerotensor: {unjudged: uninitialised}
  set_ record_stream is_pinned pin_memory _pin_memory is_set_to: {unjudged: bookkeeping}
  _has_compatible_shallow_copy_type _fused_sdp_choice _assert_* _linalg_check_errors: {unjudged: bookkeeping}
  _use_cudnn_* _cudnn_rnn_flatten_weight _cudnn_init_dropout_state: {unjudged: bookkeeping}
  # Those of one device, and those that read what their forward saved.
  "*cudnn* *mps* *mkldnn* *_for_cpu* *_scaled_dot* *norm_backward* _local_scalar_dense": {capture: false}
