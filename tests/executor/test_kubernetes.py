"""What is special to Kubernetes. test_conformance.py has the rest."""

import json
import os
import signal

import pytest

from executor.sites.kubernetes import (
    KubernetesSite,
    add_image,
    engine_folder,
    run_in_engine,
)
from support.api import connect
from support.jobs import last_line, log_of, refusal_of, run_job, write_job
from support.logs import printed
from support.sweeps import column
from support.waiting import wait_until

pytestmark = pytest.mark.cluster("kubernetes")

# Each attempt counts itself in the trial's folder, and the last one ends.
COUNTS = """cd "$KRIGER_TRIAL_DIR"; echo >>starts; n=$(wc -l <starts); echo "start $n"
[ "$n" -ge %d ] || exec sleep 999"""


@pytest.fixture
def site(open_site):
    return open_site(KubernetesSite)


def job_for(site, command="true", job=None, **executor):
    spec = {**site.spec, **executor}
    return {"command": command, "codeInImage": True, "executor": spec, **(job or {})}


def start(kriger, job):
    return kriger("run", write_job(kriger, job), "--detach")


def await_output(kriger, text):
    def has_text():
        trials = kriger.json("trials", "s")
        assert kriger.json("studies")[0]["state"] == "ACTIVE", trials
        return trials and text in log_of(kriger)

    wait_until(has_text, repr(text))


def await_reason(kriger, text):
    wait_until(lambda: text in "".join(column(kriger, "reason")), repr(text))
    assert column(kriger, "state") == ["QUEUED"]


def await_start(kriger, number):
    await_output(kriger, f"start {number}")
    starts = kriger.home / "trials/s/1/starts"
    wait_until(lambda: starts.exists() and starts.stat().st_size == number)


def outcomes(kriger):
    trial = connect(kriger).GetTrial(name="studies/s/trials/1")
    return [attempt.get("outcome") for attempt in trial["attempts"]]


def restrict(site):
    level = "pod-security.kubernetes.io/enforce=restricted"
    site.kubectl("label", "namespace", site.namespace, level)


def test_a_template_fits_a_pai_job_with_a_gpu_into_a_restricted_namespace(kriger, site):
    restrict(site)
    site.kubectl("create", "configmap", "words", "--from-literal=first=mounted")
    capacity = {"status": {"capacity": {"example.com/slice": "8"}}}
    site.kubectl(
        "patch", "node", "n1", "--subresource=status", "-p", json.dumps(capacity)
    )
    kriger.write(
        "pod.yaml",
        """
        metadata:
          labels: {team: vision}
        spec:
          securityContext:
            runAsNonRoot: true
            runAsUser: 4321
            seccompProfile: {type: RuntimeDefault}
          tolerations: [{key: spot, operator: Exists}]
          volumes: [{name: words, configMap: {name: words}}]
          containers:
          - name: trial
            securityContext:
              allowPrivilegeEscalation: false
              readOnlyRootFilesystem: true
              capabilities: {drop: [ALL]}
            env: [{name: FROM_TEMPLATE, value: 7}]
            resources: {requests: {cpu: 10m}}
            volumeMounts: [{name: words, mountPath: /words}]
        """,
    )
    kriger.write(
        "code/train.sh",
        """
        set -e
        head -c 80000000 /dev/zero >/dev/shm/batch
        [ ! -e /var/run/secrets/kubernetes.io ]
        cp /ml/input/config/hyperparameters.json /ml/output/model/
        echo "$(id -u) $FROM_IMAGE $FROM_TEMPLATE $(cat /words/first) ${#KEY} $MOOD"
        exec sleep 999
        """,
    )
    job = {
        "convention": "pai",
        "source": "code",
        "codeInImage": False,
        "fixedParams": {"depth": 3},
        "env": {"MOOD": "cheerful"},
        "secretEnv": ["KEY"],
        "resources": {"cpus": 0.5, "memory": "300Mi", "gpus": 0.5},
        "gracePeriod": "10m",
    }
    kriger.env["KEY"] = "hush-hush"
    keys = {"podTemplate": "pod.yaml", "gpuResource": "example.com/slice"}
    said = start(kriger, job_for(site, "sh /ml/usercode/train.sh", job, **keys)).stderr
    assert "whole GPUs" in said
    await_output(kriger, "4321 yes 7 mounted 9 cheerful")

    batch_job, pod = objects = site.get("jobs,pods")
    for private in ("hush-hush", "cheerful", "train.sh"):
        assert private not in json.dumps(objects)
    labels = {"team": "vision", "kriger/study": "s", "kriger/trial": "1"}
    assert labels.items() <= batch_job["metadata"]["labels"].items()
    shared = {"memory": "300Mi", "example.com/slice": "1"}
    assert pod["spec"]["containers"][0]["resources"] == {
        "requests": {"cpu": "10m", **shared},
        "limits": {"cpu": "500m", **shared},
    }
    tolerated = {toleration["key"] for toleration in pod["spec"]["tolerations"]}
    assert {"spot", "example.com/slice"} <= tolerated
    assert pod["spec"]["terminationGracePeriodSeconds"] > 600
    model = kriger.home / "trials/s/1/model/hyperparameters.json"
    wait_until(model.exists, "the model")
    assert json.loads(model.read_text()) == {"depth": "3"}
    site.kubectl("delete", "pod", pod["metadata"]["name"], "--wait=false")
    wait_until(lambda: outcomes(kriger)[0], "the attempt's end")
    assert outcomes(kriger)[0].startswith("preempted")


