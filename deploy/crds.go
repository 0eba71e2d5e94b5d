// Package deploy carries the files that install helmrun, for programs that need them away from a checkout.
package deploy

import "embed"

// FluxCRDFolder is where FluxCRDs has its files, which are named GROUP_PLURAL.yaml.
const FluxCRDFolder = "helmrun/flux-crds"

// FluxCRDs holds Flux's CRDs, as the chart installs them.
//
//go:embed helmrun/flux-crds/*.yaml
var FluxCRDs embed.FS

// SetCRD is that of HelmReleaseSet.
//
//go:embed helmrun/own-crds/helmrun.dev_helmreleasesets.yaml
var SetCRD []byte

// MetricCheckCRD is that of MetricCheck.
//
//go:embed helmrun/own-crds/helmrun.dev_metricchecks.yaml
var MetricCheckCRD []byte
