package git

import (
	"github.com/go-git/go-git/v5/plumbing/protocol/packp/capability"
	"github.com/go-git/go-git/v5/plumbing/transport"
)

// Azure DevOps and CodeCommit refuse a client that doesn't ask for multi_ack. go-git hides that capability, as it can't
// negotiate with it, and this variable is its only switch. No download here names commits that it already has,
// so there is nothing to negotiate.
func init() {
	transport.UnsupportedCapabilities = []capability.Capability{capability.ThinPack}
}
