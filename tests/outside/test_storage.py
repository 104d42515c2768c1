# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""The kernel's own consumers: NVMe over Fabrics, iSER, SRP and NFS."""

import contextlib
import hashlib
import random
from pathlib import Path

import pytest

from commands import Background, Failure, expect, sh, wait_for

NQN = "nqn.2014-08.org.nvmexpress:outside"
NVMET = Path("/sys/kernel/config/nvmet")
NFS_PORT = 20049
LIO = Path("/sys/kernel/config/target")
IQN = "iqn.2003-01.org.linux-iscsi:outside"
SRP_PORT = 5555


def _set(folder, **attributes):
    for name, value in attributes.items():
        (folder / name).write_text(str(value))


def _configfs(undo, folder, **attributes):
    folder.mkdir()
    undo.callback(folder.rmdir)
    _set(folder, **attributes)


def _link(undo, link, target):
    link.symlink_to(target)
    undo.callback(link.unlink)


def _verify(pattern):
    wait_for(lambda: any(Path("/dev").glob(pattern)), "the disk")
    output = sh("fio", "--name=verify", "--direct=1", "--size=8M",
                f"--filename={next(Path('/dev').glob(pattern))}",
                "--rw=randwrite", "--bsrange=4k-256k", "--iodepth=8",
                "--ioengine=libaio", "--verify=crc32c", "--verify_fatal=1",
                "--verify_state_save=0")
    expect(r"err= 0", output)
    expect(r"READ: .*io=8192KiB", output)


@pytest.mark.case("nvme", "fio --verify")
def test_nvme(rig):
    sh("modprobe", "-a", "nvmet-rdma", "nvme-rdma")
    sh("modprobe", "brd", "rd_nr=1", "rd_size=16384")
    subsystem, port = NVMET / "subsystems" / NQN, NVMET / "ports/1"
    with contextlib.ExitStack() as undo:
        _configfs(undo, subsystem, attr_allow_any_host=1)
        _configfs(undo, subsystem / "namespaces/1", device_path="/dev/ram0",
                  enable=1)
        _configfs(undo, port, addr_trtype="rdma", addr_adrfam="ipv4",
                  addr_traddr=rig.server.ipv4, addr_trsvcid=4420)
        _link(undo, port / "subsystems" / NQN, subsystem)
        sh("nvme", "connect", "-t", "rdma", "-a", rig.server.ipv4, "-s", 4420,
           "-n", NQN)
        undo.callback(sh, "nvme", "disconnect", "-n", NQN)
        _verify("nvme*n1")


def _scsi_target(undo, fabric, name, group):
    """A group of portals of the kernel's SCSI target, with one disk."""
    sh("modprobe", "-a", "target_core_iblock", "sd_mod")
    sh("modprobe", "brd", "rd_nr=1", "rd_size=16384")
    disk, portals = LIO / "core/iblock_0/disk", LIO / fabric / name / group
    _configfs(undo, disk.parent)
    _configfs(undo, disk, control="udev_path=/dev/ram0", enable=1)
    for folder in LIO / fabric, portals.parent, portals, portals / "lun/lun_0":
        _configfs(undo, folder)
    _link(undo, portals / "lun/lun_0/disk", disk)
    return portals


def _admit(undo, portals, initiator):
    _configfs(undo, portals / "acls" / initiator)
    _configfs(undo, portals / "acls" / initiator / "lun_0")
    _link(undo, portals / "acls" / initiator / "lun_0/disk",
          portals / "lun/lun_0")
    _set(portals, enable=1)
    undo.callback(_set, portals, enable=0)


@pytest.mark.case("iser", "fio --verify")
def test_iser(rig):
    sh("modprobe", "-a", "ib_isert", "ib_iser")
    portal = f"{rig.server.ipv4}:3260"
    node = ("iscsiadm", "-m", "node", "-T", IQN, "-p", f"{portal},1",
            "-I", "iser")
    for folder in "/etc/iscsi", "/run/lock/iscsi":
        Path(folder).mkdir(parents=True, exist_ok=True)
    Path("/etc/iscsi/initiatorname.iscsi").write_text(
        f"InitiatorName={IQN}.host\n")
    with contextlib.ExitStack() as undo:
        portals = _scsi_target(undo, "iscsi", IQN, "tpgt_1")
        _set(portals / "attrib", authentication=0)
        _configfs(undo, portals / "np" / portal, iser=1)
        _admit(undo, portals, f"{IQN}.host")
        undo.enter_context(Background(["iscsid", "--foreground"]))
        wait_for(lambda: "@ISCSIADM" in Path("/proc/net/unix").read_text(),
                 "iscsid")
        sh(*node, "-o", "new")
        undo.callback(sh, *node, "-o", "delete")
        sh(*node, "--login")
        undo.callback(sh, *node, "--logout")
        expect(r"^iser: ", sh("iscsiadm", "-m", "session"))
        _verify("sd?")


