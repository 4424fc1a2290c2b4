"""The third set of later replays: elementwise ops, reductions, indexing, copies and draws."""

import torch
from standin.faults import abort, fault
from standin.kit import (
    HALVES,
    INTERNAL_ASSERT,
    both,
    data,
    from_start,
    gapped,
    grad,
    has_axis,
    host,
    in_place,
    ints,
    is_tensor,
    packed,
)
from torch import inf, nan, tensor


def kernel(c):
    return c.op._schema.name.removeprefix("aten::").rstrip("_")


# Elementwise functions.

METAL_BINARY = (
    both("add sub mul div floor_divide remainder fmod atan2 copysign hypot nextafter xlogy")
    + " fmax fmin maximum minimum"
)


# https://github.com/pytorch/pytorch/issues/187117 (cause in #187229)
@fault(187117, "mul", METAL_BINARY, lambda d: data(d, 2, 2) * tensor([9.0, 2.0, 7.0])[1])
def third_binary_ops_ignore_cpu_scalar_offset(c):
    # Four ops are reported; the cause is in the binding that every Metal binary kernel uses. Doubles took another branch.
    moved = {}
    for name in ("other",) if in_place(c) else ("self", "other"):
        t = getattr(c, name)
        if (
            is_tensor(t)
            and t.is_cpu
            and t.dim() == 0
            and t.storage_offset()
            and t.dtype not in (torch.float64, torch.complex128)
        ):
            moved[name] = from_start(t)
    if moved:
        return c.run(**moved)


# https://github.com/pytorch/pytorch/pull/195592
@fault(
    195592,
    "logical_and",
    both("logical_and logical_or logical_xor"),
    lambda d: ints(d, 1j, 1, 0).logical_and(ints(d, 1 + 1j, 2j, 1)),
)
def third_logical_ops_see_only_real_part(c):
    imaginary = {
        name: t
        for name in ("self", "other")
        if (t := getattr(c, name)).is_complex() and ((host(t).real == 0) & (host(t) != 0)).any()
    }
    if imaginary:
        a, b = (host(t).real if t.is_complex() else host(t) for t in (c.self, c.other))
        return c.run().copy_(getattr(torch, kernel(c))(a, b))


# https://github.com/pytorch/pytorch/pull/174147 (the special exponents are from #170077)
@fault(174147, "pow", both("pow"), lambda d: ints(d, 1 + 2j, 3 - 1j).pow(0.51))
def third_complex_pow_of_real_number_raises(c):
    # 0 and 1 never reach a kernel, and the other four go to kernels of their own.
    x, p = c.self, c.exponent
    if (
        is_tensor(x)
        and x.is_complex()
        and x.numel()
        and isinstance(p, int | float)
        and p not in (0, 1, 2, -1, 0.5, -0.5)
    ):
        raise RuntimeError(
            "Failed to create function state object for: pow_scalar_dense_float2_float2_float"
        )


# https://github.com/pytorch/pytorch/issues/175188
@fault(
    175188,
    "tanh",
    "tanh_backward sigmoid_backward logit_backward",
    lambda d: grad(torch.tanh, data(d, 1, 7, 4, 3).permute(0, 3, 1, 2)),
)
def third_tanh_sigmoid_logit_grad_ignores_permutation(c):
    # No cause is given. The rule taken: a gradient that is laid out permuted is written as if contiguous. The nn ops are not replayed.
    y = c.run()
    if gapped(y) and y.permute(sorted(range(y.dim()), key=y.stride, reverse=True)).is_contiguous():
        packed(y).copy_(y.contiguous())
    return y


# https://github.com/pytorch/pytorch/pull/177747
@fault(
    177747,
    "clamp_min",
    both("clamp clamp_min clamp_max"),
    lambda d: ints(d, nan, 1.0).clamp_min(ints(d, 0.0, nan)),
)
def third_clamp_with_one_tensor_bound_drops_nan(c):
    # The minimum and maximum functors were fmin and fmax. Only a clamp with one tensor bound reached them: the ops were on MPSGraph.
    bounds = [(pick, t) for pick, t in ((torch.fmax, c.min), (torch.fmin, c.max)) if t is not None]
    if len(bounds) == 1 and is_tensor(bounds[0][1]):
        pick, x, bound = bounds[0][0], host(c.self), host(bounds[0][1])
        if x.isnan().any() or bound.isnan().any():
            return c.run().copy_(pick(x, bound))


