# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""The architectures of hosts and guests."""

import platform
from dataclasses import dataclass, replace


@dataclass(frozen=True)
class Arch:
    name: str
    machine: str  # as uname has it
    debian: str
    flavour: str  # of Debian's kernel
    loader: str
    qemu_package: str

    @property
    def triplet(self) -> str:
        return f"{self.machine}-linux-gnu"

    @property
    def is_foreign(self) -> bool:
        return self.machine != HOST.machine

    def compiler(self, package: str = "gcc") -> str:
        """The package with which this host compiles for the architecture."""
        return (f"{package}-{self.triplet.replace('_', '-')}"
                if self.is_foreign else package)


X86_64 = Arch("x86-64", "x86_64", "amd64", "amd64", "ld-linux-x86-64.so.2",
              "qemu-system-x86")
ARM64 = Arch("arm64", "aarch64", "arm64", "arm64", "ld-linux-aarch64.so.1",
             "qemu-system-arm")
ARM64_16K = replace(ARM64, name="arm64-16k", flavour="arm64-16k")
KNOWN = {arch.name: arch for arch in (X86_64, ARM64, ARM64_16K)}
# scripts/launch has refused any other.
HOST = ARM64 if platform.machine() == ARM64.machine else X86_64
