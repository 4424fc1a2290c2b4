# Bugs of torch's own CPU kernels, which `--device cpu` finds. Observed with torch 2.13 on x86-64 Linux.
version: 1
entries:
  - op:
      - ops.aten.reflection_pad2d
      - ops.aten.reflection_pad3d
      - ops.aten.replication_pad2d
      - ops.aten.replication_pad3d
      - ops.aten.adaptive_avg_pool2d
      - ops.aten.im2col
      - ops.aten.col2im
    where: {check: out, out.layout: [stepped, narrowed]}
    expect: wrote-outside
    reason: The kernel fills an out= that has gaps as if it were contiguous, and so overwrites its neighbours.
    evidence: observed
  - op: [ops.aten.im2col, ops.aten.col2im]
    where: {check: out, out.layout: [transposed, channels_last, permuted]}
    expect: wrong-values
    reason: The kernel fills out= in contiguous order, whatever its strides.
    evidence: observed
  - op: ops.aten._upsample_bicubic2d_aa
    where: {check: out, out.layout: transposed}
    expect: wrong-values
    reason: A transposed out= gets other values than a contiguous one.
    evidence: observed
  - op: nn.functional.embedding_bag
    where: {variant: by-frequency}
    expect: wrong-values
    reason: With scale_grad_by_freq, a row's gradient is divided by the count of another row.
    evidence: observed
  - op: kron
    where: {layout: {not: [contiguous, offset]}}
    expect: raised
    reason: It calls view on a product that is not contiguous.
  - op: matrix_exp
    where: {A.layout: {not: [contiguous, offset]}, rank: ">=4"}
    expect: raised
    reason: It calls view on a batch that is not contiguous.
  - op: nn.functional.linear
    where: {check: out, variant: batched, out.layout: {not: [none, contiguous, offset, resized]}}
    expect: raised
    reason: With a bias and a strided out, the result is copied in its flattened shape.
  - op: [_upsample_bilinear2d_aa, nn.functional.avg_pool3d]
    where: {check: out, out.layout: {not: [none, contiguous, offset, resized]}}
    expect: [wrong-values, wrote-outside]
    reason: The kernel ignores the strides of out.
  - op: [native_batch_norm, _native_batch_norm_legit]
    where: {check: out, input.layout: {not: [contiguous, offset]}}
    expect: wrong-values
    reason: The result is wrong when out is not laid out as the input is.
  - op: [native_batch_norm, _native_batch_norm_legit]
    where: {check: out, out.layout: {not: [none, contiguous, offset, resized]}}
    expect: wrong-values
    reason: The result is wrong when out is not laid out as the input is.
  - op: [nn.functional.batch_norm, native_batch_norm]
    where: {layout: negated, variant: {not: eval}}
    expect: wrong-values
    reason: The schema does not say that the running statistics are written, so a lazily negated one misses its update.
  - op: [_native_batch_norm_legit, _batch_norm_with_update]
    where: {layout: negated}
    expect: raised
    reason: A lazily negated running statistic trips an internal assertion in the fallback.
  - op: [nn.functional.pixel_shuffle, nn.functional.pixel_unshuffle]
    where: {rank: 5, input.layout: [channels_last, channels_last_chunk]}
    expect: raised
    reason: A channels-last input of rank 5 is refused.
  - op: nn.functional.max_pool3d
    where: {rank: 4, input.layout: [channels_last, channels_last_chunk]}
    expect: raised
    reason: An unbatched input whose strides look channels-last is refused.
  - op: nn.functional.max_pool1d
    where: {input.layout: negated, gradient: none}
    expect: wrong-values
    reason: Without gradients, lazy negation is ignored.
  - op: [nn.functional.max_unpool2d, nn.functional.max_unpool3d]
    where: {gradient: {not: none}, indices.layout: {not: [contiguous, offset]}}
    expect: raised
    reason: Backward calls view on indices that are not contiguous.
  - op: nn.functional.scaled_dot_product_attention
    where: {query.layout: overlapping}
    expect: [wrong-values, wrong-nonfinite]
    reason: A query whose rows overlap gives garbage.
  - op: nn.LSTM
    where: {check: autocast}
    expect: raised
    flaky: true
    reason: Autocast sends halves to oneDNN's LSTM even on a processor for which it has no such kernel.
  - op: nn.functional.gelu
    where:
      check: out
      dtype: float32
      approximate: none
      input.layout: contiguous
      out.layout: &strided
        [transposed, stepped, channels_last, narrowed, permuted, stepped_rows, chunk, channels_last_chunk, unsqueezed,
         conjugated, conjugated_transposed]
      S: [3x4x5, "7", 5x7, 2x3x4x5, 2x3x2x4x3, 2x3x2x2x3x2, 4x4]
    expect: wrong-values
    reason: With oneDNN, a contiguous input and a strided out=, the result is never copied into out.
    evidence: observed
  - case:
      - nn.functional.gelu/backward/float32/gradient:overlapping
      - nn.functional.gelu/forward/float32/variant:grad_input/grad_output.layout:overlapping
    expect: raised
    reason: An incoming gradient that overlaps itself is handed to oneDNN, which refuses its strides.
    evidence: observed
  - op: _log_softmax_backward_data
    where: {check: out, out.layout: *strided, S: [3x4x5, "7"]}
    expect: [wrong-values, wrote-outside]
    reason: The kernel writes to out= as if it were contiguous.
    evidence: observed
  - op: softmax
    where: {variant: grad_input, grad_input.layout: *strided, S: [3x4x5, "7"]}
    expect: [wrong-values, wrote-outside]
    reason: The kernel writes to grad_input= as if it were contiguous.
    evidence: observed
  - op: [nn.functional.huber_loss, nn.functional.binary_cross_entropy]
    where: {variant: out, reduction: [1, 2]}
    expect: wrote-outside
    reason: A reduced loss first grows its 0-d out= to the input's shape, and so overwrites what follows it in the storage.
    evidence: observed
  - op: nn.functional.nll_loss
    where:
      variant: images
      check: backward
      input.layout: [transposed, channels_last, permuted, channels_last_chunk, overlapping]
      B: {not: 0}
      D: {not: 3x0}
      input.dtype: same
      weight.dtype: same
    except:
      - {C: 1, input.layout: channels_last}
      - {D: 1x1, input.layout: channels_last}
    expect: raised
    reason: The backward of a 4-D input makes a gradient with the input's strides, then refuses it for not being contiguous.
    evidence: observed
  - op: copy_
    where: {variant: [cast_on_device, cast_to_host, cast_from_host], layout: negated}
    expect: wrong-values
    reason: A dense copy between float32 and float16 ignores the lazy negation of either tensor.
  - op: [median, nanmedian]
    where: {variant: along, input.layout: [expanded, expanded_last, expanded_all]}
    expect: [wrong-values, wrong-nonfinite]
    reason: A reduced dimension of stride 0 is read as if it were contiguous.
  - op: isin
    where: {T: 2x3, test_elements.layout: {not: [contiguous, offset]}}
    expect: raised
    reason: The test elements are flattened with view, which refuses a matrix that is not contiguous.
  - op: [diagonal_scatter, select_scatter, slice_scatter]
    where: {input.layout: overlapping}
    expect: wrong-values
    reason: The result keeps the strides of an input that overlaps itself, so one write changes several elements.
  - op: [diagonal_scatter, select_scatter, slice_scatter]
    where: {gradient: overlapping}
    expect: wrong-values
    reason: The backward scatters zeros into a copy of the gradient that still overlaps itself.
  - op: nn.init.trunc_normal_
    where: {input.layout: negated}
    expect: raised
    reason: A lazily negated tensor raises "DispatchKey Negative doesn't correspond to a device".
  - op: view_as_real
    where: {gradient: sum, empty: true}
    expect: raised
    reason: The backward views the gradient as complex, which refuses an empty one of stride 0.
  - op: view_as_real
    where: {gradient: {not: [none, random, sum, transposed, stepped, channels_last, expanded]}}
    expect: raised
    reason: The backward views the gradient as complex, which refuses a contiguous one at an odd offset.
  - op: aten.scaled_dot_product_attention
    where: {query.layout: overlapping}
    expect: [wrong-values, wrong-nonfinite]
    reason: The flash kernel returns garbage for a query whose rows overlap in memory.
  - op: addmv
    where: {variant: no-terms-broadcast, beta: {not: zero}}
    expect: wrong-metadata
    reason: With no terms, the result keeps the shape of an input that should have been broadcast.
  - op: nn.functional.group_norm
    where: {variant: bias-alone}
    expect: raised
    reason: With a bias and no weight, the bias's gradient raises "tensor does not have a device".
  - op: [nn.functional.pixel_shuffle, nn.functional.pixel_unshuffle]
    where: {variant: no-images}
    expect: [wrong-metadata, raised]
    reason: pixel_unshuffle, which is also the gradient of pixel_shuffle, leaves an empty tensor's shape as it was.
  - op: nn.functional.interpolate
    where: {variant: antialiased-column}
    expect: wrong-values
    reason: An antialiased result of one column repeats its first row.
  - op: nn.functional.scaled_dot_product_attention
    where: {variant: nan-query, mixed: false}
    expect: wrong-nonfinite
    reason: The flash kernel takes a row of NaN scores that is shorter than a vector for a masked one, and gives zeros.
  - op: narrow_copy
    where: {check: out, out.layout: {not: [none, contiguous, offset, resized]}}
    expect: [wrong-values, wrote-outside]
    reason: The kernel writes to out= as if it were contiguous.
  - op:
      - ops.aten.reflection_pad2d_backward
      - ops.aten.reflection_pad3d_backward
      - ops.aten.replication_pad2d_backward
      - ops.aten.replication_pad3d_backward
      - ops.aten.avg_pool3d_backward
      - ops.aten.upsample_bicubic2d_backward
    where: {grad_input.layout: [stepped, stepped_rows, narrowed, chunk, channels_last_chunk, unsqueezed]}
    expect: wrote-outside
    reason: The kernel fills a grad_input= that has gaps as if it were contiguous, and so overwrites its neighbours.
  - op: [ops.aten.avg_pool3d_backward, ops.aten.upsample_bicubic2d_backward]
    where: {grad_input.layout: [transposed, channels_last, permuted]}
    expect: wrong-values
    reason: The kernel fills grad_input= in contiguous order, whatever its strides.
