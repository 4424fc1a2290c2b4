"""Says what a failure needs, from experiments along one axis at a time."""

from harness import checks
from harness.model import layout
from harness.model.case import Case
from harness.model.ids import CaseId, parse_shape
from harness.model.layout import Layout, Shape
from harness.triage import clauses
from harness.triage.cases import arguments_of
from harness.triage.experiments import Boundary, Prober
from harness.triage.finding import Finding, Sweep
from harness.triage.shrink import resized
from harness.triage.suspects import Suspect

_ONLY = {
    "backward": "Backward only: the forward call passes.",
    "inplace": "In place only: the function passes.",
}


def explain(finding: Finding, suspect: Suspect, smallest: CaseId) -> None:
    """Fills in the trigger, the explanation and the experiments.

    They are made at the spec's usual sizes, where every layout exists and little passes by luck, unless size is the
    point.
    """
    trials, spec = suspect.trials, suspect.trials.cases.spec(suspect.id)
    if spec is None:
        return
    large = "large" in suspect.traits or "example" in suspect.id.point
    prober = Prober(trials, spec, smallest if large else suspect.id, suspect.symptom)
    boundaries = list(prober.boundaries())
    bounded = {each.axis for each in boundaries}
    needed = [axis for axis in trials.cases.steps(suspect.id) if axis not in bounded]
    others = {axis: prober.others_with(axis) for axis in needed}
    finding.experiments = [each for each in prober.experiments(needed) if each.axis not in bounded]
    limits = [_limit(prober, each) for each in boundaries]
    conditions, scope, incidental = (
        [clause for clause, _ in limits],
        [sentence for _, sentence in limits],
        [],
    )
    for experiment in finding.experiments:
        if experiment.axis == "dtype":
            scope.append(clauses.dtype_sentence(experiment, spec.dtypes))
            finding.dtypes = clauses.dtype_words(experiment.fails) * bool(experiment.passes)
        elif experiment.axis == "check":
            scope += _check_sentences(experiment)
        elif experiment.axis in needed:
            name = experiment.axis.rpartition(".")[0]
            names = clauses.listed([f"`{each}`" for each in (name, *others[experiment.axis])])
            conditions.append(_clause(prober, experiment).replace(f"`{name}`", names, 1))
        elif (telling := _without_trivial(prober, experiment)).passes:
            clause = _clause(prober, telling)
            if len(telling.fails) <= len(telling.passes) and not needed and not boundaries:
                conditions.append(clause)
            elif (
                telling.axis not in spec.sizes or "rank" in clause
            ):  # other lengths may pass by luck
                incidental.append(clause)
    words = checks.named(prober.id.check).words
    if words and all(each.axis != "check" for each in finding.experiments):
        scope.append(f"Seen {words}; no plainer call was tried.")
    if "error" in suspect.id.point:
        conditions.insert(0, f"the call is invalid (`{suspect.id.point['error']}`)")
    if suspect.cure and not conditions:  # the op makes the view itself
        name, lazy = suspect.cure
        conditions.append(
            f"`{suspect.kernel}` gets a {'lazily conjugated' if lazy else 'strided or offset'} `{name}`"
        )
    finding.trigger = conditions
    opening = f"Fails only when {', and '.join(conditions)}."
    finding.explanation += [
        opening if conditions else "Needs no unusual layout, size, value or argument.",
        *scope,
    ]
    finding.explanation += [
        f"In this case it also matters that {', and that '.join(incidental)}."
    ] * bool(incidental)


def _check_sentences(experiment: Sweep) -> list[str]:
    own = checks.named(experiment.fails[0])
    if own.name != "forward":
        return (
            [_ONLY.get(own.name, f"Only {own.words}.")] if own.words and experiment.passes else []
        )
    fails, passes = (
        [checks.named(label).words for label in labels if checks.named(label).words]
        for labels in (experiment.fails, experiment.passes)
    )
    sentences = (("Also fails", fails), ("Passes", passes))
    return [f"{verb} {clauses.listed(words, 'and')}." for verb, words in sentences if words]


