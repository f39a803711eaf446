"""This machine."""

import os
import signal

from executor.sites.site import Site


class LocalSite(Site):
    def __init__(self, kriger):
        super().__init__(kriger)
        self.spec = {"type": "local"}

    def jobs(self):
        return [folder.name for folder in self.kriger.home.glob("attempts/*")]

    def lose(self):
        (attempt,) = self.kriger.home.glob("attempts/*")
        os.kill(int(os.readlink(attempt / "claim").split()[0]), signal.SIGKILL)
