version: 2
templates:
  joining:
    dtypes: all
    compare: exact
    signed_zeros: true
    promotes: true
    forms: [function, out]

  piling:
    like: joining
    dtypes: [float32, float16, int64, bool, complex]
    args:
      tensors:
        - {value: [{shape: S}, {shape: S}], label: two}
        - {value: [{shape: S}], label: one}

  triangle:
    like: movement
    forms: [function, method, inplace, out]
    sizes: {B: batch, M: [4, 1, 0], N: [5, 1, 3]}
    grows: {diagonal: 70000}
    args:
      input: {shape: [B, M, N]}
      diagonal: [0, 1, -1, 3, -9, 2**33]
    errors:
      vector: {input: {shape: [3]}}

  # Copies a source into a part of the input.
  embedding_part:
    like: movement
    positional: 2
    require: [len(input) > 0]

ops:
  cat:
    like: joining
    aliases: [concat, concatenate]
    sizes: {A: [2, 1, 0]}
    require: [len(S) > 0]
    args:
      tensors:
        - {value: [{shape: S}, {shape: "put(S, dim, A)"}], label: two}
        - {value: [{shape: S}], label: one}
        - {value: [{shape: "put(S, dim, A)"}, {shape: S}, {shape: "put(S, dim, 0)"}, {shape: S}], label: four}
        - {value: [{shape: [0]}, {shape: S}], label: after-empty-vector}
      dim: {dim_of: S}
    errors:
      other-sizes: {tensors: [[{shape: [2, 3]}, {shape: [3, 3]}]], message: Sizes of tensors must match}
      scalars: {tensors: [[{shape: scalar}, {shape: scalar}]]}
      no-such-dim: {tensors: [[{shape: S}]], dim: 9, raises: index}
    examples:
      sliced-then-unsqueezed:
        link: https://github.com/pytorch/pytorch/pull/91071
        tensors: [[{shape: [2, 1], strides: [1, 1]}, {shape: [2, 1], strides: [1, 1], offset: 2}]]

  stack:
    like: joining
    args:
      tensors:
        - {value: [{shape: S}, {shape: S}], label: two}
        - {value: [{shape: S}], label: one}
        - {value: [{shape: S}, {shape: S}, {shape: S}], label: three}
      dim: {dim_of: S, extra: 1}
    errors:
      other-sizes: {tensors: [[{shape: [2, 3]}, {shape: [3, 3]}]], message: equal size}
    examples:
      halves-of-a-vector:
        link: https://github.com/pytorch/pytorch/pull/91071
        tensors: [[{shape: [2]}, {shape: [2], strides: [1], offset: 2}]]

  roll:
    like: movement
    sizes: {Shift: [2, 0, 11]}
    require: [len(input) > 0 or dims is None]
    args:
      shifts:
        - {value: "Shift if dims is None or dims in range(-6, 6) else [Shift, -1, 3][:len(dims)]", label: forward}
        - {value: "-Shift if dims is None or dims in range(-6, 6) else [-Shift, 7, 0][:len(dims)]", label: back}
      dims: [{dim_of: input}, {dims_of: input}, default, [0, 0]]
    errors:
      unpaired: {shifts: [[1, 2]], dims: 0, message: shifts and dimensions must align}
    examples:
      vector: {link: "https://github.com/pytorch/pytorch/pull/95168", sizes: {S: [[4]], Shift: 1}, dims: default}

  # As many tensors as the input has rows, each a view with an offset of its own.
  stack_of_rows:
    like: movement
    call: mpsdiff.restacked
    forms: function
    dtypes: [float32, float16, int8]
    sizes: {Count: {choices: [5, 1], max: 1025}, R: [[3, 4], [3], []]}
    args:
      input: {shape: [Count, R]}
      dim: {dim_of: input}

  hstack: {like: piling}
  vstack: {like: piling, aliases: [row_stack]}
  dstack: {like: piling}
  column_stack: {like: piling}

  _chunk_cat:
    like: piling
    promotes: false
    differentiable: false
    require: [numel(S) > 0, dim < len(S)]
    args:
      tensors: [{value: [{shape: S, dtype: same}, {shape: S, dtype: same}], label: two}]
      dim: [0, 1]
      num_chunks: [2, 1, 5]

  block_diag:
    like: movement
    forms: function
    promotes: true
    positional: all
    sizes: {M: [3, 1, 0], N: [2, 1]}
    args:
      input: {shape: [M, N]}
      second: [{shape: [2, 4]}, {shape: [3]}, {shape: scalar}]

  cartesian_prod:
    like: block_diag
    promotes: false
    cost: 2 * M * N
    args:
      input: {shape: [M], dtype: same}
      second: [{shape: [N], dtype: same}, default]

  combinations:
    like: movement
    forms: function
    sizes: {N: {choices: [5, 1, 0], max: 65}}
    args:
      input: {shape: [N]}
      r: [2, 1, 3]
      with_replacement: [false, true]

  flip:
    like: movement
    positional: 2
    args:
      dims: [[-1], [0], {dims_of: input}, []]
    errors:
      repeated-dim: {dims: [[0, 0]], message: appears multiple times}

  fliplr: {like: movement, require: [len(input) > 1]}
  flipud: {like: movement, require: [len(input) > 0]}

  rot90:
    like: movement
    require: [len(input) > 1]
    args:
      k: [1, 2, 3, 0, -1, 6]
      dims: [[0, 1], [-1, 0], [-2, -1]]

  repeat:
    like: movement
    forms: method
    positional: 2
    sizes: {R: [2, 1, 0]}
    cost: 3 * numel(S) * R
    args:
      repeats:
        - {value: "put((1,) * len(S), -1, R)", label: last}
        - {value: "put((1,) * len(S), 0, R)", label: first}
        - {value: "(R,) + (1,) * len(S)", label: leading}
        - {value: "(1, R) + put((1,) * len(S), -1, 3)", label: several}
    errors:
      too-few: {repeats: [[2]]}

  tile:
    like: movement
    sizes: {R: [2, 1, 0]}
    cost: 3 * numel(S) * R
    args:
      dims: [[R], [R, 1], [3, 1, 1, 1, R], []]

  repeat_interleave:
    like: movement
    positional: 2
    sizes: {R: [2, 1, 0]}
    cost: numel(S) * R
    require: [len(input) > 0 or dim is None]
    variants:
      number:
        args:
          repeats: R
          dim: [{dim_of: input}, null]
          output_size: [default, {value: "R * (numel(S) if dim is None else S[dim])", label: stated}]
      tensor:
        args:
          repeats:
            - {shape: ["numel(S) if dim is None else S[dim]"], within: [0, R], dtype: [int64, int32], label: each}
            - {shape: [1], within: [R, R], dtype: [int64, int32], label: one}
            - {shape: scalar, within: [R, R], dtype: [int64, int32], label: scalar}
          dim: [{dim_of: input}, null]
          output_size: [default, {value: "R * (numel(S) if dim is None else S[dim])", label: stated}]
        require: [output_size is None or len(repeats) == 0]
        errors:
          wrong-output-size: {repeats: {shape: [5], data: [2], dtype: int64}, output_size: 11}
          negative: {repeats: {shape: [5], data: [1, -1], dtype: int64}}
          other-length: {repeats: {shape: [3], data: [1], dtype: int64}}
      positions:
        dtypes: [int64, int32]
        forms: function
        sizes: {N: [7, 1, 0]}
        cost: N * R
        require: null
        args:
          input: {shape: [N], within: [0, R]}

  tril: {like: triangle}
  triu: {like: triangle}

  diag:
    like: movement
    forms: [function, method, out]
    sizes: {M: [4, 1, 0], N: [5, 1]}
    cost: M * M if len(input) == 1 else M * N
    args:
      input: [{shape: [M, N], label: matrix}, {shape: [M], label: vector}]
      diagonal: [0, 1, -2, 9]

  diagflat:
    like: movement
    sizes: {S: [[2, 3], 1d, scalar, empty]}
    cost: numel(S) ** 2
    args:
      offset: [0, 1, -2]

  diag_embed:
    like: movement
    sizes: {B: batch, N: [4, 1, 0]}
    cost: max(numel(B), 1) * (N + 2) ** 2
    require: [dim1 % (len(B) + 2) != dim2 % (len(B) + 2)]
    args:
      input: {shape: [B, N]}
      offset: [0, 1, -2]
      dim1: [-2, 0, -1]
      dim2: [-1, 0, 1]

  fill_diagonal_:
    like: movement
    forms: method
    differentiable: false
    sizes: {M: [7, 1, 3], N: [3, 1]}
    args:
      input: {shape: [M, N], written: true}
      fill_value: {number: moderate}
      wrap: [false, true]

  diagonal_scatter:
    like: embedding_part
    sizes: {B: batch, M: [4, 1], N: [5, 1]}
    args:
      input: {shape: [B, M, N]}
      src: {shape: [B, "max(min(M + min(offset, 0), N - max(offset, 0)), 0)"]}
      offset: [0, 1, -2]
      dim1: -2
      dim2: -1

  select_scatter:
    like: embedding_part
    require: ["-size(S, dim) <= index < size(S, dim)", not (complex and backward)]
    args:
      src: {shape: "drop(S, dim)"}
      dim: {dim_of: input}
      index: [1, 0, -1]

  slice_scatter:
    like: embedding_part
    require: [not (complex and backward)]
    args:
      src: {shape: "put(S, dim, max((S[dim] + (0 if end is None else end) - start + step - 1) // step, 0))"}
      dim: {dim_of: input}
      start: [1, 0]
      end: [null, -1]
      step: [1, 2, 3]
