"""Which build of the model is loaded, from where, and on which CPUs."""

import os
import platform
import shutil
import signal
import subprocess
from pathlib import Path

import pytest

from support.paths import BUILD_DIR

PROBE = BUILD_DIR / "tests/search_probe"
LIBRARIES = sorted((BUILD_DIR / "lib").glob("libkriger_gp_*.so"))
CPU_FLAGS = set(Path("/proc/cpuinfo").read_text().split())
NEEDS = {"avx512": {"avx512f", "avx512dq"}, "avx2": {"avx2", "fma"}, "plain": set()}

x86_only = pytest.mark.skipif(platform.machine() != "x86_64", reason="needs x86-64")


def run(program=PROBE, cpu="", emulate=None):
    emulator = ["qemu-x86_64", "-cpu", emulate] if emulate else []
    return subprocess.run(
        ["sh", "-c", 'ulimit -c 0; exec "$@"', "sh", *emulator, program],
        env={**os.environ, "KRIGER_CPU": cpu},
        capture_output=True,
        text=True,
    )


def path_that_solved(result):
    assert result.returncode == 0, result.stderr
    path, best = result.stdout.split()
    assert float(best) < 1e-5
    return path


def copy_probe(folder):
    (folder / "bin").mkdir(exist_ok=True)
    (folder / "lib").mkdir(exist_ok=True)
    return shutil.copy(PROBE, folder / "bin")


def skip_if_installed():
    """An installed Kriger's libraries would stand in for missing ones."""
    cache = (BUILD_DIR / "CMakeCache.txt").read_text()
    prefix = cache.split("CMAKE_INSTALL_PREFIX:PATH=")[1].splitlines()[0]
    if Path(prefix, "lib/kriger").exists():
        pytest.skip(f"Kriger is installed in {prefix}")


def test_the_fastest_path_is_the_default():
    fastest = next(path for path, flags in NEEDS.items() if flags <= CPU_FLAGS)
    assert path_that_solved(run()) == fastest


@pytest.mark.parametrize("cpu", ["plain", "PLAIN"])
def test_a_path_can_be_forced(cpu):
    assert path_that_solved(run(cpu=cpu)) == "plain"


def test_another_process_finds_the_same_value_to_the_last_bit():
    first, second = run(), run()
    assert path_that_solved(first)
    assert first.stdout == second.stdout


def test_an_unknown_path_is_refused():
    result = run(cpu="sse9")
    assert result.returncode == 1
    assert "KRIGER_CPU cannot be 'sse9'" in result.stderr
    assert "plain, or unset it" in result.stderr


def test_an_installed_tree_works_when_moved_and_through_a_link(tmp_path):
    subprocess.run(
        ["cmake", "--install", BUILD_DIR, "--prefix", tmp_path / "old"],
        check=True,
    )
    copy_probe(tmp_path / "old")
    (tmp_path / "old").rename(tmp_path / "new")
    (tmp_path / "link").symlink_to(tmp_path / "new/bin" / PROBE.name)
    assert path_that_solved(run(tmp_path / "link", cpu="plain")) == "plain"


def test_a_program_that_embeds_the_optimizer_may_live_anywhere(tmp_path):
    program = BUILD_DIR / "tests/embedding_probe"
    (tmp_path / "bin").mkdir()
    assert path_that_solved(run(shutil.copy(program, tmp_path / "bin"), "plain"))


def test_a_missing_library_is_named_with_the_places_searched(tmp_path):
    skip_if_installed()
    result = run(copy_probe(tmp_path), cpu="plain")
    assert result.returncode == 1
    assert "cannot find the model's library libkriger_gp_plain.so" in result.stderr
    assert str(tmp_path / "lib") in result.stderr


def test_a_damaged_library_is_named(tmp_path):
    program = copy_probe(tmp_path)
    (tmp_path / "lib/libkriger_gp_plain.so").write_text("not a library")
    result = run(program, cpu="plain")
    assert result.returncode == 1
    assert "cannot load the model's library" in result.stderr
    assert str(tmp_path / "lib/libkriger_gp_plain.so") in result.stderr


def test_each_library_exports_one_function_and_nothing_else():
    assert LIBRARIES
    for library in LIBRARIES:
        symbols = subprocess.check_output(
            ["nm", "--dynamic", "--defined-only", library], text=True
        )
        assert symbols.split()[1:] == ["T", "KrigerGpNewModel4"]


@x86_only
@pytest.mark.parametrize("model", ["qemu64", "Nehalem", "SandyBridge", "Haswell,-fma"])
def test_the_plain_path_runs_on_a_cpu_without_avx2_or_fma(model):
    assert path_that_solved(run(emulate=model)) == "plain"


@x86_only
def test_avx2_is_refused_on_a_cpu_without_it():
    result = run(cpu="avx2", emulate="Nehalem")
    assert result.returncode == 1
    assert "this CPU lacks AVX2" in result.stderr


@x86_only
def test_a_cpu_without_avx512_gets_avx2():
    assert path_that_solved(run(emulate="Haswell")) == "avx2"
    assert "this CPU lacks AVX-512" in run(cpu="avx512", emulate="Haswell").stderr


@x86_only
def test_the_emulated_cpu_would_notice_avx(tmp_path):
    program = copy_probe(tmp_path)
    shutil.copy(
        BUILD_DIR / "lib/libkriger_gp_avx2.so", tmp_path / "lib/libkriger_gp_plain.so"
    )
    assert run(program, emulate="Nehalem").returncode == -signal.SIGILL
