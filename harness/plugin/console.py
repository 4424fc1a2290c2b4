"""What a run prints: by itself under `mpsdiff run`, and through pytest's reporter under pytest."""

import os
import sys
from collections.abc import Callable
from typing import Any

import pytest

from harness.expectations.verdict import Judgement, Verdict
from harness.model.outcome import Outcome
from harness.model.platform import Platform
from harness.model.text import printable
from harness.plugin.news import News


class Console:
    """Under pytest, which shows the progress and the failures itself."""

    def __init__(self, config: pytest.Config) -> None:
        self._config = config

    def say(self, line: str) -> None:
        if reporter := self._config.pluginmanager.get_plugin("terminalreporter"):
            reporter.ensure_newline()
            reporter.write_line(line)

    def error(self, message: str) -> None:
        self.say(printable(f"error: {message}"))

    def platform(self, platform: Platform, scope: str, note: str | None) -> None:
        self.say(f"device {platform.label}; {scope}")
        if note:
            self.say(f"note: {note}")

    def take_over(self) -> None:
        """pytest is about to print its first line."""

    def begin(self, items: int) -> None:
        """The number of items is known."""

    def advance(self) -> None:
        """An item has ended."""

    def outcome(self, outcome: Outcome, judgement: Judgement, command: Callable[[], str]) -> None:
        """A case has ended."""

    def end(self) -> None:
        self.say("")


class OwnConsole(Console):
    """Shows a progress bar, and then the causes of what was unexpected, the gravest first."""

    def __init__(self, config: pytest.Config) -> None:
        super().__init__(config)
        self._bar: Any = None
        self._news = News()

    def say(self, line: str) -> None:
        if self._bar_is_drawn():
            self._bar.clear()
        print(line, flush=True)

    def _bar_is_drawn(self) -> bool:
        bar = self._bar
        return bar is not None and bar.last_print_t >= bar.start_t + bar.delay

    def error(self, message: str) -> None:
        print(printable(f"error: {message}"), file=sys.stderr)

    def take_over(self) -> None:
        sink = open(os.devnull, "w")  # noqa: SIM115
        self._config.add_cleanup(sink.close)
        self._config.get_terminal_writer()._file = sink

    def begin(self, items: int) -> None:
        from tqdm import tqdm

        pace = 0.2 if sys.stderr.isatty() else 30  # a log gets a line now and then
        self._bar = tqdm(
            total=items,
            unit="cell",
            delay=max(pace, 3),
            mininterval=pace,
            maxinterval=60,
            leave=False,
            smoothing=0,
        )

    def advance(self) -> None:
        self._bar.update()

    def outcome(self, outcome: Outcome, judgement: Judgement, command: Callable[[], str]) -> None:
        if judgement.is_news or judgement.verdict is Verdict.DEFECT:
            self._news.add(outcome, judgement, command)
            if self._bar is not None:
                self._bar.set_postfix_str(f"{self._news.cases:,} unexpected", refresh=False)

    def end(self) -> None:
        if self._bar is not None:
            self._bar.close()
            self._bar = None
        for line in self._news.lines():
            self.say(line)
