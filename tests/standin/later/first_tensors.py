"""The first set of later replays: elementwise ops, reductions, indexing, copies and draws."""

import signal
import time

import torch
from standin.faults import abort, fault
from standin.kit import (
    INTERNAL_ASSERT,
    after,
    data,
    from_start,
    gapped,
    has_axis,
    ints,
    is_tensor,
    packed,
    whole,
)
from torch import inf, nan, tensor

PAGE = 16384


def as_bytes(t):
    return t.clone(memory_format=torch.contiguous_format).reshape(-1).view(torch.uint8)


# Copies and casts.


def casts_to_host(c):
    """A cast from a dense source, which MPS reads where it lies, between dtypes that Metal has."""
    to, src = c.self, c.src
    plain = (
        is_tensor(src)
        and src.numel()
        and src.shape == to.shape
        and src.is_contiguous()
        and not (src.is_conj() or src.is_neg())
    )
    return (
        plain
        and to.is_cpu
        and not src.is_cpu
        and to.dtype not in (src.dtype, torch.float64, torch.complex128)
    )


# https://github.com/pytorch/pytorch/issues/189563
@fault(
    189563,
    "copy_",
    "copy_",
    lambda d: after(data(d, 8), lambda x: torch.empty(10, dtype=torch.half)[2:].copy_(x)),
)
def first_cast_to_host_overwrites_source(c):
    # The destination must be off a page boundary. As on macOS, a host buffer of a page or more is taken to start on one.
    if (
        casts_to_host(c)
        and c.self.element_size() <= c.src.element_size()
        and not c.src.storage_offset()
    ):
        to = c.self
        if (
            to.data_ptr()
            if to.untyped_storage().nbytes() < PAGE
            else to.storage_offset() * to.element_size()
        ) % PAGE:
            cast = as_bytes(c.src.detach().to(to.dtype))
            result = c.run()
            whole(c.src.data).view(torch.uint8)[: len(cast)].copy_(cast)
            return result


# https://github.com/pytorch/pytorch/issues/194344
@fault(194344, "to", "copy_", lambda d: data(d, 80).half()[2:66].to("cpu", torch.float32))
def first_cast_to_host_misapplies_source_offset(c):
    # The cast reads from the start of storage; the source's byte offset is then applied to the cast's result.
    if casts_to_host(c) and c.src.storage_offset():
        cast = as_bytes(from_start(c.src.detach()).to(c.self.dtype)).cpu()
        rest = cast[c.src.storage_offset() * c.src.element_size() :]
        read = torch.cat([rest, rest.new_zeros(len(cast) - len(rest))])
        return c.self.copy_(
            (read != 0 if c.self.dtype == torch.bool else read.view(c.self.dtype)).view(
                c.self.shape
            )
        )


# https://github.com/pytorch/pytorch/pull/184403
@fault(
    184403, "clone", "copy_ clone", lambda d: tensor([1 + 2j, 3 - 4j], device=d).conj().imag.clone()
)
def first_device_copy_drops_neg_bit(c):
    if c.src is None:
        if c.self.is_neg():
            return c.run(self=torch._neg_view(c.self))
    elif (
        is_tensor(c.src)
        and not c.self.is_cpu
        and not c.src.is_cpu
        and c.src.is_neg() != c.self.is_neg()
    ):
        return c.run(src=torch._neg_view(c.src))


# Elementwise and special functions.


# https://github.com/pytorch/pytorch/issues/196067
@fault(
    196067,
    "lerp",
    "lerp lerp_",
    lambda d: data(d, 3).half().lerp(data(d, 3).half() + 1, tensor(0.1)),
)
def first_lerp_misreads_cpu_scalar_weight(c):
    # The kernel takes the weight's first bytes for a value of the input's dtype.
    w, x = c.weight, c.self
    if (
        is_tensor(w)
        and w.is_cpu
        and w.dim() == 0
        and x.dim()
        and x.is_floating_point()
        and w.is_floating_point()
        and w.dtype != x.dtype
    ):
        raw = torch.cat([as_bytes(w.detach()), torch.zeros(8, dtype=torch.uint8)])
        return c.run(weight=raw[: x.element_size()].view(x.dtype)[0].to(x.device))


