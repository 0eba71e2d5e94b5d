package action

import "helm.sh/helm/v3/pkg/storage/driver"

// WithDriver returns a Release whose actions reach Helm's records through what wrap returns.
func (r Release) WithDriver(wrap func(driver.Driver) driver.Driver) Release {
	r.wrapDriver = wrap
	return r
}
