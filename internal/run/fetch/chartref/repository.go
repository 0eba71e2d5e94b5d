package chartref

import (
	"context"
	"fmt"
	"strings"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	sourcev1 "github.com/fluxcd/source-controller/api/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/helmrun/helmrun/internal/source"
	"github.com/helmrun/helmrun/internal/source/transport"
)

// anyVersion admits pre-releases too.
const anyVersion = ">=0.0.0-0"

// fromRepository fetches from a Helm repository or a registry.
func (f *fetcher) fromRepository(ctx context.Context, got *Fetched) error {
	spec, err := f.repository(f.Repo)
	if err != nil {
		return fmt.Errorf("the parameter repo %w. For Git, begin it with git+ or ssh://", err)
	}
	f.objects.repository = *spec
	template := helmv2.HelmChartTemplateSpec{
		Chart: f.Chart.Chart, Version: f.Version,
		SourceRef: helmv2.CrossNamespaceObjectReference{Kind: sourcev1.HelmRepositoryKind, Name: repositoryName},
	}
	if f.Version == "" && f.Digest != "" && spec.Type == sourcev1.HelmRepositoryTypeOCI {
		template.Version = anyVersion
	}
	hr := &helmv2.HelmRelease{
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace},
		Spec:       helmv2.HelmReleaseSpec{Chart: &helmv2.HelmChartTemplate{Spec: template}},
	}
	if err := f.demand(hr, spec.Type == sourcev1.HelmRepositoryTypeOCI); err != nil {
		return err
	}
	if got.Chart, got.Archive, err = source.Fetch(ctx, &f.objects, hr, f.Digest, f.opts); err != nil {
		cause := strings.TrimPrefix(err.Error(), sourcev1.HelmRepositoryKind+" "+namespace+"/"+repositoryName+": ")
		return fmt.Errorf("fetching from %s: %s", transport.Scrub(f.Repo), cause)
	}
	return nil
}

// repository describes how to reach the chart's repository, or that of a dependency.
func (f *fetcher) repository(address string) (*sourcev1.HelmRepositorySpec, error) {
	u, err := transport.Parse(address, "https", "http", "oci")
	if err != nil {
		return nil, err
	}
	spec := &sourcev1.HelmRepositorySpec{URL: address, Timeout: &metav1.Duration{Duration: f.Timeout}}
	if u.Scheme == "oci" {
		spec.Type, spec.Insecure = sourcev1.HelmRepositoryTypeOCI, f.PlainHTTP
	}
	spec.SecretRef = f.objects.add(f.Credentials.Name, f.logins.of(u))
	certs := f.certs
	if !f.logins.isHome(u) && certs["tls.crt"] != nil {
		certs = nil
		if authority := f.certs["ca.crt"]; authority != nil {
			certs = map[string][]byte{"ca.crt": authority}
		}
	}
	spec.CertSecretRef = f.objects.add(f.CA.Name, certs)
	return spec, nil
}
