"""The server itself in the cluster, as deploy/ sets it up."""

import os
import re
import shutil
import subprocess
import tarfile

import pytest

from executor.sites.kubernetes import KubernetesSite, add_image
from support.paths import BUILD_DIR, PROGRAM, ROOT
from support.sweeps import column, config
from support.waiting import wait_until

pytestmark = pytest.mark.cluster("kubernetes")

RESTRICTED = """
executors:
  kubernetes:
    podTemplate:
      spec:
        securityContext:
          {runAsNonRoot: true, runAsUser: 1000, seccompProfile: {type: RuntimeDefault}}
        containers:
        - securityContext:
            {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
"""


def output_of(*command):
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


def server_image():
    """The last stage of the Dockerfile, from this machine's files: no registry is
    at hand to build it."""
    programs = [
        PROGRAM,
        PROGRAM.with_name("kriger-supervisor"),
        shutil.which("kubectl"),
    ]
    engines = list(BUILD_DIR.glob("lib/libkriger_gp_*.so"))
    files = {f"usr/local/bin/{os.path.basename(p)}": p for p in programs}
    files |= {f"usr/local/lib/kriger/{p.name}": p for p in engines}
    for library in re.findall(r"=> (/\S+)", output_of("ldd", PROGRAM, *engines)):
        files["usr" + library.removeprefix("/usr")] = library
    return add_image(files, {"Env": ["PATH=/usr/local/bin:/usr/bin"]}, has_tools=True)


def deploy(kriger, site):
    level = "pod-security.kubernetes.io/enforce=restricted"
    site.kubectl("label", "namespace", site.namespace, level)
    disk = kriger.folder / "disk"
    disk.mkdir()
    volume = {
        "capacity": {"storage": "1Ti"},
        "accessModes": ["ReadWriteOnce"],
        "claimRef": {"namespace": site.namespace, "name": "data-kriger-0"},
        "local": {"path": str(disk)},
        "nodeAffinity": {
            "required": {
                "nodeSelectorTerms": [
                    {
                        "matchExpressions": [
                            {"key": "absent", "operator": "DoesNotExist"}
                        ]
                    }
                ]
            }
        },
    }
    site.create("v1", "PersistentVolume", site.namespace, spec=volume)
    site.kubectl("create", "secret", "generic", "kriger", "--from-literal=token=sesame")
    folder = shutil.copytree(ROOT / "deploy", kriger.folder / "deploy")
    choice = folder / "kustomization.yaml"
    name = server_image().removesuffix(":1")
    choice.write_text(choice.read_text().replace("registry.example.com/kriger", name))
    site.kubectl("apply", "--kustomize", folder)


def connect_laptop(kriger, site):
    site.kubectl("rollout", "status", "statefulset/kriger", "--timeout=120s")
    words = ["port-forward", "--namespace", site.namespace, "service/kriger", ":7700"]
    tunnel = kriger.start(
        ["kubectl", *words], env={"KUBECONFIG": os.environ["KUBECONFIG"]}
    )
    kriger.env["KRIGER_ADDRESS"] = re.search(r"\S+:\d+", tunnel.stdout.readline())[0]
    kriger.env["KRIGER_TOKEN"] = "sesame"


def in_server(site, line, **options):
    return site.kubectl("exec", "-i", "kriger-0", "--", "sh", "-c", line, **options)


def test_the_server_in_a_pod_runs_a_laptops_sweep_and_survives_its_pod(
    kriger, open_site
):
    site = open_site(KubernetesSite)
    deploy(kriger, site)
    connect_laptop(kriger, site)
    in_server(site, "cat >/data/home/settings.yaml", input=RESTRICTED)
    # Neither this, nor the kubeconfig, nor the laptop's folder is on the server.
    kriger.env["PATH"] = os.path.dirname(shutil.which("kubectl"))
    kriger.write(
        "project/train.sh",
        """
        echo "loss=$1"; echo "$1" >"$KRIGER_TRIAL_DIR/weights"
        until [ "$KRIGER_TRIAL_ID" != 1 ] || [ -e /kriger.site/go ]; do sleep 0.1; done
        """,
    )
    job = {
        "command": ["sh", "train.sh", "{x}"],
        "image": site.spec["image"],
        "executor": "kubernetes",
    }
    path = kriger.write("project/config.yaml", config(job, maxParallelTrials=3))
    assert "on the server's machine" in kriger("run", path, check=False).stderr

    with tarfile.open(kriger.folder / "project.tar", "w") as archive:
        archive.add(kriger.folder / "project", "project")
    with open(kriger.folder / "project.tar") as archive:
        in_server(site, "tar -x -C /data", stdin=archive)
    kriger("run", path, "--set", "job.source=/data/project", "--detach")
    states = ["RUNNING", "SUCCEEDED", "SUCCEEDED"]
    wait_until(lambda: column(kriger, "state") == states, "two trials to end")

    site.kubectl("delete", "pod", "kriger-0")
    site.kubectl("wait", "--for=create", "pod/kriger-0")
    site.kubectl("wait", "--for=condition=Ready", "pod/kriger-0", "--timeout=120s")
    connect_laptop(kriger, site)
    (pod,) = site.get("pods")
    site.kubectl("exec", pod["metadata"]["name"], "--", "touch", "/kriger.site/go")
    kriger("watch", "s")
    assert column(kriger, "state") == ["SUCCEEDED"] * 3
    kriger("fetch", "s", "--to", "best")
    best = kriger.json("best", "s")
    assert float((kriger.folder / "best/weights").read_text()) == best["objective"]
    assert site.jobs() == []
    assert not (kriger.home / "server.pid").exists()
