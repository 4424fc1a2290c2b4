"""What a finding says of the work that was not done on it: a reason, and then what follows."""

# It is written before triage knows how it will end, so it must hold after a kill too.
STOPPED = "Triage ran out of time, or was stopped."
DEVICE_LOST = "The device stopped working."
NO_SUCH_CASE = "The specs have no such case."
PASSES_HERE = "It does not fail on this machine, with this torch. For another torch, give --python."
DID_NOT_RECUR = "It did not fail again after the cases that ran before it."

UNGROUPED = "It was not tried on the device, so it may be several bugs, or part of another finding."
FROM_RECORDS = "The case is not shrunk, and the explanation rests on the run's outcomes."
PARTLY_SHRUNK = "A smaller case may exist, and some experiments were not made."
LAST_FEW_CALLS = "The sequence is not shrunk: the script makes the op's last few calls."
NO_SPEC = "It is one of torch's own samples, which has no spec, so it is not shrunk."
SPEC_CHANGED = (
    "The spec has changed since the run, so the script may not make the call that failed."
)

STOPGAP = "The script is a stopgap, which needs mpsdiff."
NO_KERNEL_SCRIPT = "Its ATen call did not fail by itself, so there is no script for torch alone."
NO_WORKAROUND = "There is no workaround, since no one kernel was found at fault."
NOT_RUN = "The script has not been run."
SCRIPT_PASSES = "The script does not fail here. `mpsdiff run --case` takes the ids in cases.txt."
