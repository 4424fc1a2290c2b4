"""The second set of later replays: elementwise ops, reductions, indexing, copies and draws."""

import signal

import torch
from standin.faults import fault
from standin.kit import after, both, data, has_axis, host, in_place, ints, is_tensor, whole
from torch import inf, nan, tensor

UNSIGNED = (torch.uint16, torch.uint32, torch.uint64)


def kernel(c):
    return c.op._schema.name.removeprefix("aten::")


# Elementwise and special functions.


# https://github.com/pytorch/pytorch/pull/184749
@fault(
    184749,
    "exp",
    both("exp expm1 exp2 sinh cosh"),
    lambda d: torch.view_as_real(tensor([complex(inf, 0), 1j], device=d).exp()),
)
def second_complex_exp_on_real_axis_is_nan(c):
    # The imaginary part is f(re) * sin(im), which is inf * 0 once f(re) overflows.
    if c.self.is_complex():
        x = host(c.self).cfloat()
        hit = (x.imag == 0) & ~getattr(torch, kernel(c).rstrip("_"))(x.real).isfinite()
        if hit.any():
            y = c.run()
            z = host(y)
            z.imag.masked_fill_(hit, nan)
            return y.copy_(z)


# https://github.com/pytorch/pytorch/issues/174246
@fault(174246, "abs", "abs", lambda d: tensor([1e-30 + 1e-30j, 1e32 + 1e32j], device=d).abs())
def second_complex_abs_squares_out_of_range(c):
    if c.self.dtype == torch.complex64:
        x = host(c.self)
        squares = x.real * x.real + x.imag * x.imag
        over, under = squares.isinf(), (squares < torch.finfo().tiny) & (x != 0)
        if over.any() or under.any():
            y = c.run()
            return y.copy_(host(y).masked_fill(over, inf).masked_fill(under, 0))


# https://github.com/pytorch/pytorch/pull/189291
@fault(189291, "erfc", both("erfc"), lambda d: tensor([1.0, 5.0], device=d).erfc().log())
def second_erfc_is_one_minus_erf(c):
    if not c.self.is_complex():
        naive = 1 - host(c.self).float().erf()
        return c.run().copy_(naive)


def step_bfloat16(d, start, toward):
    return (
        torch.nextafter(*(tensor([v], dtype=torch.bfloat16, device=d) for v in (start, toward)))
        .cpu()
        .view(torch.int16)
    )


# https://github.com/pytorch/pytorch/issues/190476
@fault(190476, "nextafter", both("nextafter"), lambda d: step_bfloat16(d, 1.0, 2.0))
def second_nextafter_bfloat16_does_not_step(c):
    # It steps in float32, and the cast back rounds the step away.
    if torch.result_type(c.self, c.other) == torch.bfloat16:
        stepped = (
            host(c.self).bfloat16().float().nextafter(host(c.other).bfloat16().float()).bfloat16()
        )
        return c.run().copy_(stepped)


# https://github.com/pytorch/pytorch/issues/190740 (cause in #193897)
@fault(190740, "nextafter", both("nextafter"), lambda d: step_bfloat16(d, 0.0, 1.0))
def second_nextafter_bfloat16_flushes_subnormals(c):
    # A later kernel than #190476's. Steps from zero and from a subnormal give a signed zero; all others are exact.
    if torch.result_type(c.self, c.other) == torch.bfloat16:
        small = host(c.self).bfloat16().abs() < torch.finfo(torch.bfloat16).tiny
        if small.any():
            y = c.run()
            z = host(y)
            return y.copy_(torch.where(small, z * 0, z))


# https://github.com/pytorch/pytorch/pull/196924
@fault(
    196924,
    "addcmul",
    both("addcmul addcdiv"),
    lambda d: data(d, 2).addcmul(tensor([inf, nan], device=d), data(d, 2), value=0),
)
def second_addcmul_value_zero_copies_self(c):
    if c.value == 0:
        before = c.self.clone()
        return c.run().copy_(before)


