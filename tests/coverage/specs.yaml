version: 1
ops:
  abs: {like: unary, dtypes: float32, forms: function}
  neg: {like: unary, dtypes: float32, forms: [function, inplace], differentiable: false}
  nn.functional.gelu:
    like: activation
    dtypes: float32
    args:
      approximate: [none, tanh]
  nn.functional.leaky_relu:
    like: activation
    dtypes: float32
    args:
      negative_slope: 0.25
  nn.functional.hardshrink:
    like: activation
    dtypes: float32
    checks: forward
    kernels:
      hardshrink*: {fixed: {lambd: It is only an example.}}
