"""`cmake --install`, and a program that is built against it."""

import os

from support.paths import BUILD_DIR
from support.sweeps import column, config

SYSTEM_PATH = {"PATH": "/usr/bin:" + os.environ["PATH"]}
LISTS = """
    cmake_minimum_required(VERSION 3.22)
    project(Mine CXX)
    find_package(Kriger 0.1 REQUIRED)
    add_executable(mine mine.cc)
    target_link_libraries(mine PRIVATE Kriger::client Kriger::optimizer)
"""
SOURCE = """
    #include "kriger/optimizer.h"
    #include "kriger/report.h"

    int main() {
      auto optimizer = kriger::Optimizer::Create(
          {.parameters = {{"x", kriger::Double{0, 1}}}, .max_trials = 9});
      if (!optimizer.ok()) return 1;
      kriger::Report({{"loss", 0.25}});
    }
"""


def test_a_moved_install_runs_a_program_that_was_built_against_it(kriger):
    def cmake(*words):
        kriger.run(["cmake", *words], env=SYSTEM_PATH)

    cmake("--install", BUILD_DIR, "--prefix", "staged")
    prefix = (kriger.folder / "staged").rename(kriger.folder / "my prefix")
    assert (prefix / "share/bash-completion/completions/kriger").stat().st_size > 0
    kriger.write("mine/CMakeLists.txt", LISTS)
    kriger.write("mine/mine.cc", SOURCE)
    cmake("-S", "mine", "-B", "out", "-G", "Ninja", f"-DCMAKE_PREFIX_PATH={prefix}")
    cmake("--build", "out")

    kriger.program = prefix / "bin/kriger"
    job = {"command": [str(kriger.folder / "out/mine")]}
    kriger("run", kriger.write("config.yaml", config(job, maxTrials=7)))
    assert column(kriger, "objective") == [0.25] * 7
