version: 2
templates:
  # The CPU transforms neither half, nor an empty tensor.
  transform:
    dtypes: [float32, int64, int32, uint8, bool]
    forms: [function, out]
    avoid:
      values: nonfinite
      when: max(input) > 16
      reason: &paired At some long lengths cuFFT transforms two real rows as one complex row, so each spoils the other.
    tolerance: {times: 4, reason: "At a long prime length, the rounding of one dominant frequency leaks into a few others."}
    args:
      input: {shape: any}
      norm: [null, ortho, forward]
  line:
    like: transform
    sizes: {S: {choices: [3d, 1d, 2d, 5d, 6d, thin], max: 131073}}
    avoid: {values: nonfinite, when: n is not None and n > 16, reason: *paired}
    grows: {n: 70000}
    cost: numel(S) // size(S, dim) * (n if n else 1)
    args:
      n: [null, 8, 3, 1]
      dim: {dim_of: input}
    errors:
      no-points: {n: 0, message: Invalid number of data points}
      no-such-dim: {dim: 9, raises: index}
  plane:
    like: transform
    sizes: {S: {choices: [3d, 2d, 5d], max: 131073}}
    require: [len(S) > 1]
    args:
      s: [null, [6, 3], [3, 8]]
      dim: [default, [0, -1], [1, 0]]
  volume:
    like: transform
    sizes: {S: {choices: [3d, 1d, 4d, 5d], max: 131073}}
    require: [s == null or (len(S) > 1 if dim == null else len(dim) == 2)]
    args:
      s: [null, [6, 3], [-1, 8]]
      dim: [null, {dims_of: input}]
    errors:
      repeated-dim: {dim: [[0, 0]], message: must be unique}

  # From half a spectrum, where one point would give an empty signal.
  hermitian:
    require: [min(S) > 1]
    avoid:
      values: nonfinite
      reason: A term whose cosine is zero may be left out of a real result, or multiplied by zero.
  # A real input takes another kernel, which fills in the other half of the spectrum.
  complex:
    variants:
      complex: {dtypes: complex}
      real: {dtypes: [float32, int64, bool]}

  shift:
    dtypes: all
    compare: exact
    signed_zeros: true
    sizes: {S: [3d, 1d, 2d, 5d, hollow]}
    args:
      input: {shape: any}
      dim: [null, {dim_of: input}, {dims_of: input}]

ops:
  fft.fft: {like: [line, complex]}
  fft.ifft: {like: [line, complex]}
  fft.rfft: {like: line, errors: {complex: {dtypes: complex}}}
  fft.irfft: {like: [line, hermitian, complex]}
  fft.hfft: {like: [line, hermitian, complex]}
  fft.ihfft: {like: line}
  fft.fft2: {like: [plane, complex]}
  fft.ifft2: {like: [plane, complex]}
  fft.rfft2: {like: plane}
  fft.irfft2: {like: [plane, hermitian, complex]}
  fft.hfft2: {like: [plane, hermitian, complex]}
  fft.ihfft2: {like: plane}
  fft.fftn: {like: [volume, complex]}
  fft.ifftn: {like: [volume, complex]}
  fft.rfftn: {like: volume}
  fft.irfftn: {like: [volume, hermitian, complex]}
  fft.hfftn: {like: [volume, hermitian, complex]}
  fft.ihfftn: {like: volume}
  fft.fftshift: {like: shift}
  fft.ifftshift: {like: shift}

  stft:
    dtypes: [float32, complex]
    forms: [function, method]
    # It frames the input with as_strided, whose derivative shares a gradient evenly among elements that overlap.
    strides: read
    avoid: {values: nonfinite, when: F > 16, reason: *paired}
    sizes: {B: [[2], scalar, [1]], L: [40, 17], F: {choices: [8, 15], max: 4097, boundaries: [400]}}
    require: [F <= L, not (complex and onesided)]
    unplanned: &no_hop {when: F < 4 and hop_length == null, reason: "The default hop, F // 4, is 0, which torch refuses."}
    cost: numel(B) * F * (L // (F // 4 if hop_length == null else hop_length) + 1)
    args:
      input: {shape: [B, L]}
      n_fft: F
      hop_length: [null, F // 2 + 1, F + 3]
      win_length: [null, F - 3]
      window: [{shape: [F if win_length == null else win_length], range: [0, 1], label: given}, null]
      center: [true, false]
      pad_mode: [reflect, constant, replicate]
      normalized: [false, true]
      onesided: [null, false, true]
      return_complex: true
  istft:
    dtypes: complex
    forms: [function, method]
    sizes: {B: [[2], scalar, [1]], T: [7, 4], F: {choices: [8, 15], max: 4097, boundaries: [400]}}
    require: [not (return_complex and onesided), center or win_length == null]
    unplanned: *no_hop
    args:
      input: {shape: [B, F // 2 + 1 if onesided else F, T]}
      n_fft: F
      hop_length: [null, F // 2]
      win_length: [null, F - 2]
      window: [{shape: [F if win_length == null else win_length], dtype: real, within: [0.5, 1.5], label: given}, null]
      center: [true, false]
      normalized: [false, true]
      onesided: [true, false]
      length: [null, 5]
      return_complex: [false, true]
