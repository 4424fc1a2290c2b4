# Captured by benchmarks/watch_capture.py from diffusers' conditional UNet: one denoising step, and its gradient.
version: 2
ops:
  aten.convolution_backward:
    variants:
      unet-262d0bcc:
        call: torch.ops.aten.convolution_backward.default
        dtypes: floats
        positional: 11
        compare: accumulating
        differentiable: false
        unplanned: {when: not finite, reason: 'Winograd and FFT kernels spread a NaN over a tile, and turn an infinity into NaN.'}
        from_tier: ci
        args:
          grad_output: {shape: [2, 4, 8, 8]}
          input: {shape: [2, 64, 8, 8]}
          weight: {shape: [4, 64, 3, 3], range: [-0.062, 0.062]}
          bias_sizes: [[4]]
          stride: [[1, 1]]
          padding: [[1, 1]]
          dilation: [[1, 1]]
          transposed: false
          output_padding: [[0, 0]]
          groups: 1
          output_mask: [[true, true, true]]
      unet-4f987c3f:
        call: torch.ops.aten.convolution_backward.default
        dtypes: floats
        positional: 11
        compare: accumulating
        differentiable: false
        unplanned: {when: not finite, reason: 'Winograd and FFT kernels spread a NaN over a tile, and turn an infinity into NaN.'}
        from_tier: ci
        args:
          grad_output: {shape: [2, 64, 8, 8]}
          input: {shape: [2, 64, 8, 8]}
          weight: {shape: [64, 64, 1, 1], range: [-0.19, 0.19]}
          bias_sizes: [[64]]
          stride: [[1, 1]]
          padding: [[0, 0]]
          dilation: [[1, 1]]
          transposed: false
          output_padding: [[0, 0]]
          groups: 1
          output_mask: [[true, true, true]]
      unet-fb65a858:
        call: torch.ops.aten.convolution_backward.default
        dtypes: floats
        positional: 11
        compare: accumulating
        tolerance: {times: 4, reason: Winograd and FFT algorithms round a 3x3 weight gradient more than a direct sum does.}
        differentiable: false
        unplanned: {when: not finite, reason: 'Winograd and FFT kernels spread a NaN over a tile, and turn an infinity into NaN.'}
        from_tier: ci
        args:
          grad_output: {shape: [2, 64, 8, 8]}
          input: {shape: [2, 64, 8, 8]}
          weight: {shape: [64, 64, 3, 3], range: [-0.062, 0.062]}
          bias_sizes: [[64]]
          stride: [[1, 1]]
          padding: [[1, 1]]
          dilation: [[1, 1]]
          transposed: false
          output_padding: [[0, 0]]
          groups: 1
          output_mask: [[true, true, true]]
  aten.mm:
    variants:
      unet-66fd4eef:
        call: torch.ops.aten.mm.default
        dtypes: floats
        positional: 2
        compare: accumulating
        differentiable: false
        from_tier: ci
        args:
          self: {shape: [128, 64]}
          mat2: {shape: [64, 64]}
      unet-8107916d:
        call: torch.ops.aten.mm.default
        dtypes: floats
        positional: 2
        compare: accumulating
        differentiable: false
        from_tier: ci
        args:
          self: {shape: [64, 2], strides: [1, 64]}
          mat2: {shape: [2, 256]}
      unet-76ca9590:
        call: torch.ops.aten.mm.default
        dtypes: floats
        positional: 2
        compare: accumulating
        differentiable: false
        from_tier: ci
        args:
          self: {shape: [32, 1024]}
          mat2: {shape: [1024, 128]}
  aten.cat:
    variants:
      unet-8a1f6d60:
        call: torch.ops.aten.cat.default
        dtypes: floats
        positional: 2
        compare: exact
        differentiable: false
        from_tier: ci
        args:
          tensors: [[{shape: [2, 16, 512]}, {shape: [2, 16, 512]}]]
          dim: 2
      unet-d5962b18:
        call: torch.ops.aten.cat.default
        dtypes: floats
        positional: 2
        compare: exact
        from_tier: ci
        args:
          tensors: [[{shape: [2, 128, 4, 4]}, {shape: [2, 64, 4, 4]}]]
          dim: 1
      unet-647abcc4:
        call: torch.ops.aten.cat.default
        dtypes: floats
        positional: 2
        compare: exact
        differentiable: false
        from_tier: ci
        args:
          tensors: [[{shape: [2, 64, 256]}, {shape: [2, 64, 256]}]]
          dim: 2
  aten.upsample_nearest2d_backward:
    variants:
      unet-003e90db:
        call: torch.ops.aten.upsample_nearest2d_backward.default
        dtypes: floats
        positional: 5
        compare: accumulating
        differentiable: false
        from_tier: ci
        args:
          grad_output: {shape: [2, 128, 8, 8]}
          output_size: [[8, 8]]
          input_size: [[2, 128, 4, 4]]
          scales_h: 2.0
          scales_w: 2.0
  aten.linear:
    variants:
      unet-e3bcce0b:
        call: torch.ops.aten.linear.default
        dtypes: floats
        positional: 3
        compare: accumulating
        args:
          input: {shape: [2, 64], grad: false}
          weight: {shape: [256, 64], range: [-0.19, 0.19]}
          bias: {shape: [256]}
      unet-93daab7e:
        call: torch.ops.aten.linear.default
        dtypes: floats
        positional: 2
        compare: accumulating
        from_tier: ci
        args:
          input: {shape: [2, 64, 64]}
          weight: {shape: [64, 64], range: [-0.19, 0.19]}
      unet-a0dbb173:
        call: torch.ops.aten.linear.default
        dtypes: floats
        positional: 3
        compare: accumulating
        from_tier: ci
        args:
          input: {shape: [2, 64, 64]}
          weight: {shape: [64, 64], range: [-0.19, 0.19]}
          bias: {shape: [64]}
  aten.convolution:
    variants:
      unet-298f520c:
        call: torch.ops.aten.convolution.default
        dtypes: floats
        positional: 9
        compare: accumulating
        unplanned: {when: not finite, reason: 'Winograd and FFT kernels spread a NaN over a tile, and turn an infinity into NaN.'}
        from_tier: ci
        args:
          input: {shape: [2, 4, 8, 8], grad: false}
          weight: {shape: [64, 4, 3, 3], range: [-0.25, 0.25]}
          bias: {shape: [64]}
          stride: [[1, 1]]
          padding: [[1, 1]]
          dilation: [[1, 1]]
          transposed: false
          output_padding: [[0, 0]]
          groups: 1
      unet-c95453b1:
        call: torch.ops.aten.convolution.default
        dtypes: floats
        positional: 9
        compare: accumulating
        unplanned: {when: not finite, reason: 'Winograd and FFT kernels spread a NaN over a tile, and turn an infinity into NaN.'}
        from_tier: ci
        args:
          input: {shape: [2, 64, 4, 4]}
          weight: {shape: [128, 64, 1, 1], range: [-0.19, 0.19]}
          bias: {shape: [128]}
          stride: [[1, 1]]
          padding: [[0, 0]]
          dilation: [[1, 1]]
          transposed: false
          output_padding: [[0, 0]]
          groups: 1
      unet-bfc8d402:
        call: torch.ops.aten.convolution.default
        dtypes: floats
        positional: 9
        compare: accumulating
        unplanned: {when: not finite, reason: 'Winograd and FFT kernels spread a NaN over a tile, and turn an infinity into NaN.'}
        from_tier: ci
        args:
          input: {shape: [2, 64, 8, 8]}
          weight: {shape: [64, 64, 3, 3], range: [-0.062, 0.062]}
          bias: {shape: [64]}
          stride: [[2, 2]]
          padding: [[1, 1]]
          dilation: [[1, 1]]
          transposed: false
          output_padding: [[0, 0]]
          groups: 1
  aten.group_norm:
    variants:
      unet-37ed8eec:
        call: torch.ops.aten.group_norm.default
        dtypes: floats
        positional: 4
        compare: accumulating
        rebuilds: true
        from_tier: ci
        args:
          input: {shape: [2, 64, 4, 4]}
          num_groups: 32
          weight: {shape: [64]}
          bias: {shape: [64]}
      unet-7f1d90f4:
        call: torch.ops.aten.group_norm.default
        dtypes: floats
        positional: 5
        compare: accumulating
        rebuilds: true
        from_tier: ci
        args:
          input: {shape: [2, 128, 4, 4]}
          num_groups: 32
          weight: {shape: [128]}
          bias: {shape: [128]}
          eps: 1.0e-06
      unet-0a87f0fa:
        call: torch.ops.aten.group_norm.default
        dtypes: floats
        positional: 4
        compare: accumulating
        rebuilds: true
        from_tier: ci
        args:
          input: {shape: [2, 192, 8, 8]}
          num_groups: 32
          weight: {shape: [192]}
          bias: {shape: [192]}
  aten.layer_norm:
    variants:
      unet-61aac18a:
        call: torch.ops.aten.layer_norm.default
        dtypes: floats
        positional: 4
        compare: accumulating
        rebuilds: true
        from_tier: ci
        args:
          input: {shape: [2, 64, 64], strides: [4096, 1, 64]}
          normalized_shape: [[64]]
          weight: {shape: [64]}
          bias: {shape: [64]}
      unet-c687ff43:
        call: torch.ops.aten.layer_norm.default
        dtypes: floats
        positional: 4
        compare: accumulating
        rebuilds: true
        from_tier: ci
        args:
          input: {shape: [2, 64, 64]}
          normalized_shape: [[64]]
          weight: {shape: [64]}
          bias: {shape: [64]}
  aten.scaled_dot_product_attention:
    variants:
      unet-2c71affc:
        call: torch.ops.aten.scaled_dot_product_attention.default
        dtypes: floats
        positional: 3
        compare: accumulating
        rebuilds: true
        unplanned: {when: not finite, reason: 'Fused kernels skip or rescale terms, which decides where a NaN or an infinity ends up.'}
        from_tier: ci
        args:
          query: {shape: [2, 2, 16, 64], strides: [2048, 64, 128, 1]}
          key: {shape: [2, 2, 16, 64], strides: [2048, 64, 128, 1]}
          value: {shape: [2, 2, 16, 64], strides: [2048, 64, 128, 1]}
      unet-78edf1cc:
        call: torch.ops.aten.scaled_dot_product_attention.default
        dtypes: floats
        positional: 3
        compare: accumulating
        rebuilds: true
        unplanned: {when: not finite, reason: 'Fused kernels skip or rescale terms, which decides where a NaN or an infinity ends up.'}
        from_tier: ci
        args:
          query: {shape: [2, 2, 16, 64], strides: [2048, 64, 128, 1]}
          key: {shape: [2, 2, 77, 64], strides: [9856, 64, 128, 1]}
          value: {shape: [2, 2, 77, 64], strides: [9856, 64, 128, 1]}
  aten.upsample_nearest2d:
    variants:
      unet-fd6bad58:
        call: torch.ops.aten.upsample_nearest2d.default
        dtypes: floats
        positional: 4
        compare: accumulating
        from_tier: ci
        args:
          self: {shape: [2, 128, 4, 4]}
          output_size: [[8, 8]]
          scales_h: 2.0
          scales_w: 2.0
  aten.div:
    variants:
      unet-e7fd6645:
        call: torch.ops.aten.div.Scalar
        dtypes: floats
        positional: 2
        compare: elementwise
        differentiable: false
        from_tier: ci
        args:
          self: {shape: [2, 4, 8, 8], strides: [0, 0, 0, 0]}
          other: 512
      unet-ec1539d8:
        call: torch.ops.aten.div.Tensor
        dtypes: floats
        positional: 2
        compare: elementwise
        differentiable: false
        from_tier: ci
        args:
          self: {shape: [2, 16, 128], strides: [2048, 1, 16]}
          other: 1.0
  aten.pow:
    variants:
      unet-7bab1031:
        call: torch.ops.aten.pow.Tensor_Scalar
        dtypes: floats
        positional: 2
        compare: accumulating
        differentiable: false
        from_tier: ci
        args:
          self: {shape: [2, 4, 8, 8]}
          exponent: 1.0
  aten.mul:
    variants:
      unet-23379eef:
        call: torch.ops.aten.mul.Scalar
        dtypes: floats
        positional: 2
        compare: elementwise
        differentiable: false
        from_tier: ci
        args:
          self: {shape: [2, 4, 8, 8]}
          other: 2.0
  aten.silu_backward:
    variants:
      unet-abb09bc8:
        call: torch.ops.aten.silu_backward.default
        dtypes: floats
        positional: 2
        compare: accumulating
        differentiable: false
        from_tier: ci
        args:
          grad_output: {shape: [2, 64, 4, 4]}
          self: {shape: [2, 64, 4, 4]}
  aten.clone:
    variants:
      unet-3080ff6f:
        call: torch.ops.aten.clone.default
        dtypes: floats
        positional: 1
        compare: exact
        differentiable: false
        from_tier: ci
        args:
          self: {shape: [2, 16, 128], strides: [2048, 1, 16]}
          memory_format: torch.contiguous_format
  aten.sum:
    variants:
      unet-a048bc21:
        call: torch.ops.aten.sum.dim_IntList
        dtypes: floats
        positional: 3
        compare: accumulating
        differentiable: false
        from_tier: ci
        args:
          self: {shape: [2, 64]}
          dim: [[0]]
          keepdim: true
  aten.gelu_backward:
    variants:
      unet-be15f120:
        call: torch.ops.aten.gelu_backward.default
        dtypes: floats
        positional: 2
        compare: accumulating
        differentiable: false
        from_tier: ci
        args:
          grad_output: {shape: [2, 16, 512]}
          self: {shape: [2, 16, 512], strides: [16384, 1024, 1], offset: 512}
  aten.add:
    variants:
      unet-231eea3d:
        call: torch.ops.aten.add.Tensor
        dtypes: floats
        positional: 2
        compare: elementwise
        differentiable: false
        from_tier: ci
        args:
          self: {shape: [2, 16, 128], strides: [2048, 1, 16]}
          other: {shape: [2, 16, 128]}
  aten.silu:
    variants:
      unet-284dec9a:
        call: torch.ops.aten.silu.default
        dtypes: floats
        positional: 1
        compare: accumulating
        from_tier: ci
        args:
          self: {shape: [2, 256]}
  aten.gelu:
    variants:
      unet-7e51d1e4:
        call: torch.ops.aten.gelu.default
        dtypes: floats
        positional: 1
        compare: accumulating
        cancellation: true
        from_tier: ci
        args:
          self: {shape: [2, 16, 512], strides: [16384, 1024, 1], offset: 512}
  aten.mean:
    variants:
      unet-a4983adb:
        call: torch.ops.aten.mean.default
        dtypes: floats
        positional: 1
        compare: accumulating
        from_tier: ci
        args:
          self: {shape: [2, 4, 8, 8]}
