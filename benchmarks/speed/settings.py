"""What the command line tells every measure."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Settings:
    # The build folder.
    build: Path
    # Where servers get their homes, and so the disk whose syncs are timed.
    scratch: Path
    # Timed rounds of ask and tell.
    rounds: int
    # How often Kriger's side is measured; the median counts.
    repeats: int
    peers: bool
    # A tenth of the calls and launches.
    quick: bool

    def program(self, name: str) -> Path:
        """A file that benchmarks/CMakeLists.txt builds."""
        return self.build / "benchmarks" / name

    def scaled(self, count: int) -> int:
        return max(count // 10, 1) if self.quick else count