def test_what_the_cluster_would_refuse_is_refused_at_submission(kriger, site):
    def refusal(**executor):
        return refusal_of(kriger, job_for(site, **executor))

    def container(**keys):
        return {"spec": {"containers": [keys]}}

    assert 'namespaces "absent" not found' in refusal(namespace="absent")
    assert "elsewhere" in refusal(context="elsewhere")
    assert "nodeSelecter" in refusal(podTemplate={"spec": {"nodeSelecter": {"a": "b"}}})
    assert 'name it "trial"' in refusal(podTemplate=container(name="main"))
    assert "job.command" in refusal(podTemplate=container(command=["true"]))
    assert "list of mappings" in refusal(podTemplate=container(env={"A": "b"}))
    no_programs = {"PATH": kriger.folder}
    assert "kubectl: not found" in refusal_of(kriger, job_for(site), env=no_programs)
    wait_until(lambda: site.kubectl("get", "serviceaccounts", "-o", "name"))
    restrict(site)
    assert "violates PodSecurity" in refusal()

    site.kubectl("create", "role", "jobs", "--verb=*", "--resource=jobs")
    site.kubectl("create", "rolebinding", "jobs", "--role=jobs", "--user=ada")
    user = site.kubeconfig["users"][0]["user"]
    for change, cause in [
        ({"as": "ada"}, "you lack the right to create pods/exec, delete pods"),
        ({"as": "bob"}, 'cannot create resource "jobs"'),
        ({"token": "expired"}, "does not accept your credentials"),
    ]:
        user |= change
        site.save_kubeconfig()
        assert cause in refusal()
    assert site.jobs() == []


def test_an_image_that_cannot_start_says_why_and_one_without_sh_needs_another(
    kriger, site
):
    bare = add_image({"echo": "/bin/busybox"}, {"User": "4321"})
    never = {"spec": {"containers": [{"imagePullPolicy": "Never"}]}}
    causes = {
        "executor.initImage": {"image": bare},
        "InvalidImageName": {"image": "localhost/Capital:1"},
        "ErrImageNeverPull": {"image": "localhost/absent:1", "podTemplate": never},
    }
    runs = {}
    for cause, keys in causes.items():
        config = {"name": f"s{len(runs)}", "job": job_for(site, **keys)}
        runs[cause] = kriger.popen(
            "run", kriger.write(config["name"] + ".yaml", config)
        )
    job = job_for(site, ["/echo", "hello"], image=bare, initImage=site.spec["image"])
    assert run_job(kriger, job)["state"] == "SUCCEEDED"
    assert last_line(kriger).startswith("hello")
    for cause, run in runs.items():
        assert cause in "".join(run.communicate())
        assert run.returncode == 1
    assert site.jobs() == []


def test_quota_and_suspension_are_waited_out_in_the_first_context(kriger, site):
    site.kubectl("create", "quota", "none", "--hard=pods=0")
    context = site.kubeconfig["contexts"][0]["context"]
    context["namespace"] = site.spec.pop("namespace")
    site.save_kubeconfig()
    start(kriger, job_for(site, COUNTS % 2, {"retries": 0}))
    context["namespace"] = site.kubeconfig["current-context"] = "another"
    site.save_kubeconfig()
    await_reason(kriger, "exceeded quota")

    def suspend(value):
        (name,) = site.jobs()
        site.kubectl(
            "patch", "job", name, "-p", json.dumps({"spec": {"suspend": value}})
        )

    suspend(True)
    await_reason(kriger, "suspended")
    site.kubectl("delete", "quota", "none")
    suspend(False)
    await_start(kriger, 1)
    # As Kueue preempts. The Job's next pod must not continue this attempt.
    suspend(True)
    kriger("watch", "s")
    assert [o.split(":")[0] for o in outcomes(kriger)] == ["preempted", "succeeded"]
    assert site.jobs() == []


def test_each_kind_of_replica_has_a_job_and_a_killed_one_ends_the_attempt(kriger, site):
    pool = {"count": 2, "resources": {"memory": "100Mi"}}
    command = 'echo "rank $RANK on $HOSTNAME"; exec sleep 999'
    start(kriger, job_for(site, command, {"workerPools": [pool], "retries": 0}))
    for rank in range(3):
        await_output(kriger, f"rank {rank}")
    chief, workers = site.get("jobs")
    assert (chief["spec"]["completions"], workers["spec"]["completions"]) == (1, 2)
    assert f"rank 2 on {workers['metadata']['name']}-1" in printed(log_of(kriger))
    pods = site.get("pods")
    limits = [pod["spec"]["containers"][0]["resources"].get("limits") for pod in pods]
    assert sorted(limits, key=bool) == [None] + [{"memory": "100Mi"}] * 2
    victim = pods[limits.index({"memory": "100Mi"})]
    site.lose(victim)
    kriger("watch", "s", check=False)
    (outcome,) = outcomes(kriger)
    assert outcome.startswith("lost")
    assert victim["metadata"]["name"] in outcome
    assert site.jobs() == []


@pytest.mark.alone
def test_a_pod_that_stays_terminating_on_a_dead_node_is_given_up(kriger, site):
    start(kriger, job_for(site, COUNTS % 2, {"gracePeriod": "1h"}))
    await_start(kriger, 1)
    os.kill(int((engine_folder() / "kubelet.pid").read_text()), signal.SIGKILL)
    try:
        # What the cluster does by itself, some minutes later.
        site.kubectl("taint", "node", "n1", "dead:NoExecute")
        wait_until(lambda: outcomes(kriger)[0], "the attempt's end")
        assert outcomes(kriger)[0] == "lost: the node n1 does not answer"
    finally:
        site.kubectl("taint", "node", "n1", "dead-")
        run_in_engine("start_kubelet")
    kriger("watch", "s")
    assert column(kriger, "state") == ["SUCCEEDED"]
    assert site.jobs() == []
