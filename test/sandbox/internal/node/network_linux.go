package node

import (
	"context"
	"fmt"
	"net"
	"net/netip"
	"os"
	"os/exec"
	"strings"

	"github.com/helmrun/helmrun/internal/testing/toolbox"
)

const (
	hostLink = "helmrun0"
	peerLink = "host0"
)

// guards are host routes that lose to the link's own. While the link is down they keep traffic for the node off
// the default route.
var guards = []string{
	"unreachable " + Address + "/32 metric 1000",
	"unreachable " + linkRange + " metric 1000",
}

func reserveAddresses(ctx context.Context) error {
	addresses, err := net.InterfaceAddrs()
	if err != nil {
		return err
	}
	for _, address := range addresses {
		own, err := netip.ParsePrefix(address.String())
		if err == nil && (own.Addr().String() == Address || netip.MustParsePrefix(linkRange).Contains(own.Addr())) {
			return fmt.Errorf("this machine already has the address %s, which the sandbox needs", own.Addr())
		}
	}
	var commands []string
	for _, guard := range guards {
		commands = append(commands, "route replace "+guard)
	}
	return ip(ctx, commands...)
}

func releaseAddresses(ctx context.Context) error {
	// The link goes with its namespace, but not at once, and not while a command still runs there.
	if err := ip(ctx, "link delete "+hostLink); err != nil {
		if _, missing := net.InterfaceByName(hostLink); missing == nil {
			return err
		}
	}
	var commands []string
	for _, guard := range guards {
		// Replacing first makes the deletion succeed whether or not the route was there.
		commands = append(commands, "route replace "+guard, "route delete "+guard)
	}
	return ip(ctx, commands...)
}

// addLink joins the host to the network namespace of the process pid.
func addLink(ctx context.Context, pid int) error {
	return ip(ctx,
		fmt.Sprintf("link add %s type veth peer name %s netns %d", hostLink, peerLink, pid),
		"address add "+HostAddress+"/30 dev "+hostLink,
		"link set "+hostLink+" up",
		"route add "+Address+"/32 via "+peerAddress,
	)
}

// setUpNetwork runs inside the node. It adds no default route: that is what keeps traffic in.
func setUpNetwork(ctx context.Context) error {
	err := ip(ctx,
		"link set lo up",
		"address add "+peerAddress+"/30 dev "+peerLink,
		"link set "+peerLink+" up",
		// Without an address of its own a bridge borrows a pod's, and changes it when that pod ends.
		"link add cni0 address 02:00:0a:f4:00:01 type bridge",
		"address add "+Address+"/16 dev cni0",
		"link set cni0 up",
		"route add "+serviceRange+" dev cni0",
	)
	if err != nil {
		return err
	}
	if err := os.WriteFile("/proc/sys/net/ipv4/ip_forward", []byte("1"), 0); err != nil {
		return err
	}
	// The host has no route to pods, so its servers must see the node's address.
	masquerade := exec.CommandContext(
		ctx, "iptables", "-t", "nat", "-A", "POSTROUTING", "-s", podRange, "-o", peerLink, "-j", "MASQUERADE",
	)
	if out, err := masquerade.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w: %s", masquerade, err, out)
	}
	return nil
}

func ip(ctx context.Context, commands ...string) error {
	path, err := toolbox.Path(ctx, toolbox.IP)
	if err != nil {
		return err
	}
	cmd := exec.CommandContext(ctx, path, "-batch", "-")
	cmd.Stdin = strings.NewReader(strings.Join(commands, "\n") + "\n")
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("ip %s: %w: %s", strings.Join(commands, "; "), err, out)
	}
	return nil
}
