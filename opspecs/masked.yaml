# torch.masked is written in Python on top of other ops, so few dtypes will do.
version: 2
templates:
  masked:
    dtypes: [float32, float16]
    require: [numel(input) > 0]
    args:
      input: {shape: any}
      dim: {dim_of: input}
      mask: [{shape: S, dtype: bool, accepts: broadcast}, null]

  masked_reduction:
    like: masked
    args:
      keepdim: [false, true]

  masked_product:
    avoid:
      values: [large, shifted]
      when: dtype == torch.float16 or size(input, dim) > 9
      reason: Whether a long product overflows on the way depends on the order of its factors.
    sizes: {S: {choices: any, max: 17}}

  # A lane that is masked throughout has no defined result.
  never_all_masked:
    require: [len(input) > 0]
    args:
      dim: [-1]
      mask: [{shape: ["S[-1]"], data: [true, false, true], dtype: bool}, null]

ops:
  masked.sum: {like: masked_reduction, dtypes: [float32, float16, int32, bool]}
  masked.prod: {like: [masked_reduction, masked_product]}
  masked.cumsum: {like: masked}
  masked.cumprod: {like: [masked, masked_product]}
  masked.amax: {like: masked_reduction, dtypes: [float32, int32], compare: exact}
  masked.amin: {like: masked.amax}
  masked.argmax: {like: masked.amax, differentiable: false}
  masked.argmin: {like: masked.argmax}
  masked.mean: {like: [masked_reduction, never_all_masked]}
  masked.var: {like: masked.mean, args: {correction: [default, 0]}}
  masked.std: {like: masked.var}
  masked.logsumexp: {like: masked.mean}
  # Where one element takes nearly all the weight, the gradient is what is left of two nearly equal terms.
  masked.softmax: {like: [masked, never_all_masked], cancellation: true}
  masked.log_softmax: {like: masked.softmax}
  masked.softmin: {like: masked.softmax}
  masked.norm: {like: masked.mean, args: {ord: [2, 1, inf]}}
  masked.normalize: {like: [masked, never_all_masked], args: {ord: [2, 1]}}

  masked.median:
    like: masked.mean
    dtypes: float32
    compare: exact
    sizes: {S: {choices: any, max: 131073}}
    args:
      input: {values: distinct}

  masked.logaddexp:
    dtypes: [float32, float16]
    positional: 2
    args:
      input: {shape: any}
      other: {shape: any}
      input_mask: [{shape: S, dtype: bool}, null]
      other_mask: [null, {shape: S, dtype: bool, values: ones}]
