# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""A new folder under drivers/hw/ is all that a new back end needs."""

import shutil
import subprocess

import pytest

from harness import CHECKOUT, backends
from harness.process import Error


@pytest.fixture
def top(tmp_path):
    """Three back ends, of which one is new, and a folder of shared headers."""
    for name in "Kbuild", "dkms.conf":
        shutil.copy(CHECKOUT / name, tmp_path)
    (tmp_path / "drivers/core/compat").mkdir(parents=True)
    (tmp_path / "drivers/core/compat/requirements.mk").touch()
    for name in "mlx5", "bnxt_re", "connectx":
        shutil.copytree(CHECKOUT / "drivers/hw" / name,
                        tmp_path / "drivers/hw" / name)
    (tmp_path / "drivers/hw/acme_ib").mkdir()
    (tmp_path / "drivers/hw/acme_ib/Kbuild").write_text(
        "obj-m += softrnic_acme.o\nsoftrnic_acme-y := main.o\n")
    return tmp_path


def words(*command):
    return subprocess.run(command, cwd="/", check=True, text=True,
                          stdout=subprocess.PIPE).stdout.split()


def test_kbuild_finds_it(top):
    assert words("make", "-s", "-f", top / "Kbuild", f"src={top}",
                 "--eval=show: ; @echo $(obj-m)", "show") == [
        "drivers/core/", "drivers/hw/acme_ib/", "drivers/hw/bnxt_re/",
        "drivers/hw/mlx5/"]


def test_dkms_finds_it(top):
    assert words("bash", "-c", """. "$0"; . "$0"
        for i in "${!BUILT_MODULE_NAME[@]}"; do
            echo "${BUILT_MODULE_LOCATION[i]}/${BUILT_MODULE_NAME[i]}"
            [ "${DEST_MODULE_LOCATION[i]}" = /updates ] || exit
        done""", top / "dkms.conf") == [
        "drivers/core/softrnic", "drivers/hw/acme_ib/softrnic_acme",
        "drivers/hw/bnxt_re/softrnic_bnxt", "drivers/hw/mlx5/softrnic_mlx5"]


def test_the_harness_finds_it_and_puts_the_default_first(top):
    assert [(name, path.name) for name, path in backends.folders(top).items()
            ] == [("mlx5", "mlx5"), ("acme", "acme_ib"), ("bnxt", "bnxt_re")]


@pytest.mark.parametrize("line", ["obj-m += acme.o",
                                  "obj-m += softrnic_mlx5.o"])
def test_a_module_needs_a_name_of_its_own(top, line):
    (top / "drivers/hw/acme_ib/Kbuild").write_text(line)
    with pytest.raises(Error, match="needs one line 'obj-m"):
        backends.folders(top)
