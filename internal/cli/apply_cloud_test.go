package cli_test

import (
	"encoding/json"
	"fmt"
	"testing"

	"github.com/helmrun/helmrun/internal/testing/testcloud"
	"github.com/helmrun/helmrun/internal/testing/testenv"
)

func TestApplyReadsACloudsRegistryAsAServiceAccount(t *testing.T) {
	// bareRig is parallel, and the clouds need the process's environment.
	testenv.Shared(t)
	r := newRig(t, must(bareServer()))
	clouds := testcloud.New(t)
	registry := clouds.Registry("azure", r.namespace+"/charts")
	registry.Push("charts", chart("2.0.0"))
	r.create(fmt.Sprintf("{apiVersion: v1, kind: ServiceAccount, metadata: {name: charts, annotations: %s}}",
		must(json.Marshal(clouds.Trust("azure", r.namespace, "charts")))))
	r.apply(
		"{apiVersion: source.toolkit.fluxcd.io/v1, kind: OCIRepository, metadata: {name: app}, spec: {interval: 1h, "+
			"url: 'oci://"+registry.Host+"/charts/app', ref: {tag: 2.0.0}, "+
			"provider: azure, serviceAccountName: charts}}",
		"{apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, metadata: {name: web}, "+
			"spec: {interval: 1h, chartRef: {kind: OCIRepository, name: app}}}",
	).want(0, "/web installed app@2.0.0 1")
}
