"""Where the checkout and its built programs are."""

import os
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD_DIR = ROOT / (os.environ.get("KRIGER_BUILD_DIR") or "build")
PROGRAM = BUILD_DIR / "bin" / "kriger"
