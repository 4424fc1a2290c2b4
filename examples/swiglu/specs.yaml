# yaml-language-server: $schema=../../schemas/spec.schema.json
version: 2
ops:
  swiglu:
    call: fused.swiglu
    reference: fused.twin
    compare: elementwise
    dtypes: [float32, float16]
    differentiable: false
    args:
      gate: {shape: any}
      up: {shape: any}

  swiglu_mended: {like: swiglu, call: fused.swiglu_mended}
