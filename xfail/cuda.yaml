# Where CUDA really differs from the CPU. Observed with torch 2.11 on an NVIDIA H200.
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
    expect: wrong-values
    reason: The channels-last kernel gives a wrong gradient for padded windows.
  - op: nn.functional.avg_pool2d
    where: {check: out, out.layout: {not: [none, contiguous, offset, resized]}}
    expect: [wrong-values, wrote-outside]
    reason: The kernel ignores the strides of out.
  - op: nn.functional.adaptive_max_pool3d
    where: {dtype: halves, gradient: {not: none}, size: ">=128"}
    expect: imprecise
    ceiling: 4
    flaky: true
    reason: The gradient is summed by atomic additions in half precision.
  - op: [nn.functional.batch_norm, nn.functional.instance_norm, native_batch_norm, _native_batch_norm_legit]
    where: {weight: null, gradient: {not: none}, bias: {not: null}}
    expect: raised
    reason: With a bias and no weight, backward raises "tensor does not have a device".
  - op: nn.functional.batch_norm
    where: {variant: [training, mixed], running_mean.layout: [stepped, unsqueezed]}
    expect: wrong-values
    reason: cuDNN updates a contiguous copy of a strided running mean, and the update is lost.
  - op: nn.functional.batch_norm
    where: {variant: [training, mixed], running_var.layout: [stepped, unsqueezed]}
    expect: wrong-values
    reason: cuDNN updates a contiguous copy of a strided running variance, and the update is lost.
  - op: [nn.functional.batch_norm, nn.functional.instance_norm]
    where: {mixed: true}
    expect: did-not-raise
    reason: Running statistics of two dtypes, which the CPU refuses, are accepted and give wrong results.
  - op: [native_batch_norm, _native_batch_norm_legit]
    where: {check: out, out.layout: {not: [none, contiguous, offset, resized]}}
    expect: raised
    reason: A strided out for the saved statistics trips an internal assertion.
  - op: _batch_norm_with_update
    where: {layout: {not: [contiguous, offset]}}
    expect: raised
    reason: It hands strided tensors to cuDNN, which refuses them.
  - op: nn.functional.group_norm
    where: {P: scalar, dtype: halves, size: ">=1024"}
    expect: imprecise
    ceiling: 4
    reason: The mean and the inverse deviation are rounded to half precision before they are applied.
  - op: nn.functional.group_norm
    where: {G: ">=65536", gradient: {not: none}}
    expect: raised
    reason: Backward launches a grid that is too large when there are 65,536 groups.
  - op: nn.functional.channel_shuffle
    where: {input.layout: {not: [contiguous, offset]}}
    expect: raised
    reason: It calls view on an input that is not contiguous.
  - op: nn.functional.channel_shuffle
    where: {gradient: {not: [none, random, sum]}}
    expect: raised
    reason: It calls view on a gradient that is not contiguous.
  - op: nn.functional.channel_shuffle
    where: {C: 1}
    expect: wrong-metadata
    reason: With one channel to a group, the result is a view of the input.
  - op: nn.functional.channel_shuffle
    where: {R: 1}
    expect: wrong-metadata
    reason: With one group, the result is a view of the input.
  - op: nn.functional.embedding
    where: {variant: renormalized, empty: true}
    expect: raised
    reason: With max_norm and no indices, a kernel is launched on an empty grid.
  - op: nn.functional.embedding
    where: {scale_grad_by_freq: true, empty: true, gradient: {not: none}}
    expect: raised
    reason: With scale_grad_by_freq and no indices, backward launches a kernel on an empty grid.
  - op: nn.functional.embedding
    where: {variant: renormalized, weight.layout: {not: [contiguous, offset]}}
    expect: [wrong-values, wrote-outside]
    reason: With max_norm, the weight's strides are misread.
  - op: nn.functional.interpolate
    where: {variant: antialiased, B: 0}
    expect: raised
    reason: An empty batch launches a kernel on an empty grid.
  - op: [nn.functional.scaled_dot_product_attention, aten.scaled_dot_product_attention]
    where: {layout: [offset, narrowed, overlapping, unsqueezed, chunk, transposed]}
    expect: [raised, wrong-values, wrong-nonfinite]
    reason: The fused kernels are chosen for operands that are not aligned as they need, and then fault or misread them.
  - op: [nn.functional.scaled_dot_product_attention, aten.scaled_dot_product_attention]
    where: {gradient: [offset, narrowed, overlapping, unsqueezed, chunk]}
    expect: [raised, wrong-values, wrong-nonfinite]
    reason: The fused backward kernels fault on an incoming gradient that is not aligned.
  - op: [nn.functional.scaled_dot_product_attention, aten.scaled_dot_product_attention]
    where: {dtype: halves, attn_mask.values: [rows, zeros]}
    expect: wrong-values
    reason: In half precision, a row that a boolean mask hides entirely attends to the keys, where it should give zeros.
  - op: [nn.RNN, nn.GRU, nn.LSTM]
    where: {layout: {not: [contiguous, offset]}}
    expect: raised
    reason: cuDNN refuses an initial state that is not contiguous.
  - op: [nn.RNN, nn.GRU, nn.LSTM]
    where: {module_mode: eval, gradient: {not: none}}
    expect: raised
    reason: cuDNN has no backward in eval mode.
  - op: [nn.RNN, nn.GRU, nn.LSTM]
    where: {check: double-backward}
    expect: unsupported
    reason: cuDNN has no second derivative.
  - op: [nn.RNN, nn.GRU, nn.LSTM]
    where: {check: autocast, autocast: bfloat16}
    expect: wrong-metadata
    reason: Under bfloat16 autocast, the results are float16.
  - op: nn.TransformerEncoderLayer
    where: {module_mode: eval, grad_mode: [no_grad, inference], activation: gelu}
    expect: imprecise
    ceiling: 100
    reason: The fast path fuses the tanh approximation of GELU, where the exact one was asked for.
  - op: [linalg.eig, linalg.eigvals]
    where: {A.layout: {not: [contiguous, offset]}}
    expect: wrote-outside
    reason: A column-major input is overwritten.
  - op: linalg.ldl_solve
    where: {K: ">=1024"}
    expect: [raised, wrong-values]
    reason: With very many right-hand sides, cuSOLVER raises or returns wrong values.
  - op: [angle, igamma, igammac]
    where: {dtype: halves}
    expect: unsupported
    reason: CUDA has no kernel for either half.
  - op: _amp_foreach_non_finite_check_and_unscale_
    where: {dtype: bfloat16}
    expect: unsupported
    reason: CUDA has no bfloat16 kernel.
  - op: [bitwise_left_shift, bitwise_right_shift]
    where: {out.dtype: float16}
    expect: unsupported
    reason: The kernel is chosen by the dtype of out=, not by that of the operands.
  - op: [atan, atanh]
    where: {dtype: complex64, input.values: small}
    expect: imprecise
    ceiling: 1000
    reason: Near zero one component has an absolute error of about eps, and so few correct digits.
  - op: pow
    where: {input.shape: cpu_scalar, gradient: {not: none}}
    expect: raised
    reason: The forward takes a 0-d CPU base, but the exponent's gradient then mixes devices.
  - op: __rpow__
    where: {other.shape: cpu_scalar, gradient: {not: none}}
    expect: raised
    reason: The forward takes a 0-d CPU base, but the exponent's gradient then mixes devices.
  - op: [logical_and, logical_or, logical_xor]
    where: {input.shape: cpu_scalar}
    expect: raised
    reason: The result is allocated on the first operand's device, so a 0-d CPU tensor only works as the second.
  - op: [logical_and, logical_or, logical_xor]
    where: {dtype: complex64, other.shape: cpu_scalar}
    expect: raised
    reason: The complex kernel fails an internal assertion on a 0-d CPU tensor.
  - op: lerp
    where: {input.shape: cpu_scalar}
    expect: raised
    reason: A 0-d CPU tensor fails an internal assertion, instead of working or being refused.
  - op: lerp
    where: {end.shape: cpu_scalar}
    expect: raised
    reason: A 0-d CPU tensor fails an internal assertion, instead of working or being refused.
  - op: nn.functional.smooth_l1_loss
    where: {shape: cpu_scalar}
    expect: raised
    reason: A 0-d CPU tensor fails an internal assertion, instead of working or being refused.
  - op: nn.functional.multilabel_margin_loss
    where: {C: ">32", gradient: {not: none}}
    expect: wrong-values
    flaky: true
    reason: With more classes than a warp has threads, the gradient of a row's last label can come out as 0.
  - op: nn.functional.nll_loss
    where: {variant: images, dtype: halves, size: ">=1024", reduction: [mean, sum]}
    expect: [imprecise, wrong-values, wrong-nonfinite]
    ceiling: 1000
    reason: The losses and the weights of a batch of images are summed in the half dtype itself, so the sums stall.
  - op: [nn.functional.nll_loss, nn.functional.cross_entropy]
    where: {B: scalar, target: ignored, reduction: mean}
    expect: wrong-nonfinite
    reason: The mean over one unbatched, ignored target is 0, where the CPU and a batch of one give NaN.
  - op: [histogram, histogramdd]
    expect: unsupported
    reason: CUDA has no kernel.
  - op: scatter_reduce
    where: {dtype: bool, reduce: [prod, amax, amin]}
    expect: unsupported
    reason: CUDA reduces bool by sum alone.
  - op: _chunk_cat
    where: {check: out, out.layout: {not: [none, contiguous, offset, resized]}}
    expect: [wrong-values, wrote-outside]
    reason: out= is written as if it were contiguous.
  - op: multinomial
    where: {check: out, replacement: true, out.layout: {not: [none, contiguous, offset, resized]}}
    expect: [wrong-values, wrote-outside]
    reason: With replacement, out= is written as if it were contiguous.
  - op: nonzero_static
    where: {check: out, out.layout: resized}
    expect: wrong-metadata
    reason: An out= that has to be resized gets the transposed shape.
  - op: copy_
    where: {dtype: complex64, variant: cast_from_host, src.layout: [conjugated, conjugated_transposed]}
    expect: raised
    reason: Uploading a lazily conjugated tensor into a real one trips an internal assert.
  - op: native_dropout
    where: {empty: true}
    expect: wrong-metadata
    reason: For an empty input the CPU returns a mask in the input's dtype, and CUDA a bool one.
  - op: poisson
    where: {input: large}
    expect: wrong-values
    reason: At rates from 10 up, a call's draws are correlated with those of the call before it.
    flaky: true
  - op: geometric
    where: {size: ">=257"}
    expect: wrong-values
    reason: About one draw in 30 million is 0, where the uniform draw behind it is exactly 1.
    flaky: true
  - op: narrow_copy
    where: {check: out}
    expect: unsupported
    reason: The out= overload has a kernel for the CPU alone.
  - op: addmv
    where: {variant: no-terms-broadcast, beta: {not: zero}}
    expect: wrong-metadata
    reason: With no terms, the result keeps the shape of an input that should have been broadcast.
  - op: nn.functional.group_norm
    where: {variant: bias-alone}
    expect: raised
    reason: With a bias and no weight, the bias's gradient raises "tensor does not have a device".
  - op: nn.functional.interpolate
    where: {variant: antialiased-column, W: ">=257", gradient: {not: none}}
    expect: raised
    reason: Backward refuses to shrink an image so far, for want of shared memory.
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
        [transposed, channels_last, permuted, stepped, stepped_rows, narrowed, chunk, channels_last_chunk, unsqueezed]
    expect: [wrong-values, wrote-outside]
    reason: The kernel does not follow the strides of grad_input=.
  - op: slice_scatter
    where: {input.layout: overlapping}
    expect: wrong-values
    reason: The result keeps the strides of an input that overlaps itself, so one write changes several elements.
  - op: nn.functional.avg_pool3d
    where: {check: out, out.layout: [channels_last, permuted]}
    expect: wrong-values
    reason: An out= whose batch and channel strides do not nest is left unwritten.
