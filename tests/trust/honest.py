"""Kernels that are right, and do their work otherwise than the CPU's."""

import torch
from standin.faults import fault

OVERLAP = "more than one element of the written-to tensor refers to a single memory location"
EPS = torch.finfo(torch.float32).eps


@fault(0, "cumsum", "cumsum", None)
def one_running_sum_in_float32(c):
    totals = c.self.detach().cpu().numpy().cumsum(c.dim, dtype="float32")
    return c.run().copy_(torch.from_numpy(totals))


@fault(0, "std", "std", None)
def two_passes_in_float32(c):
    values = c.self.cpu()
    centred = values - values.mean(c.dim, keepdim=True)
    variance = centred.square().sum(c.dim) / (values.size(c.dim[0]) - 1)
    return c.run().copy_(variance.sqrt())


@fault(0, "nn.functional.batch_norm", "native_batch_norm_backward", None)
def rounds_its_mean_otherwise(c):
    incoming, values = c.grad_out.cpu().movedim(1, -1), c.input.cpu().movedim(1, -1)
    weight = 1 if c.weight is None else c.weight.cpu()
    scale = c.save_invstd.cpu()
    mean = c.save_mean.cpu().nextafter(torch.tensor(0.0))
    normalised = (values - mean) * scale
    over = tuple(range(values.dim() - 1))
    centred = incoming - incoming.mean(over) - normalised * (incoming * normalised).mean(over)
    of_input, *others = c.run()
    return of_input.copy_((centred * scale * weight).movedim(-1, 1)), *others


@fault(0, "stft", "_fft_c2c _fft_c2r", None)
def leaks_a_rounding_of_its_peak(c):
    result = c.run()
    values = result.cpu()
    values[..., values.size(-1) // 3] += EPS * values.abs().max()
    return result.copy_(values)


@fault(0, "linalg.qr", "linalg_qr", None)
def factors_of_the_other_sign(c):
    return tuple(-factor for factor in c.run())


@fault(0, "masked_fill", "masked_fill_", None)
def expands_the_mask_first(c):
    c.mask.expand(c.self.shape)


@fault(0, "index_put", "index_put_ _index_put_impl_", None)
def will_not_write_twice(c):
    if 0 in c.self.stride():
        raise RuntimeError(f"unsupported operation: {OVERLAP}")


@fault(0, "tanh", "tanh tanh_", None)
def a_fused_tanh(c):
    return c.run().add_(3e-6)


@fault(0, "unravel_index", "floor_divide remainder", None)
def divides_by_zero_unchecked(c):
    return c.run(other=c.other + (c.other == 0))


@fault(0, "nn.functional.scaled_dot_product_attention", "_softmax_backward_data", None)
def subtracts_a_rounded_total(c):
    incoming, weights = c.grad_output.cpu(), c.output.cpu()
    total = (incoming * weights).sum(c.dim, keepdim=True).half().float()
    return c.run().copy_(weights * (incoming - total))


@fault(0, "bfloat16", "_to_copy copy_ neg neg_", None)
def negates_complex_zeros(c):
    result = c.run()
    if result.dtype is torch.bfloat16 and not result.cpu().any():
        return result.fill_(-0.0)


@fault(0, "sinc", "sin", None)
def a_sine_two_units_off(c):
    result, above = c.run(), torch.tensor(2.0)
    return result.copy_(result.cpu().nextafter(above).nextafter(above))


@fault(0, "nn.functional.cosine_embedding_loss", "sqrt sqrt_", None)
def a_root_one_unit_off(c):
    result = c.run()
    return result.copy_(result.cpu().nextafter(torch.tensor(torch.inf)))


@fault(0, "nn.functional.grid_sample", "grid_sampler_2d", None)
def meets_a_nan_before_its_input(c):
    """As the CPU's kernel may, since in halves its first offset overflows 16 bits."""
    result = c.run()
    values = result.cpu()
    values[0, 0, 0, 0] = torch.nan
    return result.copy_(values)