def _without_trivial(prober: Prober, experiment: Sweep) -> Sweep:
    """A wrong value cannot show in an empty tensor, and seldom does in a length of 1."""
    if experiment.axis not in prober.spec.sizes:
        return experiment
    return experiment._replace(
        passes=[each for each in experiment.passes if min(parse_shape(each) or (0,)) > 1]
    )


def _clause(prober: Prober, experiment: Sweep) -> str:
    axis = experiment.axis
    fails, passes = (
        [prober.trials.cases.named(str(prober.at(axis, each))) for each in labels]
        for labels in experiment[1:]
    )
    clause = None
    if axis in prober.spec.sizes:
        clause = clauses.size_clause(axis, fails, passes)
    elif axis in arguments_of(prober.spec):
        clause = clauses.argument_clause(axis.partition(".")[0], fails, passes)
    elif axis == "gradient" or axis.endswith(".layout"):
        clause = _layout_clause(experiment, fails, passes)
    elif axis == "wrt":
        clause = clauses.frozen_clause(fails, passes)
    return clause or clauses.label_clause(experiment, prober.id.dtype)


def _layout_clause(experiment: Sweep, fails: list[Case], passes: list[Case]) -> str | None:
    name = experiment.axis.partition(".")[0]
    if experiment.passes == ["sum"]:
        return "the incoming gradient is not all ones, as it is after `.sum()`"
    if not set(experiment.fails) <= {*layout.LAYOUTS, "random", "sum", "stated"}:
        words = {
            "same": "the same tensor as another operand",
            "resized": "empty at first",
            "input": "the input",
        }
        return f"`{name}` is {clauses.listed([words.get(each, each) for each in experiment.fails])}"
    laid = [
        [_laid(case, name, label) for case, label in zip(cases, labels)]
        for cases, labels in zip((fails, passes), experiment[1:])
    ]
    if name != "gradient":
        return clauses.layout_clause(f"`{name}`", *laid)
    return clauses.layout_clause("the incoming gradient", *laid) + ", as after `.sum()`" * (
        "sum" in experiment.fails
    )


def _laid(case: Case, name: str, label: str) -> tuple[Layout, Shape]:
    """Only the child knows the shape of a destination or a gradient, so the first operand's stands in."""
    for operand in case.operands:
        if operand.name == name:
            return operand.layout, operand.shape
    shape = next((each.shape for each in case.operands if each.shape), (2, 3))
    if label == "sum":
        return Layout("sum", (0,) * len(shape)), shape
    return layout.nearest(
        label if label in layout.LAYOUTS else "contiguous", shape, case.dtype
    ), shape


def _limit(prober: Prober, boundary: Boundary) -> tuple[str, str]:
    """A clause, and a sentence."""
    axis, dim, length, alone = boundary
    shape = parse_shape(prober.label(axis)) or ()
    above, below = (
        prober.trials.cases.named(str(prober.at(axis, resized(shape, dim, n))))
        for n in (length, length - 1)
    )
    names = [
        f"`{name}`"
        for name, value in (*(above.call.init or ()), *above.call.arguments)
        if isinstance(value, int) and value != clauses.argument(below, name)
    ]
    for one, other in zip(above.operands, below.operands):
        names += [
            f"`{one.name}.size({i})`"
            for i, pair in enumerate(zip(one.shape, other.shape))
            if pair == (length, length - 1)
        ]
    name = names[0] if names else f"the size {axis}"
    more = f", and passes again at {length + 1:,}" * alone
    clause = f"{name} is {length:,}" + " or more" * (not alone)
    return (
        clause,
        f"{name[0].upper()}{name[1:]}: passes at {length - 1:,}, fails at {length:,}{more}.",
    )
