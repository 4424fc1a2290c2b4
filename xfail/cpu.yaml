# Bugs of torch's own CPU kernels, which `--device cpu` finds. Observed with torch 2.13.0 and 2.14.1 on x86-64 Linux.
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
  - op: [ops.aten.im2col, ops.aten.col2im]
    where: {check: out, out.layout: [transposed, channels_last, permuted]}
    expect: wrong-values
    reason: The kernel fills out= in contiguous order, whatever its strides.
  - op: ops.aten._upsample_bicubic2d_aa
    where: {check: out, out.layout: transposed}
    expect: wrong-values
    reason: A transposed out= gets other values than a contiguous one.
  - op: nn.functional.embedding_bag
    where: {variant: by-frequency, gradient: {not: none}}
    when: {torch: "<2.14"}
    expect: wrong-values
    reason: With scale_grad_by_freq, a row's gradient is divided by the count of another row.
  - op: kron
    where:
      layout: [transposed, conjugated_transposed, permuted, channels_last, channels_last_chunk, overlapping]
    expect: raised
    message: &view view size is not compatible
    reason: It calls view on a product that is not contiguous.
  - op: matrix_exp
    where: {A.layout: [permuted, channels_last, channels_last_chunk, chunk], rank: ">=4"}
    except: {B: 2x1x3}
    expect: raised
    message: *view
    reason: It calls view on a batch that is not contiguous.
  - op: nn.functional.linear
    where: {check: out, variant: batched, bias: vector, out.layout: [transposed, channels_last, permuted]}
    expect: raised
    reason: With a bias and a strided out, the result is copied in its flattened shape.
  - op: nn.functional.linear
    where: {check: out, M: scalar, bias: tensor.1, out.layout: stepped}
    expect: wrote-outside
    reason: For one row and a bias of one element, a strided out= is filled as if it were contiguous.
  - op: [_upsample_bilinear2d_aa, nn.functional.avg_pool3d]
    where:
      check: out
      out.layout: &strided
        [transposed, stepped, channels_last, narrowed, permuted, stepped_rows, chunk, channels_last_chunk, unsqueezed,
         conjugated_transposed]
    expect: [wrong-values, wrote-outside]
    reason: The kernel ignores the strides of out.
  - op: [native_batch_norm, _native_batch_norm_legit]
    where: {check: out, input.layout: {not: [contiguous, offset, sliced, detached, negated, channels_last]}}
    expect: wrong-values
    reason: The result is wrong when out is not laid out as the input is.
  - op: [native_batch_norm, _native_batch_norm_legit]
    where: {check: out, out.layout: [channels_last, channels_last_chunk]}
    expect: wrong-values
    reason: The result is wrong when out is not laid out as the input is.
  - op: [nn.functional.batch_norm, native_batch_norm]
    where: {running_mean.layout: negated, variant: {not: eval}}
    expect: wrong-values
    reason: &unwritten The schema does not say that the running statistics are written, so a lazily negated one misses its update.
  - op: [nn.functional.batch_norm, native_batch_norm]
    where: {running_var.layout: negated, variant: {not: eval}}
    expect: wrong-values
    reason: *unwritten
  - op: [_native_batch_norm_legit, _batch_norm_with_update]
    where: {running_mean.layout: negated}
    expect: raised
    message: INTERNAL ASSERT FAILED
    reason: &fallback A lazily negated running statistic trips an internal assertion in the fallback.
  - op: [_native_batch_norm_legit, _batch_norm_with_update]
    where: {running_var.layout: negated}
    expect: raised
    message: INTERNAL ASSERT FAILED
    reason: *fallback
  - op: nn.functional.batch_norm
    where: {variant: eval, input.dtype: same, mixed: true}
    expect: wrong-error
    message: needs_dynamic_casting
    reason: With a strided operand, a half parameter beside a float32 input trips an internal assertion instead of the dtype check.
  - op: &batch_norms
      - nn.functional.batch_norm
      - native_batch_norm
      - _native_batch_norm_legit
      - _batch_norm_with_update
      - nn.BatchNorm1d
      - nn.BatchNorm2d
      - nn.BatchNorm3d
    where: {N: 1, input.layout: permuted, gradient: {not: [none, sum]}}
    expect: wrong-values
    reason: The input's gradient is wrong for one permuted image, whose strides are nearly those of channels-last.
  - op: native_batch_norm
    where: {P: 1x1, weight.layout: expanded, gradient: {not: none}}
    expect: wrong-values
    reason: For images of one pixel, backward reads the weight as if it were contiguous.
  - op: *batch_norms
    where:
      dtype: float32
      input.layout: [channels_last, permuted, stepped_rows, expanded, overlapping]
      size: ">=1024"
      C: "<1024"
      variant: {not: eval}
    expect: imprecise
    ceiling: 64
    reason: &serial_mean Unless the input is contiguous, each channel's mean is one running sum in float32.
  - op: matmul
    where: {check: out, rank: [3, 4], input.layout: [contiguous, offset], other: tensor.K.N, out.layout: channels_last}
    expect: raised
    message: must match the size of tensor b
    reason: A batch times one matrix is folded into one product, which is then copied into a strided out= in the wrong shape.
  - op: [_native_batch_norm_legit, nn.BatchNorm1d, nn.BatchNorm2d]
    where:
      dtype: float32
      input.layout: [channels_last, permuted, overlapping]
      input.values: [level, shifted, descending]
      size: ">=1024"
    expect: wrong-values
    reason: *serial_mean
  - op: [nn.functional.pixel_shuffle, nn.functional.pixel_unshuffle]
    where: {rank: 5, input.layout: [channels_last, channels_last_chunk]}
    expect: raised
    reason: A channels-last input of rank 5 is refused.
  - op: nn.functional.pixel_unshuffle
    where: {rank: 5, gradient: [channels_last, channels_last_chunk]}
    expect: raised
    message: Unsupported memory format
    reason: A channels-last gradient of rank 5 is refused.
  - op: [nn.functional.max_pool2d, nn.functional.max_pool3d]
    where: {dtype: [int8, uint8], input.layout: [channels_last, channels_last_chunk]}
    expect: raised
    message: numeric_limits<integer_t>::max
    reason: The channels-last kernel counts positions in an integer as narrow as the input's, so it refuses all but tiny images.
  - op: nn.functional.max_pool3d
    where: {rank: 4, input.layout: [channels_last, channels_last_chunk]}
    expect: raised
    reason: An unbatched input whose strides look channels-last is refused.
  - op: nn.functional.max_pool1d
    where: {input.layout: negated, gradient: none}
    expect: wrong-values
    reason: Without gradients, lazy negation is ignored.
  - op: [nn.functional.max_unpool2d, nn.functional.max_unpool3d]
    where: {gradient: {not: none}, indices.layout: [transposed, permuted, narrowed, channels_last, channels_last_chunk]}
    expect: raised
    message: *view
    reason: Backward calls view on indices that are not contiguous.
  - op: nn.functional.scaled_dot_product_attention
    where: {query.layout: overlapping}
    expect: [wrong-values, wrong-nonfinite]
    reason: A query whose rows overlap gives garbage.
  - op: nn.functional.gelu
    where:
      check: out
      dtype: float32
      approximate: none
      input.layout: contiguous
      out.layout: *strided
      S: [3x4x5, "7", 5x7, 2x3x4x5, 2x3x2x4x3, 2x3x2x2x3x2, 4x4]
    expect: wrong-values
    reason: With oneDNN, a contiguous input and a strided out=, the result is never copied into out.
  - case:
      - nn.functional.gelu/backward/float32/gradient:overlapping
      - nn.functional.gelu/forward/float32/variant:grad_input/grad_output.layout:overlapping
    expect: raised
    reason: An incoming gradient that overlaps itself is handed to oneDNN, which refuses its strides.
  - op: _log_softmax_backward_data
    where: {check: out, out.layout: *strided, empty: false, rank: ">=1"}
    expect: [wrong-values, wrote-outside]
    reason: The kernel writes to out= as if it were contiguous.
  - op: softmax
    where: {variant: grad_input, grad_input.layout: *strided, empty: false, rank: ">=1"}
    expect: [wrong-values, wrote-outside]
    reason: The kernel writes to grad_input= as if it were contiguous.
  - op: [nn.functional.huber_loss, nn.functional.binary_cross_entropy]
    where: {variant: out, reduction: [1, 2]}
    expect: wrote-outside
    reason: A reduced loss first grows its 0-d out= to the input's shape, and so overwrites what follows it in the storage.
  - op: nn.functional.nll_loss
    where:
      variant: images
      gradient: {not: none}
      input.layout: [transposed, channels_last, permuted, channels_last_chunk, overlapping]
      B: {not: 0}
      D: {not: 3x0}
    except:
      - {C: 1, input.layout: channels_last}
      - {D: 1x1, input.layout: channels_last}
    expect: raised
    message: grad_input must be contiguous
    reason: The backward of a 4-D input makes a gradient with the input's strides, then refuses it for not being contiguous.
  - op: copy_
    where: {variant: [cast_on_device, cast_to_host, cast_from_host], layout: negated, input.dtype: float16, src.dtype: same}
    expect: wrong-values
    reason: A dense copy between float32 and float16 ignores the lazy negation of either tensor.
  - op: [median, nanmedian]
    where: {variant: along, input.layout: [expanded, expanded_last, expanded_all]}
    except:
      - {input.layout: expanded, dim.place: last, rank: ">=2"}
      - {input.layout: expanded_last, dim.place: outer}
    expect: [wrong-values, wrong-nonfinite]
    reason: A reduced dimension of stride 0 is read as if it were contiguous.
  - op: isin
    where: {T: 2x3, test_elements.layout: [transposed, narrowed, stepped_rows, expanded, expanded_last, overlapping]}
    expect: raised
    message: *view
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
    where: {gradient: [sum, channels_last], empty: true}
    expect: raised
    reason: The backward views the gradient as complex, which refuses an empty one with an odd stride or a stride of 0.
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
    when: {torch: "<2.14"}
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
    where: {check: out, out.layout: *strided}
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
  - op: [column_stack, dstack]
    where: {check: out, tensors: one, size: 1, out.layout: *strided}
    expect: wrong-values
    reason: For one tensor of one element, cat leaves an out= with other strides unwritten.
  - op: msort
    where: {check: out, dtype: integers, rank: 1, size: ">=32768", out.layout: *strided}
    expect: [wrong-values, wrote-outside]
    reason: The sort of long integer vectors writes to out= as if it were contiguous.
  - op: addbmm
    where: {check: inplace, input.shape: [scalar, ones, row, column, first]}
    expect: wrote-outside
    reason: addbmm_ grows an input that only broadcasts, and so overwrites what follows it in the storage.
  - op: fill_diagonal_
    where: {wrap: true, input.layout: [transposed, narrowed, stepped_rows, unsqueezed]}
    expect: [wrote-outside, raised]
    message: setStorage
    reason: With wrap, the diagonals after the first are placed as if the matrix were contiguous.
  - op: [nn.functional.group_norm, aten.group_norm]
    where: {input.layout: [channels_last, channels_last_chunk], wrt: [weight, bias, weight+bias]}
    when: {torch: "<2.14"}
    expect: crash
    message: SIGSEGV
    reason: The channels-last backward crashes unless the input's gradient is wanted too.
  - op: aten.group_norm
    where: {dtype: float32, input.layout: [channels_last, channels_last_chunk], input.values: ascending}
    expect: imprecise
    ceiling: 64
    reason: The channels-last kernel takes the variance as a difference of squares, which cancels where a group's values are close.
  - op: nn.functional.local_response_norm
    where: {rank: ">=5", input.layout: permuted}
    expect: raised
    message: *view
    reason: It calls view on squares that are not contiguous.
  - op: nn.functional.grid_sample
    where: {dtype: halves, variant: 2d, input.layout: [permuted, channels_last], C: ">=512"}
    expect: [wrong-values, wrong-nonfinite]
    reason: In halves, an offset within an image overflows 16 bits, as where many channels lie innermost.
  - op: nn.functional.interpolate
    where: {variant: nearest3d, input.layout: channels_last, C: ">=4", H: 3, scale_factor: "1.4_2.3_0.7"}
    expect: wrong-values
    reason: Where a size exactly doubles, the channels-last kernel ignores the scale factor and the contiguous one does not.
  - op: scatter_reduce
    where: {reduce: prod, index.dtype: int32, index.layout: [expanded_last, expanded_all], gradient: {not: none}}
    expect: raised
    message: expected scalar type Long but found Int
    reason: The fast path for an expanded index reads it as int64.
  - op: mul
    where: {dtype: complex32, layout: negated, gradient: {not: none}}
    expect: unsupported
    message: neg_conj_cpu
    reason: No kernel copies a complex32 tensor that is both lazily negated and conjugated.
  - op: special.i0e
    where: {dtype: float16, layout: [permuted, stepped], size: ">=128"}
    expect: imprecise
    ceiling: 2
    reason: The loop for strided tensors is off by up to three roundings, where the vectorized one is off by half of one.

  # These depend on the processor or on what lies in memory, so they may pass.
  - op: [nn.functional.multi_margin_loss, nn.functional.multilabel_margin_loss]
    where: {B: 0, reduction: mean}
    expect: [wrong-values, wrong-nonfinite]
    flaky: true
    reason: The mean loss of an empty batch is memory that was never written.
  - op: _weight_int8pack_mm
    where: {dtype: bfloat16, weight.layout: offset}
    expect: crash
    message: SIGSEGV
    flaky: true
    reason: The vectorized kernel faults on a weight that is not aligned.
  - op: nn.functional.conv2d
    where: {dtype: bfloat16, KW: 1, W: 1, dilation: "2_3", input.layout: channels_last, gradient: {not: none}}
    expect: crash
    message: SIGSEGV
    flaky: true
    reason: The channels-last backward crashes on a padded image of one column.
  - op: nn.functional.conv1d
    where: {dtype: float32, C: ">=8193", K: 1, weight.layout: [channels_last, channels_last_chunk]}
    expect: wrong-nonfinite
    flaky: true
    reason: Where the only window lies in the padding, oneDNN's channels-last kernel reads scratch space that was never written.
  - op: nn.functional.conv1d
    where: {dtype: bfloat16, gradient: {not: none}, stride: ">=8"}
    expect: wrong-nonfinite
    flaky: true
    reason: For the weight's gradient, oneDNN reads one stride past the last window and multiplies that by zero.
  - op: nn.LSTM
    where: {check: autocast}
    expect: raised
    flaky: true
    reason: Autocast sends halves to oneDNN's LSTM even on a processor for which it has no such kernel.
  - op: baddbmm
    where: {check: inplace, input.layout: conjugated, batch1.layout: [stepped, permuted], size: ">=32"}
    expect: wrong-values
    reason: Where it multiplies matrix by matrix, it ignores that its result is lazily conjugated.
