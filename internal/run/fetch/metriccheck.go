package fetch

import (
	"errors"
	"fmt"
	"strings"

	"github.com/helmrun/helmrun/internal/release/metriccheck"
	"github.com/helmrun/helmrun/internal/run/step"
	"github.com/helmrun/helmrun/internal/run/step/workdir"
	"github.com/helmrun/helmrun/internal/run/workspace"
)

// checkParams stand for a MetricCheck and its Secret.
type checkParams struct {
	spec        string
	credentials workspace.Dir
}

// keep leaves the check, if there is one, for the later steps.
func (p checkParams) keep(s *step.Step) error {
	if strings.TrimSpace(p.spec) == "" {
		return nil
	}
	check, err := p.parse(metriccheck.SubjectOf(s.Release))
	if err != nil {
		return fmt.Errorf("the parameter metric-check: %w", err)
	}
	if p.credentials.Bound() {
		files, err := p.credentials.Files()
		if err != nil {
			return err
		}
		if check.Credentials, err = metriccheck.ParseCredentials(files); err != nil {
			return fmt.Errorf("%s can't be used: %w", p.credentials, err)
		}
	}
	return s.Work.WriteJSON(workdir.Checks, []metriccheck.Check{check})
}

func (p checkParams) parse(subject metriccheck.Subject) (metriccheck.Check, error) {
	spec, err := metriccheck.ParseSpec(p.spec)
	switch {
	case err != nil:
		return metriccheck.Check{}, fmt.Errorf("it must be what a MetricCheck has under spec: %w", err)
	case spec.Selector != nil:
		return metriccheck.Check{}, errors.New("remove selector, as the check is for this Task's release")
	case spec.Prometheus.SecretRef != nil:
		return metriccheck.Check{}, fmt.Errorf("bind the Secret that it names to %s instead", p.credentials)
	}
	return metriccheck.New("metric-check", spec, subject)
}