# https://github.com/pytorch/pytorch/issues/194813
@fault(194813, "pow", "pow pow_", lambda d: tensor([0j, 1 + 1j], device=d) ** 2)
def first_pow_of_complex_zero_is_nan(c):
    # Reported for number exponents, 0 and 1 among them.
    if is_tensor(c.self) and c.self.is_complex() and not is_tensor(c.exponent):
        zero = c.self == 0
        if zero.any():
            return c.run().masked_fill_(zero, complex(nan, nan))


# https://github.com/pytorch/pytorch/issues/189243
@fault(
    189243,
    "div",
    "div div_ floor_divide floor_divide_",
    lambda d: tensor([inf, 1.0], device=d).div(
        tensor([1.0, -inf], device=d), rounding_mode="floor"
    ),
)
def first_floor_div_nonfinite_is_plain_floor(c):
    if c.rounding_mode == "floor" or "floor_divide" in c.op.name():
        a, b = (
            v.detach().cpu()
            if is_tensor(v)
            else tensor(v, dtype=torch.double if isinstance(v, float) else None)
            for v in (c.self, c.other)
        )
        if not (a.is_complex() or b.is_complex()) and (a.isinf().any() or b.isinf().any()):
            odd, plain = a.isinf() | b.isinf(), (a.double() / b.double()).floor()
            y = c.run()
            return y.copy_(torch.where(odd, plain.to(y.dtype), y.cpu()))


# https://github.com/pytorch/pytorch/issues/175187
@fault(
    175187, "digamma", "digamma lgamma polygamma", lambda d: (data(d, 2, 3).abs() + 1).t().digamma()
)
def first_gamma_family_ignores_permutation(c):
    # The report's layouts are permutations of a dense tensor. Its claim about sort is not replayed.
    x = c.self
    if gapped(x) and x.permute(sorted(range(x.dim()), key=x.stride, reverse=True)).is_contiguous():
        return c.run(self=packed(x))


# Reductions and selection.


# https://github.com/pytorch/pytorch/pull/191104 (also #187976)
@fault(191104, "amax", "amax amin aminmax", lambda d: (-torch.arange(1, 101, device=d)).amax())
def first_int64_amax_sees_idle_lanes_as_zero(c):
    # Needs the generic kernel with 2 to 31 simdgroups. By #180752, the first or last axis of a contiguous tensor has its own.
    x = c.self
    dims = [c.dim] if isinstance(c.dim, int) else list(c.dim or range(x.dim()))
    if x.dtype == torch.int64 and x.numel() and all(has_axis(x, dim) for dim in dims):
        dims = {dim % x.dim() for dim in dims}
        length = torch.Size(x.size(dim) for dim in dims).numel()
        own_kernel = length < x.numel() and x.is_contiguous() and dims in ({0}, {x.dim() - 1})
        if 32 < length <= 992 and not own_kernel:
            y = c.run()
            if "aminmax" in c.op.name():
                return y[0].clamp_(max=0), y[1].clamp_(min=0)
            return y.clamp_(min=0) if "amax" in c.op.name() else y.clamp_(max=0)


# https://github.com/pytorch/pytorch/pull/191100
@fault(191100, "max", "max min", lambda d: tensor([[1, nan, 2]], device=d).max(1).indices)
def first_max_dim_index_skips_nan(c):
    # The values still propagate NaN.
    x = c.self
    if has_axis(x, c.dim) and x.is_floating_point() and x.isnan().any():
        values, indices = c.run()
        loser, find = (-inf, torch.argmax) if "aten::max" in c.op.name() else (inf, torch.argmin)
        return values, indices.copy_(find(x.masked_fill(x.isnan(), loser), c.dim, bool(c.keepdim)))


# https://github.com/pytorch/pytorch/issues/179415
@fault(
    179415,
    "sum",
    "sum",
    lambda d: tensor([[255, 2, 1], [5, 3, 6]], dtype=torch.uint8, device=d).sum(dtype=torch.uint8),
)
def first_sum_to_narrow_integer_saturates(c):
    # uint8 is reported; the rule taken is every integer result narrower than the int32 accumulator.
    dtype = c.dtype if c.out is None else c.out.dtype
    if dtype in (torch.uint8, torch.int8, torch.int16):
        exact = c.self.to(dtype).long().sum(c.dim, bool(c.keepdim))
        return c.run().copy_(exact.clamp(torch.iinfo(dtype).min, torch.iinfo(dtype).max))


