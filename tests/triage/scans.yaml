version: 2
ops:
  cumsum:
    dtypes: [float32, float16, int64]
    forms: [function, out]
    args:
      input: {shape: any}
      dim: {dim_of: input}
