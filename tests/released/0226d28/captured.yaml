# Written by `mpsdiff watch --capture`: shapes, strides, dtypes and arguments, and no tensor's values.
version: 1
ops:
  aten.uniform_:
    variants:
      captured-a1417ae5:
        call: torch.ops.aten.uniform_.default
        dtypes: float32
        positional: 3
        compare: metadata
        differentiable: false
        args:
          self: {shape: [4, 8], written: true}
          from: -0.3535533905932737
          to: 0.3535533905932737
      captured-b0f90573:
        call: torch.ops.aten.uniform_.default
        dtypes: float32
        positional: 3
        compare: metadata
        differentiable: false
        args:
          self: {shape: [4], written: true}
          from: -0.35355339059327373
          to: 0.35355339059327373
  aten.fill_:
    variants:
      captured-85075554:
        call: torch.ops.aten.fill_.Scalar
        dtypes: float32
        positional: 2
        compare: exact
        differentiable: false
        args:
          self: {shape: [4], written: true}
          value: 1.0
  aten.zero_:
    variants:
      captured-d2cada7a:
        call: torch.ops.aten.zero_.default
        dtypes: float32
        positional: 1
        compare: accumulating
        differentiable: false
        args:
          self: {shape: [4], written: true}
  aten.randn:
    variants:
      captured-95882f7b:
        call: torch.ops.aten.randn.default
        dtypes: float32
        positional: 1
        compare: metadata
        differentiable: false
        args:
          size: [[3, 8]]
          device: device
          pin_memory: false
  aten.ones_like:
    variants:
      captured-ef952e77:
        call: torch.ops.aten.ones_like.default
        dtypes: float32
        positional: 1
        compare: exact
        differentiable: false
        args:
          self: {shape: scalar}
          pin_memory: false
          memory_format: torch.preserve_format
  aten.gelu_backward:
    variants:
      captured-a445e674:
        call: torch.ops.aten.gelu_backward.default
        dtypes: float32
        positional: 2
        compare: accumulating
        differentiable: false
        args:
          grad_output: {shape: [3, 4], strides: [0, 0]}
          self: {shape: [3, 4]}
  aten.mm:
    variants:
      captured-db9ce98d:
        call: torch.ops.aten.mm.default
        dtypes: float32
        positional: 2
        compare: accumulating
        differentiable: false
        args:
          self: {shape: [4, 3], strides: [1, 4]}
          mat2: {shape: [3, 8]}
  aten.sum:
    variants:
      captured-32b0ada9:
        call: torch.ops.aten.sum.dim_IntList
        dtypes: float32
        positional: 3
        compare: accumulating
        differentiable: false
        args:
          self: {shape: [3, 4]}
          dim: [[0]]
          keepdim: true
      captured-fb80d2c6:
        call: torch.ops.aten.sum.default
        dtypes: float32
        positional: 1
        compare: accumulating
        args:
          self: {shape: [3, 4]}
  aten.linear:
    variants:
      captured-e40fde29:
        call: torch.ops.aten.linear.default
        dtypes: float32
        positional: 3
        compare: accumulating
        args:
          input: {shape: [3, 8], grad: false}
          weight: {shape: [4, 8], range: [-0.53, 0.53]}
          bias: {shape: [4]}
  aten.layer_norm:
    variants:
      captured-7f3d4506:
        call: torch.ops.aten.layer_norm.default
        dtypes: float32
        positional: 4
        compare: accumulating
        args:
          input: {shape: [3, 4]}
          normalized_shape: [[4]]
          weight: {shape: [4]}
          bias: {shape: [4]}
  aten.gelu:
    variants:
      captured-9c53b350:
        call: torch.ops.aten.gelu.default
        dtypes: float32
        positional: 1
        compare: accumulating
        cancellation: true
        args:
          self: {shape: [3, 4]}
