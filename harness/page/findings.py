"""A finding and its files, as the Triage view takes them."""

import re
from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from markdown_it.tree import SyntaxTreeNode

MOST_TEXT = 100_000  # characters of a file that the page holds
_CARD = (
    "folder", "title", "kind", "ops", "failures", "listed", "kernel", "explanation", "notes",
    "confirmed", "appearances",
)  # fmt: skip
_TAGS = {
    "p", "ul", "ol", "li", "em", "strong", "blockquote", "table", "thead", "tbody", "tr", "th",
    "td",
}  # fmt: skip
_FOLD = re.compile(r"\s*(?:<details><summary>(.*)</summary>|</details>)\s*")

# Text, or an element: its tag, then its children. The page builds it, and so parses no markup.
Node = str | list["Node"]


def card(description: Mapping[str, Any]) -> dict[str, Any]:
    """What the page holds at once of an entry of `findings.json`. The oldest lack `finished`."""
    return {key: description[key] for key in _CARD} | {
        "finished": description.get("finished", True)
    }


def shown_file(name: str, content: str | bytes) -> dict[str, Any]:
    """A file that is no text is only linked."""
    if isinstance(content, bytes):
        return {"name": name}
    shown: dict[str, Any] = {"name": name, "text": content[:MOST_TEXT]}
    if len(content) > MOST_TEXT:
        shown["is_cut"] = True
    if name.endswith(".md"):
        shown["nodes"] = _parsed(shown["text"])
    return shown


@lru_cache(maxsize=4096)  # triage writes its page many times over
def _parsed(markdown: str) -> list[Node]:
    from markdown_it import MarkdownIt
    from markdown_it.tree import SyntaxTreeNode

    tokens = MarkdownIt("commonmark").enable("table").parse(markdown)
    return list(_nodes(SyntaxTreeNode(tokens)))


def _nodes(node: "SyntaxTreeNode") -> Iterator[Node]:
    children = [each for child in node.children for each in _nodes(child)]
    match node.type:
        case "heading":
            yield ["h3" if node.tag == "h1" else "h4", *children]
        case "fence" | "code_block":
            yield ["pre", node.content.rstrip("\n")]
        case "code_inline":
            yield ["code", node.content]
        case "softbreak" | "hardbreak":
            yield " "
        case "text" | "html_inline":
            yield node.content
        case "html_block":
            yield from _html_block(node.content)
        case "root" | "inline":
            yield from children
        case _ if node.tag in _TAGS and not node.hidden:
            yield [node.tag, *children]
        case _:
            yield from children


def _html_block(html: str) -> Iterator[Node]:
    """What a draft folds away is shown under a heading. Other HTML stays text."""
    fold = _FOLD.fullmatch(html)
    if not fold:
        yield ["p", html]
    elif fold[1]:
        yield ["h4", fold[1]]
