version: 2
templates:
  product:
    dtypes: [floats, integers, complex]
    forms: [function, method, out]
    positional: 2
    sizes: {B: [2, 1, 0], M: [4, 1, 0], K: [5, 1, 0], N: [3, 1, 0]}

  minor_product: {like: product, dtypes: [floats, int64, complex]}

  # beta * input + alpha * product. With beta=0 a NaN in `input` must vanish.
  scaled_product:
    like: product
    forms: [function, method, inplace, out]
    positional: 3

  quantized_product:
    positional: all
    differentiable: false
    skip: [autocast]

ops:
  mm:
    like: product
    cost: M * N
    args:
      input: {shape: [M, K]}
      mat2: {shape: [K, N]}
    errors:
      inner-mismatch: {mat2: {shape: [K + 1, N]}}
      not-a-matrix: {input: {shape: [K]}}
    kernels: {"*mm *mm_ *matmul* einsum": {tf32: cublas}}

  bmm:
    like: product
    cost: B * M * N
    args:
      input: {shape: [B, M, K]}
      mat2: {shape: [B, K, N]}
    errors:
      inner-mismatch: {mat2: {shape: [B, K + 1, N]}}
      batch-mismatch: {mat2: {shape: [B + 1, K, N]}}

  matmul:
    like: product
    aliases: [linalg.matmul]
    operator: matmul
    sizes: {B: [[2], [], [2, 3], [1], [0], [2, 1, 3], [2, 1, 2, 3]]}
    cost: numel(B) * M * N
    args:
      input: [{shape: [B, M, K]}, {shape: [M, K]}, {shape: [K]}, {shape: [3, "[1] * len(B)", M, K], label: broadcast}]
      other: [{shape: [B, K, N]}, {shape: [K, N]}, {shape: [K]}, {shape: [1, K, N]}]
    errors:
      inner-mismatch: {other: {shape: [K + 1, N]}}
      scalar: {other: {shape: scalar}}

  __rmatmul__:
    like: minor_product
    forms: method
    sizes: {B: [[2], []]}
    cost: numel(B) * M * N
    args:
      input: {shape: [B, K, N]}
      other: [{shape: [M, K]}, {shape: [K]}]

  mv:
    like: product
    args:
      input: {shape: [M, K]}
      vec: {shape: [K]}
    errors:
      inner-mismatch: {vec: {shape: [K + 1]}}

  dot:
    like: product
    args:
      input: {shape: [K]}
      tensor: {shape: [K]}
    errors:
      lengths-differ: {tensor: {shape: [K + 1]}}
      not-a-vector: {input: {shape: [1, K]}}

  vdot:
    like: minor_product
    args:
      input: {shape: [K]}
      other: {shape: [K]}
    errors:
      lengths-differ: {other: {shape: [K + 1]}}

  inner:
    like: minor_product
    sizes: {P: [[4], [], [2, 3], [0]], Q: [[3], [], [2, 2]]}
    cost: numel(P) * numel(Q) * (1 if other else K)
    args:
      input: {shape: [P, K]}
      other: [{shape: [Q, K]}, {shape: scalar}]

  outer:
    like: product
    aliases: [ger]
    dtypes: all
    compare: elementwise
    promotes: true
    cost: M * N
    args:
      input: {shape: [M]}
      vec2: {shape: [N]}

  kron:
    like: product
    dtypes: [floats, int64, bool, complex]
    compare: elementwise
    promotes: true
    sizes: {P: [[2, 3], [4], [], [2, 1, 3], [0, 2]], Q: [[4, 2], [3], [], [2, 2, 2]]}
    cost: numel(P) * numel(Q)
    args:
      input: {shape: P}
      other: {shape: Q}

  addmm:
    like: scaled_product
    cost: M * N
    args:
      input: {shape: [M, N], accepts: broadcast}
      mat1:
        shape: [M, K]
        avoid: &skipped
          values: nonfinite
          when: alpha == 0
          reason: BLAS may skip the factors, or multiply their product by zero.
      mat2: {shape: [K, N], avoid: *skipped}
      beta: &scale [default, {number: [zero, ordinary, negative]}]
      alpha: *scale
    errors:
      inner-mismatch: {mat2: {shape: [K + 1, N]}}
      no-broadcast: {input: {shape: [M, N + 1]}}

  addmv:
    like: scaled_product
    unplanned:
      when: alpha == 0 and beta == 0 and mat.dtype == torch.bfloat16 and M * K > 4096
      reason: &unwritten The CPU hands so large a product to oneDNN, which then leaves the result as uninitialised memory.
    args:
      input: {shape: [M], accepts: broadcast}
      mat: {shape: [M, K], avoid: *skipped}
      vec: {shape: [K], avoid: *skipped}
      beta: *scale
      alpha: *scale
    errors:
      inner-mismatch: {vec: {shape: [K + 1]}}
    variants:
      terms:
        require: K > 0
        unplanned: {when: "M == 0 and input.shape != [M]", reason: The CPU gives an empty product the input's shape.}
        examples:
          # With a NaN in every operand, the one in the vector spoils the whole result.
          nan-matrix: {mat: {values: nan}, at: {check: forward}}
      # With no terms, the CPU does not broadcast the input to the result's shape: see with_reference.yaml.
      no-terms: {sizes: {K: {choices: [0], max: 0}}, args: {input: {accepts: null}}, errors: null}

  addr:
    like: scaled_product
    dtypes: all
    promotes: true
    cost: M * N
    unplanned:
      when: form == 'inplace' and input.shape != [M, N]
      reason: >-
        The CPU refuses only if `result` and `self` are one C++ reference, and else resizes the input.
        Which it is depends on how the call was dispatched.
    args:
      input: {shape: [M, N], accepts: broadcast}
      vec1: {shape: [M], avoid: *skipped}
      vec2: {shape: [N], avoid: *skipped}
      beta: *scale
      alpha: *scale

  baddbmm:
    like: scaled_product
    cost: B * M * N
    unplanned:
      when: alpha == 0 and beta == 0 and batch1.dtype == torch.bfloat16 and B * M * K * N > 4096
      reason: *unwritten
    args:
      input: {shape: [B, M, N], accepts: broadcast}
      batch1: {shape: [B, M, K], avoid: *skipped}
      batch2: {shape: [B, K, N], avoid: *skipped}
      beta: *scale
      alpha: *scale
    errors:
      batch-mismatch: {batch2: {shape: [B + 1, K, N]}}

  addbmm:
    like: scaled_product
    dtypes: [floats, int64, int32, complex]
    sizes: {B: {choices: [2, 1, 0], max: 1025}}
    cost: B * M * N
    args:
      input: {shape: [M, N], accepts: broadcast}
      batch1: {shape: [B, M, K], avoid: *skipped}
      batch2: {shape: [B, K, N], avoid: *skipped}
      beta: *scale
      alpha: *scale
    errors:
      batch-mismatch: {batch2: {shape: [B + 1, K, N]}}

  einsum:
    like: minor_product
    forms: function
    positional: all
    cost: B * M * N
    variants:
      pair:
        args:
          equation:
            - {text: "bmk,bkn->bmn", label: bmm}
            - {text: "bmk,bkn->nmb", label: permuted}
            - {text: "...mk,...kn", label: ellipsis}
            - {text: "bmk,bkn->mn", label: two-sums}
            - {text: "bmk,bkn->bmkn", label: no-sum}
            - {text: "bmk,bkn->", label: total}
          first: {shape: [B, M, K]}
          second: [{shape: [B, K, N]}, {shape: [1, K, N]}]
        avoid:
          values: [infinite, masked, special]
          when: equation in ['bmk,bkn->mn', 'bmk,bkn->']
          reason: A dimension may be summed before the product or after it, which decides if infinities cancel.
        cost: B * M * N * (K if equation == 'bmk,bkn->bmkn' else 1)
        errors:
          inner-mismatch: {second: {shape: [B, K + 1, N]}}
      single:
        from_tier: ci
        cost: null
        args:
          equation: [{text: "bii->bi", label: diagonal}, {text: "bii", label: trace}, {text: "bij->ji", label: sum}]
          first: {shape: [B, K, K]}
      heads:
        from_tier: ci
        avoid:
          values: [infinite, masked, special]
          reason: The order of the products is free, and decides if infinities cancel.
        cost: B * M * N * 36
        args:
          equation: {text: "bhgwmk,bhgwnk,hn->bwghmn"}
          first: {shape: [B, 3, 2, 2, M, K]}
          second: {shape: [B, 3, 2, 2, N, K]}
          third: {shape: [3, N]}

  tensordot:
    like: minor_product
    forms: [function, out]
    cost: M * N * (B * B * K * K if dims == 0 else B * B if dims == 1 else 1)
    args:
      a: {shape: [M, B, K]}
      b: {shape: ["[K, B] if dims in [1, [[2, 1], [0, 1]]] else [B, K]", N]}
      dims: [2, 1, 0, {value: [[2, 1], [0, 1]], label: crossed}]

  linalg.multi_dot:
    like: minor_product
    forms: [function, out]
    avoid:
      - values: [infinite, masked, special]
        when: len(tensors) > 2
        reason: The order of the products is free, and decides if infinities cancel.
      - values: [large, shifted]
        when: len(tensors) > 2 and dtype == torch.float16
        reason: The order of the products is free, and decides if one of them overflows.
    cost: M * N + K * B
    args:
      tensors:
        - {label: three, value: [{shape: [M, K]}, {shape: [K, N]}, {shape: [N, B]}]}
        - {label: two, value: [{shape: [M, K]}, {shape: [K, N]}]}
        - {label: vectors, value: [{shape: [K]}, {shape: [K, N]}, {shape: [N, M]}, {shape: [M]}]}

  linalg.vecdot:
    dtypes: [floats, complex]
    forms: [function, out]
    positional: 2
    require: [len(S) > 0, len(S) > 1 or y == S]
    args:
      x: {shape: any}
      y: [{shape: any}, {shape: "put(S, 0, 1)", label: broadcast}]
      dim: {dim_of: x}

  nn.functional.linear:
    aliases: [nn.Linear]
    dtypes: [floats, int64, int32, complex]
    forms: [function, out]
    positional: 2
    sizes:
      B: [[2], [], [2, 3], [1], [0], [2, 1, 3]]
      M: [[4], [], [1], [0]]
      K: [5, 1, 0]
      N: [3, 1, 0]
    cost: numel(B) * numel(M) * N
    variants:
      batched:
        args:
          input: {shape: [B, M, K]}
          weight: [{shape: [N, K]}, {shape: [K]}]
          bias: [{shape: ["weight[:-1]"], label: vector}, null]
        require: ["bias is None or len(weight) == 2"]
        errors:
          wrong-features: {weight: {shape: [N, K + 1]}}
          wrong-bias: {bias: {shape: [N + 1]}}
      matrix:
        dtypes: floats
        cost: numel(M) * N
        args:
          input: {shape: [M, K]}
          weight: {shape: [N, K]}
          bias: [null, {shape: [N]}, {shape: scalar}, {shape: [1]}]
    kernels:
      linear.default: {whole: true, autocast: lowers}
      linear_backward.default: {reference: mpsdiff.linear_backward_twin, capture: false}
      linear linear_backward bilinear _trilinear _compute_linear_combination: {tf32: cublas}

  nn.functional.bilinear:
    aliases: [nn.Bilinear]
    positional: 3
    avoid:
      - values: [infinite, masked, special]
        reason: The order of the products is free, and decides if infinities cancel.
      - values: [large, shifted]
        when: dtype == torch.float16
        reason: The order of the products is free, and decides if one of them overflows.
    sizes: {B: batch, M: [4, 1], K: [5, 1], N: {choices: [3, 1], max: 257}}
    cost: numel(B) * M * K * N // 4
    args:
      input1: {shape: [B, M]}
      input2: {shape: [B, K]}
      weight: {shape: [N, M, K]}
      bias: [{shape: [N]}, null]

  _weight_int8pack_mm:
    like: quantized_product
    reference: mpsdiff.scaled_product
    sizes: {M: [3, 1, 4, 32], K: [64, 32, 96], N: [32, 64, 96]}
    require: [K % 32 == 0, N % 32 == 0]
    cost: M * N
    args:
      input: {shape: [M, K], layout: [contiguous]}
      weight: {shape: [N, K], dtype: int8, range: [-128, 127], layout: [contiguous, offset]}
      scales: {shape: [N], range: [0.001, 0.02], values: ordinary, layout: [contiguous, offset]}

  _weight_int4pack_mm:
    like: quantized_product
    aliases: [_convert_weight_to_int4pack]
    call: mpsdiff.int4_product
    reference: mpsdiff.dequantized_product
    optional: true  # a backend chooses the dtypes that it packs for: CUDA takes bfloat16 alone
    avoid:
      values: [infinite, masked, special, shifted]
      reason: A kernel may sum over the weights and over their zero points apart, and then the two sums cancel.
    sizes: {M: [3, 1, 4, 32], K: [256, 512], N: [32, 64, 96]}
    require: [K % 256 == 0, N % 32 == 0]
    cost: M * N
    args:
      input: {shape: [M, K], layout: [contiguous]}
      weight: {shape: [N, K], dtype: int32, within: [0, 15], layout: [contiguous]}
      scales_and_zeros: {shape: [K // group_size, N, 2], range: [-0.1, 0.1], values: ordinary, layout: [contiguous]}
      group_size: [32, 64, 128, 256]
      inner_k_tiles: [2, 4, 8]
