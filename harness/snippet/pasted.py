"""Makes a program of a snippet as people paste it: with `>>>` prompts, fences or an indent.

Each line keeps its number.
"""

import ast
import re
import textwrap
import warnings

_FENCE = re.compile(r"\s*(```|~~~)")
_PROMPT = re.compile(r"\s*(>>>|\.\.\.|In \[\d+\]:|\.\.\.+:)( |$)")


def program_in(source: bytes) -> str | None:
    """None if it is Python as it stands, or if tidying does not make it so."""
    if _is_python(source):
        return None
    is_wide = source.startswith((b"\xff\xfe", b"\xfe\xff"))
    text = source.decode("utf-16" if is_wide else "utf-8-sig", errors="replace")
    lines = text.replace("\N{NO-BREAK SPACE}", " ").splitlines()
    tidied = textwrap.dedent("\n".join(_typed(_within_fences(lines)))) + "\n"
    return tidied if _is_python(tidied) else None


def _is_python(source: str | bytes) -> bool:
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            ast.parse(source)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return False
    return True


def _within_fences(lines: list[str]) -> list[str]:
    """Of the first fenced block, since a later one is mostly its output."""
    fences = [number for number, line in enumerate(lines) if _FENCE.match(line)]
    if not fences:
        return lines
    start, end, *_ = [*fences, len(lines)]
    return [""] * (start + 1) + lines[start + 1 : end]


def _typed(lines: list[str]) -> list[str]:
    """In an interactive session, a line with no prompt is output."""
    prompts = [_PROMPT.match(line) for line in lines]
    if not any(prompt and not prompt[1].startswith(".") for prompt in prompts):
        return lines
    return [line[prompt.end() :] if prompt else "" for line, prompt in zip(lines, prompts)]
