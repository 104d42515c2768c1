# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""write an archive with all that a bug report about an adapter needs"""

import argparse
import contextlib
import json
import os
import re
import tarfile
import tempfile
import time
from pathlib import Path

from .. import Error, adapter, backend, namespace, output, rules, system

EXAMPLES = """\
  sudo softrnic collect sim0
  sudo softrnic collect sim0 --output report.tar.gz
"""

SNAPSHOT, DRIVER_DUMP = "1", "2"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("name", metavar="NAME", help="an adapter")
    parser.add_argument("-o", "--output", metavar="FILE", type=Path,
                        help="default: softrnic-NAME-TIME.tar.gz")


def _save_dumps(name: str, folder: Path) -> None:
    netdev, inode = adapter.management(name) or ("", 0)
    home = namespace.find(inode)
    if not home:
        raise Error(f"the management netdev of {name} is gone, or in a "
                    "namespace that has neither a name nor a process")

    def ethtool(option: str, *words: str) -> str:
        return system.run("ethtool", option, netdev, *words, namespace=home)

    # Asking for the flag fails only if it selects a snapshot that is missing.
    before = SNAPSHOT
    with contextlib.suppress(Error):
        before = re.findall(r"\d+", ethtool("-w"))[0]
    try:
        ethtool("-W", DRIVER_DUMP)
        ethtool("-w", "data", str(folder / "driver.dump"))
        ethtool("-W", SNAPSHOT)
        with contextlib.suppress(Error):
            ethtool("-w", "data", str(folder / "snapshot.dump"))
    finally:
        ethtool("-W", before)


def _versions(name: str) -> dict[str, object]:
    libraries = Path("/usr").glob("lib*/*/libibverbs.so.1.*")
    return {"softrnic": system.read(backend.LOADED / "softrnic/version"),
            "backend": adapter.backend_of(name),
            "kernel": " ".join(os.uname()),
            "libibverbs": sorted(path.name for path in [
                *libraries, *Path("/usr").glob("lib*/libibverbs.so.1.*")])}


def _gather(name: str, folder: Path) -> None:
    for file in "log", "caps":
        (folder / f"{file}.txt").write_bytes(
            adapter.debug_file(name, file).read_bytes())
    facts = {"counters": adapter.counters(name), "versions": _versions(name),
             "rules": list(map(vars, rules.read_all(name)))}
    for file, data in facts.items():
        (folder / f"{file}.json").write_text(json.dumps(data, indent=2) + "\n")
    _save_dumps(name, folder)


def run(given: argparse.Namespace) -> None:
    adapter.require(given.name)
    system.require_root("collecting an adapter's state")
    stem = (f"softrnic-{re.sub(r'[^-.a-zA-Z0-9_]', '_', given.name)}-"
            f"{time.strftime('%Y%m%d-%H%M%S')}")
    path = given.output or Path(f"{stem}.tar.gz")
    with tempfile.TemporaryDirectory() as folder:
        _gather(given.name, Path(folder))
        files = sorted(os.listdir(folder))
        with tarfile.open(path, "x:gz", compresslevel=1) as archive:
            for file in files:
                archive.add(Path(folder, file), f"{stem}/{file}")
    output.show(given.json, {"file": str(path), "contents": files},
                [f"Wrote {path}: {', '.join(files)}"])
