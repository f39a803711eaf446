"""Where the checkout and its built programs are."""

import os
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD_DIR = ROOT / (os.environ.get("KRIGER_BUILD_DIR") or "build")
# What scripts/setup has installed. Another checkout's will do.
TOOLS = Path(os.environ.get("KRIGER_TEST_TOOLS") or ROOT / ".venv")
PROGRAM = BUILD_DIR / "bin" / "kriger"
