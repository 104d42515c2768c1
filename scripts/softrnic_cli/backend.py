# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Back ends and their modules."""

import os
import re
from pathlib import Path

from . import Error, system

DEFAULT = "mlx5"
PREFIX = "softrnic_"
LOADED = Path("/sys/module")
RELEASE = os.uname().release
# Without udev and rdma-core's rules, nothing else would load these.
USER_ACCESS = ("ib_uverbs", "rdma_ucm")
LOCKDOWN = Path("/sys/kernel/security/lockdown")
DKMS_KEY = Path("/var/lib/dkms/mok.pub")
UBUNTU_KEY = Path("/var/lib/shim-signed/mok/MOK.der")


def proper_name(typed: str) -> str:
    return typed.lower().replace("-", "_").removeprefix(PREFIX)


def _available() -> list[str]:
    modules = [path.name for path in LOADED.glob(f"{PREFIX}*")]
    aliases = Path("/lib/modules", RELEASE, "modules.alias")
    if aliases.exists():
        modules += re.findall(rf"rdma-link-({PREFIX}\w+)",
                              system.read(aliases))
    return sorted({module.removeprefix(PREFIX) for module in modules})


def _signature_refused(error: str) -> bool:
    """Lockdown alone gives the same errno as a container does."""
    return "Key was rejected" in error or (
        "not permitted" in error and LOCKDOWN.exists()
        and "[none]" not in system.read(LOCKDOWN))


def _explain(error: str) -> str:
    """Say what to do about a failure of modprobe, where that is known."""
    if _signature_refused(error):
        key = UBUNTU_KEY if UBUNTU_KEY.exists() else DKMS_KEY
        return ("this kernel loads only modules with a trusted signature "
                f"(Secure Boot): run 'sudo mokutil --import {key}', reboot, "
                "and confirm the key")
    try:
        core = system.run("modinfo", "-F", "filename", "ib_core").strip()
    except Error:
        core = ""
    if core == "(builtin)":
        return error
    if not os.path.exists(core):
        return (f"Linux {RELEASE} has no ib_core: install linux-modules-extra-"
                f"{RELEASE} (kernel-modules on Fedora)")
    if f"/{RELEASE}/kernel/" not in core:
        return ("MLNX_OFED or a similar stack has replaced ib_core with "
                f"{core}, and softrnic works only with the kernel's own: "
                "remove that stack (ofed_uninstall.sh)")
    return error


def _modprobe(*words: str) -> None:
    try:
        with system.kernel_explains():
            system.run("modprobe", *words)
    except Error as error:
        raise Error(_explain(str(error))) from None


def _how_to_install() -> str:
    if "-microsoft" in RELEASE.lower():
        return ("no package has the headers of WSL2, so build Microsoft's "
                "source of that kernel and run 'sudo make install KDIR=...' "
                "in softrnic's source, or use a guest (scripts/vm)")
    return (f"install linux-headers-{RELEASE} (kernel-devel-{RELEASE} on "
            "Fedora), then run 'sudo dkms autoinstall', or 'sudo make "
            "install' in softrnic's source")


def load(typed: str, dry_run: bool = False) -> str:
    """Load the back end that the user named, and return its proper name."""
    name = proper_name(typed)
    if PREFIX + name not in os.listdir(LOADED):
        available = _available()
        if not available:
            raise Error(f"the modules are not installed for Linux {RELEASE}: "
                        f"{_how_to_install()}")
        if name not in available:
            raise Error(f"there is no back end {typed!r}; choose from: "
                        f"{', '.join(available)}")
    for module in (PREFIX + name, *USER_ACCESS):
        if not (LOADED / module).exists():
            _modprobe(*(["--dry-run"] if dry_run else []), module)
    return name
