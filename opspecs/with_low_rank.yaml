# Decompositions of matrices that lack rank, repeat an eigenvalue or lie far from 1 in scale.
# Their factors have no gradient, but must still be orthogonal and multiply back.
version: 2
templates:
  matrices:
    dtypes: [float32, complex]
    checks: [forward]
    normwise: true
    sizes: {B: [[2], [], [17]], M: {choices: [6, 4, 1], max: 257}, N: {choices: [4, 6, 1], max: 257}}
    cost: numel(B) * (max(M, N) ** 2 * 4 + 128)
    args:
      A:
        - {shape: [B, M, N], values: [singular, ones, zeros, ties, ordinary], layout: &plain [contiguous, transposed]}
        - {shape: [B, M, N], data: [1, -2, 0.5], layout: *plain, label: periodic}  # of rank 3 at most
        - {shape: [B, M, N], range: [-1e-8, 1e-8], values: ordinary, layout: *plain, label: minute}
        - {shape: [B, M, N], range: [-1e8, 1e8], values: ordinary, layout: *plain, label: vast}

  swept:
    like: matrices
    tolerance: {times: 2, reason: Jacobi sweeps round each entry of a large matrix many more times than QR steps do.}

ops:
  linalg.svd:
    variants:
      degenerate: {like: swept, property: svd, args: {full_matrices: [false, true]}}
  linalg.svdvals:
    variants:
      degenerate: {like: swept}
  linalg.qr:
    variants:
      degenerate: {like: matrices, property: qr, args: {mode: [reduced, complete]}}
  linalg.eigh:
    variants:
      degenerate:
        like: swept
        dtypes: float32
        property: eigh
        cost: numel(B) * (N * N * 4 + 128)
        args:
          A:
            - {shape: [B, N, N], values: [ones, singular, zeros, ties, ordinary], layout: *plain}
            - {shape: [B, N, N], range: [-1e-8, 1e-8], values: ordinary, layout: *plain, label: minute}
            - {shape: [B, N, N], range: [-1e8, 1e8], values: ordinary, layout: *plain, label: vast}

  # The drivers that go by singular values, and so take a matrix of any rank.
  linalg.lstsq:
    variants:
      by-svd:
        like: swept
        positional: 2
        optional: true
        refuses: other than `gels` is not supported
        sizes: {K: [3, 1]}
        cost: numel(B) * (max(M, N) * (min(M, N) + K) * 4 + 128)
        require: [M > 1, N > 1]
        args:
          A: {shape: [B, M, N], values: [invertible, singular], layout: *plain}
          other:
            - {shape: [B, M, K], values: ordinary, layout: *plain}
            - {shape: ["[1] * len(B)", M, K], values: ordinary, layout: *plain, label: shared}
          rcond: 1e-3
          driver: [gelsd, gelss]
