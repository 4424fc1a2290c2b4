version: 2
templates:
  # A large eps keeps a step smooth where the gradient is near zero.
  optimizer:
    call: mpsdiff.stepped
    differentiable: false
    skip: [autocast]
    sizes: {S: [4d, 2d, 1d, scalar, 5d, hollow]}
    cost: numel(S) * 8 + (0 if more is None else more * 1000)
    args:
      parameter: {shape: S, written: true, values: [ordinary, zeros], dtype: same}
      grad: {shape: S, values: [ordinary, positive, zeros], dtype: same}
      other: {shape: [3, 5], written: true, values: ordinary, dtype: same, layout: [contiguous, transposed]}
      other_grad: {shape: [3, 5], values: ordinary, dtype: same, layout: [contiguous]}
      more: [default, 70]  # than one launch of a kernel for lists takes
      lr: [0.25, 0.0625]
      foreach: [false, true]
      maximize: [false, true]
  decaying:
    like: optimizer
    args:
      weight_decay: [0, 0.125]
  minor: {like: decaying, dtypes: float32}

  # A fused kernel takes dense tensors alone.
  fused:
    args:
      parameter: {layout: [contiguous, offset, transposed, permuted, channels_last]}
      lr: [0.25, {shape: scalar, dtype: float32, data: [0.25], layout: [contiguous, offset]}, 0.0625]
      foreach: default
      fused: true
      grad_scale: [default, {shape: scalar, dtype: float32, within: [4, 4], values: ordinary, layout: [contiguous, offset]}]
      found_inf:
        - default
        - {shape: scalar, dtype: float32, within: [1, 1], values: ordinary, layout: [contiguous, offset], label: found}
        - {shape: scalar, dtype: float32, within: [0, 0], values: ordinary, layout: [contiguous, offset], label: none}

  adam:
    like: decaying
    args:
      betas: [[0.75, 0.875], [0.5, 0.9990234375], [0.0, 0.5]]  # exact in float32, where kernels may work out 1 - beta
      eps: [0.01, 0.5]
      amsgrad: [false, true]

ops:
  optim.SGD:
    like: decaying
    require: [not nesterov or momentum and not dampening]
    args:
      optimizer: {text: SGD}
      momentum: [0.875, 0]
      dampening: [0, 0.25]
      nesterov: [false, true]
    variants:
      plain: {}
      fused:
        like: fused
        unplanned:
          when: momentum and numel(S) >= 16 and parameter.dtype in (torch.float16, torch.bfloat16)
          reason: The CPU's kernel skips each whole vector of 16 halves, and leaves its momentum as uninitialised memory.
  optim.Adam:
    like: adam
    args: {optimizer: {text: Adam}}
    variants: {plain: {}, fused: {like: fused}}
    kernels:
      _fused_ada* _fused_sgd*:
        listwise: true
        within: {"*exp_avg_sqs*": [1, 2], "state_s*": [1, 2]}
  optim.AdamW:
    like: adam
    args: {optimizer: {text: AdamW}, weight_decay: [0.125, 0]}
    variants: {plain: {}, fused: {like: fused}}

  optim.Adagrad: {like: minor, args: {optimizer: {text: Adagrad}, lr_decay: [0, 0.5], eps: 0.01}}
  optim.Adadelta: {like: minor, args: {optimizer: {text: Adadelta}, eps: 0.01}}
  optim.Adamax: {like: minor, args: {optimizer: {text: Adamax}, eps: 0.01}}
  optim.NAdam: {like: minor, args: {optimizer: {text: NAdam}, eps: 0.01}}
  optim.RAdam: {like: minor, args: {optimizer: {text: RAdam}, eps: 0.01}}
  optim.ASGD: {like: minor, args: {optimizer: {text: ASGD}}}
  optim.Rprop: {like: optimizer, dtypes: float32, args: {optimizer: {text: Rprop}}}
  optim.RMSprop:
    like: minor
    args: {optimizer: {text: RMSprop}, eps: 0.01, momentum: [0, 0.5], centered: [false, true]}

  nn.utils.clip_grad_norm_:
    call: mpsdiff.clipped
    differentiable: false
    sizes: {S: [3d, 1d, 4d, scalar]}
    args:
      grad: {shape: S, written: true, dtype: same}
      other_grad: {shape: [3, 5], written: true, dtype: same}
      max_norm: [1.5, 1000.0]
      norm_type: [2.0, 1.0, inf]
      foreach: [false, null]
