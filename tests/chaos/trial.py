"""A launched trial. It resumes after its last acknowledged report."""

import errno
import json
import os
import subprocess
import time
from pathlib import Path

from chaos.ledger import STEPS, Ledger, loss_at


def size_of(file):
    return file.stat().st_size if file.exists() else 0


def report(loss, step):
    """Whether the server itself has answered, rather than the report's file."""
    file = Path(os.environ["KRIGER_REPORT_FILE"])
    before = size_of(file)
    command = ["kriger", "report", f"loss={loss!r}", f"--step={step}"]
    complaint = subprocess.run(command, check=True, capture_output=True).stderr
    if complaint:
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC), complaint)
    return size_of(file) == before


def main():
    ledger = Ledger(os.environ["CHAOS_LEDGER"])
    key = os.environ["CLOUD_ML_JOB_ID"], int(os.environ["KRIGER_TRIAL_ID"])
    x = json.loads(os.environ["KRIGER_PARAMS"])["x"]
    with ledger.running(*key) as lock:
        # Like a data loader, it is left for Kriger to end.
        subprocess.Popen(
            ["sleep", "999"], pass_fds=[lock.fileno()], start_new_session=True
        )
        done = [row[2] for row in ledger.noted("reported") if row[:2] == key]
        for step in range(min(max(done, default=0) + 1, STEPS), STEPS + 1):
            time.sleep(0.15)
            Path(os.environ["KRIGER_TRIAL_DIR"], "model").write_text("w" * 5000 * step)
            if report(loss_at(x, step), step):
                ledger.note("reported", *key, step)


if __name__ == "__main__":
    main()
