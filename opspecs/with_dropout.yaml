# Modules with dropout that draws. Forward is judged as any random op's is, and the gradient by the slope check.
version: 2
templates:
  dropping:
    compare: random
    dtypes: float32
    checks: [forward, backward, slope]
    require: [check != 'backward']  # the distribution of every parameter's gradient would cost seconds

  recurrent:
    like: dropping
    init:
      input_size: 3
      hidden_size: 5
      num_layers: [2, 3]
      dropout: [0.5, 0.125]
      bidirectional: [false, true]
      batch_first: [false, true]
    args:
      input: {shape: [4, 2, 3], layout: contiguous}

  layer:
    like: dropping
    init:
      d_model: 8
      nhead: 2
      dim_feedforward: 6
      dropout: 0.25
      activation: gelu
      batch_first: true
      norm_first: [false, true]

ops:
  nn.RNN: {variants: {dropout: {like: recurrent}}}
  nn.GRU: {variants: {dropout: {like: recurrent}}}
  nn.LSTM:
    variants:
      dropout: {like: recurrent, init: {proj_size: [0, 2]}}

  nn.MultiheadAttention:
    variants:
      dropout:
        like: dropping
        positional: 3
        init: {embed_dim: 8, num_heads: 2, dropout: 0.5, batch_first: true}
        args:
          query: {shape: [2, 4, 8], range: [-1, 1], layout: contiguous}
          key: {shape: [2, 5, 8], range: [-1, 1], layout: contiguous}
          value: {shape: [2, 5, 8], layout: contiguous}
          need_weights: [false, true]

  nn.TransformerEncoderLayer:
    variants:
      dropout: {like: layer, args: {src: {shape: [2, 4, 8], layout: contiguous}}}

  nn.TransformerDecoderLayer:
    variants:
      dropout:
        like: layer
        positional: 2
        init: {norm_first: false}
        args:
          tgt: {shape: [2, 4, 8], layout: contiguous}
          memory: {shape: [2, 5, 8], layout: contiguous}
