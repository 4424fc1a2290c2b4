version: 2
templates:
  copying:
    dtypes: storable
    compare: exact
    signed_zeros: true
    forms: method
    positional: 2
    args:
      input: {shape: any, dtype: same, written: true}
      src: {shape: any, dtype: same, accepts: broadcast}
      non_blocking: [false, true]

  # Every dtype holds these values; a float outside an integer dtype's range has no defined cast.
  casting:
    dtypes: all
    args:
      input: {dtype: [float16, all]}
      src: {within: [0, 100]}

  # A copy to the host that does not block may be read only after a synchronize, which a chain leaves out.
  downloading:
    transfers: true
    require: [check != 'chain' or not non_blocking]

  resizing:
    call: mpsdiff.resized
    dtypes: storable
    compare: exact
    differentiable: false
    args:
      input: {shape: any, layout: [contiguous, offset], grad: false}

  formatting:
    require:
      - memory_format != torch.channels_last or len(input) == 4
      - memory_format != torch.channels_last_3d or len(input) == 5
    args:
      input: {shape: any}
      memory_format: [default, torch.contiguous_format, torch.channels_last, torch.channels_last_3d]

  cast:
    like: [movement, formatting]
    forms: method
    strides: promised

  # A float outside an integer dtype's range has no defined cast.
  cast_to_integer:
    like: cast
    differentiable: false
    args:
      input: {within: [-100, 100]}

  moving:
    like: movement
    method: to
    dtypes: storable
    forms: method
    transfers: true
    args:
      non_blocking: [false, true]

ops:
  copy_:
    like: copying
    variants:
      on_device:
        errors:
          no-broadcast: {src: {shape: [2, 7]}, message: must match the size}
      to_host: {like: downloading, args: {input: {host: true}}}
      from_host: {args: {src: {host: true}}}
      cast_on_device: {like: casting}
      cast_to_host:
        like: [casting, downloading]
        args:
          input: {host: true, dtype: [float16, all, float64, complex128]}
      cast_from_host:
        like: casting
        args:
          src: {host: true, dtype: [same, float64]}
    kernels: {copy_: {copies: true, overwrites: true, undefined: cast}}

  fill:
    aliases: [fill_]
    like: movement
    dtypes: storable
    forms: [function, inplace]
    require: [dtype != torch.complex32 or not backward]
    positional: 2
    args:
      value: [{number: any}, -0.0, {shape: scalar, accepts: cpu_scalar}]
    errors:
      vector-value: {call: torch.Tensor.fill_, value: {shape: [2]}}
    examples:
      one-row:
        link: https://github.com/pytorch/pytorch/pull/95113
        input: {shape: [3], strides: [1], offset: 3}
        value: 7
        at: {check: inplace}
    kernels: {fill_: {overwrites: true}}

  zero_:
    like: movement
    dtypes: storable
    forms: method
    differentiable: false
    args:
      input: {written: true}
    kernels: {zero_: {overwrites: true}}

  resize_:
    like: resizing
    sizes: {More: [1000, 1]}
    args:
      size:
        - {value: "[2, numel(S) + More]", label: larger}
        - {value: "[numel(S) // 2]", label: smaller}
        - {value: "S[::-1]", label: reversed}
        - {value: [0], label: empty}
    kernels: {resize resize_ resize_as resize_as_ _resize_output_: {unjudged: uninitialised}}

  resize_as_:
    like: resizing
    args:
      size:
        - {shape: [2, numel(S) + 1000], dtype: same, values: ordinary, label: larger}
        - {shape: [numel(S) // 2], dtype: same, values: ordinary, label: smaller}

  repr:
    call: mpsdiff.printed
    dtypes: all
    compare: exact
    differentiable: false
    avoid:
      values: subnormal
      when: dtype != torch.float16
      reason: The notation is chosen by arithmetic on the device, which may flush the numbers that are then printed.
    args:
      input: {shape: any}
    examples:
      one-element: {input: {shape: scalar, strides: [], offset: 1}}

  to:
    variants:
      # Each of these casts is defined for every value; integers wrap around.
      dtype:
        like: cast
        args:
          dtype:
            - torch.float16
            - torch.float32
            - torch.bfloat16
            - torch.complex64
            - {value: "torch.bool if not backward else dtype", label: bool}
            - {value: "torch.int32 if integral else dtype", label: int32}
            - {value: "torch.int64 if integral else dtype", label: int64}
            - {value: "torch.uint8 if integral else dtype", label: uint8}
          copy: [false, true]
      from_host: {like: moving, args: {input: {host: true}, device: device}}
      to_host: {like: [moving, downloading], args: {device: cpu}}
      cast_from_host:
        like: moving
        dtypes: all
        require: [not (integral and backward)]
        args:
          input: {host: true, within: [0, 100], dtype: [float32, all, float64, complex128]}
          device: device
          dtype: dtype
      cast_to_host:
        like: [moving, downloading]
        dtypes: all
        args:
          input: {within: [0, 100]}
          device: cpu
          dtype: [torch.float64, torch.complex128, torch.float32, torch.float16, torch.int64, torch.uint8, torch.bool]
    kernels:
      _to_copy copy: {copies: true}
      _to_copy to type_as: {undefined: cast}

  cpu: {like: cast, dtypes: storable, transfers: true, strides: null}
  clone: {like: cast, dtypes: storable, forms: [function, method]}
  contiguous: {like: cast, dtypes: storable}

  float: {like: cast}
  half: {like: cast}
  bfloat16: {like: cast}
  cfloat: {like: cast}
  chalf: {like: cast, differentiable: false}
  # The result is float64, or complex128, which MPS must refuse cleanly.
  double: {like: cast, optional: true, dtypes: [float32, int64]}
  cdouble: {like: double}
  bool: {like: cast, differentiable: false}
  long:
    like: cast_to_integer
    args:
      input: {within: [-100, "6e4 if dtype == torch.float16 else 1e12"]}
  int: {like: cast_to_integer}
  short: {like: cast_to_integer}
  char: {like: cast_to_integer}
  byte: {like: cast_to_integer, args: {input: {within: [0, 255]}}}

  type_as:
    like: movement
    forms: method
    dtypes: [floats, int64, bool]
    args:
      other: {shape: [2], values: ordinary, dtype: [float16, float32, bfloat16], grad: false}

  item:
    like: movement
    dtypes: storable
    forms: method
    differentiable: false
    sizes: {One: {choices: [[1], [], [1, 1, 1]], max: 0}}
    args:
      input: {shape: One}
    errors:
      several: {input: {shape: [2]}}

  tolist:
    like: movement
    forms: method
    differentiable: false
    sizes: {S: {choices: any, max: 1025}}
