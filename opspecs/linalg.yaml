version: 2
templates:
  matrices:
    dtypes: [float32, complex]
    forms: [function, out]
    skip: [autocast]
    sizes: {B: batch, N: {choices: [4, 1, 2, 0], max: 1025}, K: {choices: [3, 1, 0], max: 131073}}
    cost: numel(B) * (N * N + 16)

  square:
    like: matrices
    args:
      A: {shape: [B, N, N], values: [invertible, dominant]}
    errors:
      not-square: {A: {shape: [3, 4]}}

  inverting:
    like: square
    errors:
      singular: {A: {values: singular}, raises: linalg}

  # X is the excess of the longer side.
  oblong:
    like: matrices
    sizes: {X: [2, 0]}
    cost: numel(B) * (N + X) * (N + 4)
    args:
      A:
        - {shape: [B, N + X, N], values: [invertible, dominant], label: tall}
        - {shape: [B, N, N + X], values: [invertible, dominant], label: wide}

  # For iterative methods, which cost many times a factorization.
  iterative:
    normwise: true
    sizes: {N: {choices: [4, 1, 2, 0], max: 257}}
    cost: numel(B) * (numel(A[-2:]) * 4 + 128)

  # Its gradient goes through a square matrix of the longer side.
  pseudo_inverse:
    unplanned: {when: backward and numel(B) * (N + X) ** 2 > 2 ** 24, reason: That matrix would take gigabytes.}
    like: [oblong, iterative]
    cost: numel(B) * (numel(A[-2:]) * 4 + 128 + ((N + X) ** 2 if backward else 0))

  cholesky:
    like: matrices
    args:
      A:
        - {shape: [B, N, N], values: positive_definite}
        - {shape: [B, N, N], values: dominant, dtype: real, label: one-triangle}  # the other must not be read
      upper: [false, true]
    errors:
      indefinite: {A: {values: symmetric}, raises: linalg}

  hermitian:
    tolerance: {times: 4, reason: Jacobi sweeps round each entry of a large matrix many more times than QR steps do.}
    like: [matrices, iterative]
    args:
      A: {shape: [B, N, N], values: [symmetric, positive_definite]}
      UPLO: [{text: L}, {text: U}]
  one_triangle:
    dtypes: float32
    unplanned: &forward_only
      when: check != 'forward'
      reason: The variant is about the forward result, and the op's main variant has the other checks.
    args: {A: {values: dominant}}

  solving:
    like: matrices
    positional: 2
    cost: numel(B) * (N * N + 16)

  system:
    like: solving
    args:
      A: [{shape: [B, N, N], values: [invertible, dominant]}, {shape: [N, N], values: invertible}]
      other:
        - shape: [B, "[N, K] if left else [K, N]"]
          label: matrices
          avoid: &eliminated
            values: [infinite, masked, special]
            reason: Whether infinities cancel to NaN depends on the order of the eliminations.
        - {shape: ["[N, K] if left else [K, N]"], avoid: *eliminated, label: matrix}
        - {shape: [N], avoid: *eliminated, label: vector}
        - {shape: ["A[:-1]"], avoid: *eliminated, label: vectors}
        - {shape: [3, "[1] * len(B)", "[N, K] if left else [K, N]"], avoid: *eliminated, label: crossed}
      left: [true, false]
    require: ["left or len(other) > 1 and other != A[:-1]"]

  # An `_ex` function reports where it gave up, and raises only on request.
  reporting:
    args:
      check_errors: [false, true]
  failing:
    call: mpsdiff.failure_info
    dtypes: [float32, complex]
    compare: exact
    differentiable: false
    unplanned: *forward_only
    sizes: {B: batch, N: {choices: [4, 1], max: 257}}
    cost: numel(B) * (N * N + 16)
    args:
      A: {shape: [B, N, N], values: singular}

  reflectors:
    like: matrices
    positional: all
    sizes: {N: {choices: [4, 2], max: 129}, X: {choices: [2, 0], max: 129}, R: {choices: [0, 1], max: 0}}
    cost: numel(B) * (N + X) ** 2 * (4 + N // 4)
    args:
      input: {shape: [B, N + X, N], values: dominant}
      tau: {shape: [B, N - R], range: [1.3, 1.7], values: ordinary}

  low_rank:  # at full rank, the random projection loses nothing
    dtypes: float32
    property: svd_v
    differentiable: false
    tolerance: &swept {times: 3, reason: Jacobi sweeps round each entry many more times than bidiagonalization. Close singular values take the most sweeps.}
    skip: [autocast, deterministic, outside]  # below full rank, the result is random
    sizes: {B: [[2], []], N: {choices: [4, 2], max: 65}}
    cost: numel(B) * N * N * 64
    args:
      A: {shape: [B, N + 2, N], values: invertible}
      q: N

ops:
  linalg.inv: {like: inverting, aliases: [inverse]}
  linalg.inv_ex:
    variants:
      regular: {like: [square, reporting], errors: {singular: {A: {values: singular}, check_errors: true, raises: linalg}}}
      singular: {like: failing, args: {function: inv_ex}}

  linalg.det:
    like: square
    aliases: [det]
    variants:
      regular: {}
      singular: {unplanned: *forward_only, args: {A: {values: singular}}}
    kernels: {_linalg_det: {private_results: true}}
  linalg.slogdet:
    like: square
    aliases: [slogdet]
    cancellation: true  # a sum of the logarithms of numbers near 1
    variants:
      regular: {}
      singular: {unplanned: *forward_only, dtypes: float32, args: {A: {values: singular}}}
  logdet:
    like: square
    forms: [function, method]
    cancellation: true
    args: {A: {values: [dominant, positive_definite]}}

  linalg.cholesky: {like: cholesky}
  cholesky: {like: cholesky, forms: [function, method, out]}
  linalg.cholesky_ex:
    variants:
      regular: {like: [cholesky, reporting], errors: {indefinite: {A: {values: symmetric}, check_errors: true, raises: linalg}}}
      indefinite: {like: failing, dtypes: float32, args: {A: {values: [singular, symmetric]}, function: cholesky_ex}}
  cholesky_inverse:
    like: matrices
    forms: [function, method, out]
    args:
      input: {shape: [B, N, N], values: positive_definite}
      upper: [false, true]
  cholesky_solve:
    like: solving
    forms: [function, method, out]
    args:
      input:
        - {shape: [B, N, K], avoid: *eliminated}
        - {shape: [N, K], avoid: *eliminated, label: shared}
        - {shape: [3, "[1] * len(B)", N, K], avoid: *eliminated, label: crossed}
      input2: [{shape: [B, N, N], values: dominant}, {shape: [N, N], values: dominant}]
      upper: [false, true]

  linalg.solve:
    like: system
    unplanned: &conjugated_out
      when: check == 'out' and complex and not left
      reason: The CPU leaves the conjugate in `out`'s memory and sets its conjugate bit, so what a view of it holds is undefined.
    errors:
      singular: {A: {values: singular}, raises: linalg}
      wrong-rows: {other: {shape: [N + 1, K]}}
  linalg.solve_ex:
    like: system
    unplanned: *conjugated_out
    args: {check_errors: [default, true]}
    errors:
      singular: {A: {values: singular}, check_errors: true, raises: linalg}
    kernels: {_linalg_solve_ex: {private_results: true}}
  linalg.solve_triangular:
    like: solving
    avoid: &substituted
      values: nonfinite
      reason: Substitution spoils the later rows alone, and a product with an inverted block all of them.
    args:
      A: [{shape: [B, N, N], values: dominant}, {shape: [N, N], values: dominant}]
      other:
        - {shape: [B, "[N, K] if left else [K, N]"], label: matrices}
        - {shape: ["[N, K] if left else [K, N]"], label: matrix}
        - {shape: [3, "[1] * len(B)", "[N, K] if left else [K, N]"], label: crossed}
      upper: [true, false]
      left: [true, false]
      unitriangular: [false, true]
    examples:
      # The NaN is in the first row of the second matrix, on which every other row depends.
      nan-first: {sizes: &two {B: [[2]]}, other: {values: nan}, upper: false, at: {check: forward}}
  triangular_solve:
    like: solving
    avoid: *substituted
    forms: [function, method, out]
    differentiable: [0]
    args:
      input: [{shape: [B, N, K]}, {shape: [N, K]}]
      A: [{shape: [B, N, N], values: dominant}, {shape: [N, N], values: dominant}]
      upper: [true, false]
      transpose: [false, true]
      unitriangular: [false, true]
    examples:
      nan-first: {sizes: *two, input: {values: nan}, upper: false, at: {check: forward}}

  linalg.lu:
    like: oblong
    property: lu
    cost: numel(B) * (N + X) ** 2
    kernels: {linalg_lu.default: {}}
  linalg.lu_factor:
    like: oblong
    property: lu_factor
    cost: numel(B) * (N + X) ** 2
    kernels: {linalg_lu_factor.default linalg_lu_factor_ex.default: {}}
  linalg.lu_factor_ex:
    variants:
      regular: {like: [oblong, reporting], property: lu_factor, cost: numel(B) * (N + X) ** 2}
      singular: {like: failing, args: {function: lu_factor_ex}}
  lu:
    like: oblong
    forms: [function, method]
    property: lu_factor
    cost: numel(B) * (N + X) ** 2
    args: {get_infos: [false, true]}
  lu_unpack:
    like: matrices
    skip: outside  # the CPU does not check that the shapes fit, and crashes
    compare: exact
    positional: 2
    sizes: {M: [5, 4, 2, 1]}
    cost: numel(B) * M * M
    args:
      LU_data: {shape: [B, M, N]}
      LU_pivots: {shape: [B, "min(M, N)"], dtype: int32, within: [1, M]}
      unpack_data: [true, false]
      unpack_pivots: [true, false]
    require: [unpack_data or not backward]
  linalg.lu_solve:
    like: solving
    positional: 3
    args:
      LU: {shape: [B, N, N], values: dominant}
      # A row swaps only with a later one; at the first size, two matrices swap differently.
      pivots: &pivots {shape: [B, N], dtype: int32, data: [N, N - (N == 4), N, N, N - 2 * (N == 4), N, N - (N == 4), N]}
      other:
        - {shape: [B, "[N, K] if left else [K, N]"], avoid: *eliminated, label: matrices}
        - {shape: [2, B, "[N, K] if left else [K, N]"], avoid: *eliminated, label: more}
        - {shape: ["[N, K] if left else [K, N]"], avoid: *eliminated, label: shared}
        - {shape: [3, "[1] * len(B)", "[N, K] if left else [K, N]"], avoid: *eliminated, label: crossed}
      left: [true, false]
      adjoint: [false, true]
  lu_solve:
    like: solving
    forms: [function, method, out]
    positional: 3
    args:
      input: {shape: [B, N, K], avoid: *eliminated}
      LU_data: {shape: [B, N, N], values: dominant}
      LU_pivots: *pivots

  # These matrices need no pivoting, so their factors are unique.
  linalg.ldl_factor: &ldl
    like: matrices
    dtypes: float32
    differentiable: false
    cost: numel(B) * (N * N + 256)
    args:
      A: {shape: [B, N, N], values: positive_definite}
      hermitian: [false, true]
  linalg.ldl_factor_ex: *ldl
  linalg.ldl_solve:
    like: solving
    skip: outside  # the CPU crashes for a right-hand side with one more batch dimension
    dtypes: float32
    differentiable: false
    positional: 3
    cost: numel(B) * 256
    args:
      LD: {shape: [B, 4, 4], values: dominant}
      pivots: {shape: [B, 4], dtype: int32, data: [1, 2, 3, 4], layout: [contiguous, offset]}
      other: {shape: [B, 4, K], avoid: *eliminated}

  linalg.qr:
    like: oblong
    property: qr
    require: [mode == 'reduced' or not backward]
    cost: numel(B) * ((N + X) * (N + (X if mode == 'complete' else 0)) + 128)
    args: {mode: [reduced, complete, r]}
    kernels: {linalg_qr.default: {}}
  qr:
    like: oblong
    forms: [function, method, out]
    property: qr
    sizes: {N: {choices: [4, 1], max: 129}, X: {choices: [2, 0], max: 129}}
    require: [some or not backward]
    cost: numel(B) * ((N + X) ** 2 + 128)
    args: {some: [true, false]}
  geqrf: {like: oblong, forms: [function, method, out], differentiable: false, args: {A: {values: dominant}}}
  linalg.householder_product: {like: reflectors, aliases: [orgqr]}
  ormqr:
    like: reflectors
    forms: [function, method, out]
    sizes: {K: {choices: [3, 1], max: 1025}, R: {choices: [0], max: 0}}
    args:
      other:
        shape: [B, "[N + X, K] if left else [K, N + X]"]
        avoid: &reflected
          values: [infinite, masked, special]
          reason: Whether infinities cancel to NaN depends on how many reflections are applied at once.
      left: [true, false]
      transpose: [false, true]

  linalg.svd:
    like: [oblong, iterative]
    property: svd
    differentiable: [1]
    sizes: {X: {choices: [2, 0], max: 257}}
    require: &separated [N < 18 or not backward]  # crowded singular values leave their vectors ill-conditioned
    tolerance: *swept
    args: {full_matrices: [false, true]}
    # The gradient of the singular values' sum is well conditioned however they crowd.
    examples: &crowded
      crowded: {sizes: {N: 33}, at: {check: backward, gradient: sum}}
      crowded-large: {sizes: {N: 129}, at: {check: backward, gradient: sum}}
    kernels: {_linalg_svd.default linalg_svd.default: {unique_if: {compute_uv: false}}}
  svd:
    like: [oblong, iterative]
    forms: [function, method, out]
    property: svd_v
    differentiable: [1]
    sizes: {N: {choices: [4, 1], max: 65}, X: {choices: [2, 0], max: 65}}
    tolerance: *swept
    args: {some: [true, false]}
  linalg.svdvals: {like: [oblong, iterative], require: *separated, examples: *crowded}
  svd_lowrank: {like: low_rank}
  pca_lowrank: {like: low_rank, args: {center: false}}
  linalg.pinv:
    like: pseudo_inverse
    variants:
      general: {args: {rtol: [null, 1e-3]}}
      singular: {unplanned: *forward_only, args: {A: {values: singular}, rtol: 1e-3}}
      hermitian: {from_tier: ci, args: {A: {shape: [B, N, N], values: positive_definite}, hermitian: true}}
  pinverse: {like: pseudo_inverse, forms: [function, method], dtypes: float32}
  linalg.matrix_rank:
    like: [oblong, iterative]
    compare: exact
    differentiable: false
    args: {A: {values: [singular, invertible]}, atol: [1e-3, 9.0, {shape: B, dtype: float32, data: [1e-3, 9.0]}]}
  linalg.cond:
    like: [square, iterative]
    require:
      - N > 1
      - p in [null, -2] or not backward  # torch cannot differentiate the other norms here
      - N < 18 or not backward  # crowded singular values leave their vectors ill-conditioned
    args: {p: [null, fro, nuc, 1, -1, inf, -2]}
    errors: null
  linalg.lstsq:
    like: [oblong, iterative]
    forms: function
    positional: 2
    differentiable: [0]
    require: [K > 0, numel(B) > 0]
    unplanned: {when: "A.shape[-1] == 0", reason: "With no unknowns, the CPU gives residuals of zero."}
    sizes: {X: {choices: [2, 0], max: 1025}}
    args:
      other: {shape: ["A[:-1]", K], avoid: *reflected}
      driver: gels  # the only one that CUDA has; with_low_rank.yaml has the others

  linalg.eigh:
    like: hermitian
    property: eigh
    differentiable: [0]
    variants: {symmetric: {}, one-triangle: {like: one_triangle}}
    kernels: {_linalg_eigh.default linalg_eigh.default: {unique_if: {compute_v: false}}}
  linalg.eigvalsh:
    like: hermitian
    variants: {symmetric: {}, one-triangle: {like: one_triangle}}
  linalg.eig: &eig
    like: [square, iterative]
    property: eig
    differentiable: false  # the order of the eigenvalues decides which gets which gradient
    sizes: {N: {choices: [4, 1, 2], max: 65}}
    cost: numel(B) * (N * N * 4 + 4096)  # a GPU takes the matrices one by one, and waits for each
    args: {A: {values: [invertible, symmetric]}}
    kernels: {linalg_eig.default: {}}
  linalg.eigvals: *eig

  linalg.matrix_power:
    like: square
    aliases: [matrix_power]
    positional: 2
    sizes: {N: {choices: [4, 1, 0], max: 257}}
    args: {n: [3, 0, 1, 2, 6, -1, -3]}
  matrix_exp:
    like: square
    aliases: [linalg.matrix_exp]
    forms: [function, method]
    sizes: {N: {choices: [4, 1, 2], max: 65}}
    cost: numel(B) * (N * N * 16 + 256)
    args: {A: {values: [invertible, ordinary, small], range: [-1, 1]}}
  linalg.tensorinv:
    like: matrices
    sizes: {N: {choices: [4, 1], max: 257}}
    cost: null
    args:
      A: {shape: ["[1] * (ind - 1)", N, N], values: invertible}
      ind: [2, 1]
  linalg.tensorsolve:
    like: solving
    sizes: {N: {choices: [4, 2], max: 257}}
    cost: null
    args:
      A: {shape: [1, N, N], values: invertible}
      other: {shape: [1, N], avoid: *eliminated}

  linalg.vector_norm:
    dtypes: [floats, complex]
    forms: [function, out]
    require:
      - numel(S) > 0 or 0 <= ord < inf
      - not backward or ord in [2, 1, 3.5, inf, -inf]  # the others have no derivative at zero
    args:
      x: {shape: any}
      ord: [2, 1, 0, inf, -inf, 3.5, 0.5, -1]
      dim: [{dim_of: x}, {dims_of: x}, null]
      keepdim: [false, true]
    errors:
      no-such-dim: {dim: 9, raises: index}
      no-identity: {x: {shape: [3, 0]}, ord: inf}
    variants:
      own-dtype: {}
      widened: {from_tier: ci, dtypes: halves, args: {dtype: torch.float32}, errors: null}
  linalg.matrix_norm:
    dtypes: [floats, complex]
    forms: [function, out]
    sizes: {B: batch, M: [4, 1], N: [5, 1]}
    variants:
      entrywise:
        require: ["dim == [-2, -1] or len(B) > 0 and numel(B) > 0"]
        unplanned:
          when: backward and ord != 'fro' and A.values in ['ascending', 'descending', 'level']
          reason: &nearly_tied The sums of such rows nearly tie, so their rounding decides which one gets the gradient.
        args:
          A: {shape: [B, M, N]}
          ord: [fro, 1, -1, inf, -inf]
          dim: [[-2, -1], [-1, 0], [0, 1]]
          keepdim: [false, true]
      spectral:
        like: [oblong, iterative]
        from_tier: ci
        require: [N > 0, N < 18 or not backward or ord == 'nuc']  # the sum needs no single singular vector
        args: {ord: [nuc, 2, -2], keepdim: [false, true]}
  linalg.norm:
    dtypes: [floats, complex]
    forms: [function, out]
    sizes: {S: [2d, 1d, 3d, scalar, thin]}
    require:
      - ord is None or dim is not None or len(S) in [1, 2]
      - ord != 'fro' or dim == [0, 1] or dim is None and len(S) == 2
      - dim != [0, 1] or len(S) > 1
      - ord != 3 or dim in [0, -1] or len(S) == 1
    unplanned:
      when: >-
        backward and ord in [1, inf, -inf] and A.values in ['ascending', 'descending', 'level']
        and (dim == [0, 1] or dim is None and len(S) == 2)
      reason: *nearly_tied
    args:
      A: {shape: S}
      ord: [null, fro, 1, inf, -inf, 3]
      dim: [null, -1, 0, [0, 1]]
      keepdim: [false, true]

  linalg.cross:
    dtypes: [floats, integers, complex]
    forms: [function, out]
    positional: 2
    sizes: {S: [3d, 1d, 2d, 5d, thin, hollow]}
    args:
      input: {shape: "put(S, dim, 3)"}
      other: [{shape: input, label: full}, {shape: "put([1] * len(S), dim, 3)", label: broadcast}]
      dim: {dim_of: S}
    errors:
      not-three: {input: {shape: [2, 4]}}
  cross:
    like: linalg.cross
    dtypes: [float32, int64]
    forms: [function, method, out]
  linalg.diagonal:
    like: view
    dtypes: [float32, int64, complex]
    forms: function
    require: [len(S) > 1, dim1 % len(S) != dim2 % len(S)]
    args:
      offset: [0, 1, -2, 9]
      dim1: [-2, 0]
      dim2: [-1, 1]
  linalg.vander:
    dtypes: [float32, int64, int32, complex]
    sizes: {B: batch, L: [4, 1]}
    require: [N is not None or 1 < L < 18]
    cost: numel(B) * L * 8
    args:
      x: {shape: [B, L], values: [ordinary, ties, zeros, ones]}
      N: [5, 2, null]

kernels:
  linalg_lu linalg_lu_factor_ex: {fixed: {pivot: The CPU has no LU without pivoting.}}
