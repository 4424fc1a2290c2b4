version: 2
templates:
  # Sorting 2**24 elements takes the CPU seconds.
  sorts: {sizes: {S: {choices: any, max: 131073}}}
  # But many short lanes are cheap.
  sorts_lanes: {cost: "numel(S) * (8 if size(input, dim) > 131073 else 1)"}

  ordering:
    like: [scan, sorts_lanes]
    dtypes: reals
    compare: exact
    args:
      descending: [false, true]

  # A stable order is unique, so the indices must be equal.
  stable:
    dtypes: [float32, float16, int64, int8, bool]
    args:
      stable: true

  middle:
    like: sorts
    dtypes: [floats, integers]
    compare: exact

  middle_of_lanes:
    like: scan
    property: selection
    require: ["size(input, dim) > 0"]
    args:
      keepdim: [false, true]
    errors:
      empty-lane: {input: {shape: [2, 0]}}

  middle_of_all:
    forms: [function, method]
    require: [numel(input) > 0]
    args:
      input: {shape: any}

  # Which of several equal elements gets the gradient is left to the sort.
  without_ties:
    dtypes: float32
    checks: [backward]
    args:
      input: {values: distinct}

  quantiles:
    like: sorts
    dtypes: float32
    forms: [function, method, out]
    positional: 2
    avoid:
      values: [infinite, masked, special]
      when: interpolation in ['linear', 'midpoint']
      reason: A blend may be a weighted sum or a + t * (b - a), which differ on infinities.
    require: [numel(input) > 0]
    unplanned:
      when: q.strays
      reason: Torch checks the range of a tensor of quantiles on the CPU alone, to spare other devices a wait.
    args:
      input: {shape: any}
      q: [0.3, 0, 1, 0.5, {shape: [3], within: [0, 1], grad: false}, {shape: scalar, within: [0, 1], grad: false}]
      dim: [{dim_of: input}, null]
      keepdim: [false, true]
      interpolation: [linear, lower, higher, midpoint, nearest]

  # No NaN equals another, so their order among the results is open.
  distinct_elements:
    like: sorts
    dtypes: reals
    compare: exact
    differentiable: false
    args:
      input: {shape: any, values: [ties, ordinary, positive, negative, zeros, ones, rows, limits, infinite, huge, level, ascending]}
      return_inverse: [true, false]
      return_counts: [true, false]

  distinct_slices:
    dtypes: [float32, float16, int64, bool]
    sizes: {S: {choices: [[9, 2], [7], [6, 2, 1], [1, 4], [2, 3, 2, 2, 2]], max: 1025}}
    args:
      input: {range: [0, 2]}
      dim: [0, 1, -1, -2]
    require: [-len(input) <= dim < len(input)]

  search:
    dtypes: [floats, integers]
    compare: exact
    promotes: true
    differentiable: false
    forms: [function, out]
    positional: 2
    sizes: {N: [7, 1, 0]}
    thresholds: [1, 2, 3]