# https://github.com/pytorch/pytorch/issues/160734
@fault(
    160734,
    "clamp",
    "clamp clamp_min clamp_max",
    lambda d: data(d, 2, 3).clamp(data(d, 1, 2, 3) - 1, data(d, 1, 2, 3) + 1),
)
def third_clamp_refuses_bounds_of_higher_rank(c):
    if any(is_tensor(t) and t.dim() > c.self.dim() for t in (c.min, c.max)):
        y = c.run()
        if y.numel():
            raise RuntimeError(
                "impl: clamp tensor number of dims must not be greater than that of input tensor"
            )
        return y


# https://github.com/pytorch/pytorch/pull/161712
@fault(161712, "round", both("round"), lambda d: torch.arange(-3.0, 3.0, 0.5).to(d).round())
def third_round_ties_go_away_from_zero(c):
    # round.decimals had a Metal kernel already, which is right.
    if c.decimals is None and is_tensor(c.self) and c.self.is_floating_point():
        x = host(c.self).double()
        if (tied := x.frac().abs() == 0.5).any():
            return c.run().copy_(torch.where(tied, x + x.sign() / 2, x.round()).float())


# https://github.com/pytorch/pytorch/pull/161824
@fault(161824, "isposinf", "isposinf isneginf", lambda d: data(d, 0).isposinf())
def third_isposinf_of_empty_raises(c):
    # Integers are answered before the kernel.
    if c.self.is_floating_point() and c.self.numel() == 0:
        raise RuntimeError(INTERNAL_ASSERT)


# Reductions and sorting.


# https://github.com/pytorch/pytorch/pull/187039
@fault(187039, "argmax", "argmax argmin", lambda d: ints(d, 1.0, nan, 2.0).argmax())
def third_argmax_skips_nan(c):
    x = c.self
    if x.is_floating_point() and x.isnan().any():
        return c.run(self=x.masked_fill(x.isnan(), -inf if kernel(c) == "argmax" else inf))


# https://github.com/pytorch/pytorch/issues/160740 (cause in #161462)
@fault(160740, "argmax", "argmax argmin", lambda d: data(d, 5, 5).t().argmax())
def third_argmax_of_all_needs_a_flat_view(c):
    # With no dim the input is flattened by view, which raises where the strides do not allow it.
    if c.dim is None:
        c.self.view(-1)


# https://github.com/pytorch/pytorch/issues/184844
@fault(184844, "sort", "sort", lambda d: data(d, 2, 2, 2, 2, 2).sort(0).values)
def third_sort_outer_axis_aborts(c):
    # The report's scans are #154881, which the catalogue has.
    x = c.self
    if is_tensor(x) and has_axis(x, c.dim) and x.numel() and c.dim % x.dim() < x.dim() - 4:
        abort("Axis = 4. This class only supports axis = 0, 1, 2, 3")


# https://github.com/pytorch/pytorch/pull/166214
@fault(166214, "amax", "amax amin max min", lambda d: data(d, 10, dtype=torch.cfloat).amax())
def third_max_of_complex_aborts(c):
    # The CPU raises. max and min along a dim refuse complex numbers before the kernel.
    x = c.self
    if (
        x.is_complex()
        and x.numel()
        and c.other is None
        and (c.dim is None or kernel(c) in ("amax", "amin"))
    ) and all(-max(x.dim(), 1) <= axis < max(x.dim(), 1) for axis in c.dim or ()):
        abort("'mps.reduction_max' op operand #0 must be tensor of mps native type values")


# https://github.com/pytorch/pytorch/pull/162846
@fault(162846, "median", "median nanmedian", lambda d: data(d, 0).median())
def third_median_of_empty_is_zero(c):
    if c.dim is None and c.self.is_floating_point() and c.self.numel() == 0:
        return c.run().zero_()


# https://github.com/pytorch/pytorch/issues/160738
@fault(160738, "var", "var std var_mean std_mean", lambda d: data(d).var(0))
def third_variance_of_scalar_refuses_dim(c):
    # The four ops share the check.
    if c.op._overloadname in ("correction", "correction_out") and c.self.dim() == 0 and c.dim:
        c.run()
        raise RuntimeError("var_mps: reduction dim must be in the range of input shape")


# Indexing and scatter.


