"""Runs OCI Data Science's job files."""

import json
import shutil

import pytest

from support.jobs import last_line
from support.paths import ROOT

TUNING = {
    "goal": "MINIMIZE",
    "hyperparameterMetricTag": "test_loss",
    "job": {"metricPatterns": {"test_loss": r"test loss\s+(\S+)"}},
    "maxTrials": 3,
    "params": [
        {"parameterName": "lr", "type": "DISCRETE", "discreteValues": [1, 2, 3]}
    ],
}


def write_job(kriger, runtime, **spec):
    runtime = {"kind": "runtime", "type": runtime, "spec": spec}
    job = {"kind": "job", "spec": {"name": "s", "runtime": runtime}}
    return kriger.write("job.yaml", job)


def test_the_example_runs_once_and_then_tunes(kriger):
    shutil.copytree(
        ROOT / "configs" / "oci",
        kriger.folder,
        ignore=shutil.ignore_patterns("runs"),
        dirs_exist_ok=True,
    )
    kriger.env["KRIGER_SETTINGS"] = "settings.yaml"

    assert kriger("run", "job.yaml").stderr.count("compartmentId") == 1
    counts = json.loads((kriger.folder / "runs/letters/counts.json").read_text())
    assert {len(run) for run in counts} == {1}

    kriger("run", "job.yaml", "--hyperparameters", "tuning.yaml", "--name", "tuned")
    trials = kriger.json("trials", "tuned")
    assert [trial["state"] for trial in trials] == ["SUCCEEDED"] * 12
    best = kriger.json("best", "tuned")
    assert best["objective"] < 2.5
    counts = kriger.folder / f"runs/letters/tuned/{best['id']}/counts.json"
    assert {len(r) for r in json.loads(counts.read_text())} == {best["params"]["order"]}


def test_a_git_job_calls_its_entry_function_at_its_commit(kriger):
    def commit(offset):
        kriger.write("repo/lib/offset.py", f"OFFSET = {offset}")
        git = ["git", "-C", "repo", "-c", "user.name=a", "-c", "user.email=a@b"]
        kriger.run([*git, "add", "."])
        kriger.run([*git, "commit", "-m", "A version"])
        return kriger.run([*git, "rev-parse", "HEAD"]).stdout.strip()

    kriger.write(
        "repo/words/main.py",
        """
        import json, os
        from offset import OFFSET

        def train(corpus, lr, tied):
            os.mkdir("out")
            with open("out/seen.json", "w") as file:
                json.dump([corpus, lr, tied, os.environ["DATA"]], file)
            print(f"| End of training | test loss {OFFSET + abs(int(lr) - 2):5.2f} |")

        if __name__ == "__main__":
            raise SystemExit("only the function may run")
        """,
    )
    kriger.run(["git", "init", "--initial-branch=main", "repo"])
    wanted = commit(4.96)
    commit(100)
    job = write_job(
        kriger,
        "gitPython",
        url=str(kriger.folder / "repo"),
        branch="main",
        commit=wanted,
        workingDir="words",
        entrypoint="words/main.py",
        entryFunction="train",
        pythonPath=["../lib"],
        args=[True, "--tied"],
        env={"SET": "wiki", "DATA": "data/${SET}"},
        outputDir="out",
        outputUri="models/$SET/${JOB_RUN_OCID}",
    )

    kriger("run", job, "--hyperparameters", kriger.write("tuning.yaml", TUNING))

    best = kriger.json("best", "s")
    assert (best["objective"], best["sourceCommit"]) == (4.96, wanted)
    seen = kriger.folder / f"models/wiki/{best['id']}/seen.json"
    assert json.loads(seen.read_text()) == ["True", "2", None, "data/wiki"]


@pytest.mark.parametrize(
    ("runtime", "spec"),
    [
        ("script", {"scriptPathURI": "code", "entrypoint": "code/bin/main.py"}),
        ("script", {"scriptPathURI": "code", "entrypoint": "bin/main.py"}),
        ("script", {"scriptPathURI": "code/main.sh"}),
        ("container", {"image": "a", "entrypoint": "python,code/bin/main.py"}),
    ],
)
def test_an_argument_stays_whole(kriger, runtime, spec):
    kriger.write("code/main.sh", 'echo "$#: $1"')
    kriger.write("code/bin/main.py", "import beside")
    kriger.write("code/bin/beside.py", "import sys; print(f'1: {sys.argv[-1]}')")

    kriger("run", write_job(kriger, runtime, **spec, args=['100 linux "hi there"']))

    assert last_line(kriger) == '1: 100 linux "hi there"'


def test_a_distributed_job_finds_its_inputs_and_its_replicas(kriger):
    kriger.write("words.txt", "to be")
    kriger.write(
        "code/main.sh", 'echo "$(cat data/words.txt) on $WORLD_SIZE" > out/$RANK'
    )
    job = write_job(
        kriger,
        "pyTorchDistributed",
        scriptPathURI="code",
        workingDir="code",
        command="mkdir -p out && sh main.sh",
        replicas=2,
        inputs={"words.txt": "data/"},
        outputDir="out",
        outputUri="models",
    )

    kriger("run", job)

    assert (kriger.folder / "models" / "0").read_text() == "to be on 2\n"
