// Package artifact describes a resolved chart, for code that must not link what fetches one.
package artifact

import "time"

// Chart is one version of a chart, as found at its source.
type Chart struct {
	// Name and Version are what templates see in .Chart.
	Name    string `json:"name"`
	Version string `json:"version"`
	// OCIDigest is the digest of the manifest, for a chart from a registry. A change of it is an upgrade.
	OCIDigest string `json:"ociDigest,omitempty"`
	// Revision names this very chart at its source. Given to a fetch as its pin, it yields the same chart.
	Revision string `json:"revision"`
	// Variant tells apart charts of one name, version and OCI digest that must not pass for each other,
	// such as those built with other values files. It is empty for a chart that is used as published.
	Variant string `json:"variant,omitempty"`
	// FromFiles says that the chart was read from files which may change while its version stays.
	FromFiles bool `json:"fromFiles,omitempty"`
	// Location is a digest of the source and path of a chart in Git or a bucket that must change only with its version.
	// It is empty for any other.
	Location string `json:"location,omitempty"`
	// Query is the source.Query that the chart was fetched for. The fetch step sets it, for a HelmRelease in a cluster.
	Query string `json:"query,omitempty"`
	// Copy names the copy of the chart that lies beside Helm's records. The render step sets it.
	Copy string `json:"copy,omitempty"`
	// URL says where the chart came from. It holds no credentials.
	URL string `json:"url"`
	// Verified says who signed what, in a sentence. It is empty if no signature was checked.
	Verified string `json:"verified,omitempty"`
	// VerifiedUntil is when the check stops vouching for the chart, in Unix seconds. It is 0 if it never does.
	VerifiedUntil int64 `json:"verifiedUntil,omitempty"`
	// RecheckAt is when to ask again whether a signer's certificate is revoked. It is 0 if none can be.
	RecheckAt int64 `json:"recheckAt,omitempty"`
}

// Expired says that the chart's signature must be checked again before the chart is used.
func (c Chart) Expired() bool { return hasPassed(c.VerifiedUntil) }

// NeedsCheck says that the chart's signature is to be checked again by whoever can reach its source.
func (c Chart) NeedsCheck() bool { return c.Expired() || hasPassed(c.RecheckAt) }

func hasPassed(deadline int64) bool { return deadline != 0 && time.Now().Unix() >= deadline }

// String names the chart as Flux's messages do.
func (c Chart) String() string { return c.Name + "@" + c.Version }
