"""What a finding gains last: its machine's environment, a workaround, and its bare ATen call."""

import contextlib
from collections.abc import Callable
from dataclasses import replace

from harness.isolation.child import Death
from harness.isolation.runner import Runner
from harness.model.errors import InputError
from harness.model.inspection import BindConditions
from harness.spec.catalog import shipped_kernel_specs
from harness.triage import notes
from harness.triage.builds import environment_of
from harness.triage.confirm import run_script, saved
from harness.triage.finding import Finding
from harness.triage.grouping import SuspectGroup
from harness.triage.machines import Machines
from harness.triage.rules.facts import DTYPE
from harness.triage.rules.rule import Claim
from harness.triage.scripts import Scripts
from harness.workaround import Condition, Subject, Trial, Trigger, Workaround, work_around

Step = Callable[[Finding, Runner], None]


class Extras:
    def __init__(self, cause: SuspectGroup, machines: Machines, scripts: Scripts) -> None:
        self.steps: list[Step] = [self._collect_environment, self._isolate, self._work_around]
        self.notes: list[str] = []
        self._cause = cause
        self._cases = cause.lead.trials.cases
        self._machines = machines
        self._scripts = scripts
        self._environment = ""
        self._kernel_script = ""
        self._workaround: Workaround | None = None

    def added_to(self, finding: Finding) -> Finding:
        made = self._workaround
        return replace(
            finding,
            environment=self._environment,
            kernel_script=self._kernel_script,
            workaround=made.text if made else "",
            remedy=made.tried[0].sentence if made else "",
        )

    def _collect_environment(self, _: Finding, runner: Runner) -> None:
        self._environment = environment_of(runner.options.python, runner.platform())

    def _isolate(self, finding: Finding, runner: Runner) -> None:
        """The script for a library's function needs that library, which a maintainer lacks."""
        spec = self._cases.spec(self._cause.lead.id)
        if spec is None or not spec.calls_the_users_code or not _is_torchs(finding.kernel):
            return
        outcome = finding.outcome
        with contextlib.suppress(Death, InputError):
            for script in self._scripts.for_kernel(outcome.id, outcome, finding.kernel):
                with saved(script) as path:
                    if run_script(path, outcome, runner.options, runner.timeout).fails:
                        self._kernel_script = script
                        return
        self.notes.append(notes.NO_KERNEL_SCRIPT)

    def _work_around(self, finding: Finding, runner: Runner) -> None:
        """If the script still fails under the rule, every call of the kernel is sent round."""
        if not _is_torchs(finding.kernel):
            self.notes.append(notes.NO_WORKAROUND)
            return
        kernels = [finding.kernel, *(each.kernel for each in self._cause.suspects if each.kernel)]
        with saved(finding.script) as path:
            subject = Subject(
                tuple(kernels),
                finding.outcome,
                script=path if finding.confirmed else None,
                trigger=self._trigger(finding),
                has_odd_layout=self._may_need_a_copy(),
            )
            made = _tried(subject, runner)
            if subject.trigger and made.tried[0].trial is Trial.FAILS:
                made = _tried(replace(subject, trigger=()), runner)
        self._workaround = made

    def _may_need_a_copy(self) -> bool:
        return bool(self._cause.lead.traits & {"layout", "lazy"})

    def _trigger(self, finding: Finding) -> Trigger:
        """The conditions that the bug was shown to need, if its kernel's arguments meet them."""
        needed = [each.code for each in finding.rule if each.claim == Claim.ONLY and each.code]
        codes = [code.replace(DTYPE.code, "input.dtype") for code in needed]
        if not codes:
            return ()
        failing = self._cases.find_all([finding.outcome.id, *finding.examples])
        request = BindConditions(codes, failing, finding.kernel, shipped_kernel_specs())
        try:
            bindings = self._machines.ask(request)
        except Death:
            return ()
        return tuple(Condition(code, names) for code, names in bindings.items())


def _is_torchs(kernel: str) -> bool:
    return kernel.startswith("aten::")


def _tried(subject: Subject, runner: Runner) -> Workaround:
    return work_around([subject], runner.platform(), runner.options, runner.timeout)
