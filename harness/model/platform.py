"""A platform: everything outside a case that can change its outcome."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Platform:
    device: str  # mps, cuda, cpu, or an out-of-tree backend
    torch: str
    macos: str | None = None
    build: str | None = None
    chip: str = ""
    vm: bool = False
    system: str = ""  # Darwin arm64, Linux x86_64
    python: str = ""
    # Variables and switches that pick kernels.
    settings: dict[str, str] = field(default_factory=dict, hash=False)

    @property
    def label(self) -> str:
        """The heading of its column in the matrix."""
        system = f"macOS {self.macos} ({self.build})" if self.macos else self.system
        settings = [f"{name}={value}" for name, value in sorted(self.settings.items())]
        chip = self.chip + " VM" * self.vm
        return ", ".join(
            filter(None, [self.device, system, chip, f"torch {self.torch}", *settings])
        )

    def differences(self, other: "Platform") -> dict[str, tuple[object, object]]:
        """Field -> (mine, theirs). The Python version picks no kernel, so it does not count."""
        mine, theirs = vars(self), vars(other)
        return {
            name: (mine[name], theirs[name])
            for name in mine
            if name != "python" and mine[name] != theirs[name]
        }
