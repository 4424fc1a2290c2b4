version: 2
templates:
  cell:
    positional: 2
    sizes: {N: [[2], [], [1]], I: {choices: [3, 1], max: 257}, H: {choices: [5, 1], max: 257}}
    cost: numel(N) * H * (8 + (H + I) // 16)
    init:
      input_size: I
      hidden_size: H
      bias: [true, false]
    args:
      input: {shape: [N, I]}
      hx:
        - shape: [N, H]
          range: [-1, 1]
          avoid: &gated
            values: [infinite, masked, special]
            reason: A saturated gate may be exactly zero or only tiny when it multiplies an infinite state.
        - null

  recurrent:
    like: cell
    sizes: {T: {choices: [4, 1], max: 129}}
    require: [num_layers > 1 or not dropout]
    avoid:
      values: nonfinite
      when: dropout > 0
      reason: A dropped element may be set to zero, or multiplied by it.
    tolerance: &fused
      times: 8
      dtypes: float32
      reason: Fused recurrent kernels, such as cuDNN's, err by about 5e-6 in their activations.
    cost: T * num_layers * (512 + numel(N) * H * (4 + (H + I) // 16))
    init:
      num_layers: [2, 1, 3]
      batch_first: [false, true]
      bidirectional: [false, true]
      dropout: [0.0, 1.0]  # the two that draw nothing
    args:
      input: {shape: ["N + [T] if batch_first else [T] + N", I]}
      hx: [{shape: [num_layers * (1 + bidirectional), N, H], range: [-1, 1], avoid: *gated, label: given}, null]
    errors:
      wrong-features: {input: {shape: [T, N, I + 1]}}

  attending:
    rebuilds: true
    avoid:
      - values: [infinite, masked, special]
        reason: Fused kernels rescale as they go, and so multiply an infinity by zero or subtract it from itself.
      - values: [large, shifted]
        reason: The softmax magnifies the rounding of large scores, and fused gradients rebuild them from a rounded sum.
    sizes: {N: [[2], [], [1]], L: [4, 1], T: [5, 1], H: {choices: [2, 1], max: 17}, E: {choices: [4, 2], max: 65}}
    require: [H * E <= 256]
    cost: numel(N) * (L + T) * H * (L + T + 8 * E)

  transformer_layer:
    like: attending
    tolerance:
      times: 2
      dtypes: float32
      reason: Over a single key, the gradients of query and key cancel to nothing, in one tensor with that of the value.
    init:
      d_model: H * E
      nhead: H
      dim_feedforward: 12
      dropout: 0.0
      activation: [gelu, relu]
      batch_first: [true, false]
      norm_first: [false, true]
      bias: [true, false]

ops:
  nn.RNNCell: {like: cell, init: {nonlinearity: [tanh, relu]}}
  nn.GRUCell:
    like: cell
    kernels:
      gru_cell.default: {whole: true, tf32: cublas}
      _thnn_fused_gru_cell: {private_results: true}
      _thnn_fused_gru_cell_backward: {unjudged: probed}
  nn.LSTMCell:
    like: cell
    args:
      hx:
        - {label: given, value: [{shape: [N, H], range: [-1, 1], avoid: *gated}, {shape: [N, H], avoid: *gated}]}
        - null
    kernels:
      lstm_cell.default: {whole: true, tf32: cublas}
      _thnn_fused_lstm_cell: {private_results: true}
      _thnn_fused_lstm_cell_backward*: {unjudged: probed}

  nn.RNN:
    like: recurrent
    init: {nonlinearity: [tanh, relu]}
    kernels:
      rnn_tanh.input rnn_relu.input: {whole: true}
      rnn_tanh rnn_relu: {tf32: cudnn}
      rnn_*_cell: {tf32: cublas}
  nn.GRU:
    like: recurrent
    kernels: {gru.input gru.data: {whole: true, tf32: cudnn}}
  nn.LSTM:
    like: recurrent
    require: [proj_size < H]
    init:
      proj_size: [0, 2]
    args:
      hx:
        - label: given
          value:
            - shape: [num_layers * (1 + bidirectional), N, "proj_size if proj_size else H"]
              range: [-1, 1]
              avoid: *gated
            - {shape: [num_layers * (1 + bidirectional), N, H], avoid: *gated}
        - null
    examples:
      layers-with-states: {link: https://github.com/pytorch/pytorch/pull/95137, sizes: {T: 5, H: 4}}
      batch-first: {link: https://github.com/pytorch/pytorch/pull/95137, sizes: {H: 4}, num_layers: 1, batch_first: true}
      no-bias: {link: https://github.com/pytorch/pytorch/pull/94889, sizes: {T: 5, H: 4}, num_layers: 1, bias: false}
    kernels:
      lstm.input lstm.data: {whole: true, tf32: cudnn}
      _lstm_mps _cudnn_rnn mkldnn_rnn_layer: {private_results: true}
      _cudnn_rnn_backward mkldnn_rnn_layer_backward: {unjudged: probed}
      lstm_mps_backward.default: {reference: mpsdiff.lstm_backward_twin, random: true}

  nn.utils.rnn.PackedSequence:
    aliases: [nn.utils.rnn.pad_packed_sequence]
    call: mpsdiff.PackedRecurrent
    dtypes: float32
    skip: [autocast, double-backward]
    sizes: {T: {choices: [5, 1], max: 65}, N: {choices: [4, 1], max: 257}, I: {choices: [3], max: 0}, H: {choices: [5], max: 65}}
    tolerance: *fused
    cost: T * (2048 + N * H * 16)
    init:
      kind: [{text: LSTM}, {text: GRU}]
      input_size: I
      hidden_size: H
      num_layers: [2, 1]
      bidirectional: [false, true]
    args:
      input: {shape: [T, N, I], values: ordinary, layout: [contiguous, transposed]}
      lengths: {shape: [N], dtype: int64, within: [1, T], host: true, layout: contiguous}

  nn.MultiheadAttention:
    like: attending
    positional: 3
    avoid:
      values: nan
      when: not need_weights
      reason: The CPU's fused kernel takes a short row of NaN scores for a masked one, and gives zeros.
    init:
      embed_dim: H * E
      num_heads: H
      bias: [true, false]
      add_bias_kv: [false, true]
      add_zero_attn: [false, true]
      kdim: [null, 3]
      vdim: [null, 6]
      batch_first: [true, false]
    args:
      query: {shape: ["N + [L] if batch_first else [L] + N", H * E], range: [-1, 1]}
      key: {shape: ["N + [T] if batch_first else [T] + N", "kdim if kdim else H * E"], range: [-1, 1]}
      value: {shape: ["key[:-1]", "vdim if vdim else H * E"]}
      key_padding_mask: [null, {shape: [N, T], dtype: bool, data: [false, false, T > 2]}]
      need_weights: [true, false]
      attn_mask:
        - null
        - {shape: [L, T], grad: false}
        - {shape: [L, T], dtype: bool, data: [false, T > 4, false, false]}
        - {shape: [L, T], data: [0.5, -inf if T > 2 else 0, -1], grad: false, label: infinite}
      average_attn_weights: [true, false]

  nn.TransformerEncoderLayer:
    like: transformer_layer
    avoid:
      values: nan
      when: src_mask is not None or src_key_padding_mask is not None
      reason: &masked A kernel may skip what a mask hides, or give it a weight of zero.
    cost: numel(N) * L * H * (L + 8 * E)
    args:
      src: {shape: ["N + [L] if batch_first else [L] + N", H * E]}
      src_mask: [null, {shape: [L, L], dtype: bool, data: [false, false, L > 2]}]
      src_key_padding_mask: [null, {shape: [N, L], dtype: bool, data: [false, false, L > 2]}]
    require: [src_mask is None or src_key_padding_mask is None]  # together they could mask a whole row
    examples:
      fast-path: {at: {check: forward, module_mode: eval, grad_mode: no_grad}}

  nn.TransformerDecoderLayer:
    like: transformer_layer
    dtypes: [float32, float16]
    positional: 2
    avoid: {values: nan, when: memory_key_padding_mask is not None, reason: *masked}
    args:
      tgt: {shape: ["N + [L] if batch_first else [L] + N", H * E]}
      memory: {shape: ["N + [T] if batch_first else [T] + N", H * E]}
      tgt_mask: [null, {shape: [L, L], grad: false}]
      memory_key_padding_mask: [null, {shape: [N, T], dtype: bool, data: [false, false, T > 2]}]

  nn.Module.state_dict:
    aliases: [nn.Module.to, nn.Module.load_state_dict, nn.Buffer, nn.Parameter]
    call: mpsdiff.moved_state
    dtypes: [floats, int64, bool]
    compare: exact
    differentiable: false
    promotes: true
    args:
      parameter: {shape: any}
      buffer: {shape: any}
      persistent: [true, false]
      to: [device, torch.float16, torch.bfloat16, torch.float32]
      assign: [false, true]
