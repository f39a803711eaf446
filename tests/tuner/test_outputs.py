"""Where trials write, and reading their files through the service."""

import base64

import pytest

from support.api import connect, refusal
from support.jobs import files_in, run_job, write_job
from support.sweeps import config

FLAT = {"outputUri": "out", "outputLayout": "FLAT"}
SAVE = "ls -A {trial.dir} >listing; mv listing {trial.dir}/saved; echo loss=1 #"
TRIAL = "studies/s/trials/1"


def encoded(text):
    return base64.b64encode(text.encode()).decode()


def listed(api, **fields):
    paths, token = [], ""
    while True:
        page = api.ListArtifacts(parent=TRIAL, pageToken=token, **fields)
        paths += [
            base64.b64decode(a["path"]).decode() for a in page.get("artifacts", [])
        ]
        if not (token := page.get("nextPageToken")):
            return paths


def test_a_flat_place_has_one_study_and_the_next_goes_beside_it(kriger):
    path = kriger.write("config.yaml", config({"command": SAVE, **FLAT}, maxTrials=2))
    out = kriger.folder / "out"

    assert "is in use" not in kriger("run", path).stderr
    assert f"trials write under {out}/s-2" in kriger("run", path).stderr

    later = ["s-2/.kriger-study", "s-2/1/saved", "s-2/2/saved"]
    assert files_in(out) == ["1/saved", "2/saved", *later]
    assert (out / "1/saved").read_text() == ""
    kriger.write("out/notes", "the user's")
    kriger("delete", "s", "--artifacts")
    assert files_in(out) == ["notes", *later]


def test_a_plain_run_gets_the_place_itself(kriger):
    kriger.write("src/a.py", "")
    job = {"source": "src", "command": SAVE, **FLAT}
    out = kriger.folder / "out"
    run_job(kriger, job)
    kriger("enqueue", "s")
    kriger("watch", "s")
    run_job(kriger, job, "other")

    run_job(kriger, {**job, "outputUri": "out/v/2"}, "nested")

    others = ["other/.kriger-study", "other/1/saved"]
    assert files_in(out) == ["2/saved", *others, "saved", "v/2/saved"]
    assert listed(connect(kriger)) == ["saved"]
    kriger.write("out/data/rows", "the user's")
    kriger("delete", "s", "--artifacts")
    assert files_in(out) == ["data/rows", *others, "v/2/saved"]


def test_a_study_that_failed_at_once_gives_up_its_place(kriger):
    command = "test -e mended && echo $KRIGER_TRIAL_NAME >{trial.dir}/saved"
    run_job(kriger, {"command": command, **FLAT}, check=False)
    kriger.write("mended", "")
    run_job(kriger, {"command": command, **FLAT}, "next")
    kriger("resume", "s", "--refresh")

    assert files_in(kriger.folder / "out") == ["saved"]
    assert "next" in (kriger.folder / "out/saved").read_text()
    assert files_in(kriger.home / "trials/s") == ["1/saved"]


def test_an_earlier_studys_outputs_are_no_part_of_the_source(kriger):
    kriger.write("src/a.py", "")
    job = {"source": "src", "command": "find . -type f >{trial.dir}/files", **FLAT}
    for name in "ab":
        run_job(kriger, {**job, "outputUri": f"src/runs/{name}"}, name)
    assert (kriger.folder / "src/runs/b/files").read_text() == "./a.py\n"


@pytest.mark.parametrize("has_files", [False, True])
def test_an_absolute_output_dir_gives_each_trial_its_own_files(kriger, has_files):
    shared = kriger.folder / "shared"
    if has_files:
        kriger.write("shared/old", "")
    elif kriger.run(["bwrap", "--dev-bind", "/", "/", "true"], check=False).returncode:
        pytest.skip("bubblewrap cannot work here")
    command = f"touch {shared}/model-{{trial.id}}; echo loss=1 #"
    job = {"command": command, "outputDir": str(shared)}
    study = config(job, maxParallelTrials=1 if has_files else 3)

    warnings = kriger("run", kriger.write("config.yaml", study)).stderr

    assert ("it has files already" in warnings) == has_files
    assert files_in(kriger.home / "trials/s") == [f"{n}/model-{n}" for n in (1, 2, 3)]


def test_a_place_that_nothing_has_been_written_to_is_not_shared_either(kriger):
    path = write_job(kriger, {"command": "sleep 600 #{trial.dir}", **FLAT})
    kriger("run", path, "--detach")
    assert "is in use" in kriger("run", path, "--detach").stderr


@pytest.mark.parametrize("page_size", [0, 1, 2])
def test_artifacts_are_listed_in_pages(kriger, page_size):
    files = "a/x a-b a.b/y/z b model/w"
    command = f"cd $KRIGER_TRIAL_DIR; mkdir -p a a.b/y model; touch {files}"
    run_job(kriger, {"command": command})
    api = connect(kriger)
    assert listed(api, pageSize=page_size) == files.split()
    assert listed(api, pageSize=page_size, modelOnly=True) == ["model/w"]


def test_only_the_trials_own_files_can_be_read(kriger):
    secret = kriger.write("secret", "private")
    command = f"""cd $KRIGER_TRIAL_DIR; head -c 2500000 /dev/zero >big; ln -s big near
        ln -s {secret} far; ln -s {secret.parent} folder; mkfifo pipe"""
    run_job(kriger, {"command": command})
    api = connect(kriger)

    def read(path, offset=0):
        pieces = api.ReadArtifact(parent=TRIAL, path=encoded(path), offset=offset)
        return b"".join(base64.b64decode(piece["data"]) for piece in pieces)

    assert listed(api, modelOnly=True) == ["big", "near"]
    assert read("near") == bytes(2_500_000)
    assert read("big", 2_499_990) == bytes(10)
    for path in ("far", "folder/secret", "../../../kriger.db", str(secret), "pipe", ""):
        assert refusal(read, path=path)[0] == "NOT_FOUND"
