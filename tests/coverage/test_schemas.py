import json
from pathlib import Path

import pytest
from jsonschema import Draft7Validator
from jsonschema.exceptions import best_match

from harness import checks
from harness.expectations import lists
from harness.model import case, dtypes
from harness.model.kinds import Kind
from harness.model.layout import LAYOUTS
from harness.spec import arguments, document, kernel_specs, reader, types

ROOT = Path(__file__).parents[2]
SCHEMAS = {
    name: json.loads((ROOT / "schemas" / f"{name}.schema.json").read_text())
    for name in ("spec", "xfail")
}
FILES = {
    "spec": [
        *ROOT.glob("opspecs/**/*.yaml"),
        *ROOT.glob("examples/*/specs.yaml"),
        ROOT / "tests/specs/sample.yaml",
    ],
    "xfail": list(ROOT.glob("xfail/*.yaml")),
}


def plain(node):
    if node.is_mapping:
        return {key: plain(item) for key, item in node.value.items()}
    if node.is_list:
        return [plain(item) for item in node.value]
    return (
        node.text if node.text in ("inf", "-inf", "nan") else node.value
    )  # an editor reads these as words


def complaint(schema, node):
    error = best_match(Draft7Validator(SCHEMAS[schema]).iter_errors(plain(node)))
    return error and f"{node.file}: {error.json_path}: {error.message}"


@pytest.mark.parametrize("schema", SCHEMAS)
def test_the_shipped_files_validate(schema):
    Draft7Validator.check_schema(SCHEMAS[schema])
    assert FILES[schema]
    assert not [
        found for path in FILES[schema] if (found := complaint(schema, document.load(path)))
    ]


@pytest.mark.parametrize(
    ("schema", "text"),
    [
        ("spec", "ops: {}"),
        ("spec", "version: 3"),
        ("spec", "version: 2\nops: {neg: {avoid: {values: nan}}}"),
        ("spec", "version: 1\nops: {neg: {lik: unary}}"),
        ("spec", "version: 1\nops: {neg: {compare: roughly}}"),
        ("spec", "version: 1\nops: {neg: {args: {input: [null, {shap: any}]}}}"),
        ("spec", "version: 1\nops: {neg: {sizes: {n: 3}}}"),
        ("spec", "version: 1\nops: {neg: {variants: {a: {aliases: b}}}}"),
        ("spec", "version: 1\nops: {neg: {tolerance: {times: 2}}}"),
        ("xfail", "version: 1\nentries: [{op: neg, expect: crash}]"),
        ("xfail", "version: 1\nentries: [{expect: crash, reason: Dies.}]"),
        ("xfail", "version: 1\nentries: [{op: neg, expect: boom, reason: Dies.}]"),
        (
            "xfail",
            "version: 1\nentries: [{op: neg, expect: crash, reason: Dies., when: {mac: 15}}]",
        ),
    ],
)
def test_a_mistake_does_not_validate(schema, text):
    assert complaint(schema, document.parse(text, "mine.yaml"))


@pytest.mark.parametrize(
    ("schema", "definition", "table"),
    [
        ("spec", "op", reader.OP_KEYS),
        ("spec", "variant", reader.VARIANT_KEYS),
        ("spec", "call", reader.CHILD_KEYS),
        ("spec", "mapping", (*arguments.TENSOR_KEYS, *arguments.OTHER_KEYS)),
        ("spec", "dtype", (*dtypes.GROUPS, *dtypes.ITEM_SIZES)),
        ("spec", "avoidance", arguments.AVOID_KEYS),
        ("spec", "unplanned", arguments.UNPLANNED_KEYS),
        ("spec", "kernel", kernel_specs.READERS),
        ("spec", "form", types.FORMS),
        ("spec", "check", checks.NAMES),
        ("spec", "tier", types.TIERS),
        ("spec", "comparison", case.COMPARISONS),
        ("spec", "property", case.PROPERTIES),
        ("spec", "category", case.ERROR_CATEGORIES),
        ("spec", "layout", LAYOUTS),
        ("spec", "recipe", (*arguments.RECIPES, *arguments.RECIPE_GROUPS)),
        ("spec", "accepted", arguments.ACCEPTS),
        ("spec", "shape", (*arguments.SHAPE_SETS, *arguments.NAMED_SHAPES)),
        ("spec", "number", ("any", "finite", "moderate", *types.NUMBERS)),
        ("xfail", None, ("version", *lists.SECTIONS)),
        ("xfail", "entry", lists.ENTRY_KEYS),
        ("xfail", "retirement", lists.RETIREMENT_KEYS),
        ("xfail", "when", lists.WHEN_KEYS),
        ("xfail", "kind", [kind.value for kind in Kind]),
        ("xfail", "tier", types.TIERS),
    ],
)
def test_the_schemas_know_what_the_readers_know(schema, definition, table):
    part = SCHEMAS[schema]["definitions"][definition] if definition else SCHEMAS[schema]
    assert set(part.get("properties") or part.get("enum") or part["anyOf"][0]["enum"]) == set(table)
