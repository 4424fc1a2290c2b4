"""A catalogue for the stand-in: what makes triage slow."""

from standin.faults import abort, fault


@fault(0, "ceil", "ceil sort bmm hypot roll mish leaky_relu", None)
def every_50th_call_aborts(c, calls=[0]):  # noqa: B006
    calls[0] += 1
    if calls[0] % 50 == 0:
        abort("command buffer exhausted")
