version: 2
templates:
  # Multiples of 1/8 meet the edges of these bins exactly, so no rounding decides where an element falls.
  binning:
    dtypes: float32
    differentiable: false
    forms: [function, method, out]
    sizes: {S: {choices: any, max: 131073}, Bins: {choices: [8, 1, 5], max: 1025}}
    args:
      input: {shape: S, values: [distinct, ties, zeros]}

ops:
  histc:
    like: binning
    compare: exact
    require: [max != 0 or Bins == 8 and numel(S) > 0]
    args:
      bins: Bins
      min: -max
      max: [Bins / 4, 0]
    errors:
      no-bins: {bins: 0}
      reversed-range: {min: 2, max: 1}

  histogram:
    like: binning
    require: [range is not None or Bins == 8]
    args:
      weight: [null, {shape: S, within: [0.25, 2]}]
      density: [false, true]
    variants:
      count:
        args:
          bins: Bins
          range: [{value: [-Bins / 4, Bins / 4], label: stated}, null]
      edges:
        require: null
        args:
          bins: {shape: [5], data: [-3, -1, 0, 0.5, 2.5]}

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
    require: [N > 0 or weights is None]
    errors:
      negative: {input: {data: [1, -1]}}
      matrix: {input: {shape: [2, 3]}}
