# Where CUDA really differs from the CPU. Observed with torch 2.11 on an NVIDIA H100 and an H200.
version: 1
entries:
  - op: [mm, bmm, matmul, __rmatmul__, mv, dot, vdot, inner, addmm, addmv, addbmm, baddbmm, einsum, tensordot, linalg.multi_dot, nn.functional.linear]
    where: {dtype: integers}
    expect: unsupported
    reason: CUDA has no integer matrix products.
  - op: [nn.functional.avg_pool2d, nn.functional.max_pool2d, nn.functional.max_pool3d]
    where: {dtype: integers}
    expect: unsupported
    reason: CUDA has no integer pooling.
  - op: [nn.functional.avg_pool1d, nn.functional.avg_pool2d]
    where: {gradient: {not: none}, input.layout: {not: [contiguous, offset]}}
    when: &seen {torch: "2.11"}
    expect: wrong-values
    reason: The channels-last kernel gives a wrong gradient for padded windows.
  - op: nn.functional.avg_pool2d
    where: {check: out, out.layout: {not: [none, contiguous, offset, resized]}}
    when: *seen
    expect: [wrong-values, wrong-nonfinite, imprecise, wrote-outside]
    ceiling: 4
    reason: The kernel ignores the strides of out.
  - op: [nn.functional.max_pool1d, nn.functional.max_pool2d]
    where: {return_indices: true, input.layout: [channels_last, channels_last_chunk], input.values: [infinite, masked, special]}
    when: *seen
    expect: wrong-values
    flaky: true  # few inputs have such a window
    reason: &empty_window For a window that holds only minus infinity, the channels-last kernel gives index 0, which lies outside it.
  - op: nn.functional.max_pool1d
    where: {return_indices: true, input.layout: [transposed, overlapping], input.values: masked, seed: {not: none}}
    when: *seen
    expect: wrong-values
    reason: *empty_window
  - op: nn.functional.max_pool1d
    where: {return_indices: true, C: 1, K: 2, input.layout: overlapping, input.values: special}
    when: *seen
    expect: wrong-values
    reason: *empty_window
  - op: nn.functional.adaptive_max_pool3d
    where: {dtype: halves, gradient: {not: none}, size: ">=128"}
    when: *seen
    expect: imprecise
    ceiling: 4
    flaky: true
    reason: The gradient is summed by atomic additions in half precision.
  - op: [nn.functional.batch_norm, nn.functional.instance_norm, native_batch_norm, _native_batch_norm_legit]
    where: {weight: null, gradient: {not: none}, bias: {not: null}}
    when: *seen
    expect: [raised, wrong-error]
    message: [tensor does not have a device, returned an invalid gradient]
    reason: With a bias and no weight, backward raises "tensor does not have a device".
  - op: [nn.functional.batch_norm, nn.functional.instance_norm, native_batch_norm, _native_batch_norm_legit]
    where: {weight: null, gradient: {not: none}, bias: {not: null}, C: 1}
    when: *seen
    expect: [wrong-values, imprecise]
    ceiling: 2
    reason: With a bias, no weight and one channel, the bias's gradient is wrong.
  - op: [nn.functional.layer_norm, native_layer_norm, nn.functional.rms_norm]
    where: {gradient: {not: none}, size: ">=65536"}
    when: *seen
    expect: raised
    message: returned an invalid gradient
    reason: Past 65,536 rows, a gradient has the wrong shape if the weight has several dimensions, or if only the bias needs one.
  - op: native_layer_norm
    where: {gradient: {not: none}, size: ">=65536", P: scalar, D: 1, seed: {not: none}}
    when: *seen
    expect: wrong-values
    reason: &bias_alone Past 65,536 rows of one element, the bias's gradient is 0 if the weight needs none.
  - op: nn.functional.layer_norm
    where: {gradient: {not: none}, size: ">=65536", P: scalar, D: 1, weight: null, bias: {not: null}}
    when: *seen
    expect: wrong-values
    reason: *bias_alone
  - op: [nn.BatchNorm1d, nn.BatchNorm2d]
    where: {dtype: float16, gradient: sum, size: ">=65536"}
    when: *seen
    expect: wrong-nonfinite
    reason: &half_sum Where a channel's sum in backward is more than float16 holds, a gradient that is finite comes out infinite.
  - op: nn.functional.batch_norm
    where: {dtype: float16, gradient: sum, size: ">=65536", C: "<65536"}
    when: *seen
    expect: wrong-nonfinite
    reason: *half_sum
  - op: nn.functional.batch_norm
    where: {dtype: float16, variant: mixed, gradient: sum, training: false, N: ">=32", P: 1x1028}
    when: *seen
    expect: wrong-nonfinite
    reason: *half_sum
  - op: nn.BatchNorm1d
    where: {input.dtype: float16, gradient: sum, size: ">=65536"}
    when: *seen
    expect: wrong-nonfinite
    reason: *half_sum
  - op: [nn.functional.batch_norm, _batch_norm_with_update, aten.batch_norm]
    where: {input.layout: [channels_last, channels_last_chunk], layout: offset}
    when: *seen
    expect: raised
    run: false
    reason: &misaligned cuDNN's channels-last kernels fault the GPU on operands that are not aligned as they need.
  - op: [nn.functional.batch_norm, _batch_norm_with_update, aten.batch_norm, nn.BatchNorm2d, nn.BatchNorm3d]
    where: {input.layout: channels_last, input.offset: 3, variant: {not: eval}}
    when: *seen
    expect: raised
    run: false
    reason: *misaligned
  - op: aten.convolution
    where:
      variant: [resnet-0c3799d9, resnet-1faee96d, resnet-251df77b, resnet-3834b419, resnet-b7c1bc0d, unet-298f520c, unet-bfc8d402, vae-0ab97ba2, vae-892c0d59]
      input.layout: channels_last
      input.offset: 3
      gradient: {not: none}
    when: *seen
    expect: raised
    run: false
    reason: *misaligned
  - op: aten.convolution_backward
    where:
      variant: &unaligned_convolutions
        [resnet-18902efc, resnet-21f30c47, resnet-862d7217, resnet-97b62abb, resnet-c131cfad, unet-4f987c3f, unet-fb65a858, vae-2d1b0f12, vae-ca335b16]
      input.layout: channels_last
      input.offset: 3
    when: *seen
    expect: raised
    run: false
    reason: *misaligned
  - op: aten.convolution_backward
    where: {variant: *unaligned_convolutions, grad_output.layout: channels_last, grad_output.offset: 3}
    when: *seen
    expect: raised
    run: false
    reason: *misaligned
  - op: nn.functional.batch_norm
    where: {P: scalar, running_var.dtype: float16, running_var.layout: offset}
    when: *seen
    expect: [raised, wrong-error]
    run: false
    reason: *misaligned
  - op: [nn.BatchNorm2d, _batch_norm_with_update]
    where: {input.layout: unsqueezed, P: 1x1}
    when: *seen
    expect: raised
    run: false
    reason: *misaligned
  - op: nn.BatchNorm2d
    where: {input.dtype: float16, input.layout: unsqueezed, P: 1x32, affine: true}
    when: *seen
    expect: raised
    run: false
    reason: *misaligned
  - op: nn.BatchNorm2d
    where: {input.dtype: float16, input.layout: offset}
    when: *seen
    expect: raised
    run: false
    reason: *misaligned
  - op: nn.BatchNorm3d
    where: {input.dtype: float16, gradient: offset}
    when: *seen
    expect: raised
    run: false
    reason: *misaligned
  - op: nn.functional.batch_norm
    where: {dtype: float16, variant: mixed, P: 1x32, gradient: offset}
    when: *seen
    expect: raised
    run: false
    reason: *misaligned
  - op: nn.functional.batch_norm
    where: {dtype: float16, variant: training, running_mean.dtype: float32, running_var.layout: offset}
    when: *seen
    expect: wrong-error
    run: false
    reason: *misaligned
  - op: nn.functional.instance_norm
    where: {input.dtype: float16, input.layout: unsqueezed, P: 1x48, running_mean: tensor.C}
    when: *seen
    expect: raised
    run: false
    reason: *misaligned
  - op: nn.BatchNorm3d
    where: {input.dtype: float16, input.layout: offset, seed: {not: none}}
    when: *seen
    expect: raised
    run: false
    reason: *misaligned
  - op: nn.functional.batch_norm
    where: {dtype: float16, variant: mixed, rank: 4, input.layout: [offset, unsqueezed], seed: {not: none}}
    when: *seen
    expect: raised
    run: false
    reason: *misaligned
  - op: nn.functional.batch_norm
    where: {dtype: float16, variant: mixed, rank: 4, gradient: offset, seed: {not: none}}
    when: *seen
    expect: raised
    run: false
    reason: *misaligned
  - op: nn.functional.instance_norm
    where: {input.dtype: float16, running_mean: tensor.C, rank: 4, input.layout: unsqueezed, seed: {not: none}}
    when: *seen
    expect: raised
    run: false
    reason: *misaligned
  - op: nn.functional.instance_norm
    where: {input.dtype: float16, running_mean: tensor.C, rank: 5, gradient: offset, seed: {not: none}}
    when: *seen
    expect: raised
    run: false
    reason: *misaligned
  - op: [nn.functional.batch_norm, native_batch_norm, _native_batch_norm_legit, nn.BatchNorm1d, nn.BatchNorm2d, nn.BatchNorm3d]
    where: {layout: far_rows}
    when: *seen
    expect: raised
    run: false
    reason: &far_fault An operand whose elements lie over 2^31 apart faults the GPU.
  - op: nn.LSTMCell
    where: {hx1.layout: far_rows}
    when: *seen
    expect: raised
    run: false
    reason: *far_fault
  - op: nn.LSTMCell
    where: {dtype: float16, layout: far_rows}
    when: *seen
    expect: raised
    message: argument ldb must be positive
    reason: The stride between rows is passed to cuBLAS, which takes none past 2^31.
  - op: nn.functional.batch_norm
    where: {variant: mixed, P: scalar, size: ">=65536"}
    when: *seen
    expect: [imprecise, wrong-values]
    ceiling: 4
    max_fraction: 0.06
    reason: &half_mean With a strided half input, the mean is rounded to half precision before it is applied.
  - op: nn.functional.batch_norm
    where: {dtype: float16, variant: mixed, P: 1x1, C: ">=4096", input.layout: narrowed, gradient: {not: none}}
    when: *seen
    expect: [imprecise, wrong-values]
    ceiling: 4
    max_fraction: 0.04
    reason: *half_mean
  - op: nn.functional.batch_norm
    where: {dtype: float16, variant: mixed, input.layout: expanded, input.values: ascending, gradient: sum}
    when: *seen
    expect: wrong-values
    max_fraction: 0.1
    reason: *half_mean
  - op: nn.functional.batch_norm
    where: {dtype: float16, variant: mixed, P: scalar, input.layout: [overlapping, expanded_last, narrowed, transposed], seed: {not: none}}
    when: *seen
    expect: [imprecise, wrong-values]
    ceiling: 8
    reason: *half_mean
  - op: nn.BatchNorm1d
    where: {dtype: float32, input.dtype: float16, input.layout: [transposed, narrowed], gradient: {not: none}, seed: {not: none}}
    when: *seen
    expect: [imprecise, wrong-values]
    ceiling: 4
    max_fraction: 0.002
    reason: *half_mean
  - op: nn.functional.batch_norm
    where: {variant: mixed, training: true, gradient: sum, size: ">=65536"}
    when: *seen
    expect: wrong-values
    flaky: true  # the rounding may be small
    reason: The weight's gradient is off by one half-precision rounding of the mean for each element.
  - op: nn.functional.batch_norm
    where: {variant: [training, mixed], running_mean.layout: [stepped, unsqueezed]}
    when: *seen
    expect: [wrong-values, wrong-nonfinite, imprecise]
    ceiling: 100
    reason: &lost_mean cuDNN updates a contiguous copy of a strided running mean, and the update is lost.
  - op: aten.batch_norm
    where: {running_mean.layout: [stepped, unsqueezed]}
    when: *seen
    expect: [wrong-values, imprecise]
    ceiling: 100
    reason: *lost_mean
  - op: nn.functional.batch_norm
    where: {variant: [training, mixed], running_var.layout: [stepped, unsqueezed]}
    when: *seen
    expect: [wrong-values, wrong-nonfinite, imprecise]
    ceiling: 100
    reason: &lost_variance cuDNN updates a contiguous copy of a strided running variance, and the update is lost.
  - op: aten.batch_norm
    where: {running_var.layout: [stepped, unsqueezed]}
    when: *seen
    expect: [wrong-values, imprecise]
    ceiling: 100
    reason: *lost_variance
  - op: [nn.functional.batch_norm, nn.functional.instance_norm, aten.batch_norm]
    where: {mixed: true}
    when: *seen
    expect: did-not-raise
    reason: Running statistics of two dtypes, which the CPU refuses, are accepted and give wrong results.
  - op: nn.functional.batch_norm
    where: {dtype: float32, variant: training, running_var.dtype: float16, C: ">=1024"}
    when: *seen
    expect: [did-not-raise, wrong-error]
    run: false
    reason: A half running variance beside float32 operands is accepted, and with many channels the kernel may fault the GPU.
  - op: [native_batch_norm, _native_batch_norm_legit]
    where: {check: out, out.layout: {not: [none, contiguous, offset, resized]}}
    when: *seen
    expect: raised
    message: out_invstd.is_contiguous()
    reason: A strided out for the saved statistics trips an internal assertion.
  - op: _batch_norm_with_update
    where: {layout: {not: [contiguous, offset]}}
    when: *seen
    expect: raised
    message: [is_contiguous, non-contiguous tensor, CUDNN_STATUS_BAD_PARAM]
    reason: It hands strided tensors to cuDNN, which refuses them.
  - op: nn.functional.group_norm
    where: {P: scalar, dtype: halves, size: ">=1024"}
    when: *seen
    expect: imprecise
    ceiling: 4
    reason: The mean and the inverse deviation are rounded to half precision before they are applied.
  - op: [nn.functional.group_norm, native_group_norm]
    where: {G: ">=65536", gradient: {not: none}}
    when: *seen
    expect: raised
    message: invalid*argument
    reason: Backward launches a grid that is too large when there are 65,536 groups.
  - op: nn.functional.channel_shuffle
    where: {input.layout: {not: [contiguous, offset]}}
    when: *seen
    expect: raised
    message: view size is not compatible
    reason: It calls view on an input that is not contiguous.
  - op: nn.functional.channel_shuffle
    where: {gradient: {not: [none, random, sum]}}
    when: *seen
    expect: raised
    message: view size is not compatible
    reason: It calls view on a gradient that is not contiguous.
  - op: nn.functional.channel_shuffle
    where: {C: 1}
    when: *seen
    expect: wrong-metadata
    reason: With one channel to a group, the result is a view of the input.
  - op: nn.functional.channel_shuffle
    where: {R: 1}
    when: *seen
    expect: wrong-metadata
    reason: With one group, the result is a view of the input.
  - op: [nn.functional.embedding, nn.functional.embedding_bag]
    where: {variant: renormalized, empty: true}
    when: *seen
    expect: raised
    reason: With max_norm and no indices, a kernel is launched on an empty grid.
  - op: nn.functional.embedding
    where: {scale_grad_by_freq: true, empty: true, gradient: {not: none}}
    when: *seen
    expect: raised
    message: invalid*argument
    reason: With scale_grad_by_freq and no indices, backward launches a kernel on an empty grid.
  - op: [nn.functional.embedding, nn.functional.embedding_bag]
    where: {variant: renormalized, weight.layout: {not: [contiguous, offset]}}
    when: *seen
    expect: [wrong-values, wrong-nonfinite, wrote-outside]
    reason: With max_norm, the weight's strides are misread.
  - op: nn.functional.embedding
    where: {variant: renormalized, rank: ">=2", size: ">=9"}
    when: *seen
    expect: [wrong-values, imprecise]
    ceiling: 1000
    flaky: true
    reason: With max_norm, indices are sorted only along their last dimension. So a row is scaled by several blocks at once.
  - op: nn.functional.interpolate
    where: {variant: antialiased, B: 0}
    when: *seen
    expect: raised
    message: [invalid*argument, Too much shared memory]
    reason: An empty batch launches a kernel on an empty grid.
  - case:
      - nn.functional.interpolate/outside/*/variant:antialiased*/input.shape:empty_first*
      - nn.functional.group_norm/outside/*/C:0
    when: *seen
    expect: raised
    message: invalid*argument
    reason: An empty input launches a kernel on an empty grid.
  - op: [nn.functional.scaled_dot_product_attention, aten.scaled_dot_product_attention]
    where: {layout: [offset, narrowed, overlapping, unsqueezed, chunk, detached]}
    when: *seen
    expect: [raised, wrong-values, wrong-nonfinite]
    run: false
    reason: &misaligned_attention The fused kernels are chosen for operands that are not aligned as they need, and then fault the GPU or misread them.
  - op: [nn.functional.scaled_dot_product_attention, aten.scaled_dot_product_attention]
    where: {after: ["query.layout:offset", "key.layout:offset", "value.layout:offset", "attn_mask.layout:offset"]}
    when: *seen
    expect: raised
    run: false
    reason: *misaligned_attention
  - op: nn.functional.scaled_dot_product_attention
    where: {layout: far_unit}
    when: *seen
    expect: raised
    message: [stride(*) overflows, no kernel found to launch]
    reason: The fused kernel refuses a stride past 2^31, though its dimension has size 1.
  - op: nn.functional.scaled_dot_product_attention
    where: {variant: [small, decoding, prefill], dtype: float32, attn_mask: float, wrt: attn_mask}
    when: *seen
    expect: raised
    message: LSE is not correctly aligned
    reason: If only the mask needs a gradient, the fused kernel's forward does not save what its backward reads.
  - op: nn.functional.scaled_dot_product_attention
    where: {check: double-backward}
    expect: unsupported
    message: derivative for * is not implemented
    flaky: true  # most calls take the unfused kernel
    reason: The fused kernels have no second derivative.
  - op: [nn.functional.scaled_dot_product_attention, aten.scaled_dot_product_attention]
    where: {layout: transposed}
    when: *seen
    expect: raised
    message: is not correctly aligned
    reason: A fused kernel is chosen for a transposed operand, and then refuses its strides.
  - op: nn.functional.scaled_dot_product_attention
    where: {dtype: float32, E: ">65536"}
    when: *seen
    expect: raised
    message: no kernel found to launch
    reason: Fused attention is chosen for a width past 65,536, and then finds no kernel for it.
  - op: nn.functional.scaled_dot_product_attention
    where: {H: 1, layout: channels_last}
    when: *seen
    expect: raised
    message: no kernel found to launch
    reason: &one_head Fused attention is chosen for one head with an unusual stride, and then finds no kernel for it.
  - op: aten.scaled_dot_product_attention
    where: {variant: vae-b14872a5, layout: channels_last}
    when: *seen
    expect: raised
    message: no kernel found to launch
    reason: *one_head
  - op: nn.functional.scaled_dot_product_attention
    where: {dtype: halves, E: 1, layout: channels_last}
    when: *seen
    expect: raised
    message: must have contiguous last dimension
    reason: A fused kernel is chosen for a width of 1 with an unusual stride, and then refuses it.
  - op: nn.functional.scaled_dot_product_attention
    where: {dtype: halves, query.layout: expanded, value: wider, seed: {not: none}}
    when: *seen
    expect: [raised, crash]
    message: [stride for the last dimension, SIGSEGV]
    reason: With an expanded query and a wider value, cuDNN refuses the strides of the result, or crashes.
  - op: [nn.functional.scaled_dot_product_attention, aten.scaled_dot_product_attention]
    where: {dtype: halves, layout: [far_offset, far_rows]}
    when: *seen
    expect: [raised, wrong-values]
    run: false
    reason: *misaligned_attention
  - op: nn.functional.scaled_dot_product_attention
    where: {dtype: halves, B: 0}
    when: *seen
    expect: wrong-metadata
    reason: &no_result For an empty operand, cuDNN's attention returns None.
  - case:
      - nn.functional.scaled_dot_product_attention/outside/*float16/variant:*/[HE]:0
      - nn.functional.scaled_dot_product_attention/outside/*float16/variant:*/value.shape:empty_last
    when: *seen
    expect: wrong-metadata
    reason: *no_result
  - case:
      - nn.functional.scaled_dot_product_attention/outside/*float16/variant:*/query.shape:empty_last
      - nn.functional.scaled_dot_product_attention/outside/*float16/variant:*/key.shape:empty_last
    when: *seen
    expect: did-not-raise
    reason: &unchecked_widths cuDNN's attention is chosen without a check that query and key are equally wide.
  - case:
      - nn.functional.scaled_dot_product_attention/outside/*float16/variant:*/key.shape:longer_last
      - nn.functional.scaled_dot_product_attention/outside/*float16/variant:*/key.shape:shorter_last
    when: *seen
    expect: wrong-error
    message: cuDNN Frontend error
    reason: *unchecked_widths
  - op: nn.functional.scaled_dot_product_attention
    where: {check: outside, dtype: halves, scale: [0, -1]}
    when: *seen
    expect: wrong-nonfinite
    reason: The fused kernel scales the minus infinity that pads a block of keys, so a scale of 0 or less gives NaN.
  - op: [nn.functional.scaled_dot_product_attention, aten.scaled_dot_product_attention]
    where: {gradient: [offset, narrowed, overlapping, unsqueezed, chunk]}
    when: *seen
    expect: [raised, wrong-values, wrong-nonfinite]
    run: false
    reason: The fused backward kernels fault the GPU on an incoming gradient that is not aligned.
  - op: aten.scaled_dot_product_attention
    where: {dtype: halves, gradient: [stepped, transposed, channels_last]}
    when: *seen
    expect: wrong-values
    cause: earlier-call
    reason: After some earlier calls, backward is wrong for a strided incoming gradient.
  - op: [nn.functional.scaled_dot_product_attention, aten.scaled_dot_product_attention]
    where: {dtype: halves, attn_mask.values: [rows, zeros]}
    when: *seen
    expect: wrong-values
    reason: &hidden_row In half precision, a row that a boolean mask hides entirely attends to the keys, where it should give zeros.
  - op: [nn.RNN, nn.GRU, nn.LSTM]
    where: {layout: {not: [contiguous, offset]}}
    when: *seen
    expect: raised
    message: x is not contiguous
    flaky: true  # the error about inference tensors can hide it
    reason: cuDNN refuses an initial state that is not contiguous.
  - op: [nn.RNN, nn.GRU, nn.LSTM, nn.utils.rnn.PackedSequence]
    when: *seen
    expect: [raised, wrong-error]
    message: Inference tensors cannot be saved for backward
    flaky: true
    reason: cuDNN's dropout state is made once. If that is in inference mode, every later call that needs a gradient raises.
  - op: [nn.RNN, nn.GRU, nn.LSTM, nn.utils.rnn.PackedSequence]
    where: {module_mode: eval, gradient: {not: none}}
    when: *seen
    expect: raised
    message: backward can only be called in training mode
    reason: cuDNN has no backward in eval mode.
  - op: nn.RNN
    where: {nonlinearity: relu, bias: false, values: [thresholds, ties, zeros], gradient: {not: none}}
    when: *seen
    expect: wrong-values
    flaky: true  # the error about inference tensors can hide it
    reason: Where a ReLU's input is exactly 0, cuDNN passes a gradient on, and torch's own ReLU does not.
  - op: nn.RNN
    where: {dtype: float32, num_layers: 3, T: ">=32", gradient: {not: none}}
    when: *seen
    expect: imprecise
    ceiling: 2
    flaky: true  # the error about inference tensors can hide it
    reason: cuDNN's tanh errs by about 40 roundings, which add up over many steps and layers.
  - op: nn.GRU
    where: {dtype: float32, T: ">=64", gradient: {not: none}}
    when: *seen
    expect: imprecise
    ceiling: 2
    flaky: true  # the error about inference tensors can hide it
    reason: cuDNN's gradient errs about 70 times as much as that of CUDA's own kernels.
  - op: nn.LSTM
    where: {dtype: float32, num_layers: [2, 3], gradient: {not: none}}
    when: *seen
    expect: imprecise
    ceiling: 2
    max_fraction: 0.001
    flaky: true  # it mostly stays within the bound
    reason: cuDNN's gradient errs 9 to 15 times as much as that of CUDA's own kernels.
  - op: [nn.RNN, nn.GRU, nn.LSTM]
    where: {check: double-backward}
    expect: unsupported
    reason: cuDNN has no second derivative.
  - op: [nn.RNN, nn.GRU, nn.LSTM]
    where: {check: autocast, autocast: bfloat16}
    when: *seen
    expect: wrong-metadata
    reason: Under bfloat16 autocast, the results are float16.
  - op: nn.TransformerEncoderLayer
    where: {module_mode: eval, grad_mode: [no_grad, inference], activation: gelu}
    when: *seen
    expect: imprecise
    ceiling: 100
    reason: &tanh The fast path fuses the tanh approximation of GELU, where the exact one was asked for.
  - op: nn.TransformerEncoderLayer
    where: {variant: dropout, module_mode: eval, grad_mode: [no_grad, inference]}
    when: *seen
    expect: wrong-values
    flaky: true
    reason: *tanh
  - op: [linalg.eig, linalg.eigvals]
    where: {A.layout: {not: [contiguous, offset]}}
    when: *seen
    expect: wrote-outside
    reason: A column-major input is overwritten.
  - op: linalg.ldl_solve
    where: {K: ">=1024"}
    when: *seen
    expect: [raised, wrong-values]
    reason: With very many right-hand sides, cuSOLVER raises or returns wrong values.
  - op: linalg.ldl_solve
    when: *seen
    expect: raised
    message: CUSOLVER_STATUS_INVALID_VALUE
    flaky: true
    reason: After some earlier calls, cuSOLVER refuses a valid one.
  - op: [angle, igamma, igammac]
    where: {dtype: halves}
    expect: unsupported
    reason: CUDA has no kernel for either half.
  - op: [igamma, igammac]
    where: {input.dtype: halves, other.shape: scalar}
    expect: unsupported
    reason: &promoted_to_half A scalar does not widen the result, and CUDA has no kernel for either half.
  - op: [igamma, igammac]
    where: {input.shape: scalar, other.dtype: halves}
    expect: unsupported
    reason: *promoted_to_half
  - op: nanmean
    where: {dtype: float16, dtype.argument: default, dim.length: ">=65536"}
    except: {input.values: negative}  # the sum overflows too, on the CPU as well
    when: *seen
    expect: wrong-values
    reason: &count_overflows The count is rounded to float16, where it is infinite, so the mean and its gradient are 0.
  - op: masked.mean
    where: {dtype: float16, mask: null, size: ">=65536"}
    when: *seen
    expect: wrong-values
    flaky: true  # the long dimension may not be among those reduced
    reason: *count_overflows
  - op: [min, max]
    where: {variant: reduction_no_dim, dtype: float16, gradient: {not: none}, size: ">=65536", input.values: [zeros, thresholds]}
    when: *seen
    expect: wrong-values
    flaky: true  # few inputs have so many ties
    reason: &many_ties The count of ties is rounded to float16, where it is infinite, so the gradient is 0.
  - op: amin
    where: {dtype: float16, gradient: {not: none}, size: ">=65536", input.values: [zeros, thresholds], seed: {not: none}}
    when: *seen
    expect: wrong-values
    reason: *many_ties
  - op: [median, nanmedian]
    where: {variant: whole, dtype: float16, gradient: {not: none}, size: ">=65536", input.values: [zeros, thresholds], seed: {not: none}}
    when: *seen
    expect: wrong-values
    reason: *many_ties
  - op: nanmedian
    where: {variant: whole, dtype: float16, gradient: {not: none}, size: ">=65536", input.layout: expanded}
    when: *seen
    expect: wrong-values
    reason: *many_ties
  - op: nn.functional.pairwise_distance
    where: {p: inf, dtype: float16, gradient: {not: none}, C: ">=65536", x1.layout: expanded, seed: {not: none}}
    when: *seen
    expect: wrong-values
    reason: *many_ties
  - op: mean
    where: {variant: inexact, check: out, out.dtype: int32}
    when: *seen
    expect: did-not-raise
    reason: An integer out= is accepted for a floating result.
  - op: _amp_foreach_non_finite_check_and_unscale_
    where: {dtype: bfloat16}
    expect: unsupported
    reason: CUDA has no bfloat16 kernel.
  - op: [bitwise_left_shift, bitwise_right_shift, bitwise_and, bitwise_or, bitwise_xor]
    where: {out.dtype: float16}
    expect: unsupported
    reason: The kernel is chosen by the dtype of out=, not by that of the operands.
  - op: [atan, atanh]
    where: {dtype: complex64, input.values: small}
    when: *seen
    expect: imprecise
    ceiling: 1000
    reason: &near_zero Near zero one component has an absolute error of about eps, and so few correct digits.
  - op: atan
    where: {dtype: complex64}
    when: *seen
    expect: imprecise
    ceiling: 9
    max_fraction: 0.0002
    flaky: true  # few of an ordinary input's elements lie so near
    reason: *near_zero
  - op: atanh
    where: {dtype: complex64}
    when: *seen
    expect: imprecise
    ceiling: 50
    max_fraction: 0.0005
    flaky: true  # few of an ordinary input's elements lie so near
    reason: *near_zero
  - op: pow
    where: {input.shape: cpu_scalar, gradient: {not: none}}
    when: *seen
    expect: raised
    message: Expected all tensors to be on the same device
    reason: The forward takes a 0-d CPU base, but the exponent's gradient then mixes devices.
  - op: __rpow__
    where: {other.shape: cpu_scalar, gradient: {not: none}}
    when: *seen
    expect: raised
    message: Expected all tensors to be on the same device
    reason: The forward takes a 0-d CPU base, but the exponent's gradient then mixes devices.
  - op: [logical_and, logical_or, logical_xor]
    where: {input.shape: cpu_scalar}
    when: *seen
    expect: raised
    message: Expected all tensors to be on the same device
    reason: The result is allocated on the first operand's device, so a 0-d CPU tensor only works as the second.
  - op: [logical_and, logical_or, logical_xor]
    where: {dtype: complex64, other.shape: cpu_scalar}
    when: *seen
    expect: raised
    message: expected a CUDA device but found cpu
    reason: The complex kernel fails an internal assertion on a 0-d CPU tensor.
  - op: lerp
    where: {input.shape: cpu_scalar}
    when: *seen
    expect: raised
    message: expected a CUDA device but found cpu
    reason: A 0-d CPU tensor fails an internal assertion, instead of working or being refused.
  - op: lerp
    where: {end.shape: cpu_scalar}
    when: *seen
    expect: raised
    message: expected a CUDA device but found cpu
    reason: A 0-d CPU tensor fails an internal assertion, instead of working or being refused.
  - op: nn.functional.smooth_l1_loss
    where: {shape: cpu_scalar}
    when: *seen
    expect: raised
    message: expected a CUDA device but found cpu
    reason: A 0-d CPU tensor fails an internal assertion, instead of working or being refused.
  - op: nn.functional.multilabel_margin_loss
    where: {C: ">32", gradient: {not: none}}
    when: *seen
    expect: wrong-values
    flaky: true
    reason: With more classes than a warp has threads, the gradient of a row's last label can come out as 0.
  - op: nn.functional.nll_loss
    where: {variant: images, dtype: halves, size: ">=1024", reduction: [mean, sum]}
    when: *seen
    expect: [imprecise, wrong-values, wrong-nonfinite]
    ceiling: 1000
    reason: &half_images The losses and the weights of a batch of images are summed in the half dtype itself, so the sums stall.
  - op: nn.functional.nll_loss
    where: {variant: [rows, images], dtype: halves, rank: ">=3", B: ">=128", reduction: [mean, sum]}
    when: *seen
    expect: [imprecise, wrong-values]
    ceiling: 1000
    flaky: true
    reason: *half_images
  - op: nn.functional.cross_entropy
    where: {variant: labels, dtype: bfloat16, rank: ">=3", B: ">=128", reduction: mean, gradient: {not: none}, size: "<1024"}
    when: *seen
    expect: imprecise
    ceiling: 2
    flaky: true  # the order of the additions varies
    reason: *half_images
  - op: nn.functional.nll_loss
    where: {variant: images, input.dtype: float16, size: ">=1024", reduction: [mean, sum]}
    when: *seen
    expect: [imprecise, wrong-values, wrong-nonfinite]
    ceiling: 1000
    flaky: true
    reason: *half_images
  - op: [nn.functional.nll_loss, nn.functional.cross_entropy]
    where: {B: scalar, target: ignored, reduction: mean}
    except: {label_smoothing: [0.25, 1.0]}
    when: *seen
    expect: wrong-nonfinite
    reason: &one_ignored The mean over one unbatched, ignored target is 0, where the CPU and a batch of one give NaN.
  - op: nn.functional.cross_entropy
    where: {B: scalar, ignore_index: 0, reduction: mean, seed: {not: none}}
    when: *seen
    expect: wrong-nonfinite
    reason: *one_ignored
  - op: nn.functional.nll_loss
    where: {B: scalar, ignore_index: 0, reduction: mean}
    when: *seen
    expect: wrong-nonfinite
    flaky: true  # the target may be another class
    reason: *one_ignored
  - op: [histogram, histogramdd]
    expect: unsupported
    reason: CUDA has no kernel.
  - op: scatter_reduce
    where: {dtype: bool, reduce: [prod, amax, amin]}
    expect: unsupported
    reason: CUDA reduces bool by sum alone.
  - op: _chunk_cat
    where: {check: out, out.layout: {not: [none, contiguous, offset, resized]}}
    when: *seen
    expect: [wrong-values, wrong-nonfinite, wrote-outside]
    reason: out= is written as if it were contiguous.
  - op: multinomial
    where: {check: out, replacement: true, out.layout: {not: [none, contiguous, offset, resized]}}
    when: *seen
    expect: [wrong-values, wrote-outside]
    reason: With replacement, out= is written as if it were contiguous.
  - op: nonzero_static
    where: {check: out, out.layout: resized}
    when: *seen
    expect: wrong-metadata
    reason: An out= that has to be resized gets the transposed shape.
  - op: copy_
    where: {dtype: complex64, variant: [cast_from_host, cast_to_host], src.layout: [conjugated, conjugated_transposed]}
    when: *seen
    expect: raised
    message: isComplexType
    reason: Copying a lazily conjugated tensor into a real one on another device trips an internal assert.
  - op: copy_
    where: {variant: [cast_from_host, cast_to_host], input.layout: [conjugated, conjugated_transposed]}
    when: *seen
    expect: raised
    message: isComplexType
    reason: &real_into_conjugated Copying a real tensor into a lazily conjugated one on another device trips an internal assert.
  - op: copy_
    where: {variant: cast_on_device, input.layout: conjugated, src.shape: cpu_scalar}
    when: *seen
    expect: raised
    message: isComplexType
    reason: *real_into_conjugated
  - op: copy_
    where: {dtype: bool, variant: cast_to_host, input.layout: negated}
    when: *seen
    expect: raised
    message: on a bool tensor is not supported
    reason: A download into a lazily negated tensor negates its source before the cast, which bool does not allow.
  - op: copy_
    where: {variant: [cast_from_host, cast_to_host], input.dtype: bool, src.layout: negated, seed: {not: none}}
    when: *seen
    expect: raised
    message: on a bool tensor is not supported
    reason: A lazily negated source on another device is negated after its cast, which bool does not allow.
  - op: copy_
    where: {dtype: int64, variant: cast_to_host, input.layout: negated}
    when: *seen
    expect: wrong-values
    max_fraction: 0.1
    reason: A download into a lazily negated tensor negates an integer before the cast, so 0 reads as -0.
  - op: copy_
    where: {variant: cast_on_device, input.layout: [conjugated, conjugated_transposed], src.layout: negated, seed: {not: none}}
    when: *seen
    expect: unsupported
    message: neg_conj_cuda
    reason: A real, lazily negated source is conjugated before its cast to a lazily conjugated tensor, and that needs a complex dtype.
  - op: copy_
    where:
      variant: [to_host, from_host, cast_to_host, cast_from_host]
      src.layout: [negated, conjugated, conjugated_transposed]
    when: *seen
    expect: [wrong-values, wrong-nonfinite]
    reason: &lazy_bit A copy between devices that also casts, broadcasts or packs loses its source's lazy negation or conjugation.
  - op: copy_
    where: {src.layout: [negated, conjugated], src.shape: cpu_scalar}
    when: *seen
    expect: wrong-values
    reason: *lazy_bit
  - op: native_dropout
    where: {empty: true}
    when: *seen
    expect: wrong-metadata
    reason: For an empty input the CPU returns a mask in the input's dtype, and CUDA a bool one.
  - op: poisson
    where: {input: large}
    when: *seen
    expect: wrong-values
    reason: At rates from 10 up, a call's draws are correlated with those of the call before it.
    flaky: true
  - op: geometric
    where: {size: ">=257"}
    when: *seen
    expect: wrong-values
    reason: About one draw in 30 million is 0, where the uniform draw behind it is exactly 1.
    flaky: true
  - op: narrow_copy
    where: {check: out}
    expect: unsupported
    reason: The out= overload has a kernel for the CPU alone.
  - op: addmv
    where: {variant: no-terms-broadcast, beta: {not: zero}}
    when: *seen
    expect: wrong-metadata
    reason: With no terms, the result keeps the shape of an input that should have been broadcast.
  - op: nn.functional.group_norm
    where: {variant: bias-alone}
    when: *seen
    expect: raised
    reason: With a bias and no weight, the bias's gradient raises "tensor does not have a device".
  - op: nn.functional.interpolate
    where: {variant: [antialiased, antialiased-column], size: ">=257"}
    when: *seen
    expect: raised
    message: Too much shared memory required
    reason: It refuses to shrink an image so far, for want of shared memory.
  - op:
      - ops.aten.upsample_nearest1d_backward
      - ops.aten.upsample_nearest3d_backward
      - ops.aten._upsample_nearest_exact1d_backward
      - ops.aten._upsample_nearest_exact3d_backward
      - ops.aten.avg_pool2d_backward
      - ops.aten.avg_pool3d_backward
      - ops.aten.reflection_pad1d_backward
      - ops.aten.reflection_pad2d_backward
    where:
      grad_input.layout:
        [transposed, channels_last, permuted, stepped, stepped_rows, narrowed, chunk, channels_last_chunk, unsqueezed, far_rows]
    when: *seen
    expect: [wrong-values, wrong-nonfinite, wrote-outside]
    reason: The kernel does not follow the strides of grad_input=.
  - op: [slice_scatter, select_scatter]
    where: {input.layout: overlapping}
    when: *seen
    expect: wrong-values
    reason: The result keeps the strides of an input that overlaps itself, so one write changes several elements.
  - op: nn.functional.avg_pool3d
    where: {check: out, out.layout: [channels_last, permuted, stepped_rows, chunk, channels_last_chunk, far_rows]}
    when: *seen
    expect: [wrong-values, wrong-nonfinite]
    reason: An out= whose batch and channel strides do not nest is left unwritten.
  - op:
      - ops.aten.upsample_nearest1d
      - ops.aten._upsample_nearest_exact1d
      - ops.aten.adaptive_avg_pool2d
      - ops.aten.reflection_pad1d
      - ops.aten.reflection_pad2d
      - ops.aten.col2im
    where: {check: out, out.layout: {not: [none, contiguous, offset, resized]}}
    when: *seen
    expect: [wrong-values, wrong-nonfinite, imprecise, wrote-outside]
    ceiling: .inf
    reason: The kernel does not follow the strides of out=.
  - op: ops.aten.avg_pool2d_backward
    where: {input.layout: [channels_last, channels_last_chunk]}
    when: *seen
    expect: wrong-values
    reason: The channels-last kernel gives a wrong gradient for padded windows.
  - op: [nn.functional.adaptive_avg_pool1d, nn.functional.adaptive_avg_pool2d, ops.aten.adaptive_avg_pool2d]
    where: {C: 1, input.layout: unsqueezed}
    when: *seen
    expect: [wrong-values, wrong-nonfinite, imprecise]
    ceiling: 4
    reason: The result is wrong for one channel, if that dimension has an unusual stride.
  - op: [nn.functional.adaptive_avg_pool1d, nn.functional.adaptive_avg_pool2d]
    where: {C: 1, input.layout: unsqueezed, size: ">=65536"}
    when: *seen
    expect: [raised, wrong-values, wrong-nonfinite]
    run: false
    reason: The stride of a single channel is used, so a large input is read past its end, which can fault the GPU.
  - op: [nn.functional.adaptive_avg_pool1d, nn.functional.adaptive_avg_pool2d, ops.aten.adaptive_avg_pool2d]
    where: {C: 1, input.layout: far_unit}
    when: *seen
    expect: raised
    run: false
    reason: The stride of a single channel is used, and one past 2^31 faults the GPU.
  - op: [nn.functional.adaptive_avg_pool1d, nn.functional.adaptive_avg_pool2d]
    where: {input.layout: [channels_last, channels_last_chunk, transposed], gradient: {not: none}}
    when: *seen
    expect: raised
    message: Couldn't reduce launch bounds
    reason: &launch_bounds The channels-last backward kernel cannot be launched for a very long row or column.
  - op: nn.functional.interpolate
    where: {variant: area, input.layout: [channels_last, channels_last_chunk], gradient: {not: none}, size: ">=8192"}
    when: *seen
    expect: raised
    message: Couldn't reduce launch bounds
    reason: *launch_bounds
  - op: nn.functional.adaptive_avg_pool2d
    where: {H: ">=65536", output_size: null_4}
    when: *seen
    expect: hang
    run: false
    reason: For a very tall result, the kernel holds the GPU for up to a minute.
  - op: linalg.qr
    where: {variant: degenerate}
    when: *seen
    expect: [wrong-values, imprecise]
    ceiling: 1000
    reason: For some matrices of low rank, Q is far from orthogonal.
  - op: linalg.eigh
    where: {variant: degenerate, A.values: ones, N: [17, 19]}
    when: *seen
    expect: wrong-values
    reason: For some matrices of rank 1, the eigenvectors are far from orthogonal.
  - op: [cumsum, masked.cumsum, logcumsumexp, cumulative_trapezoid]
    where: {dtype: halves, size: ">=512"}
    when: *seen
    expect: [imprecise, wrong-values]
    ceiling: 100
    reason: &half_scan A scan keeps its running total in the half dtype itself, and so stalls.
  - op: logcumsumexp
    where: {dtype: float16, gradient: {not: none}, dim.length: ">=32", size: "<512"}
    when: *seen
    expect: [imprecise, wrong-values]
    ceiling: 4
    flaky: true  # so short a scan mostly stays within its bound
    reason: *half_scan
  - op: logcumsumexp
    where: {dtype: bfloat16, dim.length: ">=256", size: "<512"}
    when: *seen
    expect: imprecise
    ceiling: 4
    reason: *half_scan
  - op: cumsum
    where: {dtype: bfloat16, dim.length: ">=256", size: "<512", input.layout: expanded, seed: {not: none}}
    when: *seen
    expect: imprecise
    ceiling: 4
    reason: *half_scan
  - op: cumprod
    where: {dtype: float16, gradient: {not: none}, dim.place: outer, dim.length: ">=2048", seed: {not: none}}
    when: *seen
    expect: imprecise
    ceiling: 2
    reason: *half_scan
  - op: [cumsum, cumulative_trapezoid]
    where: {dtype: float32, dim.place: outer, dim.length: ">=4000000"}
    when: *seen
    expect: imprecise
    ceiling: 4
    reason: Along an outer axis, millions of terms are added one by one in float32.
  - op: logcumsumexp
    where: {dtype: float32, gradient: {not: none}, dim.place: outer, dim.length: ">65536"}
    when: *seen
    expect: [imprecise, wrong-values]
    ceiling: 2
    reason: Along an outer axis, the logarithm is rounded at every step, and the gradient is up to a tenth off.
  - op: nn.functional.conv_transpose3d
    where: {dtype: float32, C: ">=65536", weight.layout: expanded, input.values: level}
    when: *seen
    expect: imprecise
    ceiling: 4
    reason: Several times 65,536 equal terms are added one by one in float32.
  - op: cumulative_trapezoid
    where: {dtype: bfloat16, y.layout: expanded_all, dim.length: ">=128", size: "<512"}
    when: *seen
    expect: imprecise
    ceiling: 2
    reason: *half_scan
  - op: cumulative_trapezoid
    where: {y.dtype: float16, size: ">=512"}
    when: *seen
    expect: [imprecise, wrong-values]
    ceiling: 100
    reason: *half_scan
  - op: [scatter, scatter_add, scatter_reduce, take_along_dim]
    where: {dtype: halves, I: ">=1024"}
    when: *seen
    expect: [imprecise, wrong-values]
    ceiling: 100
    flaky: true
    reason: &half_atomics Terms for one element are summed by atomic additions in half precision, and so stall.
  - op: [cummax, cummin, gather]
    where: {dtype: halves, gradient: {not: none}, size: ">=1024"}
    when: *seen
    expect: [imprecise, wrong-values]
    ceiling: 100
    flaky: true
    reason: *half_atomics
  - op: cummin
    where: {dtype: bfloat16, gradient: {not: none}, dim.length: ">=128", size: "<1024", seed: {not: none}}
    when: *seen
    expect: imprecise
    ceiling: 2
    flaky: true
    reason: *half_atomics
  - op: cummin
    where: {dtype: float16, gradient: {not: none}, dim.length: ">=256", size: "<1024"}
    when: *seen
    expect: imprecise
    ceiling: 2
    flaky: true
    reason: *half_atomics
  - op: repeat_interleave
    where: {dtype: halves, gradient: {not: none}, variant: tensor, R: ">=1024"}
    when: *seen
    expect: [imprecise, wrong-values]
    ceiling: 10
    flaky: true
    reason: *half_atomics
  - op: nn.functional.adaptive_avg_pool2d
    where: {dtype: float16, gradient: {not: none}, OH: ">=65536"}
    when: *seen
    expect: imprecise
    ceiling: 3
    flaky: true
    reason: *half_atomics
  - op: nn.functional.embedding_bag
    where: {mode: max, dtype: float16, gradient: {not: none}, N: ">=65536"}
    when: *seen
    expect: [imprecise, wrong-values]
    ceiling: 100
    flaky: true
    reason: *half_atomics
  - op: nn.functional.pad
    where: {variant: [replicate1d, replicate2d, replicate3d], dtype: halves, gradient: {not: none}, size: ">=1024"}
    when: *seen
    expect: [imprecise, wrong-values]
    ceiling: 100
    flaky: true
    reason: *half_atomics
  - op: nn.functional.pad
    where: {variant: replicate2d, pad: widest, dtype: halves, gradient: {not: none}, H: ">=65536"}
    when: *seen
    expect: hang
    run: false
    reason: The gradient's atomic additions in half precision hold the GPU for up to a minute.
  - op: nn.functional.interpolate
    where: {variant: [bilinear, bicubic, trilinear], dtype: halves, gradient: {not: none}, OH: ">=32"}
    when: *seen
    expect: [imprecise, wrong-values]
    ceiling: 6
    flaky: true
    reason: *half_atomics
  - op: nn.functional.interpolate
    where: {variant: [linear, bilinear, bicubic, trilinear], dtype: bfloat16, gradient: {not: none}, OW: ">=32"}
    when: *seen
    expect: [imprecise, wrong-values]
    ceiling: 6
    flaky: true
    reason: *half_atomics
  - op: nn.functional.interpolate
    where: {variant: trilinear, dtype: halves, gradient: {not: none}, OD: ">=32"}
    when: *seen
    expect: [imprecise, wrong-values]
    ceiling: 6
    flaky: true
    reason: *half_atomics
  - op: nn.functional.interpolate
    where: {variant: trilinear, dtype: bfloat16, gradient: sum, H: 1, W: 1}
    when: *seen
    expect: [imprecise, wrong-values]
    ceiling: 6
    flaky: true
    reason: *half_atomics
  - op: nn.functional.interpolate
    where: {variant: [linear, bilinear, bicubic, trilinear], dtype: halves, gradient: {not: none}, OW: ">=1024"}
    when: *seen
    expect: [imprecise, wrong-values]
    ceiling: 100
    flaky: true
    reason: *half_atomics
  - op: nn.functional.interpolate
    where: {variant: [bilinear, bicubic, trilinear], dtype: halves, gradient: {not: none}, OH: ">=1024"}
    when: *seen
    expect: [imprecise, wrong-values]
    ceiling: 100
    run: false
    reason: &contended The gradient stalls in atomic additions in half precision, which hold the GPU for up to a minute.
  - op: nn.functional.interpolate
    where: {variant: trilinear, dtype: halves, gradient: {not: none}, OD: ">=1024"}
    when: *seen
    expect: [imprecise, wrong-values]
    ceiling: 100
    run: false
    reason: *contended
  - op: nn.functional.interpolate
    where: {variant: bicubic, dtype: halves, gradient: {not: none}, OW: ">=65536"}
    when: *seen
    expect: [imprecise, wrong-values, hang]
    ceiling: 100
    run: false
    reason: *contended
  - op: nn.functional.grid_sample
    where: {variant: nan-grid}
    when: *seen
    expect: wrong-nonfinite
    reason: A NaN in the grid gives 0, where the CPU gives NaN, and the manual says that it counts as -1.
  - op: [fft.hfft, fft.hfftn]
    where: {variant: complex, size: ">=128", rank: 1}
    when: *seen
    expect: wrong-values
    reason: &not_hermitian At some long lengths the result is wrong for an input that is not quite Hermitian, where the excess should be ignored.
  - op: fft.hfft
    where: {variant: complex, n: ">=8192"}
    when: *seen
    expect: wrong-values
    reason: *not_hermitian
  - op: [fft.irfft2, fft.irfftn, fft.hfft2, fft.hfftn]
    where: {size: [4097, 8193], s: null}
    when: *seen
    expect: [wrong-values, imprecise]
    ceiling: 40
    reason: *not_hermitian
  - op: fft.irfft
    where: {variant: complex, size: [4097, 8193], n: null}
    when: *seen
    expect: wrong-values
    reason: *not_hermitian
  - op: fft.irfft
    where: {variant: complex, n: [8192, 16384], input.values: {not: ties}}
    when: *seen
    expect: wrong-values
    reason: *not_hermitian
  - op: linspace
    where: {dtype: int64, start: 2pow40+1}
    when: *seen
    expect: wrong-values
    reason: The ends of an integer range are rounded to float32.
  - op: linspace
    where: {dtype: int64, N: ">16777216"}
    when: *seen
    expect: wrong-values
    reason: The steps of an integer range are counted in float32.
  - op: round
    where: {dtype: float16, decimals: 3, input.values: large}
    when: *seen
    expect: wrong-nonfinite
    reason: &half_scale The input is scaled in half precision, and overflows.
  - op: round
    where: {dtype: float16, decimals: ">=4"}
    when: *seen
    expect: wrong-nonfinite
    reason: *half_scale
  - op: addcdiv
    where: {dtype: float32, tensor2.values: subnormal, value: fraction}
    when: *seen
    expect: wrong-nonfinite
    reason: It divides before it scales, and overflows where the result is finite.
  - op: logaddexp
    where: {dtype: complex64, gradient: {not: none}, values: large, size: ">=1024"}
    when: *seen
    expect: wrong-nonfinite
    max_fraction: 0.01
    reason: The gradient is NaN where the operands lie about 88 apart. The CPU's is too, but only past a slightly larger distance.
  - op: logspace
    where: {dtype: float16, N: ">=65536"}
    when: *seen
    expect: wrong-values
    reason: The result is wrong for more steps than float16's greatest number.
  - op: range
    where: {step: 0.3749996}
    when: *seen
    expect: wrong-metadata
    reason: &range The number of elements is computed from arguments that are rounded to float32.
  - op: range
    where: {check: outside}
    when: *seen
    expect: wrong-metadata
    reason: *range
  - op: nn.functional.conv1d
    where: {dtype: complex64, C: 1, K: 1, O: {not: 1}}
    when: *seen
    expect: wrong-values
    reason: With one input channel and a kernel of one element, a complex result is wrong.
  - op: nn.functional.conv1d
    where: {O: ">=65536", K: 1}
    when: *seen
    expect: [raised, wrong-values]
    run: false
    reason: With a kernel of one element and over 65,535 output channels, cuDNN faults the GPU or gives wrong values.
  - op: nn.functional.conv1d
    where: {dtype: float32, K: 1, L: 2, O: ">=1024", stride: 2, gradient: offset}
    when: *seen
    expect: raised
    run: false
    reason: &one_position For an incoming gradient of one position that is not aligned, cuDNN's backward finds no engine, or faults the GPU.
  - op: nn.functional.conv_transpose1d
    where: {dtype: float32, K: 1, L: 1, O: ">=65536", gradient: offset, seed: {not: none}}
    when: *seen
    expect: raised
    run: false
    reason: *one_position
  - op: nn.functional.conv2d
    where: {C: ">=65536", H: 1, W: 1, input.layout: unsqueezed, gradient: {not: none}, seed: {not: none}}
    when: *seen
    expect: raised
    run: false
    reason: For one pixel with unusual strides and over 65,535 channels, cuDNN's backward finds no engine, or faults the GPU.
  - op: nn.functional.conv1d
    where: {C: ">=65536", L: 1, input.layout: offset, gradient: {not: none}, seed: {not: none}}
    when: *seen
    expect: raised
    run: false
    reason: For one position that is not aligned and over 65,535 channels, cuDNN's backward finds no engine, or faults the GPU.
  - op: nn.functional.embedding_bag
    where: {dtype: bfloat16, gradient: {not: none}}
    expect: unsupported
    reason: CUDA has no bfloat16 gradient for the maximum, or for weights of samples.
  - op: nn.functional.embedding_bag
    where: {variant: short-last-offset}
    when: *seen
    expect: [wrong-values, imprecise]
    ceiling: 100
    reason: The last bag runs to the end of the input, and not to the last offset.
  - op: nn.functional.scaled_dot_product_attention
    where: {attn_mask: float-per-query}
    when: *seen
    expect: [raised, wrong-values]
    run: false
    reason: A mask that broadcasts along the keys is refused in float32. In half precision it is misread, or faults the GPU.
  - op: nn.functional.scaled_dot_product_attention
    where: {dtype: halves, attn_mask: bool-per-head, T: "<=9"}
    when: *seen
    expect: wrong-values
    reason: *hidden_row
  - op: nn.functional.scaled_dot_product_attention
    where: {dtype: halves, attn_mask: [bool, left-padded], T: "<=7", L: ">=257"}
    when: *seen
    expect: wrong-values
    max_fraction: 0.03
    reason: *hidden_row
  - op: nn.functional.scaled_dot_product_attention
    where: {H: ">=65536"}
    when: *seen
    expect: raised
    message: invalid*argument
    reason: The fused kernel launches a grid that is too large when there are 65,536 heads.
  - op: nn.functional.scaled_dot_product_attention
    where: {dtype: halves, B: ">=65536"}
    when: *seen
    expect: raised
    message: invalid*argument
    reason: &long_batch The fused attention kernel launches a grid that is too large for a batch of 65,536.
  - op: nn.functional.multi_head_attention_forward
    where: {dtype: halves, N: ">=65536", L: ">=2", need_weights: false}
    when: *seen
    expect: raised
    message: invalid*argument
    reason: *long_batch
  - op: nn.functional.multi_head_attention_forward
    where: {dtype: halves, N: ">=65536", L: 1, need_weights: false, gradient: {not: none}, seed: {not: none}}
    when: *seen
    expect: raised
    message: invalid*argument
    reason: *long_batch
  - op: nn.TransformerEncoderLayer
    where: {dtype: halves, N: ">=65536"}
    when: *seen
    expect: raised
    message: invalid*argument
    reason: *long_batch
  - op: [max, min]
    where: {variant: reduction_with_dim, out.layout: far_rows}
    when: *seen
    expect: raised
    run: false
    reason: The kernel allocates for all that out= spans, which is 48 GiB for a few elements.
  - op: nn.functional.scaled_dot_product_attention
    where: {dtype: halves, attn_mask.layout: sliced, gradient: {not: none}}
    when: *seen
    expect: raised
    run: false
    reason: cuDNN's backward faults the GPU for some sliced masks.
  - op: nn.TransformerDecoderLayer
    where: {tgt_mask.layout: offset}
    when: *seen
    expect: raised
    run: false
    reason: &misaligned_mask The fused attention kernel faults the GPU on a mask that is not aligned.
  - op: [nn.MultiheadAttention, nn.functional.multi_head_attention_forward]
    where: {need_weights: false, attn_mask.layout: [offset, narrowed, overlapping, unsqueezed, chunk]}
    when: *seen
    expect: raised
    run: false
    reason: *misaligned_mask
  - op: [nn.TransformerEncoderLayer, nn.TransformerDecoderLayer]
    where: {check: outside, dtype: float32, dropout: [1, 1.0]}
    when: *seen
    expect: wrong-nonfinite
    reason: Fused attention that drops everything gives NaN.
  - op: aminmax
    where: {dim: null, keepdim: true}
    when: *seen
    expect: wrong-metadata
    reason: Over all dimensions, keepdim is ignored.
  - op: [max, min]
    where: {variant: reduction_with_dim, out.layout: negated}
    when: *seen
    expect: raised
    message: expected both outputs to have same strides
    reason: The two results must have the same strides, and a lazily negated out= is replaced by one that has others.
  - op: isin
    where: {mixed: true, T: 2x3, test_elements.layout: &unviewable [expanded, expanded_last, stepped_rows, narrowed, chunk]}
    when: *seen
    expect: raised
    message: view size is not compatible
    reason: &views It calls view on test elements that are not contiguous.
  - op: isin
    where: {dtype: int64, elements: fraction, T: 2x3, test_elements.layout: *unviewable}
    when: *seen
    expect: raised
    message: view size is not compatible
    reason: *views
  - op: index_add
    where: {check: deterministic, dtype: bool}
    when: *seen
    expect: raised
    message: expected scalar type Long but found Bool
    reason: The deterministic kernel refuses bool, which the usual one takes.
  - op: sinc
    where: {dtype: complex64, input.values: large}
    when: *seen
    expect: wrong-nonfinite
    max_fraction: 0.01
    flaky: true  # few inputs have such an element
    reason: The division overflows on the way to a result above 1e36.
  - op: sin
    where: {dtype: complex64, input.values: large, gradient: {not: none}}
    when: *seen
    expect: wrong-nonfinite
    max_fraction: 0.0001
    flaky: true  # few inputs have such an element
    reason: The derivative overflows on the way to a gradient above 1e37, which the CPU finds.
  - op: sinc
    where: {dtype: float32, gradient: {not: none}, size: ">=65536"}
    when: *seen
    expect: imprecise
    max_error: 0.002
    max_fraction: 0.0001
    flaky: true  # the CPU's cancels too, and mostly errs alike
    reason: The derivative's formula cancels near 0, and keeps no correct digit there.
  - op: _unique
    where: {empty: true, return_inverse: false}
    when: *seen
    expect: wrong-metadata
    reason: For an empty input, the inverse that was not asked for has the input's shape.
  - op: _chunk_cat
    where: {size: ">=65536"}
    when: *seen
    expect: raised
    message: invalid*argument
    reason: It launches a grid that is too large for 65,536 leading rows.
  - op: bernoulli
    where: {check: rare, p: 1}
    when: *seen
    expect: wrong-values
    flaky: true
    reason: &certain_draw With a probability of 1, about one draw in 30 million is 0, where the uniform draw behind it is exactly 1.
  - op: bernoulli
    where: {p: 1, seed: {not: none}}
    when: *seen
    expect: wrong-values
    flaky: true
    reason: *certain_draw
  - op: geometric
    where: {p: ["1e-08", "5e-09"]}
    when: *seen
    expect: [wrong-values, wrong-nonfinite]
    reason: 1 - p rounds to 1 in float32, and every draw is minus infinity or NaN.
  - case:
      - cholesky_inverse/outside/*/input.values:singular*
      - histc/out/float32/out.dtype:int32
      - linalg.lstsq/outside/float32/A:wide/A.values:singular
      - nn.functional.conv2d/outside/float*/variant:depthwise/dilation:0_0
      - nn.functional.embedding_bag/error/float32/variant:offsets/error:late-first-offset
      - nn.functional.embedding_bag/outside/float32/variant:*/input.shape:shorter_last
      - nn.functional.embedding_bag/outside/float32/variant:last-offset/offsets.shape:longer_last
      - nn.functional.multilabel_margin_loss/outside/float32/target.values:beyond
      - nn.functional.scaled_dot_product_attention/outside/float*/variant:*/attn_mask:bool/is_causal:true
    when: *seen
    expect: did-not-raise
    reason: CUDA lacks the CPU's check, and gives a result.
  - case: nn.functional.scaled_dot_product_attention/outside/float16/variant:*/attn_mask:bool/attn_mask.shape:shallower
    when: *seen
    expect: raised
    message: Dimension out of range
    reason: A mask of one dimension, which the CPU broadcasts, is asked for its second.
  - case: index_add/outside/float32/input.shape:empty_last
    when: *seen
    expect: raised
    reason: The kernel checks the index of a call with no elements, which the CPU accepts.
  - case: addmv/outside/*/variant:terms/form:inplace/input.layout:expanded
    when: *seen
    expect: raised
    message: [incy must be positive, ldc must be positive]
    reason: An expanded destination is not checked for, and reaches cuBLAS.
  - case: nn.functional.multilabel_margin_loss/outside/float32/B:0
    when: *seen
    expect: wrong-metadata
    reason: The mean over an empty batch is an empty tensor.
  - op: nn.functional.channel_shuffle
    where: {check: outside}
    when: *seen
    expect: wrong-metadata
    reason: Where nothing has to move, the result is a view of the input.
  - op: nn.functional.interpolate
    where: {mode: nearest-exact, gradient: {not: none}}
    when: *seen
    expect: wrong-values
    flaky: true  # few pairs of sizes put a sample on the border
    reason: &other_pixel Where a sample lies on the border of two pixels, backward gives the gradient to the one that forward did not read.
  - op: nn.functional.interpolate
    where: {mode: nearest, gradient: {not: none}, scale_factor: [0.6, 2.3_0.7, 1.4_2.3_0.7]}
    when: *seen
    expect: wrong-values
    flaky: true
    reason: *other_pixel
  - op: nn.functional.interpolate
    where: {mode: nearest, gradient: {not: none}, OH: ">=1024"}
    when: *seen
    expect: wrong-values
    flaky: true
    reason: *other_pixel
  - op: nn.functional.interpolate
    where: {mode: nearest, gradient: {not: none}, OW: ">=1024"}
    when: *seen
    expect: wrong-values
    flaky: true
    reason: *other_pixel
  - op:
      - ops.aten.reflection_pad1d
      - ops.aten.reflection_pad1d_backward
      - ops.aten.reflection_pad2d
      - ops.aten.reflection_pad3d
      - ops.aten.reflection_pad3d_backward
      - ops.aten.replication_pad2d
      - ops.aten.replication_pad2d_backward
      - ops.aten.replication_pad3d_backward
      - nn.functional.pad
      - stft
    where: {layout: far_rows}
    when: *seen
    expect: raised
    message: must fit into 32-bit index math
    reason: The kernel has no 64-bit indexing, and refuses a small tensor whose elements lie over 2^31 apart.
  - op: [dot, vdot, linalg.vecdot, mv, addmv, addr, addmm, addbmm, nn.RNNCell]
    where: {layout: far_unit}
    when: *seen
    expect: raised
    message: [dot only supports n, argument incx must be positive, CUBLAS_STATUS_NOT_SUPPORTED]
    reason: The stride of a dimension of size 1 is passed to cuBLAS, which takes none past 2^31.
  - op: [aten.linear, nn.functional.bilinear, nn.RNNCell, nn.GRUCell]
    where: {dtype: halves, layout: far_rows}
    when: *seen
    expect: raised
    message: [must be positive and less than, CUBLAS_STATUS_NOT_SUPPORTED]
    reason: A row stride past 2^31 is passed to cuBLAS, which refuses it.
  - op: addmm
    where: {check: outside, beta: zero}
    when: *seen
    expect: did-not-raise
    reason: With a beta of 0, the input's shape is not checked against the product's.
  - op: addmm
    where: {check: out, dtype: halves, M: 1, out.layout: transposed, seed: {not: none}}
    when: *seen
    expect: raised
    message: CUBLAS_STATUS_INVALID_VALUE
    reason: &one_row cuBLAS refuses the strides of a transposed out= with one row.
  - op: addbmm
    where: {check: out, dtype: float32, M: 1, out.layout: transposed}
    when: *seen
    expect: raised
    message: CUBLAS_STATUS_INVALID_VALUE
    reason: *one_row
  - op: inner
    where: {dtype: float16, K: ">=1024", input.values: large, other.values: large, seed: {not: none}}
    when: *seen
    expect: wrong-nonfinite
    reason: By default cuBLAS may keep partial sums in float16, where they overflow though their total does not.
  - op: index_put
    where: {variant: mask, accumulate: true, mixed: true, indices0.layout: expanded, seed: {not: none}}
    when: *seen
    expect: did-not-raise
    reason: If the mask selects nothing, the dtype of the values is not checked.
  - op: [index_copy, index_add]
    where: {check: deterministic, index: scalar}
    when: *seen
    expect: raised
    message: the number of sizes provided
    reason: The deterministic kernel refuses a 0-d index, which the usual one takes.
  - op: _weight_int4pack_mm
    where: {scales_and_zeros.dtype: float32}
    when: *seen
    expect: did-not-raise
    reason: The dtype of the scales is not checked.
  - op: nn.functional.fractional_max_pool2d
    where: {B: ">=65536"}
    when: *seen
    expect: raised
    message: invalid*argument
    reason: It launches a grid that is too large for a batch of 65,536.
  - op: nn.functional.pad
    where: {variant: reflect1d, gradient: {not: none}, B: ">=65536"}
    when: *seen
    expect: raised
    message: invalid*argument
    reason: &reflect_grid Backward launches a grid that is too large for 65,536 rows or channels.
  - op: nn.functional.pad
    where: {variant: reflect1d, gradient: {not: none}, C: ">=65536"}
    when: *seen
    expect: raised
    message: invalid*argument
    reason: *reflect_grid
  - op: ops.aten.reflection_pad1d_backward
    where: {N: ">=65536"}
    when: *seen
    expect: raised
    message: invalid*argument
    reason: *reflect_grid
  - op: multinomial
    where: {variant: certain, dtype: halves, K: ">=32"}
    when: *seen
    expect: wrong-values
    max_fraction: 0.001
    flaky: true
    reason: With replacement in half precision, a category of probability 0 is drawn now and then.
  - case:
      - multinomial/outside/*/variant:weighted/N:0
      - multinomial/outside/*/variant:weighted/input.shape:empty_last
    when: *seen
    expect: wrong-error
    message: invalid*argument
    reason: With no categories, a kernel is launched on an empty grid.
  - op: mode
    where: {check: out, out.layout: negated}
    when: *seen
    expect: wrote-outside
    reason: Where the values' out= is contiguous, that of the indices is written as if it were too.
