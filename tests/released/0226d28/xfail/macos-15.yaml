version: 1
entries:
  - op: ceil
    where: {check: {not: inplace}, input.layout: [detached, offset, sliced, unsqueezed]}
    except: {dtype: [integers, bfloat16]}
    when: {macos: ">=15.1", torch: ">=2.13.0", chip: Stand-in, vm: false}
    expect: wrong-values
    reason: Wrong values.
    evidence: observed
    tier: ci
  - op: exp
    where: {check: {not: inplace}, dtype: [float16, float32], input.layout: [channels_last, channels_last_chunk, chunk, expanded, expanded_all, expanded_last, narrowed, overlapping,
      permuted, stepped, stepped_rows, transposed]}
    when: {macos: ">=15.1", torch: ">=2.13.0", chip: Stand-in, vm: false}
    expect: crash
    reason: "SIGABRT: failed assertion `buffer 0x1234 is not large enough'"
    evidence: observed
    tier: ci
  - op: nn.functional.gelu
    where: {check: backward, approximate: tanh}
    when: {macos: ">=15.1", torch: ">=2.13.0", chip: Stand-in, vm: false}
    expect: wrong-values
    reason: Wrong values in the gradient.
    evidence: observed
    tier: ci
