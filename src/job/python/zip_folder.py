"""Zips a folder's contents, uncompressed.

Usage: zip_folder.py FOLDER ZIP
"""

import os
import shutil
import sys
import zipfile


def main() -> None:
    folder, target = sys.argv[1:]
    with zipfile.ZipFile(target, "w") as archive:
        for parent, folders, files in os.walk(folder, followlinks=True):
            for name in sorted(folders + files):
                path = os.path.join(parent, name)
                inside = os.path.relpath(path, folder)
                if os.path.isdir(path):
                    archive.writestr(inside + "/", b"")
                    continue
                # ZipFile.write refuses a file that is dated before 1980.
                with open(path, "rb") as source:  # noqa: SIM117
                    with archive.open(inside, "w", force_zip64=True) as copy:
                        shutil.copyfileobj(source, copy)


if __name__ == "__main__":
    main()
