"""A real S3 server on the loopback interface: SeaweedFS, from conda-forge."""

import contextlib
import json
import os
import socket
import subprocess
from pathlib import Path

from support.paths import TOOLS
from support.waiting import wait_until

WEED = TOOLS / "seaweedfs" / "bin" / "weed"
KEY, SECRET = "tester", "secret-of-the-tester"


def _free_ports(count):
    with contextlib.ExitStack() as stack:
        sockets = [stack.enter_context(socket.socket()) for _ in range(count)]
        for one in sockets:
            one.bind(("127.0.0.1", 0))
        return [one.getsockname()[1] for one in sockets]


class S3:
    """`s3.rclone("cat", "s3:bucket/key")` reaches the server apart from Kriger."""

    def __init__(self, port):
        self.endpoint = f"http://127.0.0.1:{port}"
        self.credentials = {
            "AWS_ENDPOINT_URL": self.endpoint,
            "AWS_ACCESS_KEY_ID": KEY,
            "AWS_SECRET_ACCESS_KEY": SECRET,
            "AWS_EC2_METADATA_DISABLED": "true",
        }
        self.remote = {
            "type": "s3",
            "provider": "Other",
            "endpoint": self.endpoint,
            "access_key_id": KEY,
            "secret_access_key": SECRET,
        }

    def rclone(self, *words, check=True):
        env = {f"RCLONE_CONFIG_S3_{k.upper()}": v for k, v in self.remote.items()}
        env |= {"PATH": os.environ["PATH"], "RCLONE_CONFIG": os.devnull}
        command = ["rclone", *map(str, words)]
        return subprocess.run(
            command, env=env, capture_output=True, text=True, check=check
        )

    def files(self, path):
        listing = self.rclone("lsf", "--recursive", "--files-only", path)
        return sorted(listing.stdout.splitlines())


@contextlib.contextmanager
def s3_server(folder):
    """Yields a server with the bucket `bucket`."""
    identity = {
        "name": KEY,
        "credentials": [{"accessKey": KEY, "secretKey": SECRET}],
        "actions": ["Admin", "Read", "Write", "List"],
    }
    (folder / "s3.json").write_text(json.dumps({"identities": [identity]}))
    parts = ("master", "volume", "filer", "s3")
    names = [f"{part}.port{kind}" for part in parts for kind in ("", ".grpc")]
    ports = dict(zip(names, _free_ports(len(names)), strict=True))
    command = [
        WEED,
        "server",
        "-dir=.",
        "-ip=127.0.0.1",
        "-ip.bind=127.0.0.1",
        "-master.telemetry=false",
        "-master.volumeSizeLimitMB=64",
        "-volume.max=100",
        "-s3",
        "-s3.config=s3.json",
        "-s3.port.iceberg=0",
        "-filer.localSocket=filer.sock",
        "-s3.localSocket=s3.sock",
        *(f"-{name}={port}" for name, port in ports.items()),
    ]
    env = {"AWS_EC2_METADATA_DISABLED": "true", "WEED_MASTER_VOLUME_GROWTH_COPY_1": "1"}
    with (
        (folder / "log").open("w") as log,
        subprocess.Popen(command, cwd=folder, env=env, stdout=log, stderr=log) as weed,
    ):
        try:
            s3 = S3(ports["s3.port"])

            def takes_files():
                assert weed.poll() is None, (folder / "log").read_text()
                words = ("copyto", folder / "s3.json", "s3:bucket/first")
                return s3.rclone(*words, "--retries=1", check=False).returncode == 0

            wait_until(takes_files, "the S3 server", timeout=180)
            yield s3
        finally:
            weed.kill()  # It takes half a minute to end by itself.
            for port in ports.values():
                for leftover in Path("/tmp").glob(f"seaweedfs-*-grpc-{port}.sock"):
                    leftover.unlink()
