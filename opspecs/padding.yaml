version: 2
templates:
  padding:
    compare: exact
    signed_zeros: true
    positional: 2

  # Pads from the input's own edges. A negative pad crops, and must leave something to pad from.
  edges:
    like: padding
    dtypes: [floats, int64, uint8, complex]
    sizes: {B: [[2], [], [1], [0]], C: [3, 1], D: [3, 1], H: [4, 1], W: [5, 2, 1]}
    require: ["min(pad) >= 0 or min(input[-len(pad) // 2:]) > 2"]
    cost: max(numel(input) * len(pad), numel(B) * C * (1 + min(max(pad), 8)) ** (len(pad) // 2))
  edges1d:
    like: edges
    args:
      input: {shape: [B, C, W]}
      pad: [[2, 1], [0, 4], [1, 0], [0, 0], [-1, 2], [-1, -1], [7, 5], {value: [W - 1, W - 1], label: widest}]
  edges2d:
    like: edges
    args:
      input: {shape: [B, C, H, W]}
      pad:
        - [2, 1, 1, 3]
        - [1, 1, 0, 0]
        - [0, 0, 0, 2]
        - [0, 0, 0, 0]
        - [-1, 2, 1, -1]
        - [7, 5, 4, 6]
        - {value: [W - 1, 0, 0, H - 1], label: widest}
  edges3d:
    like: edges
    args:
      input: {shape: [B, C, D, H, W]}
      pad: [[2, 1, 1, 3, 0, 2], [1, 1, 0, 0, 0, 0], [0, 0, 0, 0, 2, 1], [-1, 2, 1, -1, -1, 1], [6, 5, 4, 5, 3, 4]]

  reflect:
    require:
      - max(pad[:2]) < input[-1]
      - len(pad) < 4 or max(pad[2:4]) < input[-2]
      - len(pad) < 6 or max(pad[4:]) < input[-3]
    args: {mode: reflect}
    errors:
      wider-than-input: {pad: "[9] * (2 * len(input) - 4)"}
  replicate:
    args: {mode: replicate}
    summands: max(pad) + 1  # in the gradient of an edge

  constant:
    like: padding
    dtypes: all
    sizes: {S: any}
    require:
      - len(pad) <= 2 * len(S)
      - min(pad + [0]) == 0 or min(S) > 2
    cost: numel(S) * 2 + numel(S[:-1]) * max(pad + [0])

ops:
  nn.functional.pad:
    aliases:
      [nn.ConstantPad1d, nn.ConstantPad2d, nn.ConstantPad3d, nn.ZeroPad2d, nn.CircularPad2d, nn.ReflectionPad1d,
       nn.ReflectionPad2d, nn.ReflectionPad3d, nn.ReplicationPad1d, nn.ReplicationPad2d, nn.ReplicationPad3d]
    variants:
      constant:
        like: constant
        args:
          input: {shape: S}
          pad: &pads
            - [2, 1]
            - [0, 1]
            - [0, 0]
            - [-1, 2]
            - [-1, -1]
            - [9, 0]
            - [1, 0, 0, 2]
            - [0, 0, 1, -1]
            - [1, 2, 0, 1, 2, 0]
            - [0, 0, 0, 0, 1, 1]
            - [1, 0, 0, 1, 1, 0, 2, 1]
            - [0, 1, 0, 0, 1, 0, 0, 0, 1, 1]
            - {value: [], label: none}
            - [1100, 3]
          mode: constant
          value: [default, {number: [ordinary, negative, big, inf, -inf, nan]}]
        require: ["value is None or not complex or value in [-2.5, 1000]"]  # it takes no complex value
        errors:
          odd-length: {pad: [[1, 2, 3]]}
          crops-too-much: {pad: [[-4, -4]]}
      reflect1d: {like: [edges1d, reflect]}
      reflect2d: {like: [edges2d, reflect]}
      reflect3d: {like: [edges3d, reflect]}
      replicate1d: {like: [edges1d, replicate]}
      replicate2d: {like: [edges2d, replicate]}
      replicate3d:
        like: [edges3d, replicate]
        examples:
          wider-than-input:
            link: https://github.com/pytorch/pytorch/pull/96988
            input: {shape: [1, 2, 2, 2, 2]}
            pad: [[3, 3, 3, 3, 3, 3]]
      circular:
        like: padding
        dtypes: [float32, float16, int64, bool]
        sizes: {B: [[2], []], C: [3], P: [[4, 5], [5], [3, 4, 5]]}
        require: [min(P) > 2]
        args:
          input: {shape: [B, C, P]}
          pad:
            - {value: "[2, 1] * len(P)", label: both}
            - {value: "[0, 3] * len(P)", label: after}
            - {value: "[-1, 1] * len(P)", label: cropped}
          mode: circular

  constant_pad_nd:
    like: constant
    dtypes: [float32, int64, complex]
    args:
      input: {shape: S}
      pad: [[1, 2, 2, 0], [2, -1], [0, 0]]
      value: {number: [ordinary, zero, greatest, least]}
