"""A catalogue of faults that need particular values, so that a signature's first call passes."""

import torch
from standin.faults import fault


@fault(0, "tanh", "tanh", lambda device: torch.full((1,), 50.0, device=device).tanh())
def tanh_overflows(c):
    return c.run().masked_fill_(c.self.abs() > 44, torch.nan)


@fault(0, "sigmoid", "sigmoid_", lambda device: torch.full((1,), 50.0, device=device).sigmoid_())
def sigmoid_in_place_overflows(c):
    large = c.self > 44
    return c.run().masked_fill_(large, torch.inf)
