"""Says what a failure needs, from experiments along one axis at a time."""

from collections.abc import Iterator

from harness import checks
from harness.checks.backward import Backward
from harness.checks.forward import Forward
from harness.checks.inplace import InPlace
from harness.model import layout
from harness.model.case import Case
from harness.model.ids import CaseId, parse_shape
from harness.model.layout import Layout
from harness.triage import clauses
from harness.triage.cases import arguments_of
from harness.triage.clauses import LaidOut
from harness.triage.experiments import Boundary, Prober
from harness.triage.finding import AxisResult, Finding
from harness.triage.shrink import resized
from harness.triage.suspects import Suspect

_ONLY = {
    Backward.name: "Backward only: the forward call passes.",
    InPlace.name: "In place only: the function passes.",
}
_LAYOUT_LABELS = {*layout.LAYOUTS, "random", "sum", "stated"}
_OTHER_PLACINGS = {
    "same": "the same tensor as another operand",
    "resized": "empty at first",
    "input": "the input",
}


def explain(finding: Finding, suspect: Suspect, smallest: CaseId) -> None:
    """Fills in the trigger, the explanation and the experiments.

    Unless size is the point, they are made at the spec's usual sizes, where every layout exists and
    little passes by luck.
    """
    spec = suspect.trials.cases.spec(suspect.id)
    if spec is None:
        return
    size_matters = "large" in suspect.traits or "example" in suspect.id.point
    prober = Prober(suspect.trials, spec, smallest if size_matters else suspect.id, suspect.symptom)
    explanation = _Explanation(prober, suspect)
    finding.experiments = explanation.results
    finding.dtypes = explanation.dtypes
    finding.trigger = explanation.conditions
    finding.explanation += explanation.sentences()


class _Explanation:
    """Makes the experiments, and sorts what they show into conditions, scope and incidentals."""

    def __init__(self, prober: Prober, suspect: Suspect) -> None:
        self.prober = prober
        self.conditions: list[str] = []  # clauses that follow "fails only when"
        self.scope: list[str] = []  # sentences on how far the failure reaches
        self.incidental: list[str] = []  # clauses that may hold for this one case alone
        self.dtypes = ""

        self.boundaries = list(prober.boundaries())
        bounded = {each.axis for each in self.boundaries}
        needed = [axis for axis in prober.trials.cases.steps(suspect.id) if axis not in bounded]
        # Each axis that the failure needs, with the other operands that can take its step.
        self.needed = {axis: prober.others_with(axis) for axis in needed}
        self.results = [each for each in prober.experiments(needed) if each.axis not in bounded]

        for boundary in self.boundaries:
            self._add_boundary(boundary)
        for result in self.results:
            self._add_result(result)
        self._add_untested(suspect)

    def sentences(self) -> Iterator[str]:
        if self.conditions:
            yield f"Fails only when {', and '.join(self.conditions)}."
        elif steps := self._steps_in_doubt():
            yield f"Seen with {clauses.listed(steps, 'and')}; no plainer case is known to fail."
        else:
            yield "Needs no unusual layout, size, value or argument."
        yield from self.scope
        if self.incidental:
            yield f"In this case it also matters that {', and that '.join(self.incidental)}."

    def _steps_in_doubt(self) -> list[str]:
        """Those of the case, unless the device has answered every experiment."""
        trials = self.prober.trials
        if trials.runner and not trials.cut_short:
            return []
        steps = self.prober.id.point.items()
        return [f"`{axis}:{label}`" for axis, label in steps if axis not in ("variant", "seed")]

    def _add_boundary(self, boundary: Boundary) -> None:
        name = _name_of_length(self.prober, boundary)
        length = boundary.length
        sentence = f"{name[0].upper()}{name[1:]}: passes at {length - 1:,}, fails at {length:,}"
        if boundary.alone:
            self.conditions.append(f"{name} is {length:,}")
            self.scope.append(f"{sentence}, and passes again at {length + 1:,}.")
        else:
            self.conditions.append(f"{name} is {length:,} or more")
            self.scope.append(f"{sentence}.")

    def _add_result(self, result: AxisResult) -> None:
        if result.axis == "dtype":
            self.scope.append(clauses.dtype_sentence(result, self.prober.spec.dtypes))
            if result.passes:
                self.dtypes = clauses.dtype_words(result.fails)
        elif result.axis == "check":
            self.scope += _check_sentences(result)
        elif result.axis in self.needed:
            name = result.axis.rpartition(".")[0]
            names = clauses.listed(clauses.quoted([name, *self.needed[result.axis]]))
            self.conditions.append(_clause(self.prober, result).replace(f"`{name}`", names, 1))
        else:
            self._add_default(_without_trivial(self.prober, result))

    def _add_default(self, result: AxisResult) -> None:
        """An axis at which the case has its spec's default."""
        if not result.passes:
            return
        clause = _clause(self.prober, result)
        has_other_trigger = self.needed or self.boundaries
        may_be_luck = result.axis in self.prober.spec.sizes and "rank" not in clause
        if len(result.fails) <= len(result.passes) and not has_other_trigger:
            self.conditions.append(clause)
        elif not may_be_luck:
            self.incidental.append(clause)

    def _add_untested(self, suspect: Suspect) -> None:
        """What is known without an experiment along an axis."""
        words = checks.named(self.prober.id.check).words
        if words and all(each.axis != "check" for each in self.results):
            self.scope.append(f"Seen {words}; no plainer call was tried.")
        if "error" in suspect.id.point:
            self.conditions.insert(0, f"the call is invalid (`{suspect.id.point['error']}`)")
        if suspect.cure and not self.conditions:  # the op makes the view itself
            view = "lazily conjugated" if suspect.cure.lazy else "strided or offset"
            self.conditions.append(f"`{suspect.kernel}` gets a {view} `{suspect.cure.argument}`")


