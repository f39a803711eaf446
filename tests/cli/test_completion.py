"""The completions, in the real shells."""

import pytest

from support.sweeps import create_study

ODD = "a $(touch ran) b"
# Each prints what it offers after the words in $LINE.
BASH = """
    source <(kriger completion bash)
    read -ra COMP_WORDS <<<"$LINE"
    COMP_CWORD=$((${#COMP_WORDS[@]} - 1))
    _kriger
    eval "printf '%s\\n' ${COMPREPLY[*]}"
"""
FISH = 'kriger completion fish | source; complete -C "$LINE" | cut -f 1'
# zsh completes only at a terminal, so its helpers print instead.
ZSH = """
    compdef() { :; }
    compadd() { shift; print -rl -- ${(M)@:#$PREFIX*}; }
    _describe() { compadd -- ${${(P)2}%%:*}; }
    source <(kriger completion zsh)
    words=(${=LINE}) CURRENT=$#words PREFIX=$words[-1]
    _kriger
"""


@pytest.mark.parametrize(
    ("shell", "script"),
    [("bash", BASH), ("fish", FISH), ("zsh", ZSH)],
    ids=lambda v: v.split()[0],
)
def test_commands_flags_and_studies_are_offered(kriger, shell, script):
    create_study(kriger, ODD)
    create_study(kriger, "zed")

    def offered(line):
        env = {"LINE": line, "HOME": kriger.folder, "XDG_DATA_HOME": None}
        return kriger.run([shell, "-c", script], env=env).stdout.splitlines()

    assert sorted(offered("kriger re")) == ["report", "resume", "retry"]
    assert offered("kriger resume --ref") == ["--refresh"]
    assert offered("kriger best a") == [ODD]
    assert not (kriger.folder / "ran").exists()
