version: 2
templates:
  # An index with as many dimensions as the input.
  scattering:
    dtypes: all
    forms: [function, method, inplace, out]
    positional: 4
    sizes: {I: [3, 1, 0, 9]}
    args:
      input: {shape: any}
      dim: {dim_of: input}
      index:
        - {shape: "put(S, dim, I)", index: "size(S, dim)", dtype: [int64, int32], label: full}
        - {shape: "put([1] * len(S), dim, I)", index: "size(S, dim)", dtype: [int64, int32], label: one-lane}
        - {shape: "put(put(S, 0, (S[0] + 1) // 2), dim, I)", index: "size(S, dim)", label: some-lanes}
      src:
        - {shape: index, label: alike}
        - {shape: "put(S, dim, I + 2)", grad: false, label: larger}
    require: [numel(S) > 0 or numel(index) == 0]

  # Kernels may add colliding halves in half precision and in any order, so few may meet in one element.
  colliding:
    require: ["dtype not in (torch.float16, torch.bfloat16) or I <= 4 * size(S, dim) + 5"]

  putting:
    dtypes: all
    forms: [function, method, inplace]
    positional: 3
    sizes: {N: [6, 1], M: [4, 1], B: batch, I: [3, 1, 0]}
    args:
      input: {shape: [N, M, B]}
      indices:
        - {value: [{shape: [I], index: N, dtype: [int64, int32]}], label: rows}
        - {value: [{shape: [I], within: [-N, -1], dtype: int64}], label: negative}
        - {value: [{shape: [I], index: N}, {shape: [I], within: [-M, M - 1], dtype: [int64, int32]}], label: pairs}
      values: {shape: ["[I, M] if len(indices) == 1 else [I]", B], accepts: [broadcast, cpu_scalar]}

  # One index for whole slices along a dimension.
  slicing:
    dtypes: all
    compare: exact
    signed_zeros: true
    forms: [function, method, inplace, out]
    positional: 4
    sizes: {I: [3, 1, 0, 9]}
    cost: "numel(put(S, dim, I))"
    require: [len(S) > 0 or numel(index) == 1]
    args:
      input: {shape: any}
      dim: {dim_of: input}
      index:
        - {shape: [I], index: "size(S, dim)", label: vector}
        - {shape: scalar, index: "size(S, dim)", label: scalar}
    errors:
      bad-index: {index: {shape: [I], data: [5], dtype: int64}, raises: index}

  # Long products overflow, and a mean counts in the input's own dtype, so few elements may meet in one.
  reducing:
    dtypes: [floats, integers]
    avoid:
      values: [large, shifted]
      when: reduce == 'prod'
      reason: &overflow Whether a long product overflows on the way depends on the order of its factors.
    unplanned:
      when: reduce == 'prod' and I > 32 and (not index.contiguous or index.values in ['ties', 'level', 'thresholds'])
      reason: *overflow
    require: ["I <= 2 * size(S, dim) + 5"]
    args:
      include_self: [true, false]

  subscript:
    dtypes: all
    compare: exact
    signed_zeros: true
    positional: all
    sizes: {N: [6, 2], M: [4, 2], K: [5, 1, 0], I: [3, 1, 0]}

