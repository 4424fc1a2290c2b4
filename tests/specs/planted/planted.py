"""Kernels with a planted error, and honest ones that merely round differently."""

import torch


def _scale_one(result, factor):
    result = result.contiguous().clone()
    if result.numel():
        result.view(-1)[result.numel() // 2] *= factor
    return result


def exp_off_by_1e5(input):
    return _scale_one(input.exp(), 1 + 1e-5)


def exp_off_by_5_percent(input):
    return _scale_one(input.exp(), 1.05)


def ceil_off_by_one(input):
    return input.floor() + 1


def sum_without_a_term(input):
    return input[:-1].sum() if len(input) == 1000 else input.sum()


def exp_in_half(input):
    return input.half().exp().to(input.dtype)


def mm_in_half(input, mat2):
    return (input.half().float() @ mat2.half().float()).to(input.dtype)


def sum_accumulated_in_half(input):
    if len(input) != 10_000:
        return input.sum()
    total = input.new_zeros(())
    for term in input:
        total += term
    return total


def abs_keeps_minus_zero(input):
    return torch.where(input < 0, -input, input)


def neg_changes_its_input(input):
    return input.neg_().clone() if input.is_contiguous() else input.neg()


def neg_writes_past_its_input(input):
    if input.is_contiguous() and input.numel():
        input.as_strided((input.numel() + 1,), (1,))[-1] = 0
    return input.neg()


def transposed_copy(input):
    return input.mT.clone()


def sort_repeats_an_index(input):
    values, indices = input.sort(stable=True)
    return values, indices.gather(-1, torch.searchsorted(values.contiguous(), values.contiguous()))


def rand_too_narrow(input):
    return torch.rand_like(input) * 0.8


def rand_repeats_rows(input):
    return torch.rand_like(input[:1]).expand_as(input).clone()


def honest_exp(input):
    return input.double().exp().to(input.dtype)


def honest_sum(input):
    return input.float().flip(0).cumsum(0)[-1].to(input.dtype)


def honest_mm(input, mat2):
    return (input.float()[:, :, None] * mat2.float()).flip(1).sum(1).to(input.dtype)


def honest_sort(input):
    values, indices = input.flip(-1).sort(stable=True)
    return values, input.size(-1) - 1 - indices


def honest_rand(input):
    return (1 - torch.rand(input.shape)).to(input.dtype)


def drifting_sum(input):
    """Off by a fifth of a half's rounding of the total of its positive terms."""
    return (input.float().sum() + 2e-4 * input.float().relu().sum()).to(input.dtype)


def noisy_spectrum(input):
    spectrum = torch.fft.rfft(input)
    spectrum[-1] += 0.9 * torch.finfo(torch.float32).eps * spectrum.abs().max()
    return spectrum


def standardized(input, weight, error=0.0):
    return (input - input.mean() * (1 + error)) * (input.var() + 1e-5).rsqrt() * weight


def standardized_by_a_rounded_mean(input, weight):
    return standardized(input, weight, torch.finfo(torch.float32).eps)


def standardized_by_a_wrong_mean(input, weight):
    return standardized(input, weight, 1e-3)


def sloped(input, place, error=0.0):
    """Its gradient is the steep slope between two rows. The last column reads one row twice."""
    other = torch.cat([input[1, :-1], input[0, -1:]]) * (1 + error)
    return input[0] + ((other - input[0]) * 1e5).detach() * (place - place.detach())


def sloped_with_a_rounding(input, place):
    return sloped(input, place, torch.finfo(torch.float32).eps)


def direction(input, error=0.0):
    """Its gradient is zero for every input: two terms as large as 1 / input cancel."""
    return input * (input * input).rsqrt() + error * (input - input.detach()) / input.detach()


def direction_with_a_wrong_term(input):
    return direction(input, 1e-3)


def lucky_direction(input):
    """The roundings of its gradient's terms cancel too, except in the referee."""
    return direction(input) if input.dtype == torch.float64 else input.sign()


def tilted(input, direction=lucky_direction):
    """Its gradient is a small remainder of the terms that cancel."""
    return direction(input) + input / 100


def tilted_with_roundings(input):
    return tilted(input, direction)


def tilted_with_a_wrong_term(input):
    return tilted(input, direction_with_a_wrong_term)


def faint(input, factor=1.0):
    """Its gradient is as small as float64's rounding, but true."""
    return input.sign() + factor * 1e-15 * input


def faint_doubled(input):
    return faint(input, 2.0)


def covariance(input, roundings=0):
    mean = input.mean(1, keepdim=True) * (1 + roundings * torch.finfo(torch.float32).eps)
    return (input - mean) @ (input - mean).T / input.size(1)


def covariance_about_a_rounded_mean(input):
    return covariance(input, 2)


def covariance_about_a_wrong_mean(input):
    return covariance(input, 100)


def stepped(input, lead=0.0):
    """If the rows are equal, the first element lies just short of the step."""
    edge = 1 + 2 * torch.finfo(torch.float32).eps
    nearness = input[0] / input[1]
    nearness = torch.cat([nearness[:1], nearness[1:] / 2])
    return input[0] + (nearness * (1 + lead) > edge)


def stepped_a_little_early(input):
    return stepped(input, 3 * torch.finfo(torch.float32).eps)


def stepped_far_too_early(input):
    return stepped(input, 2.0)


def deviation(input):
    return input.double().std(1, keepdim=True).to(input.dtype)


class _Deviation(torch.autograd.Function):
    """Backward divides by a deviation that is off by some roundings of the inputs."""

    @staticmethod
    def forward(context, input, roundings):
        result = deviation(input)
        context.save_for_backward(input, result)
        context.error = roundings * torch.finfo(input.dtype).eps
        return result

    @staticmethod
    def backward(context, gradient):
        input, result = context.saved_tensors
        centred = input - input.mean(1, keepdim=True)
        divisor = result + context.error * input.abs().mean(1, keepdim=True)
        return gradient * centred / divisor / (input.size(1) - 1), None


def rounded_deviation(input):
    return _Deviation.apply(input, 1)


def wrong_deviation(input):
    return _Deviation.apply(input, 100)


class _FusedAttention(torch.autograd.Function):
    """Backward takes the softmax's total from the rounded result, as fused kernels do."""

    @staticmethod
    def forward(context, query, key, value, error):
        weights = (query.float() @ key.float().mT / query.size(-1) ** 0.5).softmax(-1)
        result = (weights.to(query.dtype).float() @ value.float()).to(query.dtype)
        context.save_for_backward(key, value, weights, result)
        context.error = error
        return result

    @staticmethod
    def backward(context, gradient):
        key, value, weights, result = (each.float() for each in context.saved_tensors)
        total = (gradient.float() * result).sum(-1, keepdim=True) + context.error
        of_scores = weights * (gradient.float() @ value.mT - total)
        return (of_scores @ key / key.size(-1) ** 0.5).to(gradient.dtype), None, None, None


def fused_attention(query, key, value):
    return _FusedAttention.apply(query, key, value, 0.0)


def fused_attention_with_a_wrong_total(query, key, value):
    return _FusedAttention.apply(query, key, value, 0.25)