ops:
  sort:
    like: ordering
    variants:
      any_order:
        property: permutation
        examples:
          past-int32:
            link: https://github.com/pytorch/pytorch/pull/95817
            dtypes: int64
            input: {shape: [3], data: [2**40, 1, 2]}
      stable: {like: stable}
    kernels: {sort.default sort.stable: {unique_if: {stable: true}}}

  argsort:
    like: ordering
    forms: [function, method]
    differentiable: false
    variants:
      any_order:
        property: permutation
        examples:
          past-int32:
            link: https://github.com/pytorch/pytorch/pull/95817
            dtypes: int64
            input: {shape: [3], data: [2**40, 1, 2]}
      stable: {like: stable, dtypes: [float32, int64]}
    kernels: {argsort.default: {}}

  topk:
    like: [scan, sorts_lanes]
    dtypes: [floats, integers]
    compare: exact
    sizes: {K: {choices: [3, 1, 0], max: 131073}}
    require: ["k <= size(input, dim)"]
    args:
      input: {shape: any}
      k: [K, {value: "size(input, dim) // 2", label: half}]
      dim: {dim_of: input}
      largest: [true, false]
    variants:
      sorted:
        property: permutation
        errors:
          too-many: {k: 6}
      unsorted:
        dtypes: [float32, int32]
        property: unordered
        differentiable: false
        require: [len(input) > 0]
        args:
          sorted: false
    kernels: {topk.default: {unordered_if: {sorted: false}}}

  msort:
    like: [movement, sorts]
    signed_zeros: false
    forms: [function, method, out]
    variants:
      values: {dtypes: reals, differentiable: false}
      gradient: {like: without_ties}

  kthvalue:
    like: [middle, middle_of_lanes]
    require: ["1 <= k <= size(input, dim)"]
    grows: {k: 65537}
    args:
      k: [2, 1, {value: "size(input, dim)", label: last}, {value: "size(input, dim) // 2", label: half}]
    errors:
      too-far: {k: 6}
    kernels: {kthvalue.default: {}}

  median:
    like: middle
    variants:
      along: {like: middle_of_lanes}
      whole: {like: middle_of_all}
    kernels: {median.dim: {}}

  nanmedian:
    like: middle
    variants:
      along: {like: middle_of_lanes}
      whole: {like: middle_of_all}
    kernels: {nanmedian.dim: {}}

  # Torch leaves the choice among equally frequent values open, so every lane has one that leads.
  mode:
    like: middle_of_lanes
    dtypes: reals
    compare: exact
    sizes: {A: [2, 1], N: {choices: [1, 3], max: 4097}, C: {choices: [[3], [], [1], [2, 4]], max: 0}}
    args:
      input: {shape: [A, 7 * N, C], data: [2, 1, 2, 3, 0, 2, 5]}
      dim: [1, {value: 1 - len(input), label: from-the-end}]
    kernels: {mode.default: {}}

  quantile:
    like: quantiles
    variants:
      values:
        differentiable: false
        errors:
          no-share: {q: 1.5, message: "must be in the range [0, 1]"}
      gradient: {like: without_ties}

  nanquantile:
    like: quantiles
    variants:
      values: {differentiable: false}
      gradient: {like: without_ties}

  unique:
    like: distinct_elements
    variants:
      elements: {}
      slices: {like: distinct_slices, args: {sorted: [default, false]}}  # slices are sorted either way
    kernels:
      _unique2: {fixed: {sorted: "Without it the order is open, and with that the inverse and the counts."}}
      unique_dim_consecutive:
        fixed:
          return_inverse: &unasked What it returns unasked is each backend's own. unique_consecutive varies it.
          return_counts: *unasked
      unique_dim* unique_consecutive _unique _unique2: {asked_by: [return_inverse, return_counts]}

  unique_consecutive:
    like: distinct_elements
    variants:
      elements: {}
      slices: {like: distinct_slices}

  _unique:
    like: distinct_elements
    dtypes: [float32, int64]
    args:
      return_counts: default

  unique_dim_consecutive:
    like: [distinct_elements, distinct_slices]
    call: torch.ops.aten.unique_dim_consecutive
    dtypes: float32
    args:
      return_inverse: true
      return_counts: true

  searchsorted:
    like: search
    variants:
      vector:
        require: [side is None or right is None]
        args:
          sorted_sequence:
            - {shape: [N], values: sorted, label: drawn}
            - {shape: [6], data: [0, 0, 1, 2, 2, 3], label: repeats}
            - &open-ended {shape: [4], data: [-inf if floating else 0, 1, 2, inf if floating else 9], label: open-ended}
          input: {shape: any, accepts: number}
          right: [default, true]
          side: [default, left, {text: right}]
          out_int32: [false, true]
        errors:
          left-and-right: {side: left, right: true}
      batched:
        dtypes: [float32, int64]
        sizes: {B: [[2], [2, 3], [1], [0]], M: [5, 1]}
        args:
          sorted_sequence: {shape: [B, N], values: sorted}
          input: {shape: [B, M]}
          right: [false, true]
        errors:
          other-batch: {input: {shape: [3, 5]}}
      sorter:
        dtypes: [float32, int64]
        sizes: {B: [[2], []], M: [5, 1]}
        args:
          sorted_sequence: {shape: [B, 5], data: [2, -1, 3, 0, 1]}
          input: {shape: [B, M]}
          sorter: {shape: [B, 5], data: [1, 3, 4, 0, 2], dtype: int64}
          right: [false, true]
        errors:
          bad-index: {sorter: {data: [5]}}
      number:
        dtypes: [float32, int64]
        args:
          sorted_sequence: {shape: [N], values: sorted}
          input: {number: moderate}
          right: [false, true]
          out_int32: [default, true]
      number-and-sorter:
        dtypes: float32
        checks: [forward, out]
        args:
          sorted_sequence: {shape: [5], data: [2, -1, 3, 0, 1], layout: contiguous}
          input: [1, 2.5]
          side: [left, {text: right}]
          sorter: {shape: [5], data: [1, 3, 4, 0, 2], dtype: int64, layout: contiguous}

  bucketize:
    like: search
    args:
      input: {shape: any, accepts: number}
      boundaries:
        - {shape: [N], values: sorted, label: drawn}
        - {shape: [6], data: [0, 0, 1, 2, 2, 3], label: repeats}
        - *open-ended
      right: [false, true]
      out_int32: [false, true]
    errors:
      matrix-boundaries: {boundaries: {shape: [2, 3]}}

  isin:
    like: [search, sorts]
    sizes: {T: {choices: [[4], [], [2, 3], [0], [40]], max: 131073}}
    cost: numel(S) * min(numel(T), 16)
    args:
      elements: {shape: any, values: [ties, ordinary, special, limits]}
      test_elements: {shape: T, values: [ties, ordinary, special, limits]}
      invert: [false, true]
    variants:
      tensors: {}
      unique:
        dtypes: [float32, int64]
        args: {elements: {values: distinct}, test_elements: {values: distinct}, assume_unique: true}
      one_element: {dtypes: [float32, int64], args: {elements: {number: [one, fraction, big]}}, cost: null}
      one_test: {dtypes: [float32, int64], args: {test_elements: {number: [one, fraction, big]}}, cost: null}
      one_unique_element:
        {from_tier: ci, dtypes: float32, args: {elements: 0, test_elements: {values: distinct}, assume_unique: true}}
      one_unique_test:
        {from_tier: ci, dtypes: float32, args: {elements: {values: distinct}, test_elements: 0, assume_unique: true}}

  nonzero:
    dtypes: all
    compare: exact
    forms: [function, method, out]
    differentiable: false
    require: [check != 'out' or not as_tuple]
    args:
      input: {shape: any, values: [ties, ordinary, zeros, ones, rows, special, tiny, limits]}
      as_tuple: [default, true]

  argwhere: {like: nonzero, forms: [function, method], args: {as_tuple: default}}

  nonzero_static:
    like: nonzero
    sizes: {K: [9, 0, 1]}
    args:
      as_tuple: default
      size: [K, {value: numel(S) + 2, label: more-than-all}]
      fill_value: [default, 7]
