# With `dtype`, each element is cast before it is added: fractions are cut off, and narrow integers wrap.
version: 2
templates:
  cast_first:
    dtypes: [float32, int32]
    compare: exact
    checks: [forward]
    referee: false
    args:
      input: {shape: any, within: [-100, 100], layout: [contiguous, offset, transposed]}
      dim: {dim_of: input}
      dtype: [torch.int64, torch.int32, torch.int8]

ops:
  sum: {variants: {cast-first: {like: cast_first}}}
  cumsum: {variants: {cast-first: {like: cast_first}}}
  prod: {variants: {cast-first: {like: cast_first}}}