# https://github.com/pytorch/pytorch/pull/189624 (its second bug; the first needs 2**31 elements)
@fault(
    189624,
    "clamp",
    "clamp",
    lambda d: torch.clamp(data(d, 4, 5), data(d, 5) - 1, data(d, 5) + 1, out=data(d, 4, 5).half()),
)
def second_clamp_tensor_bounds_refuses_other_out_dtype(c):
    # The cast kernel is chosen only when the inputs differ from each other.
    if (
        is_tensor(c.min)
        and is_tensor(c.max)
        and c.out is not None
        and c.self.dtype == c.min.dtype == c.max.dtype != c.out.dtype
    ) and c.run(out=c.out.clone()).numel():
        raise RuntimeError("Failed to create function state object for: clamp_dense_half_float")


def tiny_bound_after_zero(d):
    x = torch.zeros(1, device=d)
    x.clamp(min=0.0)
    return x.clamp(min=1e-7) * 1e7


# https://github.com/pytorch/pytorch/issues/167767
@fault(167767, "clamp", both("clamp clamp_min clamp_max"), tiny_bound_after_zero)
def second_clamp_cache_key_rounds_bounds(c, graphs={}):
    # The bounds are constants of the graph, and its key prints them to six decimals.
    bounds = {name: v for name in ("min", "max") if (v := getattr(c, name)) is not None}
    if (
        bounds
        and c.self.is_floating_point()
        and c.self.numel()
        and all(isinstance(v, int | float) for v in bounds.values())
    ):
        key = (
            kernel(c).rstrip("_"),
            c.self.shape,
            c.self.dtype,
            *(f"{name}:{v:f}" for name, v in bounds.items()),
        )
        return c.run(**graphs.setdefault(key, bounds))


# https://github.com/pytorch/pytorch/pull/189489
@fault(
    189489,
    "nan_to_num",
    "nan_to_num",
    lambda d: torch.nan_to_num(data(d, 3), out=torch.empty(0, device=d)),
)
def second_nan_to_num_leaves_empty_out_unresized(c):
    if c.out is not None and c.out.dtype == c.self.dtype and c.out.numel() == 0:
        return c.out


BITWISE = (
    both("bitwise_and bitwise_or bitwise_xor bitwise_left_shift bitwise_right_shift")
    + " __lshift__ __rshift__ __ilshift__ __irshift__"
)


# https://github.com/pytorch/pytorch/issues/182822 (cause in #182839)
@fault(
    182822,
    "bitwise_and",
    BITWISE,
    lambda d: ints(d, True, False, True).bitwise_and(ints(d, True, False)[1]),
)
def second_bitwise_rounds_scalar_offset_down(c):
    # A 0-d operand is read at its byte offset rounded down to 4. The issue saw bool; the fix names every dtype of 1 or 2 bytes.
    moved = {}
    for name in ("other",) if in_place(c) else ("self", "other"):
        t = getattr(c, name)
        if (
            is_tensor(t)
            and not t.is_cpu
            and t.dim() == 0
            and (extra := t.storage_offset() * t.element_size() % 4)
        ):
            moved[name] = t.as_strided(
                (), (), t.storage_offset() - extra // t.element_size()
            ).clone()
    if moved:
        return c.run(**moved)


# https://github.com/pytorch/pytorch/pull/176344 (issue #176296)
@fault(
    176344,
    "mul",
    both("add sub mul div"),
    lambda d: ints(d, 1, 2, 40000).to(torch.uint16) * data(d, 3),
)
def second_binary_ops_misread_wide_unsigned(c):
    # The kernels' switch over dtypes has no case for these. "Garbage" is reported; here such an operand reads as zero.
    unread = {
        name: torch.zeros_like(t)
        for name in ("self", "other")
        if is_tensor(t := getattr(c, name)) and t.dtype in UNSIGNED
    }
    if unread:
        y = c.run(**unread)
        return c.self.copy_(y) if in_place(c) and "self" in unread else y


# Reductions, sorting and histograms.


