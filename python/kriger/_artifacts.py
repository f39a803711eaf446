"""Brings the files of a trial's folder from the server."""

from __future__ import annotations

import contextlib
import errno
import os
import stat
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, NamedTuple

from kriger import _errors, _protos
from kriger._connection import Connection
from kriger._runs import Place

if TYPE_CHECKING:
    from pathlib import Path


class Artifact(NamedTuple):
    """A file in a trial's folder."""

    # Relative to that folder.
    path: str
    # In bytes.
    size: int
    executable: bool


class Listing:
    """The files of a trial, or those of its model."""

    def __init__(self, connection: Connection, trial: str, model_only: bool) -> None:
        self._connection = connection
        self._trial = trial
        pages = list(
            connection.pages("ListArtifacts", parent=trial, model_only=model_only)
        )
        folder = os.fsdecode(pages[0].folder)
        self._prefix = f"{folder}/" if folder else ""
        self.artifacts = [
            Artifact(os.fsdecode(file.path), file.size_bytes, file.executable)
            for page in pages
            for file in page.artifacts
        ]

    def select(self, paths: Iterable[str]) -> None:
        """Keeps only these files, and those below these folders."""
        chosen: set[Artifact] = set()
        for path in paths:
            start = os.path.normpath(path) + "/"
            found = [a for a in self.artifacts if f"{a.path}/".startswith(start)]
            if not found:
                raise _errors.NotFoundError(f"{self._trial} has no file {path!r}")
            chosen.update(found)
        self.artifacts = sorted(chosen)

    def download(self, to: Place, overwrite: bool) -> Path:
        """Writes nothing unless every file can have its place."""
        from pathlib import Path

        destination = os.path.abspath(os.path.expanduser(to))
        if not self.artifacts:
            raise _errors.NotFoundError(f"{self._trial} has no files")
        targets = {
            artifact: _target(destination, artifact.path.removeprefix(self._prefix))
            for artifact in self.artifacts
        }
        wanted = [
            (artifact, target)
            for artifact, target in targets.items()
            if overwrite or not self._is_at(artifact, target)
        ]
        for artifact, target in wanted:
            self._save(artifact, target)
        return Path(destination)

    def _is_at(self, artifact: Artifact, target: str) -> bool:
        """Raises FileExistsError if something else is."""
        try:
            found = os.lstat(target)
        except FileNotFoundError:
            return False
        if stat.S_ISREG(found.st_mode) and found.st_size == artifact.size:
            with open(target, "rb") as file:
                if all(file.read(len(data)) == data for data in self._read(artifact)):
                    return True
        cause = "Exists with other contents, which overwrite=True replaces"
        raise FileExistsError(errno.EEXIST, cause, target)

    def _save(self, artifact: Artifact, target: str) -> None:
        folder = os.path.dirname(target)
        os.makedirs(folder, exist_ok=True)
        part = os.path.join(folder, f".kriger-{os.urandom(16).hex()}.part")
        flags = os.O_WRONLY | os.O_CREAT | os.O_EXCL
        mode = 0o777 if artifact.executable else 0o666
        try:
            with open(os.open(part, flags, mode), "wb") as file:
                file.writelines(self._read(artifact))
                file.flush()
                os.fsync(file.fileno())
            os.replace(part, target)
        finally:
            with contextlib.suppress(FileNotFoundError):
                os.unlink(part)

    def _read(self, artifact: Artifact) -> Iterator[bytes]:
        path = os.fsencode(artifact.path)
        request = _protos.request("ReadArtifact", parent=self._trial, path=path)
        for piece in self._connection.stream("ReadArtifact", request):
            request.offset += len(piece.data)
            yield piece.data
        if request.offset < artifact.size:
            message = f"{artifact.path} has changed while it was being downloaded"
            raise _errors.FailedPreconditionError(message)


def _target(destination: str, path: str) -> str:
    """The place of `path`, provided that it stays within the destination."""
    parts = path.split("/")
    if {"", ".", ".."} & set(parts):
        message = f"the server lists {path!r}, which is no path within a folder"
        raise _errors.KrigerError(message)
    folder = destination
    for part in parts[:-1]:
        folder = os.path.join(folder, part)
        if os.path.lexists(folder) and not stat.S_ISDIR(os.lstat(folder).st_mode):
            cause = "Is a link or a file, where a folder belongs"
            raise NotADirectoryError(errno.ENOTDIR, cause, folder)
    target = os.path.join(folder, parts[-1])
    if os.path.isdir(target) and not os.path.islink(target):
        raise IsADirectoryError(errno.EISDIR, os.strerror(errno.EISDIR), target)
    return target
