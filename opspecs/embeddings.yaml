version: 2
templates:
  table:
    positional: 2
    sizes: {V: [6, 1], D: [3, 1, 8]}
    cost: numel(input) * D
    errors:
      bad-index: {input: {data: [V]}}
      negative-index: {input: {data: [-1]}}

  bags:
    like: table
    avoid:
      values: [nan, special]
      when: mode == 'max'
      reason: Torch does not say that a bag's maximum keeps a NaN, and the CPU's does so only if it comes first.
    sizes: {N: [4, 1, 13], L: [9, 1, 0]}
    cost: (numel(input) + N) * D
    require:
      - L > 0 or offsets is not None
      - per_sample_weights is None or mode == 'sum'
      - padding_idx is None or -V <= padding_idx < V
    args:
      input: {shape: [L], index: V, dtype: [int64, int32]}
      weight: {shape: [V, D]}
      offsets: {shape: [N], index: L + 1, dtype: [int64, int32], values: offsets}
      mode: [sum, mean, max]
      per_sample_weights:
        - null
        - shape: input
          avoid:
            values: nonfinite
            when: padding_idx is not None
            reason: A padding entry may be skipped, or be a row of zeros times its weight.
      padding_idx: [null, 2, 0, -1]

ops:
  nn.functional.embedding:
    like: table
    aliases: [nn.Embedding, embedding]
    args:
      input: {shape: any, index: V, dtype: [int64, int32]}
      weight: {shape: [V, D]}
    variants:
      lookup:
        dtypes: [floats, int64, bool]
        compare: exact
        require: ["padding_idx is None or -V <= padding_idx < V"]
        args:
          padding_idx: [null, 2, 0, -1]
          scale_grad_by_freq: [false, true]
        errors:
          bad-index: {input: {data: [V]}, raises: index}
          negative-index: {input: {data: [-1]}, raises: index}
          float-index: {input: {dtype: float32}}
      renormalized:
        from_tier: ci
        avoid: &no-norm
          values: [nan, special]
          reason: A row whose norm is NaN may be left alone, or scaled by NaN.
        args:
          weight: {written: true}
          max_norm: [1.5, 100.0]
          norm_type: [2.0, 1.0]
        differentiable: false
    kernels: {embedding*: {indexes: [num_weights, weight]}}

  nn.functional.embedding_bag:
    like: bags
    aliases: [nn.EmbeddingBag]
    variants:
      offsets:
        errors:
          weighted-mean: {mode: mean, per_sample_weights: {shape: [L]}}
          late-first-offset: {offsets: {data: [1, 2, 3, 4]}}
          offset-past-the-end: {offsets: {data: [0, 2, 3, L + 1]}}
          rows-and-offsets: {input: {shape: [N, L]}}
      rows:
        args:
          input: {shape: [N, L]}
          offsets: null
          mode: [mean, sum, max]
      last-offset:
        dtypes: floats
        require: [L > 3]
        args:
          offsets:
            - {shape: [5], data: [0, 3, 3, 4, L], dtype: [int64, int32]}
            - {shape: [6], data: [0, 0, 0, L // 2, L, L], dtype: [int64, int32], label: empty-ends}
            - {shape: [2], data: [0, L], dtype: [int64, int32], label: one-bag}
          include_last_offset: true
      renormalized:
        from_tier: ci
        dtypes: float32
        differentiable: false
        avoid: *no-norm
        args:
          weight: {written: true}
          max_norm: [1.5, 100.0]
          norm_type: [2.0, 1.0]
    kernels:
      embedding_bag _embedding_bag _embedding_bag_forward_only: {private_results: true}
      "*embedding_bag*backward": {capture: false}
      _embedding_bag*: {fixed: {sparse: The gradient would be a sparse tensor.}}
      _embedding_bag_per_sample_weights_backward: {fixed: {mode: Only a sum takes weights.}}
      _embedding_bag_backward.default: {reference: mpsdiff.embedding_bag_backward_twin}

  nn.functional.one_hot:
    dtypes: int64
    compare: exact
    sizes: {V: [5, 1]}
    require: [numel(S) > 0 or num_classes > 0]
    cost: numel(S) * V
    args:
      input: {shape: any, within: [0, V - 1]}
      num_classes: [V, -1, V + 3]
    errors:
      class-too-large: {input: {data: [V]}}
      negative-class: {input: {data: [-1]}}