# https://github.com/pytorch/pytorch/pull/184510
@fault(184510, "var", "var std var_mean std_mean", lambda d: data(d, 3, 0, 5).var(1))
def second_variance_of_empty_is_zero(c):
    if (
        c.op._overloadname.startswith("correction")
        and "names" not in c.op._overloadname
        and c.self.numel() == 0
    ):
        return after(c.run(), lambda y: (y if is_tensor(y) else y[0]).zero_())


# https://github.com/pytorch/pytorch/pull/184620
@fault(
    184620,
    "sort",
    "sort",
    lambda d: tensor([1, 2**31 - 1, 2], dtype=torch.int32, device=d).sort().indices,
)
def second_sort_leaks_padding_index(c):
    # A slice is padded to a power of two with NaN, the largest integer or True, and an equal value ties with the padding.
    # The report shows unstable ascending sorts only. Which tied place gets the bad index is not given; here, the last.
    x = c.self
    if (
        is_tensor(x)
        and has_axis(x, c.dim)
        and x.numel()
        and not (c.stable or c.descending or x.is_complex() or x.dtype in UNSIGNED)
    ):
        n = x.size(c.dim)
        if n & (n - 1):
            top = (
                x.isnan()
                if x.is_floating_point()
                else x
                if x.dtype == torch.bool
                else x == torch.iinfo(x.dtype).max
            )
            if top.any():
                tied = top.any(c.dim)
                values, indices = c.run()
                indices.select(c.dim, -1).masked_fill_(tied, n)
                return values, indices


def rebuilt_keys(d):
    keys, inverse = (torch.arange(8, device=d) + 450_000_000).unique(return_inverse=True)
    return keys[inverse]


# https://github.com/pytorch/pytorch/issues/195595
@fault(195595, "unique", "_unique2 _unique", rebuilt_keys)
def second_unique_inverse_narrows_int64(c):
    # The reporter's rule: int64 values above 2**24, as if compared in float32. Only the inverse is reported wrong.
    x = c.self
    if x.dtype == torch.int64 and c.return_inverse and x.numel() and host(x).abs().max() > 2**24:
        result = c.run()
        result[1].copy_(torch.searchsorted(host(result[0]).float(), host(x).float().contiguous()))
        return result


# https://github.com/pytorch/pytorch/pull/175906
@fault(
    175906,
    "histogram",
    "histogram _histogramdd_from_bin_cts _histogramdd_from_bin_tensors",
    lambda d: data(d, 5).histogram(3, weight=data(d, 10)[::2]).hist,
)
def second_histogram_refuses_strided_weight(c):
    # The check comes after the weights are reshaped to a vector, which packs those that cannot be viewed as one.
    if c.weight is not None and not c.weight.reshape(-1).is_contiguous():
        raise RuntimeError("histogramdd(): weight should be contiguous on MPS")


# Indexing and scatter.


def masked_cells(c):
    """How many cells a well-formed masked_scatter writes."""
    fits = all(1 in (m, s) or m == s for m, s in zip(c.mask.shape[::-1], c.self.shape[::-1]))
    if not fits or c.mask.dtype != torch.bool or c.source.dtype != c.self.dtype:
        return 0
    mask = torch.broadcast_tensors(c.mask, c.self)[0]
    return 0 if in_place(c) and mask.shape != c.self.shape else int(mask.sum())


# https://github.com/pytorch/pytorch/pull/174381
@fault(
    174381,
    "masked_scatter",
    both("masked_scatter"),
    lambda d: data(d).masked_scatter(tensor(True, device=d), data(d, 1)),
)
def second_masked_scatter_makes_scalar_a_vector(c):
    # With nothing selected it had returned early.
    if c.self.dim() == c.mask.dim() == 0 and masked_cells(c):
        return c.run().resize_(1)


# https://github.com/pytorch/pytorch/pull/175622 (issue #175576)
@fault(
    175622,
    "masked_scatter",
    both("masked_scatter"),
    lambda d: after(
        data(d, 2, 3), lambda s: data(d, 3).masked_scatter(ints(d, True, False, True), s)
    ),
)
def second_masked_scatter_resizes_source(c):
    # source.resize_(cells) changes the caller's tensor, forgets its strides, and grows one that is too short.
    if (cells := masked_cells(c)) and c.source.shape != (cells,):
        had = len(whole(c.source))
        c.source.resize_(cells)
        if len(whole(c.source)) > had:
            whole(c.source)[had:].zero_()
        return c.run()


