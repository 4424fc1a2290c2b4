# What MPS refuses, on every macOS, though torch declares the kernel. A kernel that it does not declare needs no entry.
#
# `source`: the words are in the macOS wheels of that range, and only they are excused.
# `reported`: PyTorch's own tests expect that dtype to fail, and only a refusal is excused.
version: 1
entries:
  - op:
      - nn.functional.adaptive_avg_pool1d
      - nn.functional.adaptive_avg_pool2d
      - ops.aten.adaptive_avg_pool2d
      - nn.functional.interpolate
    when: {torch: ">=2.12, <=2.14"}
    expect: unsupported
    message: "Adaptive pool MPS: * must be divisible"
    reason: One of the input's and the output's sizes must divide the other.
    link: https://github.com/pytorch/pytorch/blob/v2.13.0/torch/testing/_internal/common_mps.py
    evidence: source

  - op: nn.functional.conv_transpose3d
    where: {dtype: halves}
    when: {torch: ">=2.12, <=2.14"}
    expect: unsupported
    message: ConvTranspose 3D with BF16 or FP16 types is not supported
    reason: It takes float32 alone.
    link: https://github.com/pytorch/pytorch/blob/v2.13.0/torch/testing/_internal/common_mps.py
    evidence: source

  - op: nn.LSTM
    where: {proj_size: {not: 0}}
    when: {torch: ">=2.12, <=2.14"}
    expect: unsupported
    message: LSTM with projections is not currently supported
    reason: It has no projections.
    link: https://github.com/pytorch/pytorch/tree/v2.13.0/aten/src/ATen/native/mps/operations
    evidence: source

  - op: nn.functional.linear
    where: {dtype: integers}
    when: {torch: ">=2.12, <=2.14"}
    expect: unsupported
    message: does not support linear for non-float
    reason: It takes no integers.
    link: https://github.com/pytorch/pytorch/blob/v2.13.0/torch/testing/_internal/common_mps.py
    evidence: source

  - op: addr
    where: {dtype: [integers, bool, complex]}
    when: {torch: ">=2.12, <=2.14"}
    expect: unsupported
    message: does not support addr for non-float input
    reason: It takes floats alone.
    link: https://github.com/pytorch/pytorch/tree/v2.13.0/aten/src/ATen/native/mps/operations
    evidence: source

  - op: [addbmm, baddbmm]
    where: {dtype: [integers, complex]}
    when: {torch: ">=2.12, <=2.14"}
    expect: unsupported
    message: does not support addbmm or baddbmm for this input type
    reason: Some dtypes besides floats are refused.
    link: https://github.com/pytorch/pytorch/tree/v2.13.0/aten/src/ATen/native/mps/operations
    evidence: source

  - op: index_reduce
    where: {dtype: int64}
    when: {torch: ">=2.12, <=2.14"}
    expect: unsupported
    message: does not support torch.long
    reason: It takes no int64.
    link: https://github.com/pytorch/pytorch/tree/v2.13.0/aten/src/ATen/native/mps/operations
    evidence: source

  - op: scatter_reduce
    where: {reduce: mean}
    when: {torch: ">=2.12, <=2.14"}
    expect: unsupported
    message: [mean mode not yet supported, "reduce='mean' not implemented for 'Bool'"]
    reason: Some dtypes have no mean.
    link: https://github.com/pytorch/pytorch/tree/v2.13.0/aten/src/ATen/native/mps/operations
    evidence: source

  - op: [nn.functional.grid_sample, grid_sampler_2d, grid_sampler_3d]
    when: {torch: ">=2.12, <=2.14"}
    expect: unsupported
    message: [Unsupported Bicubic interpolation, Unsupported Nearest interpolation]
    reason: Some modes of interpolation are refused.
    link: https://github.com/pytorch/pytorch/tree/v2.13.0/aten/src/ATen/native/mps/operations
    evidence: source

  - op: nn.functional.scaled_dot_product_attention
    where: {variant: dropout}
    when: {torch: ">=2.13, <=2.14"}
    expect: unsupported
    message: does not support dropout
    reason: MPS's own attention kernel has no dropout.
    link: https://github.com/pytorch/pytorch/tree/v2.13.0/aten/src/ATen/native/mps/operations
    evidence: source

  - op: [fft.fftn, fft.ifftn, fft.rfftn, fft.irfftn, fft.hfftn, fft.ihfftn]
    where: {rank: ">4"}
    when: {torch: "2.14"}
    expect: unsupported
    message: only supports transforming up to 4 dimensions
    reason: It transforms at most four dimensions.
    link: https://github.com/pytorch/pytorch/tree/v2.14.1/aten/src/ATen/native/mps/operations
    evidence: source

  - op: nn.functional.max_pool2d
    where: {check: double-backward}
    when: {torch: ">=2.12, <=2.14"}
    expect: raised
    message: is not infinitely differentiable
    reason: Without indices MPS takes a backward kernel of its own, whose derivative is an error.
    link: https://github.com/pytorch/pytorch/blob/v2.13.0/tools/autograd/derivatives.yaml
    evidence: source

  - op: nn.LSTM
    where: {check: double-backward}
    when: {torch: ">=2.12, <=2.14"}
    expect: unsupported
    message: lstm_mps_backward
    reason: MPS's backward kernel has no derivative.
    link: https://github.com/pytorch/pytorch/blob/v2.13.0/tools/autograd/derivatives.yaml
    evidence: source

  - op: kaiser_window
    where: {N: ">=2"}
    when: {torch: ">=2.12, <=2.14"}
    expect: unsupported
    reason: MPS has no kernel behind kaiser_window_stub, which every window of two or more points reaches.
    link: https://github.com/pytorch/pytorch/blob/v2.13.0/aten/src/ATen/native/TensorFactories.cpp
    evidence: source

  # Kernels that hand some calls to the CPU.

  - op: nn.functional.avg_pool2d
    where: {dtype: int64, divisor_override: {not: null}}
    when: {torch: ">=2.12, <=2.14"}
    expect: fell-back
    reason: An int64 input with a divisor runs on the CPU.
    link: https://github.com/pytorch/pytorch/tree/v2.13.0/aten/src/ATen/native/mps/operations
    evidence: source

  - op: [linalg.qr, qr]
    where: {size: ">512"}
    when: {torch: ">=2.12, <=2.13"}
    expect: fell-back
    message: limited to min(m,n) <= 512
    reason: A matrix with both sides over 512 runs on the CPU.
    link: https://github.com/pytorch/pytorch/tree/v2.13.0/aten/src/ATen/native/mps/operations
    evidence: source

  - op:
      [linalg.svd, linalg.svdvals, svd, linalg.eigh, linalg.eigvalsh, linalg.pinv, pinverse, linalg.matrix_rank,
       linalg.cond, linalg.lstsq, linalg.matrix_norm, linalg.norm, norm]
    when: {torch: "2.14"}
    expect: fell-back
    message: too large to stage in MPS threadgroup memory
    reason: The decomposition of a large matrix runs on the CPU.
    link: https://github.com/pytorch/pytorch/tree/v2.14.1/aten/src/ATen/native/mps/operations
    evidence: source

  # PyTorch's own lists: SUPPORTED_COMPLEX_OPS, UNIMPLEMENTED_XFAILLIST and dtypesIfMPS.

  - op:
      [addmm, cholesky_inverse, cholesky_solve, linalg.det, linalg.inv, linalg.inv_ex, linalg.lu, linalg.lu_factor,
       linalg.lu_factor_ex, linalg.lu_solve, linalg.matrix_power, linalg.pinv, linalg.qr, linalg.slogdet, linalg.solve,
       linalg.solve_ex, linalg.solve_triangular, linalg.tensorinv, linalg.tensorsolve, logdet, lu, lu_solve, lu_unpack,
       nn.functional.channel_shuffle, nn.functional.conv3d, nn.functional.pad, nn.functional.silu, pow, renorm, std,
       std_mean, triangular_solve, var, var_mean]
    where: {dtype: complex64}
    when: {torch: ">=2.12, <=2.14"}
    expect: unsupported
    reason: PyTorch does not count it among the ops that take complex numbers on MPS.
    link: https://github.com/pytorch/pytorch/blob/v2.13.0/torch/testing/_internal/common_mps.py
    evidence: reported

  - op: [cholesky, linalg.cholesky, linalg.cholesky_ex, linalg.matrix_norm, linalg.matrix_rank, linalg.norm, norm, qr]
    where: {dtype: complex64}
    when: {torch: ">=2.12, <=2.13"}
    expect: unsupported
    reason: PyTorch does not count it among the ops that take complex numbers on MPS.
    link: https://github.com/pytorch/pytorch/blob/v2.13.0/torch/testing/_internal/common_mps.py
    evidence: reported

  - op: [normal, rand_like, randn_like, uniform]
    where: {dtype: complex64}
    when: {torch: "2.12"}
    expect: unsupported
    reason: PyTorch does not count it among the ops that take complex numbers on MPS.
    link: https://github.com/pytorch/pytorch/blob/v2.12.0/torch/testing/_internal/common_mps.py
    evidence: reported

  - op: geqrf
    where: {dtype: complex64}
    when: {torch: "2.14"}
    expect: unsupported
    reason: It takes float32 alone.
    link: https://github.com/pytorch/pytorch/blob/v2.14.1/torch/testing/_internal/common_mps.py
    evidence: reported

  - op: scatter_reduce
    where: {dtype: int64, reduce: prod}
    when: {torch: ">=2.13, <=2.14"}
    expect: unsupported
    reason: Metal has no atomic product of int64.
    link: https://github.com/pytorch/pytorch/blob/v2.13.0/torch/testing/_internal/common_mps.py
    evidence: reported

  - op: scatter_reduce
    where: {dtype: [int64, bool]}
    when: {torch: "2.12"}
    expect: unsupported
    reason: PyTorch expects some reductions of int64 and bool to fail.
    link: https://github.com/pytorch/pytorch/blob/v2.12.0/torch/testing/_internal/common_mps.py
    evidence: reported

  - op: nn.functional.interpolate
    where: {dtype: uint8}
    when: {torch: ">=2.12, <=2.14"}
    expect: unsupported
    reason: Bicubic and antialiased interpolation of uint8 are for the CPU alone.
    link: https://github.com/pytorch/pytorch/blob/v2.13.0/torch/testing/_internal/common_mps.py
    evidence: reported

  - op: nn.functional.pad
    where: {dtype: bool}
    when: {torch: ">=2.12, <=2.14"}
    expect: unsupported
    reason: PyTorch expects replicating bool with a negative pad to fail.
    link: https://github.com/pytorch/pytorch/blob/v2.13.0/torch/testing/_internal/common_mps.py
    evidence: reported

  - op: nn.functional.conv_transpose2d
    where: {dtype: bfloat16}
    when: {torch: ">=2.12, <=2.14"}
    expect: unsupported
    reason: PyTorch lists it among the unimplemented dtypes.
    link: https://github.com/pytorch/pytorch/blob/v2.13.0/torch/testing/_internal/common_mps.py
    evidence: reported
