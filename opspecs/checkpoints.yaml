# A checkpoint holds a view's whole storage, so strides and offsets must come back as they were.
version: 2
templates:
  checkpoint:
    dtypes: storable
    compare: exact
    signed_zeros: true
    strides: promised
    transfers: true
    differentiable: false
    optional: true
    refuses: Storage device not recognized  # by a build of torch that cannot make a bare storage there
    skip: [autocast, deterministic]
    args:
      input: {shape: any, grad: false}

ops:
  load:
    like: checkpoint
    aliases: [save]
    call: mpsdiff.reloaded
    unplanned: {when: input.far, reason: "Saving copies the whole buffer several times, which takes a minute."}
    variants:
      from_device:
        require: ["medium != 'legacy' or dtype not in (torch.uint16, torch.uint32, torch.uint64, torch.complex32)"]
        args:
          medium: &media [buffer, file, legacy, mmap]
          map_location: [saved, host, name, object, table, function]
          device: device
      from_host:
        dtypes: all
        args:
          input: {host: true}
          medium: *media
          map_location: [name, object, table]
          device: device

  __deepcopy__:
    like: checkpoint
    aliases: [__reduce_ex__]
    call: mpsdiff.duplicated
    dtypes: [float32, float16, int8, complex]
    strides: read
    args:
      by: [deepcopy, pickle]
