"""Faulty kernels -> a `workaround.py` that needs only torch, tried against their scripts."""

from harness.workaround.choice import Route, Subject, Trial, Tried, Workaround
from harness.workaround.text import FILE
from harness.workaround.trials import work_around

__all__ = ["FILE", "Route", "Subject", "Trial", "Tried", "Workaround", "work_around"]
