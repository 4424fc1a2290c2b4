version: 2
templates:
  # A view runs no kernel, so one dtype of each width will do.
  strided: {like: movement, strides: promised, dtypes: [float32, float16, int8, complex]}
  attribute: {like: strided, forms: method}

  # Laid over a view, gives its `_copy` twin.
  copied:
    dtypes: [floats, int64, int8, bool, complex]
    forms: [function, out]
    strides: null

  ranked: {require: [len(input) > 0]}

  # Each piece is a result, so their number is kept small.
  pieces:
    like: [strided, ranked]
    positional: 2

  reshaping:
    positional: 2
    args:
      shape:
        - {value: "S[::-1]", label: reversed}
        - {value: "[numel(S)]", label: flat}
        - {value: "(1,) + S + (1,)", label: padded}
        - {value: "[-1, S[-1]]", label: inferred}
    require: [numel(S) > 0 or -1 not in shape]
    errors:
      other-count: {shape: [[7, 7]], message: is invalid for input of size}

  window:
    positional: all
    sizes: {M: [3, 1, 0], N: [4, 1]}
    args:
      input: {shape: [2 * M * N + 8], layout: contiguous}
      size: [[M, N]]
      stride: [[N, 1], [1, M], [2 * N, 2], [1, 1], [0, 1]]
      storage_offset: [default, 3]

