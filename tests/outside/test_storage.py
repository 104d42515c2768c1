# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""The kernel's own consumers: NVMe over Fabrics and NFS."""

import contextlib
import hashlib
import random
from pathlib import Path

import pytest

from commands import Background, Failure, expect, sh, wait_for

NQN = "nqn.2014-08.org.nvmexpress:outside"
NVMET = Path("/sys/kernel/config/nvmet")
NFS_PORT = 20049


def _configfs(undo, folder, **attributes):
    folder.mkdir()
    undo.callback(folder.rmdir)
    for name, value in attributes.items():
        (folder / name).write_text(str(value))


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
        (port / "subsystems" / NQN).symlink_to(subsystem)
        undo.callback((port / "subsystems" / NQN).unlink)
        sh("nvme", "connect", "-t", "rdma", "-a", rig.server.ipv4, "-s", 4420,
           "-n", NQN)
        undo.callback(sh, "nvme", "disconnect", "-n", NQN)
        wait_for(lambda: any(Path("/dev").glob("nvme*n1")), "the disk")
        output = sh("fio", "--name=verify", "--direct=1", "--size=8M",
                    f"--filename={next(Path('/dev').glob('nvme*n1'))}",
                    "--rw=randwrite", "--bsrange=4k-256k", "--iodepth=8",
                    "--ioengine=libaio", "--verify=crc32c", "--verify_fatal=1",
                    "--verify_state_save=0")
        expect(r"err= 0", output)
        expect(r"READ: .*io=8192KiB", output)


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
