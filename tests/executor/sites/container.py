"""Containers on this machine."""

import contextlib
import os
import shutil
import signal
import uuid

from executor.sites.site import Site
from support import cluster


class _OciSite(Site):
    engine: str
    limits_memory = True

    def __init__(self, kriger):
        super().__init__(kriger)
        self._label = f"test={uuid.uuid4().hex}"
        self.spec = {
            "type": "container",
            "engine": self.engine,
            "image": cluster.IMAGE,
            "engineOptions": [f"--label={self._label}"],
        }
        image = os.environ["KRIGER_TEST_REGISTRY"] + "/no-such-image:1"
        self.impossible = {**self.spec, "image": image}, "cannot pull " + image

    def ask(self, *arguments):
        return cluster.output_of(self.engine, *arguments)

    def jobs(self):
        label = f"--filter=label={self._label}"
        return sorted(self.ask("ps", "--all", label, "--format={{.Names}}").split())

    def lose(self):
        self.ask("kill", *self.jobs())


class PodmanSite(_OciSite):
    engine = "podman"

    def __init__(self, kriger):
        super().__init__(kriger)
        self._settings = kriger.home.with_name(kriger.home.name + ".conf")
        shutil.copy("/etc/containers/containers.conf", self._settings)
        kriger.env["CONTAINERS_CONF"] = str(self._settings)

    @contextlib.contextmanager
    def silent(self):
        """It has no daemon to lose, but fails while its settings are broken."""
        text = self._settings.read_text()
        self._settings.write_text("[half an edit")
        try:
            yield
        finally:
            self._settings.write_text(text)


class DockerSite(_OciSite):
    engine = "docker"

    def __init__(self, kriger):
        super().__init__(kriger)
        self._socket = cluster.FOLDER / f"{self._label}.sock"
        self._socket.symlink_to("/run/docker.sock")
        kriger.env["DOCKER_HOST"] = f"unix://{self._socket}"

    @contextlib.contextmanager
    def silent(self):
        self._socket.unlink()
        try:
            yield
        finally:
            self._socket.symlink_to("/run/docker.sock")


class ApptainerSite(Site):
    engine = "apptainer"
    limits_memory = True

    def __init__(self, kriger):
        super().__init__(kriger)
        image = str(cluster.FOLDER / "image/rootfs")
        self.spec = {"type": "container", "engine": self.engine, "image": image}
        image = os.environ["KRIGER_TEST_REGISTRY"] + "/no-such-image:1"
        self.impossible = {**self.spec, "image": image}, "cannot pull " + image

    def jobs(self):
        """The shells that wait for its containers."""
        processes = self.kriger.processes().items()
        return [str(pid) for pid, words in processes if '"$0.exit"' in words]

    def lose(self):
        for folder in self.kriger.home.glob("remote/container/*/"):
            found = cluster.output_of("pgrep", "-f", f"^[^ ]*supervisor {folder}")
            os.kill(int(found), signal.SIGKILL)


SITES = {site.engine: site for site in (PodmanSite, DockerSite, ApptainerSite)}
# The whole conformance suite runs on one engine, and this variable picks another.
ContainerSite = SITES[os.environ.get("KRIGER_TEST_CONTAINER_ENGINE", "podman")]
