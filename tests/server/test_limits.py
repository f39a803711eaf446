"""Past a limit comes a clear refusal, in bounded memory, and the server lives on."""

import io
import json
import struct
import tarfile
import zipfile
from pathlib import Path

import pytest

from support.api import connect, refusal
from support.jobs import files_in, refusal_of
from support.sweeps import X, column, config, create_study, write_sweep

MEMORY_CAP = 256 << 20


def peak_memory(kriger):
    status = Path(f"/proc/{kriger.server_pid()}/status").read_text()
    return int(status.partition("VmHWM:")[2].split()[0]) << 10


@pytest.fixture(autouse=True)
def steady_server(kriger):
    kriger("studies")
    pid = kriger.server_pid()
    yield
    kriger("studies")
    assert kriger.server_pid() == pid
    assert peak_memory(kriger) < MEMORY_CAP


def doubling(first, form):
    lines = (f"a{n}: &a{n} " + form.replace("@", f"*a{n - 1}") for n in range(1, 60))
    return f"a0: &a0 {first}\n" + "\n".join(lines)


def with_parameters(params, **more):
    return json.dumps(config(params=params, **more))


CHOICE = {"parameterName": "c", "type": "CATEGORICAL"}
CONFIGS = {
    "size": ("#" * (2 << 20), "1 MiB"),
    "nesting": ("a: " + "[" * 500_000, "64 levels"),
    "aliases": (doubling("x", "[@, @]"), "aliases"),
    "merges": (doubling("{k: v}", "{<<: @, j: @, k: @}"), "aliases"),
    "long aliases": (doubling("x" * 900_000, "[@, @]"), "aliases"),
    "parameters": (
        with_parameters([X | {"parameterName": f"x{n}"} for n in range(1001)]),
        "1000",
    ),
    "categories": (
        with_parameters([CHOICE | {"categoricalValues": list(range(10_001))}]),
        "10000",
    ),
    "expression": (
        with_parameters([X], parameterConstraints=["(" * 1900 + "x" + ")" * 1900]),
        "nested",
    ),
}


@pytest.mark.parametrize("kind", CONFIGS)
def test_a_config(kriger, kind):
    text, cause = CONFIGS[kind]
    path = kriger.write("c.yaml", text.encode())
    capped = ["prlimit", f"--data={MEMORY_CAP}", kriger.program, "validate", path]
    refused = kriger.run(capped, check=False)
    assert refused.returncode == 2
    assert cause in refused.stderr
    assert len(refused.stderr) < 2000
    # The server reads the files of the Python client.
    load = f"import kriger; kriger.Client().create_study({str(path)!r})"
    assert cause in kriger.run(["python", "-c", load], check=False).stderr


@pytest.mark.parametrize(
    "words", [["validate"], ["import", "--study", "s"], ["enqueue", "s", "--file"]]
)
def test_a_file_without_end(kriger, words):
    create_study(kriger)
    refused = kriger(*words, "/dev/zero", check=False)
    assert refused.returncode in (1, 2)
    assert "MiB" in refused.stderr


def test_a_report(kriger):
    create_study(kriger)
    kriger("ask", "s")

    def refusal_for(metrics):
        report = connect(kriger).ReportMetric
        return " ".join(refusal(report, name="studies/s/trials/1", metrics=metrics))

    assert "256 bytes" in refusal_for({"m" * 257: 1})
    assert "2000" in refusal_for({f"m{n}": 1 for n in range(2001)})
    assert "larger than max" in refusal_for({"m" * (33 << 20): 1})
    kriger("tell", "s", 1, "loss=1")


def write_huge_tar(path):
    entry = tarfile.TarInfo("zeros")
    entry.size = 5 << 30
    with open(path, "wb") as file:
        file.write(entry.tobuf())
        file.truncate(entry.size + 2048)


def write_crowded_tar(path):
    path.write_bytes(tarfile.TarInfo("empty").tobuf() * 500_001 + bytes(1024))


@pytest.mark.parametrize(
    ("write", "cause"), [(write_huge_tar, "4 GiB"), (write_crowded_tar, "500000")]
)
def test_an_archive(kriger, write, cause):
    write(kriger.folder / "code.tar")
    assert cause in refusal_of(kriger, {"source": "code.tar", "command": "true"})
    assert files_in(kriger.home / "staging") == []
    (kriger.folder / "code.tar").unlink()


def test_a_zip_that_understates_its_size(kriger):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("zeros", bytes(1 << 24))
    size = struct.pack("<I", 1 << 24)
    kriger.write("code.zip", packed.getvalue().replace(size, struct.pack("<I", 10)))
    assert "code.zip" in refusal_of(kriger, {"source": "code.zip", "command": "true"})


def test_a_trial_that_prints_without_end(kriger):
    body = """
        for n in range(3000):
            print(f"loss={n} name{n}=1")
        for _ in range(400):
            sys.stdout.write("x" * 2**20)
        print("\\nloss=0.5")
    """
    kriger("run", write_sweep(kriger, body, maxTrials=1), "--detach")
    kriger.wait_until(lambda: column(kriger, "state") == ["SUCCEEDED"])
    (trial,) = kriger.json("trials", "s")
    assert trial["objective"] == 0.5
    assert len(trial["metrics"]) == 101
    stored = sum(p.stat().st_size for p in kriger.home.rglob("*") if p.is_file())
    assert stored < 80 << 20


ODD = "é 名 🙂 'q' \"d\" $(touch ran) `x` *?[a] %s {b} \\ ;&#"


def test_odd_characters_in_names_and_paths(kriger):
    folder = kriger.folder / (ODD + "\n")
    name, metric = "größe🙂", "损失 é"
    params = [{**CHOICE, "parameterName": name, "categoricalValues": [ODD, ""]}]
    kriger.write(
        folder / "train.py",
        f"""
        import sys, kriger
        print("got", ascii(sys.argv[1:]))
        kriger.report({{{metric!r}: len(sys.argv[1])}})
        """,
    )
    job = {"source": ".", "command": ["python", "train.py"], "outputUri": "out é"}
    study = config(job, params=params, hyperparameterMetricTag=metric)
    kriger("run", kriger.write(folder / "c.yaml", study), "--name", ODD)
    trials = kriger.json("trials", ODD)
    assert sorted(trial["params"][name] for trial in trials) == ["", ODD]
    for trial in trials:
        flag = f"--{name}={trial['params'][name]}"
        assert ascii([flag]) in kriger("logs", ODD, trial["id"]).stdout
        assert trial["objective"] == len(flag)
    assert not list(kriger.folder.rglob("ran"))


@pytest.mark.parametrize(
    ("name", "cause"),
    [("a/b", "slash"), ("a\nb", "control"), (b"\xff", "UTF-8"), ("é" * 101, "200")],
)
def test_a_name_that_cannot_be_is_refused_with_its_cause(kriger, name, cause):
    path = kriger.write("c.yaml", config())
    assert cause in kriger("create", path, "--name", name, check=False).stderr
    assert kriger.json("studies") == []
