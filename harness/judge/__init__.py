"""Experiment -> Outcome. `blame.judge` is the one function that decides."""