def bad_indices(c):
    """Which indices of an otherwise well-formed call are out of range, if any is."""
    x = c.self
    if (
        (
            has_axis(x, c.dim)
            and x.numel()
            and c.index.dtype in (torch.int32, torch.int64)
            and c.index.dim() <= 1
        )
        and c.source.dim() == x.dim()
        and c.source.size(c.dim) == c.index.numel()
    ):
        index = c.index.cpu().long().reshape(-1)
        bad = (index < 0) | (index >= x.size(c.dim))
        if bad.any():
            return index, bad


def run_on(c, index, keep):
    rows = keep.nonzero()[:, 0].to(c.self.device)
    return c.run(index=index[keep].to(c.index), source=c.source.index_select(c.dim, rows))


def stray_writes(c, y, index, stray):
    """The cells of y's storage that unchecked indices reach, and what they are sent. Writes past the storage are lost."""
    room, row = len(whole(y)), y.select(c.dim, 0)
    first = (
        torch.arange(room, device="cpu")
        .as_strided(row.shape, row.stride(), row.storage_offset())
        .flatten()
    )
    cells = index[stray].clamp(-room, room)[:, None] * y.stride(c.dim) + first
    values = host(c.source).movedim(c.dim, 0)[stray].reshape(cells.shape)
    inside = (cells >= 0) & (cells < room)
    return cells[inside].to(y.device), values[inside].to(y.device)


# https://github.com/pytorch/pytorch/issues/189968 (the strided kernel is described in #189972)
@fault(
    189968,
    "index_copy",
    both("index_copy"),
    lambda d: after(
        torch.zeros(64, device=d), lambda x: x[:5].index_copy_(0, ints(d, 8), data(d, 1))
    ),
)
def second_index_copy_accepts_bad_index(c):
    if found := bad_indices(c):
        index, bad = found
        if not (c.self.is_contiguous() and c.source.is_contiguous() and c.index.is_contiguous()):
            index = torch.where(index < 0, index + c.self.size(c.dim), index)
            bad = (index < 0) | (index >= c.self.size(c.dim))
        y = run_on(c, index, ~bad)
        cells, values = stray_writes(c, y, index, bad)
        whole(y).index_put_([cells], values)
        return y


# https://github.com/pytorch/pytorch/issues/189970
@fault(
    189970,
    "index_reduce",
    both("index_reduce"),
    lambda d: after(
        torch.ones(64, device=d),
        lambda x: x[:5].index_reduce_(0, ints(d, 11), tensor([88.0], device=d), "amax"),
    ),
)
def second_index_reduce_accepts_bad_index(c):
    # A negative index becomes a huge unsigned one, far from this storage.
    if found := bad_indices(c):
        index, bad = found
        y = run_on(c, index, ~bad)
        cells, values = stray_writes(c, y, index, bad & (index > 0))
        whole(y).scatter_reduce_(0, cells, values, "sum" if c.reduce == "mean" else c.reduce)
        return y


# https://github.com/pytorch/pytorch/pull/166468
@fault(
    166468,
    "index_select",
    "index_select",
    lambda d: after(data(d, 3), lambda x: torch.index_select(x, 0, ints(d, 2, 0, 1), out=x)),
)
def second_index_select_accepts_overlapping_out(c):
    # The three overlap checks were missing: out with itself, with the input, and with the index.
    if c.out is not None and isinstance(c.dim, int):
        try:
            return c.run()
        except RuntimeError as error:
            if "single memory location" not in str(error):
                raise
        y = c.run(out=c.out.new_empty(0))
        out = c.out if c.out.shape == y.shape else c.out.resize_(y.shape)
        once = tuple(slice(None) if stride else slice(-1, None) for stride in out.stride())
        out[once].copy_(y[once])
        return out


