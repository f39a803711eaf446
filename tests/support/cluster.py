"""What `scripts/cluster` provides. Only tests marked `cluster` can use it."""

import os
import pwd
import shlex
import subprocess
import tempfile
from pathlib import Path

from support.paths import BUILD_DIR

FOLDER = Path(os.environ.get("KRIGER_TEST_CLUSTER_DIR", "/nonexistent"))
IMAGE = os.environ.get("KRIGER_TEST_IMAGE")
SCRIPTS = Path(__file__).parents[1] / "cluster"


def output_of(*command, **options):
    """Runs a program outside any sandbox, and fails with what it has said."""
    result = subprocess.run(
        list(map(str, command)),
        capture_output=True,
        text=True,
        check=False,
        timeout=300,
        **options,
    )
    assert result.returncode == 0, f"{command}: {result.stdout}{result.stderr}"
    return result.stdout


def make_image(name, config):
    """Writes the test image with another name and config, and gives the archive."""
    archive = Path(tempfile.mkdtemp(dir=FOLDER), "image.tar")
    archive.parent.chmod(0o755)
    layer = FOLDER / "image/layer.tar"
    script = 'source "$0"; make_image "$@"'
    output_of("bash", "-c", script, SCRIPTS / "common.sh", archive, name, config, layer)
    return archive


class User:
    """Hands a sandbox to a user who is not root, before it has run anything.

    Attributes:
        prefix: Runs the command that follows it as that user.
    """

    def __init__(self, kriger, folder_name="work"):
        entry = pwd.getpwnam(os.environ["KRIGER_TEST_USER"])
        self.uid = entry.pw_uid
        top = Path(tempfile.mkdtemp(dir=entry.pw_dir))
        kriger.folder = top / folder_name
        kriger.home = kriger.folder.with_name(folder_name + " home")
        for folder in (top, kriger.folder, top / "build"):
            folder.mkdir(exist_ok=True)
            os.chown(folder, entry.pw_uid, entry.pw_gid)
        # A site's copy of Podman's settings is in a folder of root's.
        kriger.env.pop("CONTAINERS_CONF", None)
        # The checkout may be in a folder that only root can enter.
        output_of("mount", "--bind", BUILD_DIR, top / "build")
        self.prefix = [
            *("setpriv", f"--reuid={self.uid}", f"--regid={entry.pw_gid}"),
            *("--init-groups", "env", f"HOME={entry.pw_dir}", f"USER={entry.pw_name}"),
            f"XDG_RUNTIME_DIR=/run/user/{self.uid}",
            f"PATH={FOLDER}/container/bin:/usr/bin:/bin",
            *(f"APPTAINER_{name}={top}" for name in ("CACHEDIR", "CONFIGDIR")),
        ]
        command = shlex.join([*self.prefix, str(top / "build/bin/kriger")])
        kriger.program = top / "kriger"
        kriger.program.write_text(f'#!/bin/sh\nexec {command} "$@"\n')
        kriger.program.chmod(0o755)
