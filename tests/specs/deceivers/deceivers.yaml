version: 2
templates:
  one: {dtypes: float32, checks: forward, args: {x: {shape: [3, 4], layout: contiguous, values: ordinary}}}
  two: {like: one, args: {y: {shape: [3, 4], layout: contiguous, values: ordinary}}}
  strided: {like: one, args: {x: {layout: [contiguous, stepped]}}}
ops:
  mean_without_gradient:
    call: deceivers.mean_without_gradient
    dtypes: floats
    checks: backward
    args: {x: {shape: [70000], layout: contiguous, values: ordinary}}
  small_result_is_zero: {like: one, call: deceivers.small_result_is_zero}

  raises_if_mixed:
    like: two
    call: deceivers.raises_if_mixed
    refuses: not in this kernel
    args:
      message: &messages
        - {text: boom, label: unknown}
        - {text: INTERNAL ASSERT FAILED. Expected the same dtype, label: assertion}
        - {text: The float16 kernel failed unexpectedly, label: incidental}
        - {text: "Expected a command buffer of type float16, but got nil", label: objecting}
        - {text: Expected both to have the same dtype, label: recognised}
        - {text: Expected out tensor to have scalar type Long but got Half, label: expecting}
        - {text: "Sorry: not in this kernel", label: stated}
        - {text: "INTERNAL ASSERT FAILED: not in this kernel", label: stated_assertion}
        - {text: "Out of memory: not in this kernel", label: stated_memory}
  both_raise_if_mixed: {like: raises_if_mixed, call: deceivers.both_raise_if_mixed}
  rejects_if_mixed: {like: raises_if_mixed, call: deceivers.rejects_if_mixed}
  promises_to_mix: {like: raises_if_mixed, promotes: true}
  optional_and_refused:
    like: one
    call: deceivers.raises
    optional: true
    args: {message: {text: MPS does not support this}}
  optional_and_broken: {like: optional_and_refused, args: {message: {text: boom}}}

  small_and_out_of_memory:
    like: one
    call: deceivers.raises
    args:
      message:
        - {text: MPS backend out of memory. Tried to allocate 1.00 MiB, label: modest}
        - {text: "Invalid buffer size: 17179869184.00 GB", label: absurd}
  large_and_out_of_memory: {like: small_and_out_of_memory, args: {x: {shape: [2048, 2048]}}}

  raises_if_strided:
    like: strided
    call: deceivers.raises_if_strided
    args: {on_device: [strides, boom], on_cpu: strides}
  is_off_if_strided:
    like: strided
    call: deceivers.is_off_if_strided
    args: {on_device: [1, 2], on_cpu: 1}
  reads_new_memory_if_strided:
    like: strided
    call: deceivers.reads_new_memory_if_strided
    args: {wrong_on_device: [0, 1]}
  aborts_in_the_next_reference: {like: strided, call: deceivers.aborts_in_the_next_reference}
  hangs_if_small_and_is_wrong_if_large:
    like: one
    call: deceivers.hangs_if_small_and_is_wrong_if_large
    args: {x: {shape: any, layout: null}}

  held:
    like: one
    call: deceivers.held
    args:
      holder: [dataclass, named, object, slots, mapping, nested, list, queue, module, opaque]
      excess: [0, 1]