# https://github.com/pytorch/pytorch/issues/191694 (also #187016)
@fault(191694, "nanmedian", "nanmedian", lambda d: data(d, 2, 1, 3, 1, 2).nanmedian(0).values)
def first_nanmedian_outer_axis_aborts(c):
    if has_axis(c.self, c.dim) and c.self.numel() and c.dim % c.self.dim() < c.self.dim() - 4:
        abort("Axis = 4. This class only supports axis = 0, 1, 2, 3")


# https://github.com/pytorch/pytorch/issues/195076 (cause in #195447)
@fault(
    195076,
    "histogram",
    "histogram histc",
    lambda d: tensor([0.5, 2 + 1e-6], device=d).histogram(2, range=(0.0, 2.0)).hist,
)
def first_histogram_counts_just_outside_range(c):
    # The range is widened by 4e-6. Bin -1 is the last bin of the element before, so the first element's is lost.
    if not c.self.is_floating_point() or not c.self.numel():
        return None
    if is_tensor(c.bins):
        edges = (
            (c.bins[0].item(), c.bins[-1].item()) if c.bins.dim() == 1 and len(c.bins) > 1 else None
        )
    else:
        edges = (c.min, c.max) if "histc" in c.op.name() else c.range
    if edges and len(edges) == 2 and edges[0] < edges[1]:
        low, high = tensor(edges, dtype=c.self.dtype).float()
        x = c.self.detach().cpu().float().flatten()
        below, above = (x < low) & (x >= low - 4e-6), (x > high) & (x <= high + 4e-6)
        below[0] = False
        if (near := below | above).any():
            return c.run(
                self=c.self.masked_fill(near.view(c.self.shape).to(c.self.device), high.item())
            )


# Indexing and scatter.


# https://github.com/pytorch/pytorch/issues/189969
@fault(
    189969,
    "index_fill",
    "index_fill_ index_fill",
    lambda d: after(torch.zeros(64, device=d), lambda x: x[:32].index_fill_(0, ints(d, 40), 7.0)),
)
def first_index_fill_accepts_bad_index(c):
    x = c.self
    if has_axis(x, c.dim) and x.numel() and c.index.dtype == torch.int64 and c.index.dim() <= 1:
        size, index = x.size(c.dim), c.index.reshape(-1)
        bad = (index < -size) | (index >= size)
        if bad.any():
            y = c.run(index=index[~bad])
            if (
                len(index) * 16 < size
            ):  # the scatter path writes outside the view; the mask path only says nothing
                row, room = y.select(c.dim, 0), whole(y)
                cells = (
                    torch.arange(len(room))
                    .as_strided(row.shape, row.stride(), row.storage_offset())
                    .flatten()
                )
                for i in index[bad].tolist():
                    hit = cells + max(
                        -len(room), min(len(room), i + size if i < 0 else i)
                    ) * y.stride(c.dim)
                    room.index_fill_(0, hit[(hit >= 0) & (hit < len(room))].to(y.device), c.value)
            return y


# https://github.com/pytorch/pytorch/issues/186972
@fault(
    186972,
    "index_add",
    "index_add index_add_",
    lambda d: data(d, 0, 1, 1, 1).index_add(-3, ints(d, 0), data(d, 0, 1, 1, 1), alpha=-0.25),
)
def first_index_add_empty_source_raises(c):
    # An empty index had returned early already: the report has one index, and a zero in another axis.
    if c.index.numel() and not c.source.numel():
        c.run()
        raise RuntimeError(INTERNAL_ASSERT)


# https://github.com/pytorch/pytorch/issues/176159
@fault(
    176159,
    "index_add",
    "index_add_",
    lambda d: (
        data(d, 3, 4, 5)
        .permute(1, 0, 2)
        .index_add_(0, ints(d, 1, 3, 0, 0, 3, 0), data(d, 3, 6, 5).permute(1, 0, 2))
    ),
)
def first_index_add_misses_strided_destination(c):
    # Reported on macOS 14 only; planted whatever the version, as the catalogue's replays are.
    if gapped(c.self):
        c.run(self=c.self.clone())
        return c.self