def _check_sentences(result: AxisResult) -> Iterator[str]:
    own = checks.named(result.fails[0])
    if not isinstance(own, Forward):
        if own.words and result.passes:
            yield _ONLY.get(own.name, f"Only {own.words}.")
        return
    for verb, labels in (("Also fails", result.fails), ("Passes", result.passes)):
        words = [check.words for check in map(checks.named, labels) if check.words]
        if words:
            yield f"{verb} {clauses.listed(words, 'and')}."


def _without_trivial(prober: Prober, result: AxisResult) -> AxisResult:
    """A wrong value cannot show in an empty tensor, and seldom does in a length of 1."""
    if result.axis not in prober.spec.sizes:
        return result
    passes = [label for label in result.passes if min(parse_shape(label) or (0,)) > 1]
    return result._replace(passes=passes)


def _clause(prober: Prober, result: AxisResult) -> str:
    axis = result.axis
    fails = [prober.case_at(axis, label) for label in result.fails]
    passes = [prober.case_at(axis, label) for label in result.passes]
    clause = None
    if axis in prober.spec.sizes:
        clause = clauses.size_clause(fails, passes)
    elif axis in arguments_of(prober.spec):
        clause = clauses.argument_clause(axis.partition(".")[0], fails, passes)
    elif axis == "gradient" or axis.endswith(".layout"):
        clause = _layout_clause(result, fails, passes)
    elif axis == "wrt":
        clause = clauses.frozen_clause(fails, passes)
    return clause or clauses.label_clause(result, prober.id.dtype)


def _layout_clause(result: AxisResult, fails: list[Case], passes: list[Case]) -> str:
    name = result.axis.partition(".")[0]
    if result.passes == ["sum"]:
        return "the incoming gradient is not all ones, as it is after `.sum()`"
    if not set(result.fails) <= _LAYOUT_LABELS:
        words = [_OTHER_PLACINGS.get(label, label) for label in result.fails]
        return f"`{name}` is {clauses.listed(words)}"
    bad = [_laid_out(case, name, label) for case, label in zip(fails, result.fails)]
    good = [_laid_out(case, name, label) for case, label in zip(passes, result.passes)]
    if name != "gradient":
        return clauses.layout_clause(f"`{name}`", bad, good)
    clause = clauses.layout_clause("the incoming gradient", bad, good)
    return f"{clause}, as after `.sum()`" if "sum" in result.fails else clause


def _laid_out(case: Case, name: str, label: str) -> LaidOut:
    """Only the child knows the shape of a destination or a gradient, so an operand's stands in."""
    for operand in case.operands:
        if operand.name == name:
            return LaidOut(operand.layout, operand.shape)
    shape = next((each.shape for each in case.operands if each.shape), (2, 3))
    if label == "sum":
        return LaidOut(Layout("sum", (0,) * len(shape)), shape)
    if label not in layout.LAYOUTS:
        label = "contiguous"
    return LaidOut(layout.nearest(label, shape, case.dtype), shape)


def _name_of_length(prober: Prober, boundary: Boundary) -> str:
    """The argument, or else the operand's dimension, that changes across a boundary."""
    axis, dim, length, _ = boundary
    shape = parse_shape(prober.label(axis)) or ()
    failing = prober.case_at(axis, resized(shape, dim, length))
    passing = prober.case_at(axis, resized(shape, dim, length - 1))
    for name, value in failing.all_arguments:
        if isinstance(value, int) and value != clauses.argument(passing, name):
            return f"`{name}`"
    for one, other in zip(failing.operands, passing.operands):
        for i, lengths in enumerate(zip(one.shape, other.shape)):
            if lengths == (length, length - 1):
                return f"`{one.name}.size({i})`"
    return f"the size {axis}"
