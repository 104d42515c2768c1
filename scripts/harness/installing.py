# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""The suites that install softrnic as its users do."""

import tempfile
from pathlib import Path

from . import CHECKOUT, cache, chroot, kernel, tree
from .process import run
from .results import Outcome
from .suites import Options, on_host


def install(options: Options) -> list[Outcome]:
    linux = kernel.stock(options.job.kernel)
    with tempfile.TemporaryDirectory(prefix="job-", dir=cache.root()) as name:
        root = Path(name)
        tree.populate(root, kernel.SUITES[options.job.kernel],
                      [*tree.BASE, "dkms", "python3",
                       f"linux-headers-{linux.release}"])
        run(["cp", "-a", linux.modules, root / "lib/modules"],
            "copy the kernel's modules")
        return on_host(chroot.command(
            root, ["tests/install", linux.release], {"/src": CHECKOUT},
            "/src"))
