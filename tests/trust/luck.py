"""Devices beside which the CPU's own garbage shows, whatever lies in memory."""

from collections import Counter

from standin.faults import fault

CALLS = Counter()


@fault(0, "nn.functional.multi_margin_loss", "multi_margin_loss", None)
def mean_is_nan(c):
    return c.run().fill_(float("nan"))


@fault(0, "median", "median", None)
def only_the_first_median_is_right(c):
    CALLS[c.self.shape] += 1
    if CALLS[c.self.shape] == 1:
        return c.run(self=c.self.contiguous())
    values, indices = c.run()
    return values + c.self.is_contiguous(), indices
