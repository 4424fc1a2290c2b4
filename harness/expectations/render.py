"""Entries as YAML, in the style of the shipped lists."""

import json
import re
from collections.abc import Iterable, Mapping

from harness.expectations.entry import Condition, Entry, Retirement, When, Where
from harness.model import dtypes
from harness.model.text import printable

_WORD = re.compile(r"[A-Za-z_][A-Za-z0-9_./-]*|0|-?[1-9][0-9]{0,15}|[1-9][0-9]*(x[0-9]+)+")
_SENTENCE = re.compile(r"[A-Za-z][A-Za-z0-9_ .,;:/()'=<>+-]*[A-Za-z0-9./)]")
_RESOLVED = (
    "none",
    "null",
    "true",
    "false",
    "inf",
    "nan",
)  # in any other case, the loader would change them
_WIDTH = 110


def item_text(item: Entry | Retirement, indent: int = 2) -> str:
    lines = "".join(fields_of(item).values()).splitlines(keepends=True)
    return "".join(f"{' ' * indent}{'  ' if i else '- '}{line}" for i, line in enumerate(lines))


def fields_of(item: Entry | Retirement) -> dict[str, str]:
    """Key -> its lines, with no indentation."""
    if isinstance(item, Retirement):
        values = {
            "entry": item.key,
            "op": _some(item.ops),
            "when": _when(item.when),
            "reason": _text(item.reason),
        }
    else:
        values = {
            "op": _some(item.ops),
            "case": _block([_word(case) for case in item.cases]),
            "where": _where(item.where) if item.where else "",
            "except": _block(
                [_word(each) if isinstance(each, str) else _where(each) for each in item.exceptions]
            ),
            "when": _when(item.when),
            "expect": _some(item.expect),
            "ceiling": ""
            if item.ceiling is None
            else repr(item.ceiling).removesuffix(".0").replace("inf", ".inf"),
            "message": _block([_quoted(each) for each in item.messages]),
            "cause": str(item.cause or ""),
            "reason": _text(item.reason),
            "link": _text(item.link or ""),
            "evidence": item.evidence,
            "run": "" if item.run else "false",
            "flaky": "true" if item.flaky else "",
            "tier": item.tier or "",
        }
    return {
        key: f"{key}:{' ' * (value[0] != chr(10))}{value}\n"
        for key, value in values.items()
        if value
    }


def _quoted(text: str) -> str:
    return json.dumps(printable(text), ensure_ascii=False)


def _word(text: str) -> str:
    return (
        text
        if _WORD.fullmatch(text) and (text in _RESOLVED or text.lower() not in _RESOLVED)
        else _quoted(text)
    )


def _text(text: str) -> str:
    return text if not text or (_SENTENCE.fullmatch(text) and ": " not in text) else _quoted(text)


def _some(texts: Iterable[str]) -> str:
    words = [_word(str(text)) for text in texts]
    if len(words) < 2:
        return "".join(words)
    lines = [f"[{words[0]}"]
    for word in words[1:]:
        if len(lines[-1]) + len(word) > _WIDTH:
            lines[-1:] = [f"{lines[-1]},", f"  {word}"]
        else:
            lines[-1] += f", {word}"
    return "\n".join(lines) + "]"


def _block(items: list[str]) -> str:
    return (
        items[0]
        if len(items) == 1
        else "".join("\n  - " + item.replace("\n", "\n  ") for item in items)
    )


def _mapping(values: Mapping[str, str]) -> str:
    return "{" + ", ".join(f"{_word(key)}: {value}" for key, value in values.items() if value) + "}"


def _where(where: Where) -> str:
    return _mapping({axis: _condition(axis, condition) for axis, condition in where.items()})


def _condition(axis: str, condition: Condition) -> str:
    labels = sorted(condition.labels, key=lambda label: (len(label) * label.isdigit(), label))
    for name, group in (
        sorted(dtypes.GROUPS.items(), key=lambda item: -len(item[1])) if axis == "dtype" else ()
    ):
        if len(group) > 1 and set(group) <= set(labels):
            labels = [name, *(label for label in labels if label not in group)]
    text = _some([*labels, *(each.text for each in condition.ranges)]) or "[]"
    return f"{{not: {text}}}" if condition.negated else text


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