ops:
  scatter:
    like: scattering
    variants:
      src:
        compare: exact
        args:
          index: {values: unique, along: dim}
        errors:
          bad-index: {index: {shape: [1, 1, 1], data: [5], dtype: int64}, raises: index}
          negative-index: {index: {shape: [1, 1, 1], data: [-1], dtype: int64}, raises: index}
          short-src: {src: {shape: [3, 4, 2]}}
      value:
        compare: exact
        args:
          src: {number: any}
      reduce:
        like: colliding
        dtypes: [float32, float16, int32]
        differentiable: false
        avoid: {values: [large, shifted], when: reduce == 'multiply', reason: *overflow}
        require: [I <= 4 * numel(S) + 5 and I <= 17 or reduce == 'add']
        args:
          src: [{shape: index}, {number: [ordinary, negative]}]
          reduce: [add, multiply]
    kernels: {scatter scatter_: {undefined: scatter}}

  scatter_add:
    like: [scattering, colliding]
    errors:
      bad-index: {index: {shape: [1, 1, 1], data: [5], dtype: int64}, raises: index}

  index_put:
    like: putting
    variants:
      distinct:
        compare: exact
        args:
          indices:
            - {value: [{shape: [I], index: N, values: unique, dtype: [int64, int32]}], label: rows}
            - {value: [{shape: [I], within: [-N, -1], values: unique, dtype: int64}], label: negative}
            - value: [{shape: [I], index: N, values: unique}, {shape: [I], within: [-M, M - 1], dtype: int64}]
              label: pairs
        errors:
          bad-index: {indices: [[{shape: [I], data: [N], dtype: int64}]], raises: index}
          far-negative-index: {indices: [[{shape: [I], data: [-N - 1], dtype: int64}]], raises: index}
          no-broadcast: {values: {shape: [5, 7]}}
      accumulate:
        sizes: {I: [9, 1, 0]}
        require: ["dtype not in (torch.float16, torch.bfloat16) or I <= 4 * N + 5"]
        args:
          accumulate: true
      mask:
        dtypes: [float32, float16, int64, bool]
        compare: elementwise
        args:
          indices:
            - {value: [{shape: [N], dtype: bool}], label: rows}
            - {value: [{shape: [N, M], dtype: bool}], label: pairs}
          values: {shape: B, accepts: [broadcast, cpu_scalar]}
          accumulate: [false, true]
      # Only deterministic mode says which of several writes to one element stays: the last.
      duplicates:
        dtypes: [float32, float16, int64]
        compare: exact
        checks: [deterministic]
        sizes: {I: [19, 2]}
        examples:
          written-twice:
            link: https://github.com/pytorch/pytorch/pull/97660
            input: {shape: [3]}
            indices: [[{shape: [2], data: [1], dtype: int64}]]
            values: {shape: [2]}
    kernels: {index_put index_put_ _index_put_impl* _unsafe_index_put: {undefined: indices}}

  index_add:
    like: colliding
    dtypes: all
    forms: [function, method, inplace, out]
    positional: 4
    sizes: {I: [6, 1, 0]}
    require: [len(S) > 0 or numel(index) == 1]
    args:
      input: {shape: any}
      dim: {dim_of: input}
      index:
        - {shape: [I], index: "size(S, dim)", dtype: [int64, int32], label: vector}
        - {shape: scalar, index: "size(S, dim)", dtype: [int64, int32], label: scalar}
      source: {shape: "put(S, dim, numel(index))"}
      alpha: [default, {number: [ordinary, negative, zero]}]
    errors:
      bad-index: {index: {shape: [I], data: [5], dtype: int64}, raises: index}
      other-length: {source: {shape: [3, 4, 2]}}

  scatter_reduce:
    like: [scattering, reducing]
    dtypes: reals
    require: [dtype != torch.bool or reduce != 'mean', src == index or not backward]
    args:
      reduce: [sum, prod, mean, amax, amin]
    errors:
      bad-index: {index: {shape: [1, 1, 1], data: [5], dtype: int64}, raises: index}

  index_reduce:
    like: [slicing, reducing]
    compare: accumulating
    signed_zeros: false
    unplanned:
      when: backward and not include_self and index.dtype == torch.int32
      reason: The derivative calls index_fill, which takes only int64.
    args:
      input: {shape: any}
      dim: {dim_of: input}
      index: {shape: [I], index: "size(S, dim)", dtype: [int64, int32]}
      source: {shape: "put(S, dim, I)"}
      reduce: [prod, mean, amax, amin]
      include_self: [true, false]

  gather:
    like: colliding
    dtypes: all
    compare: exact
    signed_zeros: true
    forms: [function, method, out]
    sizes: {I: [3, 1, 0, 9]}
    require: [numel(S) > 0 or numel(index) == 0]
    args:
      input: {shape: any}
      dim: {dim_of: input}
      index:
        - {shape: "put(S, dim, I)", index: "size(S, dim)", dtype: [int64, int32], label: full}
        - {shape: "put([1] * len(S), dim, I)", index: "size(S, dim)", dtype: [int64, int32], label: one-lane}
        - {shape: "put(put(S, 0, (S[0] + 1) // 2), dim, I)", index: "size(S, dim)", label: some-lanes}
    errors:
      bad-index: {index: {shape: [1, 1, 1], data: [5], dtype: int64}, raises: index}
      negative-index: {index: {shape: [1, 1, 1], data: [-1], dtype: int64}, raises: index}
      other-rank: {index: {shape: [2], data: [0], dtype: int64}}
    kernels: {gather: {fixed: {sparse_grad: The gradient would be a sparse tensor.}}}

  take_along_dim:
    like: colliding
    dtypes: all
    compare: exact
    forms: [function, method, out]
    sizes: {I: [3, 1, 9]}
    require: [len(S) > 0]
    cost: "numel(put(S, dim, I))"
    args:
      input: {shape: any}
      indices:
        - {shape: "put(S, dim, I)", index: "size(S, dim)", label: full}
        - {shape: "put([1] * len(S), dim, I)", index: "size(S, dim)", label: broadcast}
        - {shape: "put(S, dim, I)", within: ["-size(S, dim)", -1], dtype: int64, label: negative}
      dim: {dim_of: input}

  index_select:
    like: [slicing, colliding]
    forms: [function, method, out]
    args:
      index: {dtype: [int64, int32]}
    errors:
      negative-index: {index: {shape: [I], data: [-1], dtype: int64}, raises: index}

  index_copy:
    like: slicing
    args:
      index: {values: unique}
      source: {shape: "put(S, dim, numel(index))"}
    kernels: {index_copy index_copy_: {undefined: index}}

  index_fill:
    like: slicing
    forms: [function, method, inplace]
    args:
      index:
        - {shape: [I], index: "size(S, dim)", label: vector}
        - {shape: [I], within: ["-size(S, dim)", -1], dtype: int64, label: negative}
        - {shape: scalar, index: "size(S, dim)", label: scalar}
      value: [{number: any}, {shape: scalar, grad: false}]

  take:
    dtypes: all
    compare: exact
    signed_zeros: true
    forms: [function, method, out]
    sizes: {T: [[2, 3], [], [9], [0]]}
    require: ["dtype not in (torch.float16, torch.bfloat16) or numel(T) <= 4 * numel(S) + 5"]
    args:
      input: {shape: any}
      index: {shape: T, within: [-numel(S), numel(S) - 1], dtype: int64}
    errors:
      bad-index: {index: {data: [60]}, raises: index}

  put:
    like: take
    forms: [function, method, inplace]
    args:
      source: {shape: T}
    variants:
      distinct: {skip: deterministic, args: {index: {index: numel(S), values: unique}}}
      accumulate: {compare: accumulating, signed_zeros: false, args: {accumulate: true}, errors: {bad-index: null}}
    kernels: {put put_: {undefined: index}}

  masked_fill:
    like: movement
    forms: [function, method, inplace]
    args:
      input: {accepts: broadcast}
      mask: {shape: any, dtype: bool, accepts: broadcast}
      value: [{number: any}, {shape: scalar, accepts: cpu_scalar}]
    errors:
      no-broadcast: {mask: {shape: [2, 7]}}
      float-mask: {mask: {dtype: float32}}

  masked_select:
    like: movement
    forms: [function, method, out]
    args:
      input: {accepts: broadcast}
      mask: {shape: any, dtype: bool, accepts: broadcast}

  masked_scatter:
    like: movement
    forms: [function, method, inplace]
    args:
      input: {accepts: broadcast}
      mask: {shape: any, dtype: bool, accepts: broadcast}
      source: [{shape: S, label: alike}, {shape: [numel(S) + 3], label: longer}]
    errors:
      short-source: {mask: {values: ones}, source: {shape: [2]}}

  __getitem__:
    like: subscript
    call: operator.getitem
    require: ["dtype not in (torch.float16, torch.bfloat16) or I <= 17"]
    args:
      input: {shape: [N, M, K]}
    variants:
      tensors:
        args:
          index:
            - {value: [{shape: [I], within: [-N, N - 1], dtype: [int64, int32]}], label: rows}
            - {value: [{slice: [null]}, {shape: [I], within: [-M, M - 1], dtype: [int64, int32]}], label: columns}
            - {value: [..., {shape: [I, 2], index: K}], label: last}
            - {value: [{shape: [I, 1], index: N}, {shape: [2], index: M}], label: broadcast}
            - {value: [{shape: [I], index: N}, {slice: [1, null, 2]}, {shape: [I], index: K}], label: apart}
            - {value: [{shape: [I], index: N}, {shape: [I], index: M}, {shape: [I], index: K}], label: elements}
            - {value: [1, null, {shape: [I], index: M}], label: after-a-number}
            - {value: [{shape: scalar, index: N}], label: scalar}
            - {value: [{shape: [I], index: N, host: true}], label: from-the-host}
        errors:
          bad-index: {index: [[{shape: [I], data: [N], dtype: int64}]], raises: index}
          far-negative-index: {index: [[{shape: [I], data: [-N - 1], dtype: int64}]], raises: index}
      masks:
        args:
          index:
            - {value: [{shape: [N, M, K], dtype: bool}], label: elements}
            - {value: [{shape: [N], dtype: bool}], label: rows}
            - {value: [{slice: [null]}, {shape: [M, K], dtype: bool}], label: inner}
            - {value: [{shape: scalar, dtype: bool}], label: scalar}
        errors:
          other-length: {index: [[{shape: [N + 1], dtype: bool}]], raises: index}
      slices:
        dtypes: [float32, int8]
        strides: promised
        args:
          index:
            - {value: [{slice: [1, null]}, {slice: [null, null, 2]}], label: stepped}
            - {value: [-1, null, ..., {slice: [1, -1]}], label: mixed}
            - {value: [{slice: [null]}, 1], label: column}
            - {value: [1, 1, -K], label: element}
        require: [K > 0]
        errors:
          bad-index: {index: N, raises: index}

  # What a subscript with tensors dispatches, for its out= form.
  index:
    like: subscript
    call: torch.ops.aten.index
    dtypes: [float32, int64]
    forms: [function, out]
    args:
      input: {shape: [N, M, K]}
      indices: [[{shape: [I], index: N}, {shape: [I], index: M}]]

  __setitem__:
    like: subscript
    call: mpsdiff.assigned
    args:
      input: {shape: [N, M, K], written: true}
    variants:
      one_row:
        args:
          index:
            - {value: [{shape: [I], index: N, values: unique, dtype: [int64, int32]}], label: rows}
            - {value: [{shape: [N, M], dtype: bool}], label: mask}
            - {value: [{slice: [1, null]}, {slice: [null, null, 2]}], label: stepped}
            - {value: [{slice: [null]}, 1], label: column}
            - {value: [-1, 1], label: numbers}
            - {value: [{shape: [I], index: N, values: unique, host: true}], label: from-the-host}
            - {value: [{shape: [I], within: [-N, -1], values: unique, dtype: [int64, int32]}], label: negative}
          value: [{shape: [K], accepts: [broadcast, cpu_scalar]}, {number: any}]
        errors:
          bad-index: {index: [[{shape: [I], data: [N], dtype: int64}]], raises: index}
      columns:
        dtypes: [float32, float16, int64, bool]
        args:
          index: [{value: [{slice: [null]}, {shape: [I], index: M, values: unique}], label: columns}]
          value: {shape: [N, I, K], accepts: broadcast}
      apart:
        dtypes: [float32, int8]
        args:
          index:
            - {value: [{shape: [I], index: N, values: unique}, {slice: [null]}, {shape: [I], index: K}], label: apart}
          value: {shape: [I, M], accepts: broadcast}

  # What index_put_ dispatches. With `unsafe` it need not check the indices.
  _index_put_impl_:
    like: putting
    call: torch.ops.aten._index_put_impl_
    dtypes: float32
    forms: function
    differentiable: false
    from_tier: ci
    args: {input: {written: true}, accumulate: true, unsafe: [true, false]}

  _unsafe_masked_index:
    like: subscript
    call: torch.ops.aten._unsafe_masked_index
    dtypes: [float32, int64]
    args:
      input: {shape: [N, M]}
      mask: {shape: [I, M], dtype: bool}
      indices: [[{shape: [I], index: N}]]
      fill: {number: [ordinary, zero]}

  _unsafe_masked_index_put_accumulate:
    like: _unsafe_masked_index
    call: torch.ops.aten._unsafe_masked_index_put_accumulate
    compare: accumulating
    signed_zeros: false
    args:
      fill: {shape: [I, M]}

  unravel_index:
    dtypes: integers
    compare: exact
    args:
      indices: {shape: any, within: [0, 59]}
      shape: [[3, 4, 5], [60], [2, 1, 30]]
