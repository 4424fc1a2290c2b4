"""Entries as YAML, in the style of the shipped lists."""

import json
import re
from collections.abc import Iterable, Mapping

from harness.expectations.entry import Condition, Entry, Retirement, When, Where
from harness.model import dtypes
from harness.model.text import printable

_WORD = re.compile(r"[A-Za-z_][A-Za-z0-9_./-]*|0|-?[1-9][0-9]{0,15}|[1-9][0-9]*(x[0-9]+)+")
_SENTENCE = re.compile(r"[A-Za-z][A-Za-z0-9_ .,;:/()'=<>+-]*[A-Za-z0-9./)]")
# Unless these are in lower case or quoted, the loader would change them.
_KEYWORDS = ("none", "null", "true", "false", "inf", "nan")
_WIDTH = 110


def item_text(item: Entry | Retirement, indent: int = 2) -> str:
    first, *rest = "".join(fields_of(item).values()).splitlines(keepends=True)
    margin = " " * indent
    return f"{margin}- {first}" + "".join(f"{margin}  {line}" for line in rest)


def fields_of(item: Entry | Retirement) -> dict[str, str]:
    """Key -> its lines, with no indentation."""
    values = _retirement_values(item) if isinstance(item, Retirement) else _entry_values(item)
    return {key: _field(key, value) for key, value in values.items() if value}


def _field(key: str, value: str) -> str:
    space = "" if value.startswith("\n") else " "
    return f"{key}:{space}{value}\n"


def _retirement_values(retirement: Retirement) -> dict[str, str]:
    return {
        "entry": retirement.key,
        "op": _some(retirement.ops),
        "when": _when(retirement.when),
        "reason": _text(retirement.reason),
    }


def _entry_values(entry: Entry) -> dict[str, str]:
    return {
        "op": _some(entry.ops),
        "case": _block([_word(case) for case in entry.cases]),
        "where": _where(entry.where) if entry.where else "",
        "except": _block([_exception(each) for each in entry.exceptions]),
        "when": _when(entry.when),
        "expect": _some(entry.expect),
        "ceiling": "" if entry.ceiling is None else _number(entry.ceiling),
        "max_error": "" if entry.max_error is None else _number(entry.max_error),
        "max_fraction": "" if entry.max_fraction is None else _number(entry.max_fraction),
        "message": _block([_quoted(each) for each in entry.messages]),
        "cause": str(entry.cause or ""),
        "reason": _text(entry.reason),
        "link": _text(entry.link or ""),
        "evidence": entry.evidence,
        "run": "" if entry.run else "false",
        "flaky": "true" if entry.flaky else "",
        "tier": entry.tier or "",
    }


def _exception(exception: Where | str) -> str:
    return _word(exception) if isinstance(exception, str) else _where(exception)


def _number(value: float) -> str:
    return repr(value).removesuffix(".0").replace("inf", ".inf")


def _quoted(text: str) -> str:
    return json.dumps(printable(text), ensure_ascii=False)


def _word(text: str) -> str:
    would_change = text.lower() in _KEYWORDS and text not in _KEYWORDS
    return text if _WORD.fullmatch(text) and not would_change else _quoted(text)


def _text(text: str) -> str:
    is_plain = _SENTENCE.fullmatch(text) and ": " not in text
    return text if is_plain or not text else _quoted(text)


def _some(texts: Iterable[str]) -> str:
    """One word as it is, and more as a list in brackets."""
    words = [_word(str(text)) for text in texts]
    if len(words) < 2:
        return "".join(words)
    lines = [f"[{words[0]}"]
    for word in words[1:]:
        if len(lines[-1]) + len(word) > _WIDTH:
            lines[-1] += ","
            lines.append(f"  {word}")
        else:
            lines[-1] += f", {word}"
    return "\n".join(lines) + "]"


def _block(items: list[str]) -> str:
    """One item as it is, and more on a line each."""
    if len(items) == 1:
        return items[0]
    return "".join("\n  - " + item.replace("\n", "\n  ") for item in items)


def _mapping(values: Mapping[str, str]) -> str:
    return "{" + ", ".join(f"{_word(key)}: {value}" for key, value in values.items() if value) + "}"


def _where(where: Where) -> str:
    return _mapping({axis: _condition(axis, condition) for axis, condition in where.items()})


def _condition(axis: str, condition: Condition) -> str:
    labels = sorted(condition.labels, key=_label_order)
    if axis == "dtype":
        labels = _with_dtype_groups(labels)
    text = _some([*labels, *(each.text for each in condition.ranges)]) or "[]"
    return f"{{not: {text}}}" if condition.negated else text


def _label_order(label: str) -> tuple[int, str]:
    """Words first, and then numbers by size."""
    return len(label) if label.isdigit() else 0, label


def _with_dtype_groups(labels: list[str]) -> list[str]:
    largest_first = sorted(dtypes.GROUPS.items(), key=lambda item: -len(item[1]))
    for name, group in largest_first:
        if len(group) > 1 and set(group) <= set(labels):
            labels = [name, *(label for label in labels if label not in group)]
    return labels


def _when(when: When) -> str:
    settings = {
        name: "null" if value is None else _quoted(value) for name, value in when.settings.items()
    }
    values = {
        "macos": _some(each.text for each in when.macos),
        "build": _some(when.build),
        "torch": _some(each.text for each in when.torch),
        "chip": _some(when.chip),
        "vm": "" if when.vm is None else str(when.vm).lower(),
        "settings": _mapping(settings) if settings else "",
    }
    return _mapping(values) if any(values.values()) else ""
