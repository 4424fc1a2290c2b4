"""Experiments on modules and optimizers."""

from typing import Any

import torch
from torch import Tensor


def int4_product(
    input: Tensor, weight: Tensor, scales_and_zeros: Tensor, group_size: int, tiles: int
) -> Tensor:
    """Packs weights of 0 to 15 in the device's own format, and multiplies by them."""
    if input.is_cpu:
        packed = torch.ops.aten._convert_weight_to_int4pack_for_cpu(weight, tiles)
        return torch.ops.aten._weight_int4pack_mm_for_cpu(
            input, packed, group_size, scales_and_zeros
        )
    pairs = (weight[:, ::2] * 16 + weight[:, 1::2]).to(torch.uint8)
    packed = torch._convert_weight_to_int4pack(pairs, tiles)
    return torch._weight_int4pack_mm(input, packed, group_size, scales_and_zeros)


def dequantized_product(
    input: Tensor, weight: Tensor, scales_and_zeros: Tensor, group_size: int, tiles: int
) -> Tensor:
    """What `int4_product` means, with no packing."""
    scales, zeros = scales_and_zeros.repeat_interleave(group_size, 0).unbind(-1)
    return input @ ((weight.T - 8) * scales + zeros)


def scaled_product(input: Tensor, weight: Tensor, scales: Tensor) -> Tensor:
    """`_weight_int8pack_mm`, and what it means in float64, for which the CPU has no kernel."""
    if input.dtype == torch.float64:
        return (input @ weight.T.double()) * scales
    return torch._weight_int8pack_mm(input, weight, scales)


def failure_info(A: Tensor, function: str) -> Tensor:
    """Where one of linalg's `_ex` functions gave up. Its other results are then undefined."""
    return getattr(torch.linalg, function)(A).info


def batch_norm_with_update(*arguments: Any) -> tuple[Tensor, ...]:
    """Without the last result, which is a backend's private workspace."""
    return torch.ops.aten._batch_norm_with_update(*arguments)[:3]


def stepped(
    parameter: Tensor,
    grad: Tensor,
    other: Tensor,
    other_grad: Tensor,
    optimizer: str,
    more: int = 0,
    grad_scale: Tensor | None = None,
    found_inf: Tensor | None = None,
    **options: Any,
) -> list[Tensor]:
    """Three steps on parameters that change in place. Returns the optimizer's state.

    `more` parameters are made from the second. `grad_scale` and `found_inf` are set as `GradScaler`
    sets them, the latter for the second step alone.
    """
    extra = [other.flatten()[: i % 16].clone() for i in range(more)]
    parameters = [parameter, other, *extra]
    grads = [grad, other_grad, *(other_grad.flatten()[: len(each)] for each in extra)]
    stepper = getattr(torch.optim, optimizer)(parameters, **options)
    for factor in (1, -0.5, 0.25):
        if grad_scale is not None:
            stepper.grad_scale = grad_scale.float()
        if found_inf is not None:
            stepper.found_inf = found_inf.float() * (factor < 0)
        for each, given in zip(parameters, grads):
            each.grad = torch.empty_like(each).copy_(given * factor)  # laid out as autograd would
        stepper.step()
    states = (sorted(stepper.state[each].items()) for each in parameters)
    # Counters and schedules stay on the CPU for some implementations.
    kept = [
        value
        for state in states
        for name, value in state
        if name not in ("step", "mu_product", "eta", "mu")
    ]
    return kept + extra


def moved_state(
    parameter: Tensor, buffer: Tensor, persistent: bool, to: Any, assign: bool
) -> dict[str, Any]:
    """A module's tensors after `.to()`, and those of a CPU module that loads them and moves."""

    def holding(weight: Tensor, statistic: Tensor) -> torch.nn.Module:
        module = torch.nn.Module()
        module.weight = torch.nn.Parameter(weight, requires_grad=weight.is_floating_point())
        module.statistic = torch.nn.Buffer(statistic, persistent=persistent)
        return module

    source = holding(parameter, buffer).to(to)
    blanks = [torch.ones(each.shape, dtype=each.dtype) for each in (parameter, buffer)]
    target = holding(*blanks).to(to)
    target.load_state_dict(source.state_dict(), assign=assign)
    loaded = {
        name: value.clone().to(parameter.device) for name, value in target.state_dict().items()
    }
    target.to(parameter.device)
    return {
        "saved": dict(source.state_dict()),
        "loaded": loaded,
        "moved": [each.detach() for each in (*target.parameters(), *target.buffers())],
        "registered": [name for name, _ in (*target.named_parameters(), *target.named_buffers())],
    }


def clipped(grad: Tensor, other_grad: Tensor, **options: Any) -> Tensor:
    """`clip_grad_norm_`, on parameters that have these gradients."""
    parameters = [torch.zeros_like(each) for each in (grad, other_grad)]
    parameters[0].grad, parameters[1].grad = grad, other_grad
    return torch.nn.utils.clip_grad_norm_(parameters, **options)


class PackedRecurrent(torch.nn.Module):
    """A recurrent module that is given sequences of unequal lengths, packed as a loader would."""

    def __init__(self, kind: str, **settings: Any) -> None:
        super().__init__()
        self.inner = getattr(torch.nn, kind)(**settings)

    def forward(self, input: Tensor, lengths: Tensor) -> tuple[Tensor, Any]:
        packed = torch.nn.utils.rnn.pack_padded_sequence(input.cpu(), lengths, enforce_sorted=False)
        output, state = self.inner(packed.to(input.device))  # type: ignore[arg-type]
        return torch.nn.utils.rnn.pad_packed_sequence(output)[0], state