def _leave_srp_targets():
    for path in Path("/sys/class/srp_remote_ports").glob("*/delete"):
        path.write_text("1")
    wait_for(lambda: not any(Path("/sys/class/scsi_host").iterdir()),
             "the SRP host to go")


@pytest.mark.case("srp", "fio --verify")
def test_srp(rig):
    sh("modprobe", "-a", "ib_srpt", "ib_srp")
    device = Path("/sys/class/infiniband", rig.server.device)
    # The target names a port by the second half of its first GID.
    port = (device / "ports/1/gids/0").read_text().strip()[20:]
    guid = Path("/sys/module/ib_srpt/parameters/srpt_service_guid"
                ).read_text().strip().removeprefix("0x")
    with contextlib.ExitStack() as undo:
        # These would hold the next rig's devices, and its GUID.
        undo.callback(sh, "modprobe", "-r", "ib_srp", "ib_srpt")
        portals = _scsi_target(undo, "srpt", port, port)
        _set(LIO / "srpt/discovery_auth", rdma_cm_port=SRP_PORT)
        _admit(undo, portals, rig.server.ipv4)
        undo.callback(_leave_srp_targets)
        _set(Path(f"/sys/class/infiniband_srp/srp-{device.name}-1"),
             add_target=f"id_ext={guid},ioc_guid={guid},"
                        f"dest={rig.server.ipv4}:{SRP_PORT}")
        _verify("sd?")


def _serve_nfs(undo, export):
    state = Path("/var/lib/nfs")
    (state / "v4recovery").mkdir(parents=True, exist_ok=True)
    (state / "etab").touch()
    sh("modprobe", "-a", "nfsd", "rpcrdma")
    sh("mount", "-t", "nfsd", "nfsd", "/proc/fs/nfsd")
    undo.callback(sh, "umount", "/proc/fs/nfsd")
    sh("exportfs", "-i", "-o", "rw,fsid=0,insecure,no_root_squash",
       f"*:{export}")
    undo.callback(sh, "exportfs", "-ua")
    undo.enter_context(Background(["rpc.mountd", "-F", "-N", "2", "-N", "3"]))
    sh("rpc.nfsd", "-N", 3, "--grace-time", 10, f"--rdma={NFS_PORT}", 2)
    undo.callback(sh, "rpc.nfsd", 0)
    # No client has anything to reclaim.
    Path("/proc/fs/nfsd/v4_end_grace").write_text("Y")


@contextlib.contextmanager
def _mount(rig, folder):
    sh("mount", "-t", "nfs", "-o",
       f"vers=4.2,proto=rdma,port={NFS_PORT},soft,retry=0",
       f"{rig.server.ipv4}:/", folder)
    try:
        yield
    finally:
        sh("umount", folder)


@pytest.mark.case("nfs", "copy and compare")
def test_nfs(rig):
    export, mounted = Path("/srv/export"), Path("/mnt/nfs")
    data = random.Random(1).randbytes(4 * 1024 * 1024 + 123)

    export.mkdir(parents=True, exist_ok=True)
    mounted.mkdir(parents=True, exist_ok=True)
    with contextlib.ExitStack() as undo:
        _serve_nfs(undo, export)
        undo.callback((export / "copy").unlink, missing_ok=True)
        with _mount(rig, mounted):
            expect("proto=rdma", Path("/proc/mounts").read_text())
            (mounted / "copy").write_bytes(data)
        # A new mount has nothing cached.
        with _mount(rig, mounted):
            copies = [data, (export / "copy").read_bytes(),
                      (mounted / "copy").read_bytes()]
    sums = [hashlib.sha256(copy).hexdigest() for copy in copies]
    if len(set(sums)) != 1:
        raise Failure(f"sent, stored and read back differ: {sums}")
