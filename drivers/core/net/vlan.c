// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Puts the service level into the VLAN tag, as a card does. A VLAN netdev takes
 * the tag's priority from its egress map alone, which by default gives 0, so the
 * tag is corrected as the packet leaves through the netdev below.
 */
#include <linux/if_vlan.h>
#include <linux/netfilter.h>

#include "net/net.h"

static unsigned int srn_egress_hook(void *priv, struct sk_buff *skb,
				    const struct nf_hook_state *state)
{
	const struct srn_tx_queue *queue = srn_tx_queue_of(skb);

	if (queue && skb_vlan_tag_present(skb))
		skb->vlan_tci = (skb->vlan_tci & ~VLAN_PRIO_MASK) |
				queue->priority << VLAN_PRIO_SHIFT;
	return NF_ACCEPT;
}

int srn_vlan_hook_add(struct srn_device *sdev)
{
	int err;

	if (!IS_ENABLED(CONFIG_NETFILTER_EGRESS) || sdev->vlan_hook.dev)
		return 0;
	sdev->vlan_hook = (struct nf_hook_ops) {
		.hook = srn_egress_hook,
		.dev = sdev->ndev,
		.pf = NFPROTO_NETDEV,
		.hooknum = NF_NETDEV_EGRESS,
		.priority = INT_MIN,
	};
	err = nf_register_net_hook(dev_net(sdev->ndev), &sdev->vlan_hook);
	if (err)
		sdev->vlan_hook.dev = NULL;
	return err;
}

void srn_vlan_hook_remove(struct srn_device *sdev)
{
	/* The hook hangs on the netdev, and has followed it into its present namespace. */
	ASSERT_RTNL();
	if (sdev->vlan_hook.dev)
		nf_unregister_net_hook(dev_net(sdev->ndev), &sdev->vlan_hook);
}
