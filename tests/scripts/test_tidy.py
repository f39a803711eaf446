"""scripts/tidy.py, with the real clang-tidy and the project's settings."""

import json
import shlex
import shutil

import pytest

from support.paths import ROOT

pytestmark = pytest.mark.skipif(
    not (shutil.which("clang-tidy-22") or shutil.which("clang-tidy")),
    reason="needs scripts/setup --lint",
)


def make_checkout(root, flags=(), batched=True):
    """One module, whose header is reached through a link, as in the real build."""
    module, link = root / "src" / "a", root / "build" / "modules" / "a" / "a"
    module.mkdir(parents=True)
    link.parent.mkdir(parents=True)
    link.symlink_to(module)
    shutil.copy(ROOT / ".clang-tidy", root)
    (module / "a.h").write_text("int Answer();\n#ifdef BAD\nint bad_Name();\n#endif\n")
    (module / "a.cc").write_text('#include "a/a.h"\nint Answer() { return 1; }\n')
    (root / "build" / "generated.cc").write_text("int bad_Name();\n")
    batch = root / "build" / "batches" / "a0.cc"
    batch.parent.mkdir()
    batch.write_text('#include "../../src/a/a.cc"  // NOLINT\n')
    compiled = batch if batched else module / "a.cc"
    entries = [
        {
            "directory": str(root / "build"),
            "file": str(file),
            "command": shlex.join(
                ["c++", f"-I{link.parent}", *flags, "-o", "a.o", "-c", str(file)]
            ),
        }
        for file in (compiled, root / "build" / "generated.cc")
    ]
    (root / "build" / "compile_commands.json").write_text(json.dumps(entries))
    return root


@pytest.fixture
def tidy(kriger):
    def run(root):
        command = ["python", ROOT / "scripts/tidy.py", root / "build", "--root", root]
        env = {"XDG_CACHE_HOME": kriger.folder / "cache"}
        result = kriger.run(command, env=env, check=False)
        assert "checked 1 compilations" in result.stdout, result.stderr
        if result.returncode != 0:
            assert "invalid case style" in result.stdout
            return "failed"
        return "cached" if "1 unchanged" in result.stdout else "passed"

    return run


def test_a_pass_is_shared_by_checkouts(tidy, tmp_path):
    assert tidy(make_checkout(tmp_path / "one")) == "passed"
    assert tidy(make_checkout(tmp_path / "two words", ["-Werror"])) == "cached"


@pytest.mark.parametrize(
    ("file", "old", "new"),
    [
        ("src/a/a.cc", "Answer", "bad_Name"),
        ("src/a/a.h", "#ifdef", "#ifndef"),
        ("build/compile_commands.json", "c++", "c++ -DBAD"),
        (".clang-tidy", "CamelCase", "UPPER_CASE"),
    ],
)
@pytest.mark.parametrize("batched", [True, False])
def test_any_change_is_checked_and_no_failure_is_kept(
    tidy, tmp_path, file, old, new, batched
):
    root = make_checkout(tmp_path / "one", batched=batched)
    assert tidy(root) == "passed"
    (root / file).write_text((root / file).read_text().replace(old, new))
    assert [tidy(root), tidy(root)] == ["failed", "failed"]


def test_precompiled_headers_hide_no_finding(tidy, tmp_path):
    protos = tmp_path / "protos"
    (protos / "kriger/v1").mkdir(parents=True)
    (protos / "kriger/v1/config.pb.h").write_text("#pragma once\nint bad_Own();\n")
    root = make_checkout(tmp_path / "one", ["-std=c++20", "-isystem", str(protos)])
    source = root / "src/a/a.cc"
    source.write_text('#include "kriger/v1/config.pb.h"\n' + source.read_text())
    assert tidy(root) == "passed"
    (root / "src/a/a.h").write_text("int bad_Name();\n")
    assert tidy(root) == "failed"
