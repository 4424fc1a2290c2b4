version: 2
templates:
  # Multiples of 1/8 meet the edges of these bins exactly, so no rounding decides where an element falls.
  binning:
    dtypes: float32
    differentiable: false
    forms: [function, method, out]
    sizes: {S: {choices: any, max: 131073}, Bins: {choices: [8, 1, 5], max: 131073}}
    args:
      input: {shape: S, values: [distinct, ties, zeros]}

  # Values that need a stated range: no rounding then moves its edges, and what is not finite falls in no bin.
  # Their shapes let `require` tell these inputs apart.
  with_strays:
    args:
      input:
        - {shape: S, values: [distinct, ties, zeros]}
        - {shape: [numel(S) + 7], values: [special, infinite], label: nonfinite}
        - {shape: [numel(S) + 61], values: thresholds, label: at-the-edges}
        - {shape: [numel(S) + 7], values: level, label: level}

ops:
  histc:
    like: [binning, with_strays]
    compare: exact
    require: [max != 0 or Bins == 8 and numel(S) > 0 and input == S]
    args:
      bins: Bins
      min: -max
      max: [Bins / 4, 0]
    errors:
      no-bins: {bins: 0}
      reversed-range: {min: 2, max: 1}

  histogram:
    like: [binning, with_strays]
    referee: false  # its nudges move elements across the edges, and the bound would allow any miscount
    require: [range is not None or Bins == 8 and input == S]
    args:
      weight: [null, {shape: input, within: [0.25, 2], label: tensor.S}]
      density: [false, true]
    variants:
      count:
        thresholds: [-Bins / 4, Bins / 4, Bins / 4 - 0.5]
        args:
          bins: Bins
          range: [{value: [-Bins / 4, Bins / 4], label: stated}, null]
      edges:
        require: null
        thresholds: [-3, -1, 0.5, 2.5]
        args:
          bins:
            - {shape: [5], data: [-3, -1, 0, 0.5, 2.5]}
            - {shape: [Bins + 1], values: sorted, label: drawn}

  histogramdd:
    like: binning
    forms: function
    sizes: {N: {choices: [20, 1], max: 131073}, D: {choices: [2, 1, 3], max: 0}}
    args:
      input: {shape: [N, D]}
      bins: ["[4, 8, 2][:D]"]
      range: [{value: "[-4, 4] * D", label: stated}, null]
      weight: [null, {shape: [N], within: [0.25, 2]}]
      density: [false, true]
    variants:
      count: {}
      many:
        sizes: {D: {choices: [2, 1], max: 0}}
        cost: N * D + 2 * Bins
        args:
          bins: ["[Bins, 2][:D]"]
          range: [{value: "[-Bins / 4, Bins / 4, -4, 4][:2 * D]", label: stated}]
      edges:
        sizes: {D: {choices: [2], max: 0}}
        args:
          bins: [{value: [{shape: [3], data: [-3, 0, 2]}, {shape: [4], data: [-2, -1, 0.5, 3]}], label: edges}]
          range: default

  bincount:
    dtypes: integers
    differentiable: false
    forms: [function, method]
    sizes: {N: [19, 1, 0], V: [6, 1]}
    args:
      input: {shape: [N], within: [0, V - 1]}
      # Weights of another dtype give a float64 result, which MPS cannot hold.
      weights: [null, {shape: [N], dtype: float32}]
      minlength: [0, 3, V + 5]
    grows: {minlength: 70000}
    require: [N > 0 or weights is None]
    cost: N + minlength
    errors:
      negative: {input: {data: [1, -1]}}
      matrix: {input: {shape: [2, 3]}}
