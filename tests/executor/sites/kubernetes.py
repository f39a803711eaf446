"""A namespace of the cluster that tests/cluster/engines/kubernetes.sh starts."""

import contextlib
import json
import os
import subprocess
import tarfile
import uuid
from pathlib import Path

from executor.sites.site import Site
from support.line import Line
from support.paths import ROOT

_API_SERVER = ("127.0.0.1", 443)


def engine_folder():
    return Path(os.environ["KRIGER_TEST_CLUSTER_DIR"], "kubernetes")


def run_in_engine(*words):
    """Runs a function of the script that has started the cluster."""
    script = ROOT / "tests/cluster/engines/kubernetes.sh"
    subprocess.run(["bash", script, *words], cwd=engine_folder(), check=True)


def add_image(files, config=None, has_tools=False):
    """Gives the node an image with these files, by their paths there; and its name."""
    name = uuid.uuid4().hex
    layers = [engine_folder() / f"{name}.tar"]
    with tarfile.open(layers[0], "w", dereference=True) as layer:
        for target, source in files.items():
            layer.add(source, target)
    if has_tools:
        layers.insert(0, engine_folder().parent / "image/layer.tar")
    run_in_engine("add_image", f"localhost/{name}:1", json.dumps(config or {}), *layers)
    return f"localhost/{name}:1"


class KubernetesSite(Site):
    limits_memory = True

    def __init__(self, kriger):
        super().__init__(kriger)
        self.namespace = f"test-{uuid.uuid4().hex[:10]}"
        self.spec = {
            "type": "kubernetes",
            "namespace": self.namespace,
            "image": os.environ["KRIGER_TEST_IMAGE"],
            "pollInterval": "2s",
        }
        # Nothing listens there.
        absent = "127.0.0.1:9/absent:1"
        self.impossible = ({**self.spec, "image": absent}, absent)
        self.kubectl("create", "namespace", self.namespace)
        self._line = Line(_API_SERVER)
        self.kubeconfig = json.loads(Path(os.environ["KUBECONFIG"]).read_text())
        cluster = self.kubeconfig["clusters"][0]["cluster"]
        cluster["server"] = f"https://127.0.0.1:{self._line.port}"
        kriger.env["KUBECONFIG"] = str(kriger.home.with_name(self.namespace))
        self.save_kubeconfig()

    def save_kubeconfig(self):
        Path(self.kriger.env["KUBECONFIG"]).write_text(json.dumps(self.kubeconfig))

    def kubectl(self, *words, **options):
        """As the cluster's administrator, in this namespace."""
        command = ["kubectl", "--namespace", self.namespace, *map(str, words)]
        result = subprocess.run(command, capture_output=True, text=True, **options)
        assert result.returncode == 0, result.stderr
        return result.stdout

    def create(self, version, kind, name, **fields):
        manifest = {"apiVersion": version, "kind": kind, "metadata": {"name": name}}
        self.kubectl("create", "-f", "-", input=json.dumps(manifest | fields))

    def get(self, kinds):
        """Kriger's objects of these kinds."""
        listing = self.kubectl("get", kinds, "-l", "kriger/attempt", "-o", "json")
        return json.loads(listing)["items"]

    def jobs(self):
        # A pod that has outlived its Job counts too.
        objects = self.get("jobs,pods")
        owners = [
            (o["metadata"].get("ownerReferences") or [o["metadata"]]) for o in objects
        ]
        return sorted({owner[0]["name"] for owner in owners})

    def lose(self, pod=None):
        (pod,) = [pod] if pod else self.get("pods")
        (trial,) = pod["status"]["containerStatuses"]
        container = trial["containerID"].removeprefix("containerd://")
        address = engine_folder() / "containerd.sock"
        kill = ["tasks", "kill", "--all", "--signal", "KILL", container]
        subprocess.run(["ctr", "-a", address, "-n", "k8s.io", *kill], check=True)

    def preempt(self):
        (pod,) = self.get("pods")
        name = pod["metadata"]["name"]
        eviction = {
            "apiVersion": "policy/v1",
            "kind": "Eviction",
            "metadata": {"name": name},
        }
        path = f"/api/v1/namespaces/{self.namespace}/pods/{name}/eviction"
        self.kubectl("create", "--raw", path, "-f", "-", input=json.dumps(eviction))

    @contextlib.contextmanager
    def full(self):
        self.kubectl("cordon", "n1")
        try:
            yield "Unschedulable: 0/1 nodes are available"
        finally:
            self.kubectl("uncordon", "n1")

    @contextlib.contextmanager
    def silent(self):
        self._line.cut()
        try:
            yield
        finally:
            self._line.is_cut = False

    def close(self):
        self._line.close()
        # Deleting the namespace would cost the API server more than the test.
        self.kubectl(
            "delete", "statefulsets,jobs,pods", "--all", "--now", "--wait=false"
        )
