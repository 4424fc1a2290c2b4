version: 2
templates:
  normalizing:
    like: scan
    positional: 2
    args:
      dtype: [default, torch.float32]
  # Only a float `dtype` makes these valid.
  casting:
    like: normalizing
    dtypes: [int64, int32, uint8, bool]
    from_tier: ci
    sizes: {S: [2d, scalar]}
    args:
      input: {within: [-9, 9]}
      dtype: [torch.float32, torch.float16]

ops:
  nn.functional.relu:
    like: activation
    aliases: [relu]
    dtypes: [floats, integers]
    compare: exact
    inplace: torch.nn.functional.relu_
    examples:
      scalar: {link: https://github.com/pytorch/pytorch/pull/123234, sizes: {S: scalar}}
      vector: {link: https://github.com/pytorch/pytorch/pull/123234, sizes: {S: [[2]]}}
  nn.functional.leaky_relu:
    like: activation
    inplace: torch.nn.functional.leaky_relu_
    args:
      negative_slope: [default, 0.2, 0.0, -0.5, 3.0]
    examples:
      scalar: {link: https://github.com/pytorch/pytorch/pull/123234, sizes: {S: scalar}}
      vector: {link: https://github.com/pytorch/pytorch/pull/123234, sizes: {S: [[2]]}}
  nn.functional.gelu:
    like: activation
    forms: [function, out]
    inplace: torch._C._nn.gelu_
    cancellation: true
    args:
      approximate: [none, tanh]
    errors:
      no-such-approximation: {approximate: sigmoid}
    examples:
      scalar: {link: https://github.com/pytorch/pytorch/pull/123234, sizes: {S: scalar}}
      vector: {link: https://github.com/pytorch/pytorch/pull/123234, sizes: {S: [[2]]}}
      tanh: {link: https://github.com/pytorch/pytorch/pull/94529, sizes: {S: [[5, 9]]}, approximate: tanh}
      tanh-after-none:
        link: https://github.com/pytorch/pytorch/pull/94529
        sizes: {S: [[50]]}
        at: {check: sequence, approximate: tanh, after: "approximate:none"}
  nn.functional.mish:
    like: activation
    inplace: torch._C._nn.mish_
    examples:
      scalar: {link: https://github.com/pytorch/pytorch/pull/123234, sizes: {S: scalar}}
      vector: {link: https://github.com/pytorch/pytorch/pull/123234, sizes: {S: [[2]]}}
  nn.functional.silu:
    like: activation
    dtypes: [floats, complex]
    inplace: torch._C._nn.silu_
    require: [not (complex and backward)]

  nn.functional.elu: {like: activation, inplace: torch.nn.functional.elu_, args: {alpha: [default, 0.375, -2.0]}}
  nn.functional.celu:
    like: nn.functional.elu
    inplace: torch.nn.functional.celu_
    errors:
      zero-alpha: {alpha: 0.0, message: alpha cannot be 0}
  nn.functional.selu: {like: activation, inplace: torch.nn.functional.selu_}
  nn.functional.logsigmoid:
    like: activation
    forms: [function, out]
    kernels:
      log_sigmoid.default: {whole: true}
      log_sigmoid_forward: {private_results: true}
      log_sigmoid_backward: {unjudged: probed}
  nn.functional.softplus:
    like: activation
    forms: [function, out]
    args:
      beta: [default, 2.0, 0.25, -1.0]
      threshold: [default, 1.0]
    thresholds: (20 if threshold is None else threshold) / (beta if beta else 1)
  nn.functional.softsign: {like: activation, dtypes: [floats, integers, complex]}
  nn.functional.tanhshrink: {like: nn.functional.softsign, cancellation: true}

  # Ties fall on the quarters of a range, so these ranges put them on the corners.
  nn.functional.relu6:
    like: activation
    dtypes: [floats, integers]
    compare: exact
    inplace: torch._C._nn.relu6_
    thresholds: [0, 6]
    args:
      input: {range: [-12, 12]}
  nn.functional.hardswish:
    like: activation
    inplace: torch._C._nn.hardswish_
    thresholds: [-3, 3]
    cancellation: true
    args:
      input: {range: [-6, 6]}
  nn.functional.hardsigmoid: {like: nn.functional.hardswish, inplace: torch._C._nn.hardsigmoid_, skip: [double-backward]}
  nn.functional.hardtanh:
    like: activation
    dtypes: [floats, int64, int32, int16, int8]
    compare: exact
    inplace: torch.nn.functional.hardtanh_
    thresholds: [-1, 1]
    require: [(-1 if min_val is None else min_val) <= (1 if max_val is None else max_val)]
    args:
      min_val: [default, -2.5, 1]
      max_val: [default, 2, 1.5]
    errors:
      crossed-bounds: {min_val: 2, max_val: 1}
  nn.functional.hardshrink:
    like: activation
    call: torch.hardshrink
    forms: [function, method, out]
    compare: exact
    thresholds: &either-sign "[-0.5, 0.5] if lambd is None else [-lambd, lambd]"
    args:
      lambd: [default, 1.5, 0.0, -1.0]
  nn.functional.softshrink:
    like: activation
    forms: [function, out]
    thresholds: *either-sign
    args:
      lambd: [default, 1.5, 0.0]
    errors:
      negative-lambd: {lambd: -1.0}
  nn.functional.threshold:
    like: activation
    dtypes: [floats, integers]
    compare: exact
    inplace: torch.nn.functional.threshold_
    positional: 3
    args:
      threshold: {number: [one, zero, negative]}
      value: {number: [ordinary, zero, big, -inf]}

  nn.functional.prelu:
    compare: elementwise
    positional: 2
    args:
      input: {shape: any}
      weight: [{shape: ["S[1] if len(S) > 1 else 1"], label: channels}, {shape: [1]}, {shape: scalar}]
    errors:
      wrong-channels: {weight: {shape: [7]}}
  nn.functional.glu:
    compare: elementwise
    sizes: {S: [3d, 1d, 2d, 4d, 5d, thin, hollow]}
    args:
      input: {shape: "put(S, dim, 2 * S[dim])"}
      dim: {dim_of: S}
    errors:
      odd-length: {input: {shape: [3, 5]}, message: must be even}
      scalar: {input: {shape: scalar}}

  softmax:
    aliases: [special.softmax, nn.functional.softmax]
    variants:
      floats: {like: normalizing}
      cast: {like: casting}
    kernels:
      _softmax _log_softmax: {fixed: {half_to_float: "Torch sets it for CUDA alone, and the CPU refuses it."}}
  log_softmax:
    like: softmax
    aliases: [special.log_softmax, nn.functional.log_softmax]
    cancellation: true
  nn.functional.softmin: {like: normalizing, forms: function, sizes: {S: [3d, scalar, 1d, hollow]}}
  # Softmax for attention: a row of -inf gives zeros.
  _safe_softmax:
    like: nn.functional.softmin
    aliases: [torch.ops.aten._safe_softmax.default]
    call: torch.ops.aten._safe_softmax
    args:
      dtype: default
  _softmax_backward_data:
    positional: all
    sizes: {S: [3d, scalar, 1d, hollow]}
    args:
      grad_output: {shape: any}
      output: {shape: any, values: probabilities, along: dim}
      dim: {dim_of: grad_output}
      input_dtype: dtype
    skip: [autocast]
  _log_softmax_backward_data:
    like: _softmax_backward_data
    positional: 4
    forms: [function, out]
    skip: [backward]
    args:
      output: {values: log_probabilities}
