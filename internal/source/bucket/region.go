package bucket

import (
	"errors"
	"net/http"
	"regexp"

	"github.com/minio/minio-go/v7"
)

var regionName = regexp.MustCompile(`^[\w-]{1,64}$`)

// regionIn returns the bucket's region, if err is a refusal that names it and may be for that reason.
//
// Only the region is taken from such an answer, and never a host. The client signs for that region, and if the
// endpoint is Amazon's, looks up the region's host in a list of its own.
func regionIn(err error) string {
	refusal, ok := errors.AsType[minio.ErrorResponse](err)
	if !ok || !regionName.MatchString(refusal.Region) {
		return ""
	}
	switch refusal.StatusCode {
	case http.StatusMovedPermanently, http.StatusTemporaryRedirect, http.StatusBadRequest, http.StatusForbidden:
		return refusal.Region
	}
	return ""
}
