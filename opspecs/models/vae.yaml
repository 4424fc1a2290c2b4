# Captured by benchmarks/watch_capture.py from diffusers' AutoencoderKL: encoding, decoding, and the gradient.
version: 2
ops:
  aten.convolution_backward:
    variants:
      vae-1294d1be:
        call: torch.ops.aten.convolution_backward.default
        dtypes: floats
        positional: 11
        compare: accumulating
        differentiable: false
        unplanned: {when: not finite, reason: 'Winograd and FFT kernels spread a NaN over a tile, and turn an infinity into NaN.'}
        from_tier: ci
        args:
          grad_output: {shape: [1, 3, 24, 24]}
          input: {shape: [1, 32, 24, 24]}
          weight: {shape: [3, 32, 3, 3], range: [-0.088, 0.088]}
          bias_sizes: [[3]]
          stride: [[1, 1]]
          padding: [[1, 1]]
          dilation: [[1, 1]]
          transposed: false
          output_padding: [[0, 0]]
          groups: 1
          output_mask: [[true, true, true]]
      vae-2d1b0f12:
        call: torch.ops.aten.convolution_backward.default
        dtypes: floats
        positional: 11
        compare: accumulating
        tolerance: {times: 4, reason: Winograd and FFT algorithms round a 3x3 weight gradient more than a direct sum does.}
        differentiable: false
        unplanned: {when: not finite, reason: 'Winograd and FFT kernels spread a NaN over a tile, and turn an infinity into NaN.'}
        from_tier: ci
        args:
          grad_output: {shape: [1, 32, 24, 24]}
          input: {shape: [1, 32, 24, 24]}
          weight: {shape: [32, 32, 3, 3], range: [-0.088, 0.088]}
          bias_sizes: [[32]]
          stride: [[1, 1]]
          padding: [[1, 1]]
          dilation: [[1, 1]]
          transposed: false
          output_padding: [[0, 0]]
          groups: 1
          output_mask: [[true, true, true]]
      vae-f4a92017:
        call: torch.ops.aten.convolution_backward.default
        dtypes: floats
        positional: 11
        compare: accumulating
        differentiable: false
        unplanned: {when: not finite, reason: 'Winograd and FFT kernels spread a NaN over a tile, and turn an infinity into NaN.'}
        from_tier: ci
        args:
          grad_output: {shape: [1, 32, 24, 24]}
          input: {shape: [1, 64, 24, 24]}
          weight: {shape: [32, 64, 1, 1], range: [-0.19, 0.19]}
          bias_sizes: [[32]]
          stride: [[1, 1]]
          padding: [[0, 0]]
          dilation: [[1, 1]]
          transposed: false
          output_padding: [[0, 0]]
          groups: 1
          output_mask: [[true, true, true]]
      vae-ca335b16:
        call: torch.ops.aten.convolution_backward.default
        dtypes: floats
        positional: 11
        compare: accumulating
        differentiable: false
        unplanned: {when: not finite, reason: 'Winograd and FFT kernels spread a NaN over a tile, and turn an infinity into NaN.'}
        from_tier: ci
        args:
          grad_output: {shape: [1, 64, 12, 12]}
          input: {shape: [1, 4, 12, 12]}
          weight: {shape: [64, 4, 3, 3], range: [-0.25, 0.25]}
          bias_sizes: [[64]]
          stride: [[1, 1]]
          padding: [[1, 1]]
          dilation: [[1, 1]]
          transposed: false
          output_padding: [[0, 0]]
          groups: 1
          output_mask: [[true, true, true]]
      vae-1eeb8817:
        call: torch.ops.aten.convolution_backward.default
        dtypes: floats
        positional: 11
        compare: accumulating
        differentiable: false
        unplanned: {when: not finite, reason: 'Winograd and FFT kernels spread a NaN over a tile, and turn an infinity into NaN.'}
        from_tier: ci
        args:
          grad_output: {shape: [1, 4, 12, 12]}
          input: {shape: [1, 4, 12, 12]}
          weight: {shape: [4, 4, 1, 1], range: [-0.75, 0.75]}
          bias_sizes: [[4]]
          stride: [[1, 1]]
          padding: [[0, 0]]
          dilation: [[1, 1]]
          transposed: false
          output_padding: [[0, 0]]
          groups: 1
          output_mask: [[true, true, true]]
  aten.upsample_nearest2d_backward:
    variants:
      vae-0d666c0d:
        call: torch.ops.aten.upsample_nearest2d_backward.default
        dtypes: floats
        positional: 5
        compare: accumulating
        differentiable: false
        from_tier: ci
        args:
          grad_output: {shape: [1, 64, 24, 24]}
          output_size: [[24, 24]]
          input_size: [[1, 64, 12, 12]]
          scales_h: 2.0
          scales_w: 2.0
  aten.mm:
    variants:
      vae-566a2d90:
        call: torch.ops.aten.mm.default
        dtypes: floats
        positional: 2
        compare: accumulating
        differentiable: false
        from_tier: ci
        args:
          self: {shape: [144, 64], strides: [1, 144]}
          mat2: {shape: [64, 64]}
      vae-b0711576:
        call: torch.ops.aten.mm.default
        dtypes: floats
        positional: 2
        compare: accumulating
        differentiable: false
        from_tier: ci
        args:
          self: {shape: [64, 144]}
          mat2: {shape: [144, 64]}
      vae-d9999fec:
        call: torch.ops.aten.mm.default
        dtypes: floats
        positional: 2
        compare: accumulating
        differentiable: false
        from_tier: ci
        args:
          self: {shape: [64, 64], strides: [1, 64]}
          mat2: {shape: [64, 144], strides: [1, 64]}
      vae-664b65cf:
        call: torch.ops.aten.mm.default
        dtypes: floats
        positional: 2
        compare: accumulating
        differentiable: false
        from_tier: ci
        args:
          self: {shape: [64, 144], strides: [1, 64]}
          mat2: {shape: [144, 64], strides: [1, 144]}
  aten.cat:
    variants:
      vae-d18193ee:
        call: torch.ops.aten.cat.default
        dtypes: floats
        positional: 2
        compare: exact
        differentiable: false
        from_tier: ci
        args:
          tensors: [[{shape: [1, 4, 12, 12]}, {shape: [1, 4, 12, 12]}]]
          dim: 1
  aten.convolution:
    variants:
      vae-3a4e6134:
        call: torch.ops.aten.convolution.default
        dtypes: floats
        positional: 9
        compare: accumulating
        unplanned: {when: not finite, reason: 'Winograd and FFT kernels spread a NaN over a tile, and turn an infinity into NaN.'}
        from_tier: ci
        args:
          input: {shape: [1, 3, 24, 24], grad: false}
          weight: {shape: [32, 3, 3, 3], range: [-0.29, 0.29]}
          bias: {shape: [32]}
          stride: [[1, 1]]
          padding: [[1, 1]]
          dilation: [[1, 1]]
          transposed: false
          output_padding: [[0, 0]]
          groups: 1
      vae-0ab97ba2:
        call: torch.ops.aten.convolution.default
        dtypes: floats
        positional: 9
        compare: accumulating
        unplanned: {when: not finite, reason: 'Winograd and FFT kernels spread a NaN over a tile, and turn an infinity into NaN.'}
        from_tier: ci
        args:
          input: {shape: [1, 32, 25, 25]}
          weight: {shape: [32, 32, 3, 3], range: [-0.088, 0.088]}
          bias: {shape: [32]}
          stride: [[2, 2]]
          padding: [[0, 0]]
          dilation: [[1, 1]]
          transposed: false
          output_padding: [[0, 0]]
          groups: 1
      vae-3ab19fd6:
        call: torch.ops.aten.convolution.default
        dtypes: floats
        positional: 9
        compare: accumulating
        unplanned: {when: not finite, reason: 'Winograd and FFT kernels spread a NaN over a tile, and turn an infinity into NaN.'}
        from_tier: ci
        args:
          input: {shape: [1, 4, 12, 12]}
          weight: {shape: [4, 4, 1, 1], range: [-0.75, 0.75]}
          bias: {shape: [4]}
          stride: [[1, 1]]
          padding: [[0, 0]]
          dilation: [[1, 1]]
          transposed: false
          output_padding: [[0, 0]]
          groups: 1
      vae-892c0d59:
        call: torch.ops.aten.convolution.default
        dtypes: floats
        positional: 9
        compare: accumulating
        tolerance: {times: 4, reason: Winograd and FFT algorithms round a 3x3 weight gradient more than a direct sum does.}
        unplanned: {when: not finite, reason: 'Winograd and FFT kernels spread a NaN over a tile, and turn an infinity into NaN.'}
        from_tier: ci
        args:
          input: {shape: [1, 64, 24, 24]}
          weight: {shape: [64, 64, 3, 3], range: [-0.062, 0.062]}
          bias: {shape: [64]}
          stride: [[1, 1]]
          padding: [[1, 1]]
          dilation: [[1, 1]]
          transposed: false
          output_padding: [[0, 0]]
          groups: 1
      vae-5e404e68:
        call: torch.ops.aten.convolution.default
        dtypes: floats
        positional: 9
        compare: accumulating
        unplanned: {when: not finite, reason: 'Winograd and FFT kernels spread a NaN over a tile, and turn an infinity into NaN.'}
        from_tier: ci
        args:
          input: {shape: [1, 64, 24, 24]}
          weight: {shape: [32, 64, 1, 1], range: [-0.19, 0.19]}
          bias: {shape: [32]}
          stride: [[1, 1]]
          padding: [[0, 0]]
          dilation: [[1, 1]]
          transposed: false
          output_padding: [[0, 0]]
          groups: 1
  aten.group_norm:
    variants:
      vae-68c08693:
        call: torch.ops.aten.group_norm.default
        dtypes: floats
        positional: 5
        compare: accumulating
        rebuilds: true
        args:
          input: {shape: [1, 32, 12, 12]}
          num_groups: 32
          weight: {shape: [32]}
          bias: {shape: [32]}
          eps: 1.0e-06
      vae-b5565141:
        call: torch.ops.aten.group_norm.default
        dtypes: floats
        positional: 5
        compare: accumulating
        rebuilds: true
        from_tier: ci
        args:
          input: {shape: [1, 64, 144]}
          num_groups: 32
          weight: {shape: [64]}
          bias: {shape: [64]}
          eps: 1.0e-06
      vae-c68010a8:
        call: torch.ops.aten.group_norm.default
        dtypes: floats
        positional: 5
        compare: accumulating
        rebuilds: true
        from_tier: ci
        args:
          input: {shape: [1, 64, 12, 12], strides: [64, 1, 768, 64]}
          num_groups: 32
          weight: {shape: [64]}
          bias: {shape: [64]}
          eps: 1.0e-06
      vae-d043a3a5:
        call: torch.ops.aten.group_norm.default
        dtypes: floats
        positional: 5
        compare: accumulating
        rebuilds: true
        from_tier: ci
        args:
          input: {shape: [1, 64, 24, 24]}
          num_groups: 32
          weight: {shape: [64]}
          bias: {shape: [64]}
          eps: 1.0e-06
  aten.linear:
    variants:
      vae-377fabbe:
        call: torch.ops.aten.linear.default
        dtypes: floats
        positional: 3
        compare: accumulating
        from_tier: ci
        args:
          input: {shape: [1, 144, 64], strides: [9216, 1, 144]}
          weight: {shape: [64, 64], range: [-0.19, 0.19]}
          bias: {shape: [64]}
      vae-fd1a78ef:
        call: torch.ops.aten.linear.default
        dtypes: floats
        positional: 3
        compare: accumulating
        from_tier: ci
        args:
          input: {shape: [1, 144, 64]}
          weight: {shape: [64, 64], range: [-0.19, 0.19]}
          bias: {shape: [64]}
  aten.scaled_dot_product_attention:
    variants:
      vae-b14872a5:
        call: torch.ops.aten.scaled_dot_product_attention.default
        dtypes: floats
        positional: 3
        compare: accumulating
        rebuilds: true
        unplanned: {when: not finite, reason: 'Fused kernels skip or rescale terms, which decides where a NaN or an infinity ends up.'}
        from_tier: ci
        args:
          query: {shape: [1, 1, 144, 64], strides: [9216, 64, 64, 1]}
          key: {shape: [1, 1, 144, 64], strides: [9216, 64, 64, 1]}
          value: {shape: [1, 1, 144, 64], strides: [9216, 64, 64, 1]}
  aten.upsample_nearest2d:
    variants:
      vae-e3281e35:
        call: torch.ops.aten.upsample_nearest2d.default
        dtypes: floats
        positional: 4
        compare: accumulating
        from_tier: ci
        args:
          self: {shape: [1, 64, 12, 12], strides: [64, 1, 768, 64]}
          output_size: [[24, 24]]
          scales_h: 2.0
          scales_w: 2.0
  aten.div:
    variants:
      vae-49f8a812:
        call: torch.ops.aten.div.Scalar
        dtypes: floats
        positional: 2
        compare: elementwise
        differentiable: false
        from_tier: ci
        args:
          self: {shape: [1, 3, 24, 24], strides: [0, 0, 0, 0]}
          other: 1728
  aten.sgn:
    variants:
      vae-c24cf1fb:
        call: torch.ops.aten.sgn.default
        dtypes: floats
        positional: 1
        compare: elementwise
        differentiable: false
        from_tier: ci
        args:
          self: {shape: [1, 3, 24, 24]}
  aten.mul:
    variants:
      vae-5b58da66:
        call: torch.ops.aten.mul.Tensor
        dtypes: floats
        positional: 2
        compare: elementwise
        differentiable: false
        from_tier: ci
        args:
          self: {shape: [1, 3, 24, 24]}
          other: {shape: [1, 3, 24, 24]}
  aten.silu_backward:
    variants:
      vae-d92d50c5:
        call: torch.ops.aten.silu_backward.default
        dtypes: floats
        positional: 2
        compare: accumulating
        differentiable: false
        from_tier: ci
        args:
          grad_output: {shape: [1, 32, 12, 12]}
          self: {shape: [1, 32, 12, 12]}
  aten.add:
    variants:
      vae-169e6058:
        call: torch.ops.aten.add.Tensor
        dtypes: floats
        positional: 2
        compare: elementwise
        from_tier: ci
        args:
          self: {shape: [1, 4, 12, 12], strides: [1152, 144, 12, 1]}
          other: {shape: [1, 4, 12, 12]}
  aten.sum:
    variants:
      vae-471ad13e:
        call: torch.ops.aten.sum.dim_IntList
        dtypes: floats
        positional: 3
        compare: accumulating
        differentiable: false
        from_tier: ci
        args:
          self: {shape: [144, 64], strides: [1, 144]}
          dim: [[0]]
          keepdim: true
  aten.ge:
    variants:
      vae-23e18159:
        call: torch.ops.aten.ge.Scalar
        dtypes: floats
        positional: 2
        compare: exact
        differentiable: false
        from_tier: ci
        args:
          self: {shape: [1, 4, 12, 12], strides: [1152, 144, 12, 1], offset: 576}
          other: -30.0
  aten.le:
    variants:
      vae-69e2f7c3:
        call: torch.ops.aten.le.Scalar
        dtypes: floats
        positional: 2
        compare: exact
        differentiable: false
        from_tier: ci
        args:
          self: {shape: [1, 4, 12, 12], strides: [1152, 144, 12, 1], offset: 576}
          other: 20.0
  aten.logical_and_:
    variants:
      vae-35e8096f:
        call: torch.ops.aten.logical_and_.default
        dtypes: bool
        positional: 2
        compare: exact
        differentiable: false
        from_tier: ci
        args:
          self: {shape: [1, 4, 12, 12], written: true}
          other: {shape: [1, 4, 12, 12], nonzero: true}
  aten.where:
    variants:
      vae-3be400f0:
        call: torch.ops.aten.where.self
        dtypes: floats
        positional: 3
        compare: exact
        differentiable: false
        from_tier: ci
        args:
          condition: {shape: [1, 4, 12, 12], dtype: bool}
          self: {shape: [1, 4, 12, 12]}
          other: {shape: scalar}
  aten.constant_pad_nd:
    variants:
      vae-a93d399d:
        call: torch.ops.aten.constant_pad_nd.default
        dtypes: floats
        positional: 2
        compare: exact
        differentiable: false
        from_tier: ci
        args:
          self: {shape: [1, 32, 25, 25]}
          pad: [[0, -1, 0, -1]]
  aten.silu:
    variants:
      vae-6084f8dd:
        call: torch.ops.aten.silu.default
        dtypes: floats
        positional: 1
        compare: accumulating
        from_tier: ci
        args:
          self: {shape: [1, 32, 12, 12]}
