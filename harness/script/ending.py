"""How a script decides: what its function returns, and the assertions that follow it."""

from collections.abc import Callable
from typing import Any, NamedTuple

from torch import Tensor

from harness.execution.observation import Observation
from harness.judge import properties, values
from harness.model.case import Operand
from harness.model.evidence import Aspect, Evidence, Output, Role, Tolerance
from harness.model.kinds import Kind
from harness.model.outcome import Outcome
from harness.script.body import Body, bundled
from harness.script.draws import compare_draws
from harness.script.quote import quote
from harness.script.source import indented, literal
from harness.script.views import view_for
from harness.tensors.numbers import is_inexact, widened

Lines = list[str]


class _Compared(NamedTuple):
    """An expression whose two values must be close."""

    text: str
    tolerance: Tolerance = Tolerance()
    has_nan: bool = False


class Ending:
    """Given a failure it looks at what was wrong alone. Else, or if `thorough`, at everything."""

    def __init__(self, body: Body, outcome: Outcome | None, thorough: bool) -> None:
        self.body = body
        self.case = body.case
        self.thorough = thorough
        self.kind = outcome.kind if outcome else None
        self.evidence = outcome.known if outcome else Evidence()
        self.actual = f"run({literal(body.device)})"
        self.expected = 'run("cpu", plain=True)' if body.on_cpu else 'run("cpu")'
        self.wait = f"torch.{body.device_type}.synchronize()"
        body.wide = body.on_cpu and self.evidence.aspect is Aspect.FLOAT64
        body.guarded = self._is_guarded

    def write(self) -> tuple[Lines, Lines]:
        """The last lines of the function, and the lines that call it."""
        seen = self.body.rehearsal.seen
        if seen is None:
            return [], self._expect_an_error()
        if self.kind and self.kind.needs_no_comparison:
            calls = [self.actual] * (2 if self._calls_twice else 1)
            return [], [f"{self.expected}  # works", *self.attempt([*calls, self.wait])]
        aspect = self.body.check.aspect
        if aspect and (self.kind is None or self.evidence.aspect is aspect):
            return self.body.check.script_test(self)
        about_values = self.kind not in (Kind.WROTE_OUTSIDE, Kind.WRONG_METADATA)
        if self.case.comparison.rule == "random" and about_values:
            return compare_draws(self, seen)
        return self._compare(seen)

    def attempt(self, lines: Lines) -> Lines:
        """Lets the device refuse, where it may, and where refusing is not the failure."""
        if not self.case.refusals.device or self.evidence.error:
            return lines
        refusal = ['print("refused, which is allowed:", error)', "raise SystemExit(0)"]
        handler = "except (RuntimeError, TypeError) as error:"
        return ["try:", *indented(lines), handler, *indented(refusal)]

    def quote(self, function: Callable[..., Any]) -> str:
        return quote(self.body.source, function.__module__, function.__name__)

    def assert_no_complaint(self) -> Lines:
        """For a function that returns one, or no text."""
        return [f"complaint = {self.actual}", "assert not complaint, complaint"]

    @property
    def support(self) -> str:
        """A random op's, and which of its ends are open, as two arguments."""
        comparison = self.case.comparison
        return f"{literal(list(comparison.support or ()))}, {comparison.open_ends}"

    def wanted(self, seen: Observation) -> dict[Output, Any]:
        """The reference's outputs that are to be compared."""
        known = {key: value for key, value in seen.values.items() if key in self.body.outputs}
        wrong = {key: value for key, value in known.items() if self.was_wrong(key)}
        return wrong if wrong and not self.thorough else known

    def was_wrong(self, output: Output) -> bool:
        return output.name == self.evidence.result

    def _is_guarded(self, operand: Operand) -> bool:
        if self.thorough:
            return True
        if self.kind is Kind.WROTE_OUTSIDE:
            return operand.name == self.evidence.result
        return self.kind is None and operand.written and operand.layout.is_view

    def _expect_an_error(self) -> Lines:
        refusals, evidence = self.case.refusals, self.evidence
        caught = ['print("raises, as the CPU does:", error)']
        if refusals.message:
            caught.append(f"assert {literal(refusals.message)} in str(error)")
        if evidence.aspect is Aspect.ERROR_CATEGORY:
            other_class = f"type(error).__name__ != {literal(evidence.error)}"
            other_words = f"{literal(evidence.message[:80])} not in str(error)"
            caught.append(f"assert {other_class} or {other_words}")
        lines = ["try:", *indented([self.actual, self.wait])]
        lines += ["except Exception as error:", *indented(caught)]
        if (refusals.required and not refusals.any_answer) or self.kind is Kind.DID_NOT_RAISE:
            complaint = f"no error, where the CPU raises {str(self.body.rehearsal.error)[:100]}"
            lines += ["else:", f"    raise SystemExit({literal(complaint)})"]
        return lines

    def _compare(self, seen: Observation) -> tuple[Lines, Lines]:
        last_lines: Lines = []
        compared = [*self._values(seen, last_lines), *self._guards(seen, last_lines)]
        facts = self._facts(seen)
        last_lines += self._return([each.text for each in compared], facts)
        return last_lines, [*self._calls(), *self._assertions(compared, facts)]

    def _return(self, compared: list[str], facts: list[str]) -> Lines:
        lines: Lines = []
        returned = [bundled(texts) for texts in (compared, facts) if texts]
        download = self.body.check.script_download("found", self.wait) if compared else []
        if download:
            lines = [f"found = [{', '.join(compared)}]", *download]
            returned[0] = "found" if len(compared) > 1 else "found[0]"
        return [*lines, f"return {', '.join(returned) or 'None'}"]

    @property
    def _calls_twice(self) -> bool:
        return self.body.check.script_repeats or self.case.history == "repeat"

    def _calls(self) -> Lines:
        on_device = [f"actual = {self.actual}"]
        if self._calls_twice:
            on_device.insert(0, f"first = {self.actual}")
        return [*self.attempt(on_device), f"expected = {self.expected}"]

    def _assertions(self, compared: list[_Compared], facts: list[str]) -> Lines:
        lines: Lines = []
        of_values, of_facts = ("[0]", "[1]") if compared and facts else ("", "")
        if compared:
            lines += self._assert_close(compared, of_values)
        if facts:
            actual, expected = f"actual{of_facts}", f"expected{of_facts}"
            lines.append(f"assert {actual} == {expected}, ({actual}, {expected})")
        if compared and self.body.check.script_repeats:
            pair = f"actual{of_values}, first{of_values}"
            lines.append(f"torch.testing.assert_close({pair}, rtol=0, atol=0, equal_nan=True)")
        return lines

    def _assert_close(self, compared: list[_Compared], part: str) -> Lines:
        options = ["check_device=False"]
        if any(each.has_nan for each in compared):
            options.insert(0, "equal_nan=True")
        if self.case.autocast or self.body.wide:
            options.append("check_dtype=False")

        def assertion(pair: str, rtol: str, atol: str) -> str:
            given = ", ".join([pair, f"rtol={rtol}", f"atol={atol}", *options])
            return f"torch.testing.assert_close({given})"

        pair = f"actual{part}, expected{part}"
        tolerances = [(f"{each.tolerance.rtol:g}", f"{each.tolerance.atol:g}") for each in compared]
        if len(set(tolerances)) > 1:
            listed = ", ".join(f"({rtol}, {atol})" for rtol, atol in tolerances)
            loop = f"for got, wanted, (rtol, atol) in zip({pair}, [{listed}]):"
            return [loop, *indented([assertion("got, wanted", "rtol", "atol")])]
        lines = [assertion(pair, *tolerances[0])]
        if len(compared) == 1:
            lines += self._assert_worst_element(f"actual{part}")
        return lines

    def _assert_worst_element(self, actual: str) -> Lines:
        """One pair of tolerances must hold for every element, so a near miss may lie within it."""
        evidence = self.evidence
        if self.kind is None or not evidence.worst or not evidence.tolerance:
            return []
        worst = evidence.worst[0]
        if "bound" not in worst:
            return []
        got, reference = complex(worst["device"]), complex(worst["reference"])
        rtol, atol = evidence.tolerance
        if not abs(got - reference) <= 1.1 * (atol + rtol * abs(reference)):
            return []
        truth = complex(worst.get("referee", reference))
        if worst["index"]:
            element = f"{actual}[{', '.join(map(str, worst['index']))}].item()"
        else:  # a Python number, or a 0-d tensor
            element = f"complex({actual})"
        error = f"abs({element} - {literal(truth if truth.imag else truth.real)})"
        return [f"assert {error} <= {literal(float(worst['bound']))}  # this element's own bound"]

    def _values(self, seen: Observation, last_lines: Lines) -> list[_Compared]:
        undefined = self.case.comparison.rule in ("random", "metadata")
        if undefined or (self.kind is Kind.WROTE_OUTSIDE and not self.thorough):
            return []
        wanted = {key: value for key, value in self.wanted(seen).items() if _is_numeric(value)}
        texts = {output: self.body.outputs[output] for output in wanted}
        gradients = {key: text for key, text in texts.items() if key.role is Role.GRADIENT}
        if self._needs_property(seen) and gradients != texts:
            last_lines.append(self._invariants(seen))
            wanted = values.comparable(self.case, seen)
            unique = [output for output in wanted if output.role is Role.INVARIANT]
            if not self.thorough and any(map(self.was_wrong, unique)):
                unique = list(filter(self.was_wrong, unique))
                gradients = {}
            texts = {output: f"unique[{literal(output.name)}]" for output in unique} | gradients
        compared = []
        for output, text in texts.items():
            compared.append(_Compared(text, self._tolerance(output), _has_nan(wanted[output])))
            if self._has_signed_zeros(output, wanted[output]):
                compared.append(_Compared(f"{text}.cpu()[{text}.cpu() == 0].signbit()"))
        return compared

    def _tolerance(self, output: Output) -> Tolerance:
        if self.was_wrong(output) and self.evidence.tolerance:
            return self.evidence.tolerance
        return self.body.rehearsal.tolerance(output)

    def _guards(self, seen: Observation, last_lines: Lines) -> list[_Compared]:
        if self.kind not in (None, Kind.WROTE_OUTSIDE):
            return []
        for operand, base in self.body.bases.items():
            if operand.name in seen.written:  # only what lies around it has to match
                laid = operand.layout.packed(operand.shape)
                steps = view_for(operand.shape, laid, guarded=True).steps
                last_lines += [f"{base} = {base}.detach().cpu().clone()", f"{base}{steps}.zero_()"]
        return [_Compared(base, has_nan=True) for base in self.body.bases.values()]

    def _has_signed_zeros(self, output: Output, value: Any) -> bool:
        if self.kind is None:
            asked = self.case.comparison.signed_zeros and output.role is not Role.GRADIENT
        else:
            asked = self.evidence.aspect is Aspect.ZERO_SIGN
        is_float = isinstance(value, Tensor) and value.is_floating_point()
        return asked and is_float and bool((value.double() == 0).any())

    def _needs_property(self, seen: Observation) -> bool:
        """Without ties, a selection has one right answer."""
        if self.case.comparison.property not in ("selection", "permutation"):
            return self.case.comparison.property is not None
        elements = next(iter(seen.arguments.values())).flatten()
        if is_inexact(elements):
            elements = elements + 0  # the two zeros tie
        return len(set(map(repr, elements.tolist()))) < len(elements)

    def _invariants(self, seen: Observation) -> str:
        function = quote(self.body.source, properties.__name__, self.case.comparison.property or "")
        arguments = []
        for name, value in self.case.call.arguments:
            fetched = ".detach().cpu()" if isinstance(seen.arguments[name], Tensor) else ""
            arguments.append(f"{literal(name)}: {self.body.value(value)}{fetched}")
        returned = [f"{output.source}.detach().cpu()" for output in seen.returned]
        return f"unique = {function}({{{', '.join(arguments)}}}, [{', '.join(returned)}])"

    def _facts(self, seen: Observation) -> list[str]:
        """Expressions that must be equal."""
        wanted = self.wanted(seen)
        facts = [self.body.outputs[key] for key, value in wanted.items() if not _is_numeric(value)]
        if self.kind in (None, Kind.WRONG_METADATA):
            for output in seen.placements:
                facts += self._facts_of(output, seen)
        return facts

    def _facts_of(self, output: Output, seen: Observation) -> list[str]:
        comparison, text = self.case.comparison, output.source
        aspect = self.evidence.aspect if self.was_wrong(output) else None
        facts = []
        if comparison.rule in ("random", "metadata"):
            facts += [f"{text}.shape", f"{text}.dtype"]
        if comparison.strides == "promised" and seen.values[output].numel():
            dimensions = f"zip({text}.shape, {text}.stride())"
            facts.append(f"[stride for size, stride in {dimensions} if size > 1]")
        alias = seen.placements[output].alias
        if aspect is Aspect.ALIAS:
            facts += [self._is_alias(text, each) for each in self._passed()]
        elif alias and not (self.kind or comparison.transfers or self.body.on_cpu):
            facts.append(self._is_alias(text, alias))
        if aspect is Aspect.DEVICE:
            facts.append(f"{text}.device.type == torch.device(device).type")
        if aspect is Aspect.REQUIRES_GRAD:
            facts.append(f"{text}.requires_grad")
        return facts

    def _is_alias(self, text: str, operand: str) -> str:
        return f"torch._C._is_alias_of({text}, {self.body.variables[operand]})"

    def _passed(self) -> list[str]:
        """The operands of the call itself, without the incoming gradients."""
        execution = self.body.rehearsal.execution
        incoming = {each.name for each in execution.incoming.values()} if execution else set()
        return [name for name in self.body.variables if name not in incoming]


def _is_numeric(value: Any) -> bool:
    return isinstance(value, Tensor | bool | int | float | complex)


def _has_nan(value: Any) -> bool:
    return bool(widened(value).isnan().any()) if isinstance(value, Tensor) else value != value
