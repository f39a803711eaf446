"""The package as it is installed, beside other releases and packages."""

import shutil
import sys

import pytest

from kriger import __version__
from support.paths import ROOT

# Another package's protos, which claim the same names in the default pool.
ROUND_TRIP = """
    import google.protobuf
    from google.protobuf import descriptor_pb2, descriptor_pool

    theirs = descriptor_pb2.FileDescriptorProto(
        name="kriger/v1/study.proto", package="kriger.v1"
    )
    theirs.message_type.add(name="Trial")
    descriptor_pool.Default().AddSerializedFile(theirs.SerializeToString())

    import pathlib, pickle, kriger

    study = kriger.Client().create_study("config.yaml")
    study.enqueue({"x": 0.5})
    with pickle.loads(pickle.dumps(study.ask(lease=90.5))) as trial:
        kriger.report({"loss": 2}, step=0)
    study.ask().fail()
    job = kriger.Client().submit({}, command=["sh", "-c", "echo hi", "{trial.id}"])
    job.wait()
    pathlib.Path("code").mkdir()
    pathlib.Path("code/a").touch()
    run = job.enqueue(name="n", source={"uri": "code"}, inputs={"d": "code"}).wait()
    (run.directory / "w").write_text("weights")
    assert (job.download_model("m") / "w").read_text() == "weights"
    assert "hi" in list(job.stream_logs()) and run.name == "n"
    assert not kriger.Client().studies(labels={"a": None})
    print(google.protobuf.__version__)
    print(study.best(), trial.curves(), study.get_trial(2).state, study.status().state)
"""
RESULT = (
    "Trial(id=1, state=SUCCEEDED, params={'x': 0.5}, objective=2.0) "
    "{'loss': {0: 2.0}} FAILED ACTIVE"
)


@pytest.mark.parametrize("implementation", ["upb", "python"])
def test_beside_the_newest_protobuf(kriger, python, config, implementation):
    kriger.write_study(config)
    env = {"PROTOCOL_BUFFERS_PYTHON_IMPLEMENTATION": implementation}
    assert python(ROUND_TRIP, env=env).splitlines()[1] == RESULT


@pytest.mark.parametrize("version", ["3.12.2", "3.20.3", "4.25.8"])
def test_beside_an_old_protobuf(kriger, python, config, old_release, version):
    kriger.write_study(config)
    output = python(ROUND_TRIP, env=old_release(f"protobuf-{version}"))
    assert output.splitlines() == [version, RESULT]


def test_the_descriptors_are_those_of_the_protos(kriger):
    fresh = kriger.folder / "fresh"
    kriger.run([ROOT / "scripts" / "update-descriptors", fresh])
    embedded = ROOT / "python" / "kriger" / "descriptors.binpb"
    assert fresh.read_bytes() == embedded.read_bytes(), "run scripts/update-descriptors"


def test_the_version_is_the_programs(kriger):
    assert __version__ in kriger("--version").stdout.split()


def test_an_installed_copy_finds_the_program_of_its_checkout(kriger):
    checkout, site = kriger.folder / "my checkout", kriger.folder / "site"
    shutil.copytree(ROOT / "python", checkout / "python")
    pip = ["python", "-m", "pip", "install", "--no-index", "--no-deps"]
    kriger.run([*pip, "--no-build-isolation", "--target", site, checkout / "python"])
    assert (site / "kriger" / "py.typed").exists()

    script = "import kriger; print(kriger.__file__, kriger.Client().studies())"
    command = [sys.executable, "-c", script]
    env = {"PYTHONPATH": site, "PATH": kriger.folder}
    refusal = kriger.run(command, env=env, check=False).stderr
    assert "UnavailableError" in refusal
    assert "scripts/build" in refusal

    (checkout / "build").symlink_to(kriger.program.parents[1])
    assert kriger.run(command, env=env).stdout == f"{site}/kriger/__init__.py []\n"


def test_the_manuals_example(python):
    manual = (ROOT / "docs" / "python.md").read_text().partition("## Ask and tell")[2]
    example = manual.partition("```python\n")[2].partition("```")[0]
    best = python(f"import kriger\n{example}\nprint(study.best().params['x'])")
    assert float(best.splitlines()[-1]) == pytest.approx(2, abs=0.1)
