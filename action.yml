# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
name: softrnic
description: Give an Ubuntu runner a RoCE adapter with the user ABI of a real card

inputs:
  backend:
    description: mlx5, mlx4 or bnxt; mana needs a runner with rdma-core 53
    default: mlx5
  name:
    description: The adapter's name
    default: sim0
  settings:
    description: Its profile, as KEY=VALUE words
    default: ''

runs:
  using: composite
  steps:
    - name: Install softrnic
      shell: bash
      run: |
        sudo apt-get update
        sudo apt-get install -y dkms "linux-headers-$(uname -r)" elfutils ethtool ibverbs-providers ibverbs-utils rdmacm-utils
        sudo modinfo -k "$(uname -r)" -n ib_core || sudo apt-get install -y "linux-modules-extra-$(uname -r)"
        sudo make -C "$GITHUB_ACTION_PATH" install

    - name: Make an adapter
      shell: bash
      env:
        BACKEND: ${{ inputs.backend }}
        NAME: ${{ inputs.name }}
        SETTINGS: ${{ inputs.settings }}
      run: |
        release=$(dpkg-query -W -f '${Version}' ibverbs-providers)
        if [[ ${BACKEND,,} == *mana ]] && dpkg --compare-versions "$release" lt 53; then
          echo "mana needs rdma-core 53, and this runner has $release: test mana in a guest (scripts/vm)." >&2
          exit 1
        fi
        # Some runners have a real RDMA device, which programs would take in place of this one.
        for driver in mana_ib mlx5_ib; do
          [ ! -d "/sys/module/$driver" ] || sudo modprobe -r "$driver"
        done
        read -ra settings <<<"${SETTINGS//[$'\r\n']/ }"
        sudo softrnic up "--name=$NAME" "${settings[@]/#/--set=}" -- "$BACKEND"
        # Registered memory counts as locked. The later steps inherit this limit.
        sudo prlimit --pid "$PPID" --memlock=unlimited
