"""An outcome: what happened to a case. It knows nothing of xfail lists."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from harness.model import ids
from harness.model.case import Case
from harness.model.evidence import Evidence
from harness.model.ids import Cell
from harness.model.kinds import Kind
from harness.model.status import Reason, Status


@dataclass(slots=True)
class Outcome:
    id: str
    status: Status
    kind: Kind | None = None  # of a failure
    detail: str = ""  # a sentence, for display alone
    share: float = 0.0  # the largest error, as a share of its bound
    digest: str = ""
    rank: int = 0  # of the first operand
    size: int = 0  # the longest dimension of any operand
    evidence: Evidence | None = None
    defaults: Mapping[str, str] = field(default_factory=dict, compare=False, repr=False)
    reason: Reason | None = None  # why it neither passed nor failed

    @property
    def op(self) -> str:
        return ids.op_of(self.id)

    @property
    def check(self) -> str:
        return ids.check_of(self.id)

    @property
    def dtype(self) -> str:
        return self.cell.dtype

    @property
    def cell(self) -> Cell:
        return ids.cell_of(self.id)

    @property
    def seeded(self) -> bool:
        """Whether it came from `--seed`, and so is no part of the fixed plan."""
        return ids.has_axis(self.id, "seed")

    @property
    def known(self) -> Evidence:
        """Its evidence, to read. It is empty where there is none."""
        return self.evidence or Evidence()

    def own_evidence(self) -> Evidence:
        """Its evidence, to add to."""
        self.evidence = self.evidence or Evidence()
        return self.evidence

    def facts(self) -> dict[str, str]:
        """The label of every axis, defaults included, with `check`, `dtype`, `rank` and `size`."""
        case_id = ids.trusted_id(self.id)
        return {
            **self.defaults,
            "check": case_id.check,
            "dtype": case_id.dtype,
            "rank": str(self.rank),
            "size": str(self.size),
            "gradient": "random" if "backward" in case_id.check else "none",
            **case_id.point,
        }

    def stamped(self, case: Case) -> "Outcome":
        """Adds what a run keeps of the case, so that it can be judged again without its spec."""
        operands = case.operands
        self.id, self.digest, self.defaults = case.id, case.digest, case.defaults
        self.rank = len(operands[0].shape) if operands else 0
        self.size = max((size for operand in operands for size in operand.shape), default=0)
        if self.status in (Status.FAIL, Status.REFERENCE_FAILED) or self.status.is_defect:
            evidence = self.own_evidence()
            evidence.call = evidence.call or case.describe()
        return self


# The three below are not yet tied to a case.


def passed(share: float = 0.0) -> Outcome:
    return Outcome("", Status.PASS, share=share)


def failure(
    kind: Kind, detail: str, evidence: Evidence | None = None, share: float = 0.0
) -> Outcome:
    return Outcome("", Status.FAIL, kind, detail, share, evidence=evidence or Evidence())


def unjudged(reason: Reason, particulars: str = "", evidence: Evidence | None = None) -> Outcome:
    detail = f"{reason.sentence}: {particulars}" if particulars else reason.sentence
    return Outcome("", reason.status, detail=detail, evidence=evidence, reason=reason)


def untried(case: Case) -> Outcome:
    """Stands for a case where only its facts are wanted."""
    return Outcome("", Status.NOT_RUN).stamped(case)
