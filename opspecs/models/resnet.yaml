# Captured by benchmarks/watch_capture.py from timm's ResNet-18: a training step.
version: 2
ops:
  aten._log_softmax_backward_data:
    variants:
      resnet-d24a0ab9:
        call: torch.ops.aten._log_softmax_backward_data.default
        dtypes: floats
        positional: 4
        compare: accumulating
        differentiable: false
        from_tier: ci
        args:
          grad_output: {shape: [2, 1000]}
          output: {shape: [2, 1000]}
          dim: 1
          input_dtype: dtype
  aten.mm:
    variants:
      resnet-f8b160e0:
        call: torch.ops.aten.mm.default
        dtypes: floats
        positional: 2
        compare: accumulating
        differentiable: false
        from_tier: ci
        args:
          self: {shape: [2, 1000]}
          mat2: {shape: [1000, 512]}
      resnet-bb27bfdc:
        call: torch.ops.aten.mm.default
        dtypes: floats
        positional: 2
        compare: accumulating
        differentiable: false
        from_tier: ci
        args:
          self: {shape: [1000, 2], strides: [1, 1000]}
          mat2: {shape: [2, 512]}
  aten.convolution_backward:
    variants:
      resnet-18902efc:
        call: torch.ops.aten.convolution_backward.default
        dtypes: floats
        positional: 11
        compare: accumulating
        differentiable: false
        unplanned: {when: not finite, reason: 'Winograd and FFT kernels spread a NaN over a tile, and turn an infinity into NaN.'}
        from_tier: ci
        args:
          grad_output: {shape: [2, 256, 4, 4]}
          input: {shape: [2, 128, 8, 8]}
          weight: {shape: [256, 128, 1, 1], range: [-0.13, 0.13]}
          bias_sizes: [[0]]
          stride: [[2, 2]]
          padding: [[0, 0]]
          dilation: [[1, 1]]
          transposed: false
          output_padding: [[0, 0]]
          groups: 1
          output_mask: [[true, true, false]]
      resnet-c131cfad:
        call: torch.ops.aten.convolution_backward.default
        dtypes: floats
        positional: 11
        compare: accumulating
        tolerance: {times: 4, reason: Winograd and FFT algorithms round a 3x3 weight gradient more than a direct sum does.}
        differentiable: false
        unplanned: {when: not finite, reason: 'Winograd and FFT kernels spread a NaN over a tile, and turn an infinity into NaN.'}
        from_tier: ci
        args:
          grad_output: {shape: [2, 64, 16, 16]}
          input: {shape: [2, 64, 16, 16]}
          weight: {shape: [64, 64, 3, 3], range: [-0.062, 0.062]}
          bias_sizes: [[0]]
          stride: [[1, 1]]
          padding: [[1, 1]]
          dilation: [[1, 1]]
          transposed: false
          output_padding: [[0, 0]]
          groups: 1
          output_mask: [[true, true, false]]
      resnet-9201253a:
        call: torch.ops.aten.convolution_backward.default
        dtypes: floats
        positional: 11
        compare: accumulating
        differentiable: false
        unplanned: {when: not finite, reason: 'Winograd and FFT kernels spread a NaN over a tile, and turn an infinity into NaN.'}
        from_tier: ci
        args:
          grad_output: {shape: [2, 128, 8, 8]}
          input: {shape: [2, 64, 16, 16]}
          weight: {shape: [128, 64, 3, 3], range: [-0.062, 0.062]}
          bias_sizes: [[0]]
          stride: [[2, 2]]
          padding: [[1, 1]]
          dilation: [[1, 1]]
          transposed: false
          output_padding: [[0, 0]]
          groups: 1
          output_mask: [[true, true, false]]
      resnet-711dbb6f:
        call: torch.ops.aten.convolution_backward.default
        dtypes: floats
        positional: 11
        compare: accumulating
        differentiable: false
        unplanned: {when: not finite, reason: 'Winograd and FFT kernels spread a NaN over a tile, and turn an infinity into NaN.'}
        from_tier: ci
        args:
          grad_output: {shape: [2, 64, 32, 32]}
          input: {shape: [2, 3, 64, 64]}
          weight: {shape: [64, 3, 7, 7], range: [-0.12, 0.12]}
          bias_sizes: [[0]]
          stride: [[2, 2]]
          padding: [[3, 3]]
          dilation: [[1, 1]]
          transposed: false
          output_padding: [[0, 0]]
          groups: 1
          output_mask: [[false, true, false]]
      resnet-21f30c47:
        call: torch.ops.aten.convolution_backward.default
        dtypes: floats
        positional: 11
        compare: accumulating
        differentiable: false
        unplanned: {when: not finite, reason: 'Winograd and FFT kernels spread a NaN over a tile, and turn an infinity into NaN.'}
        from_tier: ci
        args:
          grad_output: {shape: [2, 512, 2, 2]}
          input: {shape: [2, 256, 4, 4]}
          weight: {shape: [512, 256, 1, 1], range: [-0.094, 0.094]}
          bias_sizes: [[0]]
          stride: [[2, 2]]
          padding: [[0, 0]]
          dilation: [[1, 1]]
          transposed: false
          output_padding: [[0, 0]]
          groups: 1
          output_mask: [[true, true, false]]
      resnet-97b62abb:
        call: torch.ops.aten.convolution_backward.default
        dtypes: floats
        positional: 11
        compare: accumulating
        tolerance: {times: 4, reason: Winograd and FFT algorithms round a 3x3 weight gradient more than a direct sum does.}
        differentiable: false
        unplanned: {when: not finite, reason: 'Winograd and FFT kernels spread a NaN over a tile, and turn an infinity into NaN.'}
        from_tier: ci
        args:
          grad_output: {shape: [2, 256, 4, 4]}
          input: {shape: [2, 256, 4, 4]}
          weight: {shape: [256, 256, 3, 3], range: [-0.031, 0.031]}
          bias_sizes: [[0]]
          stride: [[1, 1]]
          padding: [[1, 1]]
          dilation: [[1, 1]]
          transposed: false
          output_padding: [[0, 0]]
          groups: 1
          output_mask: [[true, true, false]]
      resnet-862d7217:
        call: torch.ops.aten.convolution_backward.default
        dtypes: floats
        positional: 11
        compare: accumulating
        differentiable: false
        unplanned: {when: not finite, reason: 'Winograd and FFT kernels spread a NaN over a tile, and turn an infinity into NaN.'}
        from_tier: ci
        args:
          grad_output: {shape: [2, 256, 4, 4]}
          input: {shape: [2, 128, 8, 8]}
          weight: {shape: [256, 128, 3, 3], range: [-0.044, 0.044]}
          bias_sizes: [[0]]
          stride: [[2, 2]]
          padding: [[1, 1]]
          dilation: [[1, 1]]
          transposed: false
          output_padding: [[0, 0]]
          groups: 1
          output_mask: [[true, true, false]]
  aten.convolution:
    variants:
      resnet-d221807d:
        call: torch.ops.aten.convolution.default
        dtypes: floats
        positional: 9
        compare: accumulating
        unplanned: {when: not finite, reason: 'Winograd and FFT kernels spread a NaN over a tile, and turn an infinity into NaN.'}
        args:
          input: {shape: [2, 3, 64, 64], grad: false}
          weight: {shape: [64, 3, 7, 7], range: [-0.12, 0.12]}
          bias: null
          stride: [[2, 2]]
          padding: [[3, 3]]
          dilation: [[1, 1]]
          transposed: false
          output_padding: [[0, 0]]
          groups: 1
      resnet-0c3799d9:
        call: torch.ops.aten.convolution.default
        dtypes: floats
        positional: 9
        compare: accumulating
        tolerance: {times: 4, reason: Winograd and FFT algorithms round a 3x3 weight gradient more than a direct sum does.}
        unplanned: {when: not finite, reason: 'Winograd and FFT kernels spread a NaN over a tile, and turn an infinity into NaN.'}
        from_tier: ci
        args:
          input: {shape: [2, 64, 16, 16]}
          weight: {shape: [64, 64, 3, 3], range: [-0.062, 0.062]}
          bias: null
          stride: [[1, 1]]
          padding: [[1, 1]]
          dilation: [[1, 1]]
          transposed: false
          output_padding: [[0, 0]]
          groups: 1
      resnet-74cca2d4:
        call: torch.ops.aten.convolution.default
        dtypes: floats
        positional: 9
        compare: accumulating
        unplanned: {when: not finite, reason: 'Winograd and FFT kernels spread a NaN over a tile, and turn an infinity into NaN.'}
        from_tier: ci
        args:
          input: {shape: [2, 64, 16, 16]}
          weight: {shape: [128, 64, 3, 3], range: [-0.062, 0.062]}
          bias: null
          stride: [[2, 2]]
          padding: [[1, 1]]
          dilation: [[1, 1]]
          transposed: false
          output_padding: [[0, 0]]
          groups: 1
      resnet-3834b419:
        call: torch.ops.aten.convolution.default
        dtypes: floats
        positional: 9
        compare: accumulating
        unplanned: {when: not finite, reason: 'Winograd and FFT kernels spread a NaN over a tile, and turn an infinity into NaN.'}
        from_tier: ci
        args:
          input: {shape: [2, 64, 16, 16]}
          weight: {shape: [128, 64, 1, 1], range: [-0.19, 0.19]}
          bias: null
          stride: [[2, 2]]
          padding: [[0, 0]]
          dilation: [[1, 1]]
          transposed: false
          output_padding: [[0, 0]]
          groups: 1
      resnet-1faee96d:
        call: torch.ops.aten.convolution.default
        dtypes: floats
        positional: 9
        compare: accumulating
        tolerance: {times: 4, reason: Winograd and FFT algorithms round a 3x3 weight gradient more than a direct sum does.}
        unplanned: {when: not finite, reason: 'Winograd and FFT kernels spread a NaN over a tile, and turn an infinity into NaN.'}
        from_tier: ci
        args:
          input: {shape: [2, 256, 4, 4]}
          weight: {shape: [256, 256, 3, 3], range: [-0.031, 0.031]}
          bias: null
          stride: [[1, 1]]
          padding: [[1, 1]]
          dilation: [[1, 1]]
          transposed: false
          output_padding: [[0, 0]]
          groups: 1
      resnet-251df77b:
        call: torch.ops.aten.convolution.default
        dtypes: floats
        positional: 9
        compare: accumulating
        unplanned: {when: not finite, reason: 'Winograd and FFT kernels spread a NaN over a tile, and turn an infinity into NaN.'}
        from_tier: ci
        args:
          input: {shape: [2, 128, 8, 8]}
          weight: {shape: [256, 128, 3, 3], range: [-0.044, 0.044]}
          bias: null
          stride: [[2, 2]]
          padding: [[1, 1]]
          dilation: [[1, 1]]
          transposed: false
          output_padding: [[0, 0]]
          groups: 1
      resnet-b7c1bc0d:
        call: torch.ops.aten.convolution.default
        dtypes: floats
        positional: 9
        compare: accumulating
        unplanned: {when: not finite, reason: 'Winograd and FFT kernels spread a NaN over a tile, and turn an infinity into NaN.'}
        from_tier: ci
        args:
          input: {shape: [2, 256, 4, 4]}
          weight: {shape: [512, 256, 1, 1], range: [-0.094, 0.094]}
          bias: null
          stride: [[2, 2]]
          padding: [[0, 0]]
          dilation: [[1, 1]]
          transposed: false
          output_padding: [[0, 0]]
          groups: 1
  aten.batch_norm:
    variants:
      resnet-d0058944:
        call: torch.ops.aten.batch_norm.default
        dtypes: floats
        positional: 9
        compare: accumulating
        rebuilds: true
        from_tier: ci
        unplanned: {when: not finite, reason: 'A running mean turns an infinity into NaN, or not, by its position.'}
        args:
          input: {shape: [2, 512, 2, 2]}
          weight: {shape: [512]}
          bias: {shape: [512]}
          running_mean: {shape: [512], grad: false, written: true}
          running_var: {shape: [512], within: [1, 2], grad: false, written: true}
          training: true
          momentum: 0.1
          eps: 1.0e-05
          cudnn_enabled: true
      resnet-19f0eba4:
        call: torch.ops.aten.batch_norm.default
        dtypes: floats
        positional: 9
        compare: accumulating
        rebuilds: true
        from_tier: ci
        unplanned: {when: not finite, reason: 'A running mean turns an infinity into NaN, or not, by its position.'}
        args:
          input: {shape: [2, 64, 32, 32]}
          weight: {shape: [64]}
          bias: {shape: [64]}
          running_mean: {shape: [64], grad: false, written: true}
          running_var: {shape: [64], within: [1, 2], grad: false, written: true}
          training: true
          momentum: 0.1
          eps: 1.0e-05
          cudnn_enabled: true
      resnet-f5e8c975:
        call: torch.ops.aten.batch_norm.default
        dtypes: floats
        positional: 9
        compare: accumulating
        rebuilds: true
        from_tier: ci
        unplanned: {when: not finite, reason: 'A running mean turns an infinity into NaN, or not, by its position.'}
        args:
          input: {shape: [2, 64, 16, 16]}
          weight: {shape: [64]}
          bias: {shape: [64]}
          running_mean: {shape: [64], grad: false, written: true}
          running_var: {shape: [64], within: [1, 2], grad: false, written: true}
          training: true
          momentum: 0.1
          eps: 1.0e-05
          cudnn_enabled: true
      resnet-5d028145:
        call: torch.ops.aten.batch_norm.default
        dtypes: floats
        positional: 9
        compare: accumulating
        rebuilds: true
        from_tier: ci
        unplanned: {when: not finite, reason: 'A running mean turns an infinity into NaN, or not, by its position.'}
        args:
          input: {shape: [2, 128, 8, 8]}
          weight: {shape: [128]}
          bias: {shape: [128]}
          running_mean: {shape: [128], grad: false, written: true}
          running_var: {shape: [128], within: [1, 2], grad: false, written: true}
          training: true
          momentum: 0.1
          eps: 1.0e-05
          cudnn_enabled: true
      resnet-d0b54817:
        call: torch.ops.aten.batch_norm.default
        dtypes: floats
        positional: 9
        compare: accumulating
        rebuilds: true
        from_tier: ci
        unplanned: {when: not finite, reason: 'A running mean turns an infinity into NaN, or not, by its position.'}
        args:
          input: {shape: [2, 256, 4, 4]}
          weight: {shape: [256]}
          bias: {shape: [256]}
          running_mean: {shape: [256], grad: false, written: true}
          running_var: {shape: [256], within: [1, 2], grad: false, written: true}
          training: true
          momentum: 0.1
          eps: 1.0e-05
          cudnn_enabled: true
  aten.max_pool2d:
    variants:
      resnet-7cdbd1ea:
        call: torch.ops.aten.max_pool2d.default
        dtypes: floats
        positional: 4
        compare: exact
        from_tier: ci
        args:
          self: {shape: [2, 64, 32, 32]}
          kernel_size: [[3, 3]]
          stride: [[2, 2]]
          padding: [[1, 1]]
  aten.linear:
    variants:
      resnet-269a66f2:
        call: torch.ops.aten.linear.default
        dtypes: floats
        positional: 3
        compare: accumulating
        from_tier: ci
        args:
          input: {shape: [2, 512]}
          weight: {shape: [1000, 512], range: [-0.066, 0.066]}
          bias: {shape: [1000]}
  aten.relu_:
    variants:
      resnet-ac7ca181:
        call: torch.ops.aten.relu_.default
        dtypes: floats
        positional: 1
        compare: exact
        differentiable: false
        from_tier: ci
        args:
          self: {shape: [2, 512, 2, 2], written: true}
      resnet-a6067172:
        call: torch.ops.aten.relu_.default
        dtypes: floats
        positional: 1
        compare: exact
        differentiable: false
        from_tier: ci
        args:
          self: {shape: [2, 64, 32, 32], written: true}
  aten.add_:
    variants:
      resnet-1d0e6eed:
        call: torch.ops.aten.add_.Tensor
        dtypes: floats
        positional: 2
        compare: elementwise
        differentiable: false
        from_tier: ci
        args:
          self: {shape: [2, 512, 2, 2], written: true}
          other: {shape: [2, 512, 2, 2]}
      resnet-39af2beb:
        call: torch.ops.aten.add_.Tensor
        dtypes: floats
        positional: 2
        compare: elementwise
        differentiable: false
        from_tier: ci
        args:
          self: {shape: [64, 3, 7, 7], written: true}
          other: {shape: [64, 3, 7, 7]}
          alpha: -0.01
  aten.nll_loss_backward:
    variants:
      resnet-43bfe7c6:
        call: torch.ops.aten.nll_loss_backward.default
        dtypes: floats
        positional: 7
        compare: accumulating
        differentiable: false
        from_tier: ci
        args:
          grad_output: {shape: scalar}
          self: {shape: [2, 1000]}
          target: {shape: [2], dtype: int64, within: [0, 999]}
          weight: null
          reduction: 1
          ignore_index: -100
          total_weight: {shape: scalar, within: [1, 2]}
  aten.sum:
    variants:
      resnet-35d70e55:
        call: torch.ops.aten.sum.dim_IntList
        dtypes: floats
        positional: 3
        compare: accumulating
        differentiable: false
        from_tier: ci
        args:
          self: {shape: [2, 1000]}
          dim: [[0]]
          keepdim: true
  aten.div:
    variants:
      resnet-132f7963:
        call: torch.ops.aten.div.Scalar
        dtypes: floats
        positional: 2
        compare: elementwise
        differentiable: false
        from_tier: ci
        args:
          self: {shape: [2, 512, 2, 2], strides: [512, 1, 0, 0]}
          other: 4
  aten.threshold_backward:
    variants:
      resnet-5bffe8b2:
        call: torch.ops.aten.threshold_backward.default
        dtypes: floats
        positional: 3
        compare: accumulating
        differentiable: false
        from_tier: ci
        args:
          grad_output: {shape: [2, 512, 2, 2]}
          self: {shape: [2, 512, 2, 2]}
          threshold: 0
  aten.add:
    variants:
      resnet-f4e91d8c:
        call: torch.ops.aten.add.Tensor
        dtypes: floats
        positional: 2
        compare: elementwise
        differentiable: false
        from_tier: ci
        args:
          self: {shape: [2, 512, 2, 2]}
          other: {shape: [2, 512, 2, 2]}
  aten.clone:
    variants:
      resnet-45659060:
        call: torch.ops.aten.clone.default
        dtypes: floats
        positional: 1
        compare: exact
        differentiable: false
        from_tier: ci
        args:
          self: {shape: [64, 3, 7, 7]}
  aten.mean:
    variants:
      resnet-f23050ae:
        call: torch.ops.aten.mean.dim
        dtypes: floats
        positional: 3
        compare: accumulating
        from_tier: ci
        args:
          self: {shape: [2, 512, 2, 2]}
          dim: [[-1, -2]]
          keepdim: true
  aten.cross_entropy_loss:
    variants:
      resnet-7d747868:
        call: torch.ops.aten.cross_entropy_loss.default
        dtypes: floats
        positional: 2
        compare: accumulating
        from_tier: ci
        args:
          self: {shape: [2, 1000]}
          target: {shape: [2], dtype: int64, within: [0, 999]}