# https://github.com/pytorch/pytorch/pull/196203
@fault(
    196203,
    "scatter_reduce",
    "scatter_reduce scatter_reduce_ index_reduce index_reduce_",
    lambda d: data(d, 2).scatter_reduce(0, ints(d, 0, 0), tensor([nan, 1.0], device=d), "amax"),
)
def first_scatter_reduce_hangs_on_stored_nan(c):
    # A float32 update never ends once its cell holds NaN. Updates are taken in index order.
    # index_reduce's amax and amin never store a NaN of the source; that they drop it is a second bug, not replayed.
    x, src = c.self, c.source if c.src is None else c.src
    if (
        x.dtype == torch.float32
        and c.reduce in ("amax", "amin", "prod")
        and x.dim()
        and src.dim()
        and c.index.numel()
    ):
        poisoned, src, index = (
            x.isnan().cpu() & bool(c.include_self),
            src.isnan().cpu(),
            c.index.cpu().long(),
        )
        if poisoned.any() or src.any():
            y = c.run()
            along = [-1 if axis == c.dim % x.dim() else 1 for axis in range(x.dim())]
            if c.src is None:
                index, src = index.view(along).expand_as(src), src & (c.reduce == "prod")
            index = torch.atleast_1d(index)
            src = src[tuple(slice(n) for n in index.shape)]
            turn = torch.arange(index.size(c.dim)).view(along).expand_as(index)
            never = index.size(c.dim)
            since = torch.where(poisoned, -1, never).scatter_reduce(
                c.dim, index, torch.where(src, turn, never), "amin"
            )
            if (since.gather(c.dim, index) < turn).any():
                time.sleep(3600)
            return y


# Factories and random ops.


# https://github.com/pytorch/pytorch/pull/183525 (issue #137635)
@fault(
    183525,
    "linspace",
    "linspace",
    lambda d: torch.linspace(4.6, -2, 20, dtype=torch.int32, device=d),
)
def first_integer_linspace_keeps_fractional_ends(c):
    dtype, ends = (
        c.dtype if c.out is None else c.out.dtype,
        [v.item() if is_tensor(v) else v for v in (c.start, c.end)],
    )
    if (
        dtype
        and not (dtype.is_floating_point or dtype.is_complex)
        and any(isinstance(v, float) and v % 1 for v in ends)
    ):
        return c.run().copy_(
            torch.linspace(*ends, c.steps, dtype=torch.float32, device="cpu").to(dtype)
        )


# https://github.com/pytorch/pytorch/pull/185065
@fault(
    185065,
    "bernoulli",
    "bernoulli bernoulli_",
    lambda d: tensor([1.0, 1.5, -0.3, inf], device=d).bernoulli(),
)
def first_bernoulli_accepts_bad_probabilities(c):
    # Only probabilities that come in a tensor.
    name = "p" if is_tensor(c.p) else "self" if c.p is None else None
    if name and (p := getattr(c, name)).is_floating_point() and not ((p >= 0) & (p <= 1)).all():
        return c.run(**{name: p.nan_to_num(0.0).clamp(0, 1)})


# https://github.com/pytorch/pytorch/issues/178579 (cause in #180493)
@fault(
    178579,
    "multinomial",
    "multinomial",
    lambda d: torch.ones(2**17, device=d).multinomial(100, True) >= 0,
)
def first_multinomial_many_categories_segfaults(c):
    # The kernel builds an N x N matrix. The limit depends on the machine; the one taken is 16 GiB, N = 65536 in float32.
    if (
        c.replacement
        and c.num_samples > 1
        and c.self.dim() in (1, 2)
        and c.self.numel()
        and c.self.size(-1) ** 2 * c.self.element_size() >= 2**34
    ):
        signal.raise_signal(signal.SIGSEGV)


def draws_zero(d):
    torch.manual_seed(
        9
    )  # one of the few seeds whose first 2**20 draws on the stand-in hold such a value
    return (torch.empty(2**20, device=d).exponential_() == 0).any()


# https://github.com/pytorch/pytorch/issues/192577
@fault(192577, "exponential", "exponential_ multinomial", draws_zero)
def first_exponential_rarely_draws_zero(c):
    # One draw in 2**25 is -0.0 (3.3e-8 is reported). multinomial's fast path then picks 0 / -0.0, a NaN, as its largest.
    if c.num_samples is None:
        y = c.run()
        return y.masked_fill_(y.float() * c.lambd < 2**-25, -0.0)
    if c.num_samples == 1 or not c.replacement:
        y = c.run()
        hit = (c.self == 0) & (
            torch.empty_like(c.self, dtype=torch.float32).exponential_(generator=c.generator)
            < 2**-25
        )
        if hit.any():
            y[..., 0] = torch.where(hit.any(-1), hit.byte().argmax(-1), y[..., 0])
        return y
