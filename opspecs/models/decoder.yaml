# Captured by benchmarks/watch_capture.py from a GPT-2 block of transformers: a training pass, and decoding from the key-value cache.
version: 2
ops:
  aten._log_softmax_backward_data:
    variants:
      decoder-be27aff7:
        call: torch.ops.aten._log_softmax_backward_data.default
        dtypes: floats
        positional: 4
        compare: accumulating
        differentiable: false
        from_tier: ci
        args:
          grad_output: {shape: [38, 1001]}
          output: {shape: [38, 1001]}
          dim: 1
          input_dtype: dtype
  aten.mm:
    variants:
      decoder-2df8b152:
        call: torch.ops.aten.mm.default
        dtypes: floats
        positional: 2
        compare: accumulating
        differentiable: false
        from_tier: ci
        args:
          self: {shape: [256, 38], strides: [1, 256]}
          mat2: {shape: [38, 256]}
      decoder-3ffe95a0:
        call: torch.ops.aten.mm.default
        dtypes: floats
        positional: 2
        compare: accumulating
        differentiable: false
        from_tier: ci
        args:
          self: {shape: [38, 1001]}
          mat2: {shape: [1001, 256]}
      decoder-5906421c:
        call: torch.ops.aten.mm.default
        dtypes: floats
        positional: 2
        compare: accumulating
        differentiable: false
        from_tier: ci
        args:
          self: {shape: [38, 256]}
          mat2: {shape: [256, 256], strides: [1, 256]}
      decoder-0a72d287:
        call: torch.ops.aten.mm.default
        dtypes: floats
        positional: 2
        compare: accumulating
        differentiable: false
        from_tier: ci
        args:
          self: {shape: [256, 38], strides: [1, 256]}
          mat2: {shape: [38, 1024]}
  aten.cat:
    variants:
      decoder-84bf13dc:
        call: torch.ops.aten.cat.default
        dtypes: floats
        positional: 2
        compare: exact
        differentiable: false
        from_tier: ci
        args:
          tensors: [[{shape: [2, 19, 256]}, {shape: [2, 19, 256]}, {shape: [2, 19, 256]}]]
          dim: 2
      decoder-be3d54d9:
        call: torch.ops.aten.cat.default
        dtypes: floats
        positional: 2
        compare: exact
        from_tier: ci
        args:
          tensors: [[{shape: [0], grad: false}, {shape: [2, 4, 19, 64], strides: [14592, 64, 768, 1], offset: 256}]]
          dim: -2
      decoder-6de71541:
        call: torch.ops.aten.cat.default
        dtypes: floats
        positional: 2
        compare: exact
        differentiable: false
        from_tier: ci
        args:
          tensors: [[{shape: [2, 4, 19, 64]}, {shape: [2, 4, 1, 64], strides: [768, 64, 256, 1], offset: 256}]]
          dim: -2
  aten.embedding_dense_backward:
    variants:
      decoder-c765956b:
        call: torch.ops.aten.embedding_dense_backward.default
        dtypes: floats
        positional: 5
        compare: accumulating
        differentiable: false
        from_tier: ci
        args:
          grad_output: {shape: [1, 19, 256]}
          indices: {shape: [1, 19], dtype: int64, within: [0, 1023]}
          num_weights: 1024
          padding_idx: -1
          scale_grad_by_freq: false
      decoder-e9c0928e:
        call: torch.ops.aten.embedding_dense_backward.default
        dtypes: floats
        positional: 5
        compare: accumulating
        differentiable: false
        from_tier: ci
        args:
          grad_output: {shape: [2, 19, 256]}
          indices: {shape: [2, 19], dtype: int64, within: [0, 1000]}
          num_weights: 1001
          padding_idx: -1
          scale_grad_by_freq: false
  aten.embedding:
    variants:
      decoder-78d96058:
        call: torch.ops.aten.embedding.default
        dtypes: floats
        positional: 2
        compare: accumulating
        from_tier: ci
        args:
          weight: {shape: [1001, 256], range: [-0.094, 0.094]}
          indices: {shape: [2, 19], dtype: int64, within: [0, 1000]}
      decoder-99c00c10:
        call: torch.ops.aten.embedding.default
        dtypes: floats
        positional: 2
        compare: accumulating
        differentiable: false
        from_tier: ci
        args:
          weight: {shape: [1024, 256], range: [-0.094, 0.094]}
          indices: {shape: [2, 19], dtype: int64, within: [0, 1023]}
      decoder-21e532b9:
        call: torch.ops.aten.embedding.default
        dtypes: floats
        positional: 2
        compare: accumulating
        differentiable: false
        from_tier: ci
        args:
          weight: {shape: [1001, 256], range: [-0.094, 0.094]}
          indices: {shape: [2, 1], dtype: int64, within: [0, 1000]}
  aten.layer_norm:
    variants:
      decoder-6444dc10:
        call: torch.ops.aten.layer_norm.default
        dtypes: floats
        positional: 4
        compare: accumulating
        rebuilds: true
        from_tier: ci
        args:
          input: {shape: [2, 19, 256]}
          normalized_shape: [[256]]
          weight: {shape: [256]}
          bias: {shape: [256]}
      decoder-bdfdf2a3:
        call: torch.ops.aten.layer_norm.default
        dtypes: floats
        positional: 4
        compare: accumulating
        rebuilds: true
        differentiable: false
        from_tier: ci
        args:
          input: {shape: [2, 1, 256]}
          normalized_shape: [[256]]
          weight: {shape: [256]}
          bias: {shape: [256]}
  aten.addmm:
    variants:
      decoder-33652765:
        call: torch.ops.aten.addmm.default
        dtypes: floats
        positional: 3
        compare: accumulating
        from_tier: ci
        args:
          self: {shape: [256]}
          mat1: {shape: [38, 256]}
          mat2: {shape: [256, 256]}
      decoder-5c5ed0d7:
        call: torch.ops.aten.addmm.default
        dtypes: floats
        positional: 3
        compare: accumulating
        differentiable: false
        from_tier: ci
        args:
          self: {shape: [256]}
          mat1: {shape: [2, 256]}
          mat2: {shape: [256, 256]}
      decoder-4be346b7:
        call: torch.ops.aten.addmm.default
        dtypes: floats
        positional: 3
        compare: accumulating
        from_tier: ci
        args:
          self: {shape: [256]}
          mat1: {shape: [38, 1024]}
          mat2: {shape: [1024, 256]}
  aten.scaled_dot_product_attention:
    variants:
      decoder-03257ced:
        call: torch.ops.aten.scaled_dot_product_attention.default
        dtypes: floats
        positional: 4
        compare: accumulating
        rebuilds: true
        differentiable: false
        unplanned: {when: not finite, reason: 'Fused kernels skip or rescale terms, which decides where a NaN or an infinity ends up.'}
        args:
          query: {shape: [2, 4, 19, 64], strides: [14592, 64, 768, 1]}
          key: {shape: [2, 4, 19, 64]}
          value: {shape: [2, 4, 19, 64]}
          attn_mask: {shape: [2, 1, 19, 19], dtype: bool}
          scale: 0.125
      decoder-041271ad:
        call: torch.ops.aten.scaled_dot_product_attention.default
        dtypes: floats
        positional: 4
        compare: accumulating
        rebuilds: true
        differentiable: false
        unplanned: {when: not finite, reason: 'Fused kernels skip or rescale terms, which decides where a NaN or an infinity ends up.'}
        from_tier: ci
        args:
          query: {shape: [2, 4, 1, 64], strides: [768, 64, 256, 1]}
          key: {shape: [2, 4, 20, 64]}
          value: {shape: [2, 4, 20, 64]}
          attn_mask: {shape: [2, 1, 1, 20], dtype: bool}
          scale: 0.125
      decoder-8186640d:
        call: torch.ops.aten.scaled_dot_product_attention.default
        dtypes: floats
        positional: 6
        compare: accumulating
        rebuilds: true
        unplanned: {when: not finite, reason: 'Fused kernels skip or rescale terms, which decides where a NaN or an infinity ends up.'}
        from_tier: ci
        args:
          query: {shape: [2, 4, 19, 64], strides: [14592, 64, 768, 1]}
          key: {shape: [2, 4, 19, 64]}
          value: {shape: [2, 4, 19, 64]}
          attn_mask: null
          dropout_p: 0.0
          is_causal: true
          scale: 0.125
  aten.linear:
    variants:
      decoder-2122099a:
        call: torch.ops.aten.linear.default
        dtypes: floats
        positional: 2
        compare: accumulating
        differentiable: false
        from_tier: ci
        args:
          input: {shape: [2, 1, 256], strides: [4864, 256, 1], offset: 4608}
          weight: {shape: [1001, 256], range: [-0.094, 0.094]}
      decoder-1c44a07f:
        call: torch.ops.aten.linear.default
        dtypes: floats
        positional: 2
        compare: accumulating
        differentiable: false
        from_tier: ci
        args:
          input: {shape: [2, 1, 256]}
          weight: {shape: [1001, 256], range: [-0.094, 0.094]}
      decoder-3f4de47c:
        call: torch.ops.aten.linear.default
        dtypes: floats
        positional: 2
        compare: accumulating
        from_tier: ci
        args:
          input: {shape: [2, 19, 256]}
          weight: {shape: [1001, 256], range: [-0.094, 0.094]}
  aten.nll_loss_backward:
    variants:
      decoder-a97e5a72:
        call: torch.ops.aten.nll_loss_backward.default
        dtypes: floats
        positional: 7
        compare: accumulating
        differentiable: false
        from_tier: ci
        args:
          grad_output: {shape: scalar}
          self: {shape: [38, 1001]}
          target: {shape: [38], dtype: int64, within: [0, 1000]}
          weight: null
          reduction: 1
          ignore_index: -100
          total_weight: {shape: scalar, within: [1, 2]}
  aten.sum:
    variants:
      decoder-6ca1479f:
        call: torch.ops.aten.sum.dim_IntList
        dtypes: floats
        positional: 3
        compare: accumulating
        differentiable: false
        from_tier: ci
        args:
          self: {shape: [38, 256]}
          dim: [[0]]
          keepdim: true
      decoder-29518306:
        call: torch.ops.aten.sum.dim_IntList
        dtypes: floats
        positional: 3
        compare: accumulating
        differentiable: false
        from_tier: ci
        args:
          self: {shape: [2, 19, 256]}
          dim: [[0]]
          keepdim: true
  aten.mul:
    variants:
      decoder-a763c21f:
        call: torch.ops.aten.mul.Tensor
        dtypes: floats
        positional: 2
        compare: elementwise
        from_tier: ci
        args:
          self: {shape: [2, 19, 1024]}
          other: {shape: [2, 19, 1024]}
  aten.tanh_backward:
    variants:
      decoder-91ab3cd0:
        call: torch.ops.aten.tanh_backward.default
        dtypes: floats
        positional: 2
        compare: accumulating
        differentiable: false
        from_tier: ci
        args:
          grad_output: {shape: [2, 19, 1024]}
          output: {shape: [2, 19, 1024]}
  aten.pow:
    variants:
      decoder-52285935:
        call: torch.ops.aten.pow.Tensor_Scalar
        dtypes: floats
        positional: 2
        compare: accumulating
        from_tier: ci
        args:
          self: {shape: [2, 19, 1024]}
          exponent: 3.0
  aten.add:
    variants:
      decoder-444c8dd8:
        call: torch.ops.aten.add.Tensor
        dtypes: floats
        positional: 2
        compare: elementwise
        from_tier: ci
        args:
          self: {shape: [2, 19, 256]}
          other: {shape: [2, 19, 256]}
  aten.bitwise_and:
    variants:
      decoder-74b913c8:
        call: torch.ops.aten.bitwise_and.Tensor
        dtypes: bool
        positional: 2
        compare: exact
        differentiable: false
        from_tier: ci
        args:
          self: {shape: scalar}
          other: {shape: [1, 1, 19, 19], nonzero: true}
  aten.tanh:
    variants:
      decoder-f4972859:
        call: torch.ops.aten.tanh.default
        dtypes: floats
        positional: 1
        compare: accumulating
        from_tier: ci
        args:
          self: {shape: [2, 19, 1024]}
  aten._to_copy:
    variants:
      decoder-432610ce:
        call: torch.ops.aten._to_copy.default
        dtypes: floats
        positional: 1
        compare: exact
        differentiable: false
        from_tier: ci
        args:
          self: {shape: [2, 1001]}
          dtype: dtype
          device: device
  aten.argmax:
    variants:
      decoder-8dd7822f:
        call: torch.ops.aten.argmax.default
        dtypes: floats
        positional: 2
        compare: exact
        property: selection
        differentiable: false
        from_tier: ci
        args:
          self: {shape: [2, 1001]}
          dim: -1
  aten.cross_entropy_loss:
    variants:
      decoder-ffd78c25:
        call: torch.ops.aten.cross_entropy_loss.default
        dtypes: floats
        positional: 2
        compare: accumulating
        from_tier: ci
        args:
          self: {shape: [38, 1001]}
          target: {shape: [38], dtype: int64, within: [0, 1000]}
