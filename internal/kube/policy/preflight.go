package policy

import (
	"cmp"
	"fmt"
	"strings"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"

	"github.com/helmrun/helmrun/internal/platform/names"
)

// PreflightOnlyWarns says whether a release goes on in spite of a pre-flight's problems.
func (p Policy) PreflightOnlyWarns(hr *helmv2.HelmRelease) bool {
	asked := strings.TrimSpace(hr.Annotations[names.PreflightAnnotation])
	mode := cmp.Or(asked, p.rule(hr.Namespace).Preflight, p.rule(hr.GetReleaseNamespace()).Preflight)
	return strings.EqualFold(strings.TrimSpace(mode), names.PreflightWarn)
}

// CheckPreflight checks the value of the annotation or the rule. Its error goes on from the name of that.
func CheckPreflight(mode string) error {
	switch strings.ToLower(strings.TrimSpace(mode)) {
	case "", names.PreflightWarn, names.PreflightEnforce:
		return nil
	}
	return fmt.Errorf("is %q, but must be %s or %s", mode, names.PreflightWarn, names.PreflightEnforce)
}
