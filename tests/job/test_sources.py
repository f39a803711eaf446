"""A job's code is snapshotted once, and each trial runs in a copy."""

import io
import os
import shutil
import tarfile
import zipfile
from pathlib import Path

import pytest

from support.api import connect
from support.jobs import files_in, last_line, refusal_of, run_job
from support.sweeps import column, config

LIST = "find . ! -type d | LC_ALL=C sort | xargs"


def git(kriger, folder, *words):
    identity = ("-c", "user.name=Tester", "-c", "user.email=tester@example.com")
    return kriger.run(["git", *identity, *words], cwd=folder).stdout.strip()


def commit(kriger, text):
    folder = kriger.write("repo/version", text).parent
    if not (folder / ".git").exists():
        git(kriger, folder, "init", "--initial-branch=main")
    git(kriger, folder, "add", ".")
    git(kriger, folder, "commit", "--message", text)
    return git(kriger, folder, "rev-parse", "HEAD")


def test_an_edit_reaches_no_trial_until_a_refresh(kriger):
    kriger.write("src/train.sh", "echo loss=1")
    job = {"source": "src", "command": ["sh", "train.sh"]}
    kriger("run", kriger.write("config.yaml", config(job, maxTrials=1)))
    kriger.write("src/train.sh", "echo loss=2")

    assert "--refresh" in kriger("resume", "s", "--max-trials", 2).stderr
    kriger("resume", "s", "--max-trials", 3, "--refresh")
    shutil.rmtree(kriger.folder / "src")
    kriger("resume", "s", "--max-trials", 4)

    assert column(kriger, "objective") == [1, 1, 2, 2]


def test_trials_keep_what_they_write_and_see_nothing_of_each_other(kriger):
    kriger.write("src/train.sh", "echo x >>count; echo loss=$(wc -l <count)")
    job = {"source": "src", "command": ["sh", "train.sh"]}
    kriger("run", kriger.write("config.yaml", config(job, maxParallelTrials=2)))

    assert column(kriger, "objective") == [1, 1, 1]
    assert files_in(kriger.folder / "src") == ["train.sh"]
    assert files_in(kriger.home / "trials/s") == [f"{n}/work/count" for n in (1, 2, 3)]

    kriger("retry", "s", 2)
    kriger("watch", "s")
    assert column(kriger, "objective") == [1, 2, 1]


def test_a_snapshot_leaves_out_what_is_not_code(kriger):
    for name in ("a.py", "lib/b.py", "lib/data", ".git/x", "lib/__pycache__/b.pyc"):
        kriger.write("src/" + name, "")
    for name in ("env/pyvenv.cfg", "data/big", "lib/c.ckpt", "runs/old/1/model"):
        kriger.write("src/" + name, "")
    source = {"uri": "src", "exclude": ["*.ckpt", "/data"]}
    run_job(kriger, {"source": source, "command": LIST, "outputUri": "src/runs"})
    assert last_line(kriger) == "./a.py ./lib/b.py ./lib/data"


def test_links_lead_into_the_copy_or_to_data_outside(kriger):
    kriger.write("src/real", "inside ")
    kriger.write("common.py", "code ")
    kriger.write("data/rows", "data")
    (kriger.folder / "src/absolute").symlink_to(kriger.folder / "src/real")
    (kriger.folder / "src/common.py").symlink_to("../common.py")
    (kriger.folder / "src/data").symlink_to("../data")
    run_job(kriger, {"source": "src", "command": "cat absolute common.py data/rows"})
    for name in ("src/real", "common.py", "data/rows"):
        kriger.write(name, "edited")
    kriger("enqueue", "s")
    kriger("watch", "s")
    assert last_line(kriger, 2) == "inside code edited"


@pytest.mark.parametrize("kind", ["zip", "tar", "gztar", "bztar", "xztar"])
def test_an_archive_keeps_its_layout(kriger, kind):
    kriger.write("src/top/größe.txt", "unpacked")
    archive = shutil.make_archive(kriger.folder / "code", kind, kriger.folder / "src")
    run_job(
        kriger, {"source": archive, "workingDir": "top", "command": "cat größe.txt"}
    )
    assert last_line(kriger) == "unpacked"


def test_a_single_file_or_a_named_folder(kriger):
    kriger.write("src/a.py", "")
    run_job(kriger, {"source": "src/a.py", "command": LIST}, "file")
    named = {"uri": "src", "keepFolderName": True}
    run_job(kriger, {"source": named, "command": LIST}, "named")
    assert last_line(kriger, study="file") == "./a.py"
    assert last_line(kriger, study="named") == "./src/a.py"