# Shape ops, copies and factories.


# https://github.com/pytorch/pytorch/issues/167924
@fault(
    167924,
    "repeat_interleave",
    "repeat_interleave",
    lambda d: ints(d, 0, 1).repeat_interleave(ints(d, 0, 1, 0)[1:3], dim=0),
)
def second_repeat_interleave_offset_counts_segfault(c):
    # Counts "sliced to a non-prefix". Strided counts are packed first, which drops their offset.
    counts = c.repeats
    if (
        c.self is None
        and is_tensor(counts)
        and counts.dim() == 1
        and counts.numel()
        and counts.is_contiguous()
        and counts.storage_offset()
    ):
        signal.raise_signal(signal.SIGSEGV)


# https://github.com/pytorch/pytorch/issues/183631 (cause in #183790)
@fault(
    183631,
    "fill",
    "fill_",
    lambda d: after(torch.zeros(16, dtype=torch.bool, device=d), lambda x: x[1:].fill_(True)),
)
def second_fill_bytes_floors_vector_stores(c):
    # Bytes are stored four at a time, at addresses rounded down to 4; the last few are stored singly, in the right place.
    x = c.self
    if (
        x.element_size() == 1
        and x.is_contiguous()
        and x.numel() >= 4
        and (shift := x.storage_offset() % 4)
    ):
        start, vectors = x.storage_offset(), x.numel() // 4 * 4
        value = c.value.clone() if is_tensor(c.value) else c.value
        c.run(self=whole(x)[start - shift :][:vectors], value=value)
        c.run(self=whole(x)[start + vectors : start + x.numel()], value=value)
        return x


# https://github.com/pytorch/pytorch/pull/189967
@fault(
    189967,
    "copy_",
    "copy_",
    lambda d: after(torch.zeros(9, dtype=torch.half), lambda x: x[1:].copy_(data(d, 8).half())),
)
def second_copy_to_unaligned_host_view_raises(c):
    to, src = c.self, c.src
    if (
        is_tensor(src)
        and to.is_cpu
        and not src.is_cpu
        and to.dtype == src.dtype
        and to.numel()
        and to.is_contiguous()
    ) and to.storage_offset() * to.element_size() % 4:
        raise RuntimeError("destOffset % 4 == 0 INTERNAL ASSERT FAILED. Unaligned blit request")


# https://github.com/pytorch/pytorch/pull/189630 (the bound is from #191060)
@fault(
    189630,
    "linspace",
    "linspace",
    lambda d: torch.linspace(2**40, 2**40 + 8, 9, dtype=torch.int64, device=d),
)
def second_integer_linspace_interpolates_in_float32(c):
    # Under 2**20 the float32 kernel was judged good enough, and was kept.
    dtype, ends = (
        c.dtype if c.out is None else c.out.dtype,
        [v.item() if is_tensor(v) else v for v in (c.start, c.end)],
    )
    if dtype in (torch.int32, torch.int64) and c.steps > 1 and max(map(abs, ends)) >= 2**20:
        y = c.run()
        start, end = tensor([float(int(v)) for v in ends], dtype=torch.float32, device="cpu")
        rough = start + (end - start) / (c.steps - 1) * torch.arange(
            c.steps, dtype=torch.float32, device="cpu"
        )
        limit = torch.iinfo(dtype).max
        return y.copy_(torch.where(rough >= float(limit), limit, rough.long()).view(y.shape))


# https://github.com/pytorch/pytorch/pull/193737
@fault(193737, "arange", "arange", lambda d: torch.arange(-1000, 1, 0.1, device=d)[-20:])
def second_arange_rounds_start_and_step_to_float32(c):
    # start + i * step, all in float32. An ulp of the largest term, which is many ulps where the two cancel.
    if c.step is not None and c.out is not None and c.out.is_floating_point():
        y = c.run()
        start, step = tensor([c.start, c.step], dtype=torch.float32, device="cpu")
        return y.copy_(
            (start + torch.arange(y.numel(), dtype=torch.float32, device="cpu") * step).view(
                y.shape
            )
        )
