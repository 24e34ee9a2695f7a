"""What `pip install` calls (PEP 517). It builds with configure and make, in a copy of the tree.

The wheel holds the module, the library and the program. It is for the machine that built it, since
it needs that machine's shared libraries.
"""

import base64
import hashlib
import os
import re
import shutil
import subprocess
import sysconfig
import tarfile
import tempfile
import zipfile
from pathlib import Path
from typing import Optional

VERSION = re.findall(r"AC_INIT\(\[ohaosim\], \[(.*?)\]", Path("configure.ac").read_text("utf-8"))[0]
NAME = f"ohaosim-{VERSION}"
METADATA = f"""\
Metadata-Version: 2.1
Name: ohaosim
Version: {VERSION}
Summary: A deterministic physics simulator with a ledger of every force
Requires-Python: >=3.9
Requires-Dist: numpy
Requires-Dist: h5py
"""
# What an earlier build may have left in the tree.
BUILT = shutil.ignore_patterns(".git", "*.o", "*.a", "*.so.0", ".deps", ".dirstamp", "Makefile",
                               "config.status", "config.h", "__pycache__")


def make(folder: str, *targets: str) -> Path:
    tree = Path(shutil.copytree(".", Path(folder, "tree"), symlinks=True, ignore=BUILT))
    if not (tree / "configure").exists():
        subprocess.run(["autoreconf", "--install"], cwd=tree, check=True)
    subprocess.run(["./configure", "--quiet", "--without-mpi", "--without-cairo"], cwd=tree,
                   check=True)
    subprocess.run(["make", "-s", f"-j{len(os.sched_getaffinity(0))}", *targets], cwd=tree,
                   check=True)
    return tree


def record_line(name: str, data: bytes) -> str:
    digest = base64.urlsafe_b64encode(hashlib.sha256(data).digest()).decode().rstrip("=")
    return f"{name},sha256={digest},{len(data)}\n"


def build_wheel(wheel_directory: str, config_settings: object = None,
                metadata_directory: Optional[str] = None) -> str:
    tag = "py3-none-" + re.sub(r"\W", "_", sysconfig.get_platform())
    info, name = f"{NAME}.dist-info", f"{NAME}-{tag}.whl"
    with tempfile.TemporaryDirectory() as folder, \
            zipfile.ZipFile(Path(wheel_directory, name), "w", zipfile.ZIP_DEFLATED,
                            strict_timestamps=False) as wheel:
        tree = make(folder, "all")
        for file in sorted((tree / "python/ohaosim").iterdir()):
            wheel.write(file, f"ohaosim/{file.name}")
        wheel.write(tree / "LICENSE", f"{info}/LICENSE")
        wheel.writestr(f"{info}/METADATA", METADATA)
        wheel.writestr(f"{info}/WHEEL", "Wheel-Version: 1.0\nGenerator: ohaosim\n"
                                        f"Root-Is-Purelib: false\nTag: {tag}\n")
        lines = [record_line(member, wheel.read(member)) for member in wheel.namelist()]
        wheel.writestr(f"{info}/RECORD", "".join(lines) + f"{info}/RECORD,,\n")
    return name


def build_sdist(sdist_directory: str, config_settings: object = None) -> str:
    with tempfile.TemporaryDirectory() as folder, \
            tarfile.open(Path(sdist_directory, f"{NAME}.tar.gz"), "w:gz") as sdist:
        release = make(folder, "distdir") / NAME
        (release / "PKG-INFO").write_text(METADATA, "utf-8")
        sdist.add(release, NAME)
    return f"{NAME}.tar.gz"
