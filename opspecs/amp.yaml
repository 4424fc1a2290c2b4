# The two kernels of GradScaler.
version: 2
ops:
  _amp_foreach_non_finite_check_and_unscale_:
    compare: elementwise
    differentiable: false
    referee: false  # the scale and the flag must be float32
    positional: all
    sizes: {S: any, N: [6, 1, 0]}
    args:
      gradients:
        - label: two
          value:
            - {shape: any, written: true, layout: [contiguous, offset, transposed, stepped, narrowed, channels_last]}
            - {shape: [N], written: true, layout: [contiguous, offset, stepped]}
        - {value: [{shape: any, written: true, layout: contiguous}], label: one}
      found_inf:
        - {shape: [1], dtype: float32, data: [0], written: true, layout: [contiguous, offset]}
        - {shape: [1], dtype: float32, data: [1], written: true, layout: contiguous, label: already}
      inv_scale:
        - {shape: [1], dtype: float32, within: [0.125, 2]}
        - {shape: [1], dtype: float32, data: [1], label: one}
  _amp_update_scale_:
    dtypes: float32
    compare: elementwise
    differentiable: false
    referee: false
    positional: all
    args:
      scale:
        - {shape: scalar, within: [1, 65536], written: true}
        - {shape: scalar, data: [3e38], written: true, label: greatest}  # must not grow to infinity
      growth_tracker: {shape: scalar, dtype: int32, data: [2], written: true}
      found_inf: [{shape: scalar, data: [0]}, {shape: scalar, data: [1], label: found}]
      growth_factor: [2.0, 1.5]
      backoff_factor: [0.5, 0.125]
      growth_interval: [3, 2000]