ops:
  view:
    like: [attribute, reshaping]
    variants:
      shape: {args: {input: {layout: [contiguous, offset]}}}
      strided:
        dtypes: float32
        args:
          shape: [{value: "(1,) + S + (1,)", label: padded}, {value: "S[:-1] + (1, S[-1])", label: split}]
      dtype:
        dtypes: [float32, int32]
        differentiable: false
        sizes: {B: batch, N: [3, 1]}
        require: null
        errors: {other-count: null}
        args:
          input: {shape: [B, 2 * N], layout: [contiguous, offset]}
          shape: [torch.int32, torch.int16, torch.uint8]

  view_copy: {like: [strided, reshaping, copied]}
  reshape: {like: [strided, reshaping], dtypes: all}

  view_as:
    like: attribute
    args:
      input: {layout: [contiguous, offset]}
      other: {shape: "S[::-1]", values: ordinary, dtype: same, grad: false}

  reshape_as: {like: view_as, args: {input: {layout: null}}}

  _reshape_alias:
    like: strided
    call: torch.ops.aten._reshape_alias
    unplanned: {when: backward and numel(size) != numel(S), reason: The derivative needs every element of the input.}
    forms: function
    args:
      input: {layout: [contiguous, offset]}
      size: [[numel(S)], {value: [numel(S) // 2, 2], label: pairs}]
      stride: "[2, 1][-len(size):]"

  flatten:
    like: strided
    require:
      - start_dim == 0 or len(S) > 1
      - "start_dim % max(len(S), 1) <= end_dim % max(len(S), 1)"
    args:
      start_dim: [0, 1, -2]
      end_dim: {dim_of: input}

  unflatten:
    like: strided
    sizes: {A: [2, 1], B: [3, 1], C: batch}
    args:
      input: {shape: ["[A * B] if dim == 0 else C", "C if dim == 0 else [A * B]"]}
      dim: [-1, 0]
      sizes: [[A, B], [-1, B], [A, 1, B]]

  ravel: {like: strided}
  alias_copy: {like: [strided, copied]}
  detach: {like: strided, differentiable: false}
  atleast_1d: {like: strided, forms: function}
  atleast_2d: {like: atleast_1d}
  atleast_3d: {like: atleast_1d}

  squeeze:
    like: strided
    sizes: {S: [thin, column, single, scalar, 3d, hollow, [1, 2, 1, 3, 1]]}
    args:
      dim: [default, {dim_of: input}, {dims_of: input}]

  squeeze_copy: {like: [squeeze, copied]}

  unsqueeze:
    like: strided
    args:
      dim: {dim_of: input, extra: 1}
    errors:
      no-such-dim: {dim: 9, raises: index}

  unsqueeze_copy: {like: [unsqueeze, copied]}

  transpose:
    aliases: [swapdims, swapaxes]
    like: strided
    args:
      dim0: [0, -1]
      dim1: {dim_of: input}

  transpose_copy: {like: [transpose, copied]}

  t: {like: strided, sizes: {S: [2d, 1d, scalar, no_rows]}, require: [len(input) <= 2]}
  t_copy: {like: [t, copied]}
  T: {like: attribute, sizes: {S: [2d, no_rows, square]}, require: [len(input) == 2]}
  H: {like: T}
  mT: {like: attribute, require: [len(input) >= 2]}
  mH: {like: mT, aliases: [adjoint]}

  permute:
    like: strided
    args:
      dims:
        - {value: "range(1, len(S)) + range(len(S))[:1]", label: rotated}
        - {value: "range(len(S))[::-1]", label: reversed}
        - {value: "range(-len(S), 0)", label: unchanged}
    errors:
      repeated-dim: {dims: [[0, 0, 1]]}

  permute_copy: {like: [permute, copied]}

  movedim:
    aliases: [moveaxis]
    like: strided
    args:
      source: {dim_of: input}
      destination: [0, -1]

  expand:
    like: attribute
    positional: 2
    sizes: {S: [thin, column, single, scalar, 2d, no_rows], N: [4, 1, 0]}
    cost: numel(S) * N
    args:
      size:
        - {value: "(N,) + S", label: leading}
        - {value: "put(S, -2, N) if S[-2] == 1 else put(S, 0, N if S[0] == 1 else -1)", label: inner}
        - {value: "(N,) + (-1,) * len(S)", label: kept}
    errors:
      not-one: {size: [[4, 1, 5]], message: must match the existing size}

  expand_copy: {like: [expand, copied]}
  broadcast_to: {like: expand, forms: [function, method]}

  expand_as:
    like: attribute
    args:
      input: {accepts: broadcast}
      other: {shape: [2, S], values: ordinary, dtype: same, grad: false}

  broadcast_tensors:
    like: strided
    forms: function
    positional: all
    args:
      input: {accepts: broadcast}
      other: {shape: [2, S], accepts: broadcast}

  meshgrid:
    dtypes: [float32, int8]
    compare: exact
    sizes: {M: [3, 1, 0], N: [4, 1]}
    cost: 4 * M * N
    args:
      tensors:
        - {value: [{shape: [M], dtype: same}, {shape: [N], dtype: same}], label: two}
        - {value: [{shape: [M], dtype: same}, {shape: scalar, dtype: same}, {shape: [2], dtype: same}], label: three}
      indexing: [ij, xy]

  select:
    like: [strided, ranked]
    require: ["-size(S, dim) <= index < size(S, dim)"]
    args:
      dim: {dim_of: input}
      index: [1, 0, -1]
    errors:
      bad-index: {index: 5, raises: index}

  select_copy: {like: [select, copied], require: [not (complex and backward)]}

  narrow:
    like: [strided, ranked]
    require: ["abs(start) <= size(S, dim)", "0 <= length <= (size(S, dim) - start if start >= 0 else -start)"]
    args:
      dim: {dim_of: input}
      start: [1, 0, -2]
      length: [{value: "size(S, dim) - 2", label: most}, 1, 0]
    errors:
      too-long: {length: 9}

  narrow_copy:
    like: [narrow, copied]
    forms: [function, method]  # with_destination.yaml has out=
    # On every device, torch's gradient takes the end of a negative range, 0, for the first element.
    require: [start >= 0 or start + length < 0 or not backward]

  slice:
    like: [strided, ranked]
    call: torch.ops.aten.slice.Tensor
    forms: function
    args:
      dim: {dim_of: input}
      start: [1, null, -2]
      end: [null, -1, 2**62, 0]
      step: [1, 2, 3]

  slice_copy: {like: [slice, copied], call: torch.slice_copy, require: [not (complex and backward)]}

  diagonal:
    like: strided
    require: [len(input) > 1, dim1 % len(input) != dim2 % len(input)]
    args:
      offset: [0, 1, -2, 9]
      dim1: [0, -1]
      dim2: {dim_of: input}

  diagonal_copy: {like: [diagonal, copied]}

  unfold:
    like: attribute
    dtypes: all
    require: ["size <= size(S, dimension)"]
    cost: numel(S) * size
    grows: {size: 4097, step: 4097}
    args:
      dimension: {dim_of: input}
      size: [3, 1, 0, 2]
      step: [1, 2, 4]
    errors:
      too-long: {size: 6}

  unfold_copy: {like: [unfold, copied]}

  as_strided:
    like: [strided, window]
    variants:
      whole:
        errors:
          past-the-storage: {storage_offset: 10**6}
      partial_views: {args: {input: {layout: [offset, stepped]}, storage_offset: default, stride: [[2 * N, 2]]}}

  as_strided_copy: {like: [strided, window, copied], strides: read}

  as_strided_scatter:
    like: [movement, window]
    strides: read
    unplanned:
      when: stride[0] == stride[1] > 0 and M > 1 and N > 1
      reason: Elements of src that share a place are written in no stated order.
    args:
      input: {dtype: same}
      src: {shape: [M, N], dtype: same}
      size: [[M, N]]
      stride: [[N, 1], [1, M], [2 * N, 2]]
      storage_offset: [default, 3]

  split:
    like: pieces
    args:
      split_size:
        - {value: "size(S, dim) // 3 + 1", label: thirds}
        - {value: "size(S, dim) + 1", label: whole}
        - {value: "[1, 0, size(S, dim) - 1]", label: listed}
      dim: {dim_of: input}
    require: ["size(S, dim) > 0"]

  unsafe_split: {like: split, args: {split_size: [{value: "size(S, dim) // 3 + 1", label: thirds}]}}

  split_with_sizes:
    like: split
    args:
      split_size: [{value: "[1, 0, size(S, dim) - 1]", label: listed}]
    errors:
      other-sum: {split_size: [[1, 1]]}

  split_with_sizes_copy: {like: [split_with_sizes, copied], forms: function}

  chunk:
    like: pieces
    args:
      chunks: [2, 1, 3, 9]
      dim: {dim_of: input}

  unsafe_chunk: {like: chunk}

  tensor_split:
    like: pieces
    args:
      sections: [2, 7, [1, 3], [3, 1, 9], {shape: [2], data: [1, 3], dtype: int64, host: true, layout: contiguous}]
      dim: {dim_of: input}

  hsplit: {like: pieces, args: {sections: [[1, 3], [2], 1]}}
  vsplit: {like: hsplit, require: [len(input) > 1]}
  dsplit: {like: hsplit, require: [len(input) > 2]}

  unbind:
    like: [strided, ranked]
    require: ["0 < size(S, dim) <= 65"]
    args:
      dim: {dim_of: input}

  unbind_copy: {like: [unbind, copied], forms: function}

  conj: {like: strided}
  resolve_conj: {like: strided}
  resolve_neg: {like: strided}
  real: {like: strided, forms: function}
  imag: {like: real, dtypes: [complex64, complex32]}

  # Torch refuses a lazy conjugate here.
  view_as_real:
    like: imag
    strides: null
    args:
      input: {layout: [contiguous, offset, transposed, stepped, narrowed, channels_last, expanded]}

  view_as_complex:
    like: real
    dtypes: [float32, float16]
    args:
      input: {shape: [S, 2], layout: contiguous}
    errors:
      no-pairs: {input: {shape: [4, 3]}}

  set_:
    like: strided
    call: mpsdiff.rebound
    forms: function
    differentiable: false
    args:
      input: {grad: false}
      source: [tensor, storage, window, nothing]

  is_set_to:
    like: attribute
    differentiable: false
    args:
      tensor: {shape: any}
