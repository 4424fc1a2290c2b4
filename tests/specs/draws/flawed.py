"""Random kernels, each with one flaw that no distribution shows."""

import torch


def rand_rounded_from_float32(input):
    return torch.rand(input.shape).to(input.dtype)


def rand_with_a_rare_one(input):
    drawn = torch.rand_like(input)
    return drawn.masked_fill_(drawn < 2**-23, 1)


def rand_ignoring_its_generator(input, generator=None):
    return torch.rand_like(input)


def rand_from_a_copy_of_its_generator(input, generator=None):
    return torch.rand(input.shape, generator=generator and generator.clone_state())


def rand_advancing_both_generators(input, generator=None):
    torch.rand(1)
    return torch.rand(input.shape, generator=generator)


def dropout_with_a_second_mask(input):
    forward, backward = (torch.dropout(input, 0.5, True) for _ in range(2))
    return forward.detach() + (backward - backward.detach())


def dropout_without_a_mask_in_backward(input):
    return torch.dropout(input, 0.5, True).detach() + (input - input.detach())


def honest_rand(input, generator=None):
    return torch.rand(input.shape, generator=generator, dtype=input.dtype).flip(0)


def honest_dropout(input):
    return torch.dropout(input.relu().tanh(), 0.5, True)


def dropout(input):
    return torch.dropout(input, 0.5, True)
