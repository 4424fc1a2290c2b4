"""A trace: what some cases dispatched."""

# Overload (`add.Tensor`) -> argument -> the first values that it was given, as text.
# Two are enough to know it varies.
Trace = dict[str, dict[str, list[str]]]


def note(trace: Trace, overload: str, argument: str, value: str) -> None:
    values = trace.setdefault(overload, {}).setdefault(argument, [])
    if len(values) < 2 and value not in values:
        values.append(value)


def varies(trace: Trace, overload: str, argument: str) -> bool:
    return len(trace[overload].get(argument, ())) > 1
