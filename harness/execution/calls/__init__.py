"""Experiments that are no single call of torch. A spec names them as `mpsdiff.NAME`.

Each function stands alone, with torch and the standard library, so that a script can quote it.
"""

from harness.execution.calls.checkpoints import *  # noqa: F403
from harness.execution.calls.kernel_references import *  # noqa: F403
from harness.execution.calls.opinfo import *  # noqa: F403
from harness.execution.calls.references import *  # noqa: F403
from harness.execution.calls.tensors import *  # noqa: F403
from harness.execution.calls.training import *  # noqa: F403
