# What `like:` can name from any spec file. docs/specs.md explains the keys.
version: 2
templates:
  # One tensor in, as a function, a method, in place and with out=.
  unary:
    compare: elementwise
    forms: [function, method, inplace, out]
    args:
      input: {shape: any}

  # Two tensors that broadcast and promote.
  binary:
    like: unary
    promotes: true
    positional: 2
    args:
      input: {shape: any, accepts: broadcast}
      other: {shape: any, accepts: broadcast}
    errors:
      no-broadcast: {input: {shape: [2, 3]}, other: {shape: [2, 4]}, message: must match the size}

  # A binary op whose second operand may be a Python number.
  arithmetic:
    like: binary
    args:
      other: {accepts: [broadcast, cpu_scalar, number]}

  # A function of nn.functional that maps each element.
  activation:
    like: unary
    forms: function

  # Moves or selects elements, with no arithmetic.
  movement:
    compare: exact
    signed_zeros: true
    dtypes: all
    forms: [function, method]
    args:
      input: {shape: any}

  # Returns a view, whose strides torch promises.
  view: {like: movement, strides: promised}

  # Along one dimension.
  scan:
    forms: [function, method, out]
    args:
      input: {shape: any}
      dim: {dim_of: input}
    errors:
      no-such-dim: {dim: 9, raises: index}

  # Over one dimension, several, or all.
  reduction:
    like: scan
    args:
      dim: [{dim_of: input}, {dims_of: input}, null]
      keepdim: [false, true]
