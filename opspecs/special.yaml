# Special functions. Those with a name in both torch and torch.special go by the former.
version: 2
templates:
  function:
    like: unary
    dtypes: reals
    sizes: {S: {choices: [3d, scalar, 1d, 4d, 5d, hollow], max: 131073}}  # the CPU's series are slow
  special: {like: function, forms: [function, out]}
  # The CPU has these in neither half.
  single: {like: special, dtypes: [float32, integers, bool]}
  # Each has one formula for small arguments and another for large ones.
  bessel: {like: single, differentiable: false, thresholds: [1e-5, 2, 5, 8], args: {input: {range: [-12, 12]}}}
  oscillating:
    like: bessel
    cancellation: true
    avoid:
      values: [huge, limits]
      reason: One rounding of so large an argument moves the phase by whole periods.
  positive: {args: {input: {range: [0.0625, 12]}}}
  recurrence:
    dtypes: [float32, int64, int32, uint8, bool]
    forms: [function, out]
    positional: 2
    promotes: true
    differentiable: false
    avoid:
      values: [infinite, masked, special, limits]
      reason: The recurrence overflows, to infinity or NaN as rounding has it.
    sizes: {S: {choices: [3d, scalar, hollow], max: 1025}}
    thresholds: [-1, 0, 1]
    args:
      x: {shape: any, range: [-1.5, 1.5], accepts: [broadcast, number]}
      n: {shape: any, dtype: [int64, int32], within: [0, 10], accepts: [broadcast, number]}
  polynomial:
    like: recurrence
    avoid:
      values: nan
      reason: Torch's recurrence stops at a NaN, and returns a variable that was never set.

ops:
  erf: {like: function, aliases: [special.erf], sizes: {S: any}, thresholds: [-0.927734375, 0.927734375]}
  erfc: {like: function, aliases: [special.erfc], args: {input: {range: [-3, 9]}}}
  erfinv: {like: function, aliases: [special.erfinv], thresholds: [-0.7, 0.7], args: {input: {range: [-1, 1]}}}
  special.erfcx: {like: single, thresholds: [-6.1, 50, 5e7]}
  special.ndtr: {like: special, cancellation: true}
  special.ndtri: {like: single, thresholds: [0.13533528, 0.86466472, 1.2664166e-14], args: {input: {range: [0, 1]}}}
  special.log_ndtr: {like: single, thresholds: -1}
  special.entr: {like: special, args: {input: {range: [0, 3]}}}
  special.xlog1py:
    like: [binary, special]
    args:
      input: {accepts: [broadcast, cpu_scalar, number]}
      other: {range: [-1, 3], accepts: [broadcast, cpu_scalar, number]}

  # This range keeps ties off the poles.
  lgamma:
    like: function
    aliases: [special.gammaln]
    cancellation: true
    thresholds: [0.001, 1, 2, 10, 12]
    args: {input: {range: [-3, 6]}}
  digamma: {like: lgamma, aliases: [special.digamma, special.psi]}
  polygamma:
    aliases: [special.polygamma]
    like: special
    cancellation: true
    variants:
      function:
        positional: 2
        args:
          n: [2, 0, 1, 3, 4]
          input: [{shape: any, within: [0.25, 12]}, {shape: any, within: [-1.875, -1.125], label: negative}]
        require: [floating or n == 2]
        errors:
          negative-order: {n: -1, message: negative n}
      method:
        dtypes: float32
        forms: [method, inplace]
        from_tier: ci
        args:
          input: {within: [0.25, 12]}
          n: [2, 0]
  mvlgamma:
    like: function
    aliases: [special.multigammaln]
    dtypes: [floats, integers]
    compare: accumulating
    args:
      input: {within: [2.25, 12]}
      p: [3, 1, 5]
  igamma:
    like: [binary, function]
    aliases: [special.gammainc, torch.special.gammainc]
    dtypes: floats
    cancellation: true
    skip: [double-backward]
    args:
      input:
        - {shape: any, within: [0.125, 8], grad: false, accepts: broadcast}
        - {shape: any, within: [20, 40], grad: false, label: large}
      other: [{shape: any, within: [0.125, 8], accepts: broadcast}, {shape: any, within: [20, 40], label: large}]
  igammac: {like: igamma, aliases: [special.gammaincc, torch.special.gammaincc]}
  special.zeta:
    like: [binary, single]
    args:
      input: {within: [1, 7], grad: false, accepts: [broadcast, number]}
      other: {within: [0.25, 5], accepts: [broadcast, number]}

  i0: {like: function, aliases: [special.i0], thresholds: [-8, 8], args: {input: {range: [-12, 12]}}}
  special.i0e: {like: special, thresholds: [-8, 8], args: {input: {range: [-12, 12]}}}
  special.i1: {like: special.i0e, require: [dtype == torch.float32 or not backward]}
  special.i1e: {like: special.i1}
  special.modified_bessel_i0: {like: bessel}
  special.modified_bessel_i1: {like: bessel}
  special.modified_bessel_k0: {like: [bessel, positive]}
  special.modified_bessel_k1: {like: [bessel, positive]}
  special.scaled_modified_bessel_k0: {like: [bessel, positive]}
  special.scaled_modified_bessel_k1: {like: [bessel, positive]}
  special.bessel_j0: {like: oscillating}
  special.bessel_j1: {like: oscillating}
  special.bessel_y0: {like: [oscillating, positive]}
  special.bessel_y1: {like: [oscillating, positive]}
  special.spherical_bessel_j0: {like: oscillating}
  special.airy_ai: {like: oscillating, thresholds: [-2.09, 2.09, 8.3203353]}

  special.chebyshev_polynomial_t: {like: polynomial}
  special.chebyshev_polynomial_u: {like: polynomial}
  special.chebyshev_polynomial_v: {like: polynomial}
  special.chebyshev_polynomial_w: {like: polynomial}
  special.shifted_chebyshev_polynomial_t: {like: polynomial}
  special.shifted_chebyshev_polynomial_u: {like: polynomial}
  special.shifted_chebyshev_polynomial_v: {like: polynomial}
  special.shifted_chebyshev_polynomial_w: {like: polynomial}
  special.hermite_polynomial_h: {like: recurrence}
  special.hermite_polynomial_he: {like: recurrence}
  special.laguerre_polynomial_l: {like: polynomial}
  special.legendre_polynomial_p: {like: polynomial}