@pytest.mark.parametrize("way", ["parents", "absolute", "symlink", "hard link"])
def test_an_archive_cannot_write_outside_its_folder(kriger, way):
    victim = kriger.write("outside/victim", "intact")
    with tarfile.open(kriger.folder / "code.tar", "w") as archive:
        name = {"parents": "../" * 20 + str(victim), "absolute": str(victim)}.get(way)
        if name is None:
            link = tarfile.TarInfo("link")
            is_symbolic = way == "symlink"
            link.type = tarfile.SYMTYPE if is_symbolic else tarfile.LNKTYPE
            link.linkname = str(victim.parent if is_symbolic else victim)
            archive.addfile(link)
            name = "link/victim" if is_symbolic else "link"
        entry = tarfile.TarInfo(name)
        entry.size = 3
        archive.addfile(entry, io.BytesIO(b"bad"))

    message = refusal_of(kriger, {"source": "code.tar", "command": "true"})

    assert "cannot unpack" in message
    assert victim.read_text() == "intact"
    assert os.listdir(kriger.home / "staging") == []


@pytest.mark.parametrize("damage", ["cut short", "changed", "no archive"])
def test_a_damaged_archive_is_refused(kriger, damage):
    path = kriger.folder / "code.zip"
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("train.py", "print(1)\n" * 100)
    whole = path.read_bytes()
    damaged = {"cut short": whole[:300], "changed": whole.replace(b"(1)", b"(2)", 1)}
    path.write_bytes(damaged.get(damage, b"<html>Not found</html>"))
    assert "cannot unpack" in refusal_of(kriger, {"source": path.name, "command": "ls"})


@pytest.mark.parametrize("ref", [None, "other", "v1", "full id", "short id"])
def test_git_gives_the_ref_and_its_commit_is_recorded(kriger, ref):
    repo = kriger.folder / "repo"
    commits = {"first": commit(kriger, "first")}
    git(kriger, repo, "tag", "--annotate", "--message=v1", "v1")
    git(kriger, repo, "branch", "other")
    commits["second"] = commit(kriger, "second")
    kriger.write("repo/version", "not committed")
    ids = {"full id": commits["first"], "short id": commits["first"][:8]}
    source = {"git": repo.as_uri()} | ({"ref": ids.get(ref, ref)} if ref else {})

    run_job(kriger, {"source": source, "command": "cat version"})

    expected = "first" if ref else "second"
    assert last_line(kriger) == expected
    api = connect(kriger)
    assert api.GetStudy(name="studies/s")["sourceCommit"] == commits[expected]
    assert api.GetTrial(name="studies/s/trials/1")["sourceCommit"] == commits[expected]


@pytest.mark.parametrize(
    ("job", "words"),
    [
        ({"source": "missing"}, "missing"),
        (
            {"source": "repo", "workingDir": "src"},
            "no working folder src in it; it has",
        ),
        ({"source": {"git": "./repo", "ref": "mian"}}, "mian"),
        ({"source": {"git": "./repo", "ref": "abcdef12"}}, "has no commit abcdef12"),
        ({"source": {"git": "./nowhere"}}, "nowhere"),
        ({"source": "oci://bucket@space/code.zip"}, "an rclone remote named oci"),
    ],
)
def test_a_source_that_cannot_be_had_is_refused(kriger, job, words):
    commit(kriger, "first")
    assert words in refusal_of(kriger, {**job, "command": "true"})


def test_a_large_source_gets_a_warning_that_names_the_culprit(kriger):
    kriger.write("src/train.sh", "")
    os.truncate(kriger.write("src/images/all.bin", ""), 210_000_000)
    path = kriger.write("config.yaml", {"job": {"source": "src", "command": "true"}})
    assert "210 of them in images" in kriger("run", path, "--dry-run").stderr
    assert os.listdir(kriger.home / "staging") == []


def test_deleting_a_study_deletes_its_snapshot(kriger):
    kriger.write("src/a.py", "")
    trial = run_job(kriger, {"source": "src", "command": "echo >model.bin"})
    assert list(kriger.home.rglob("a.py"))
    kriger("delete", "s")
    assert list(kriger.home.rglob("a.py")) == []
    assert files_in(Path(trial["directory"])) == ["work/model.bin"]
