# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# Runs a project's RDMA tests on softrnic. See Documentation/ci.md there.
name: RDMA tests

on: [push, pull_request]

permissions:
  contents: read

env:
  SOFTRNIC_URL: ${{ vars.SOFTRNIC_URL }}

jobs:
  host:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4

      - name: Install softrnic
        run: |
          git clone --depth 1 "${SOFTRNIC_URL:?set this repository variable}" "$RUNNER_TEMP/softrnic"
          sudo apt-get update
          sudo apt-get install -y dkms "linux-headers-$(uname -r)" ethtool ibverbs-providers ibverbs-utils rdmacm-utils
          sudo modinfo -k "$(uname -r)" -n ib_core || sudo apt-get install -y "linux-modules-extra-$(uname -r)"
          sudo make -C "$RUNNER_TEMP/softrnic" install

      - name: Make an adapter
        run: |
          # Some runners have a real RDMA device, which programs would take in place of sim0.
          for driver in mana_ib mlx5_ib; do
            [ ! -d "/sys/module/$driver" ] || sudo modprobe -r "$driver"
          done
          # This runner's rdma-core 50 works with mlx5, mlx4 and bnxt. Test mana in the guest job.
          sudo softrnic up mlx5 --name sim0

      - name: Test
        run: |
          # Registered memory counts as locked.
          sudo prlimit --pid $$ --memlock=unlimited
          # Your tests go here.
          ibv_devinfo -d sim0

      - name: Explain a failure
        if: failure()
        run: |
          sudo softrnic log sim0
          sudo softrnic collect sim0 --output softrnic.tar.gz

      - uses: actions/upload-artifact@v4
        if: failure()
        with:
          name: softrnic
          path: softrnic.tar.gz

  guest:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4

      - name: Fetch softrnic
        run: |
          git clone --depth 1 "${SOFTRNIC_URL:?set this repository variable}" "$RUNNER_TEMP/softrnic"

      - name: Test
        run: |
          # Your tests go after the two dashes. The guest shares this directory.
          "$RUNNER_TEMP/softrnic/scripts/vm" -- ibv_devinfo -d sim0