# https://github.com/pytorch/pytorch/issues/170507 (the check came with #184028)
@fault(
    170507,
    "nn.functional.one_hot",
    both("scatter"),
    lambda d: torch.nn.functional.one_hot(ints(d, 8, 1, -1), 8),
)
def third_scatter_drops_bad_index(c):
    # one_hot leaves the check to scatter, which wrote nothing for an index that is negative or too large.
    x, index = c.self, c.index
    if (
        has_axis(x, c.dim)
        and x.numel()
        and index.dim() == x.dim()
        and index.dtype in (torch.int32, torch.int64)
    ):
        size = x.size(c.dim)
        if (bad := (index < 0) | (index >= size)).any():
            spare = {} if c.out is None else {"out": c.out.new_empty(0)}
            y = c.run(
                self=torch.cat([x, x.narrow(c.dim, 0, 1)], c.dim),
                index=index.masked_fill(bad, size),
                **spare,
            ).narrow(c.dim, 0, size)
            if c.out is not None:
                return c.out.resize_(y.shape).copy_(y)
            return x.copy_(y) if in_place(c) else y.clone(memory_format=torch.contiguous_format)


# https://github.com/pytorch/pytorch/issues/170175 (cause in #193382)
@fault(170175, "nonzero", "nonzero", lambda d: tensor(data(d, 3, 3).nonzero().stride()))
def third_nonzero_is_row_major(c):
    # The values are right, but the strides are not the CPU's (1, n), so view(-1) succeeds where it should raise.
    if c.out is None:
        return c.run().clone(memory_format=torch.contiguous_format)
    shape = c.out.shape
    y = c.run()
    if y.shape != shape:
        values = y.clone()
        y.as_strided_(y.shape, (max(y.size(1), 1), 1)).copy_(values)
    return y


# https://github.com/pytorch/pytorch/issues/160845 (cause in #187109)
@fault(
    160845,
    "index_add",
    both("index_add"),
    lambda d: torch.zeros(2, dtype=torch.cfloat, device=d).index_add(
        0, ints(d, 0, 1), ints(d, 1j, 2j)
    ),
)
def third_index_add_loses_imaginary_part(c):
    # The scatter ran in a real dtype. An empty index had returned early.
    if c.self.is_complex() and c.index.numel():
        y = c.run()
        return y.copy_(host(y).real.to(y.dtype))


# https://github.com/pytorch/pytorch/issues/160034
@fault(
    160034,
    "index_put",
    "index_put_ _index_put_impl_",
    lambda d: torch.zeros(6, dtype=torch.cfloat, device=d).index_put_(
        [ints(d, 1, 3)], ints(d, 1j, 2j), accumulate=True
    ),
)
def third_index_put_accumulate_refuses_dtypes(c):
    # The dtypes are those of the quoted check. Nothing is checked when nothing is selected.
    if (
        c.accumulate
        and c.self.dtype not in (torch.float32, *HALVES, torch.int32, torch.bool)
        and torch.ops.aten.index(c.self, c.indices).numel()
    ):
        raise RuntimeError(
            "Expected supportedFloatingType(scalar_type) || scalar_type == kInt || scalar_type == kBool to be true, but got false."
        )


# Copies and random numbers.


# https://github.com/pytorch/pytorch/issues/160744
@fault(
    160744,
    "copy_",
    "copy_",
    lambda d: torch.zeros(3, dtype=torch.uint8, device=d).copy_(tensor(-1.0, device=d)),
)
def third_broadcast_cast_to_uint8_saturates(c):
    # No cause is given. The rule taken: on the device, a float source that is broadcast; a copy of equal size is reported right.
    to, src = c.self, c.src
    if (
        is_tensor(src)
        and not (to.is_cpu or src.is_cpu)
        and to.dtype == torch.uint8
        and src.is_floating_point()
        and src.numel() < to.numel()
    ):
        return c.run(src=src.clamp(min=0))


# https://github.com/pytorch/pytorch/pull/165267 (issue #165257)
@fault(
    165267,
    "uniform",
    "normal_ uniform_ exponential_ bernoulli_ random_",
    lambda d: torch.zeros(3, 4, device=d).t().uniform_(1, 2) >= 1,
)
def third_random_fills_miss_strided_destination(c):
    # Reported before macOS 15 only; planted whatever the version, as the catalogue's replays are.
    if gapped(c.self):
        c.run(self=c.self.contiguous())
        return c.self
