"""`kriger fetch`, and where `best` says that the model is."""

import os
import random
import signal
from pathlib import Path

import pytest

from support.sweeps import column, write_sweep

TRAIN = """
(folder / "model" / "sub").mkdir(parents=True, exist_ok=True)
(folder / "model" / "weights").write_text(f"trial {trial}")
(folder / "model" / "sub" / "empty").touch()
(folder / "notes.txt").write_text("notes")
print(f"loss={abs(trial - 2)}")
"""


def tree(folder):
    files = (path for path in Path(folder).rglob("*") if path.is_file())
    return {str(path.relative_to(folder)): path.read_bytes() for path in files}


@pytest.fixture
def model(kriger):
    """The model's folder of the best of three trials."""
    kriger("run", write_sweep(kriger, TRAIN))
    return Path(kriger.json("best", "s")["modelUri"])


def test_it_fetches_the_model_that_best_names(kriger, model):
    assert f"  Model:      {model}\n" in kriger("best", "s").stdout
    assert kriger("fetch", "s").stdout == "s-2\n"
    assert tree(kriger.folder / "s-2") == {"weights": b"trial 2", "sub/empty": b""}
    assert kriger("fetch", "s", "--list").stdout == "0\tsub/empty\n7\tweights\n"
    kriger("fetch", "s", 3, "--all", "--to", "a/b")
    assert tree(kriger.folder / "a" / "b") == tree(column(kriger, "directory")[2])
    assert kriger("fetch", "s", 4, check=False).returncode == 1


def test_large_many_and_oddly_named_files_arrive_whole(kriger, model):
    (model / "large").write_bytes(random.Random(1).randbytes(9 << 20))
    (model / os.fsdecode(b"odd \xff\n")).write_text("odd")
    (model / ("n" * 255)).write_text("long")
    (model / "weights").chmod(0o755)
    for number in range(1001):
        (model / "sub" / str(number)).touch()
    kriger("fetch", "s", "--to", "out")
    assert tree(kriger.folder / "out") == tree(model)
    assert os.access(kriger.folder / "out" / "weights", os.X_OK)
    assert not os.access(kriger.folder / "out" / "large", os.X_OK)


@pytest.mark.parametrize("mine", ["trial 9", "of another size"])
def test_a_different_file_is_kept_unless_forced(kriger, model, mine):
    kriger.write("out/weights", mine)
    result = kriger("fetch", "s", "--to", "out", check=False)
    assert result.returncode == 1
    assert "out/weights" in result.stderr
    assert "--force" in result.stderr
    assert tree(kriger.folder / "out") == {"weights": mine.encode()}
    kriger("fetch", "s", "--to", "out", "--force")
    kriger("fetch", "s", "--to", "out")
    assert tree(kriger.folder / "out") == tree(model)


def test_no_link_in_the_destination_is_followed(kriger, model):
    precious = kriger.write("elsewhere/precious", "mine")
    out = kriger.folder / "out"
    out.mkdir()
    (out / "sub").symlink_to(precious.parent)
    (out / "weights").symlink_to(precious)
    assert kriger("fetch", "s", "--to", out, "--force", check=False).returncode == 1
    (out / "sub").unlink()
    kriger("fetch", "s", "--to", out, "--force")
    assert tree(precious.parent) == {"precious": b"mine"}
    assert tree(out) == tree(model)


def test_an_interrupt_leaves_no_partial_file(kriger, model):
    with open(model / "large", "wb") as sparse:
        sparse.truncate(1 << 40)
    fetch = kriger.popen("fetch", "s", "--to", "out")
    kriger.wait_until(lambda: list(kriger.folder.glob("out/.*.part")))
    fetch.send_signal(signal.SIGINT)
    assert fetch.wait() == 130
    assert tree(kriger.folder / "out") == {}


def test_without_an_objective_it_takes_the_last_run_to_succeed(kriger):
    job = {"command": "echo {n} > {trial.dir}/n; [ {n} != 3 ]", "fixedParams": {"n": 1}}
    kriger("run", kriger.write("s.yaml", {"job": job}))
    kriger("enqueue", "s", "n=2")
    kriger("enqueue", "s", "n=3")
    kriger("watch", "s")
    assert kriger.json("best", "s")["id"] == 2
    assert "*" not in kriger("trials", "s").stdout
    kriger("fetch", "s", "--to", "out")
    assert tree(kriger.folder / "out") == {"n": b"2\n"}


@pytest.mark.parametrize(
    ("command", "cause"), [("true", "has no files"), ("false", "has succeeded")]
)
def test_it_says_why_there_is_nothing_to_fetch(kriger, command, cause):
    kriger("run", kriger.write("s.yaml", {"job": {"command": command}}), check=False)
    result = kriger("fetch", "s", check=False)
    assert (result.returncode, result.stdout) == (1, "")
    assert cause in result.stderr
