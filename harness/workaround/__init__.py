"""Faulty kernels -> a `workaround.py` that needs only torch, tried against their scripts."""

from harness.workaround.choice import Condition, Route, Subject, Trial, Tried, Trigger, Workaround
from harness.workaround.text import FILE
from harness.workaround.trials import work_around

__all__ = [
    "FILE",
    "Condition",
    "Route",
    "Subject",
    "Trial",
    "Tried",
    "Trigger",
    "Workaround",
    "work_around",
]
