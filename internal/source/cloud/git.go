package cloud

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"net/url"
	"regexp"
	"strings"
	"time"
)

// devOpsScope has the ID of Azure DevOps, which is the same in every tenant.
const devOpsScope = "499b84ac-1321-427f-aa17-267ca6975798/.default"

var (
	devOpsHost = regexp.MustCompile(`^(dev\.azure\.com|[a-z0-9-]+\.visualstudio\.com)$`)
	// codeCommitHost captures the region.
	codeCommitHost = regexp.MustCompile(`^git-codecommit(?:-fips)?\.(` + regionPattern + `)\.amazonaws\.com(?:\.cn)?$`)
)

// CheckGit refuses a repository that is not on the cloud's Git service.
func (i *Identity) CheckGit(repository *url.URL) error {
	hosts, example := devOpsHost, "Azure DevOps, such as https://dev.azure.com/ORGANIZATION/PROJECT/_git/NAME"
	if i.provider == AWS {
		hosts, example = codeCommitHost, "CodeCommit, such as https://git-codecommit.REGION.amazonaws.com/v1/repos/NAME"
	}
	if i.provider == GCP || repository.Scheme != "https" || !hosts.MatchString(canonicalHost(repository.Host)) {
		return fmt.Errorf("provider %s does not send its token to %s://%s: spec.url must be on %s. "+
			"For another server, use provider generic with a Secret",
			i.provider, repository.Scheme, repository.Host, example)
	}
	return nil
}

// AuthorizeGit returns the Authorization header for one repository.
func (i *Identity) AuthorizeGit(ctx context.Context, repository *url.URL) (string, error) {
	if err := i.CheckGit(repository); err != nil {
		return "", err
	}
	if i.provider == Azure {
		token, err := i.AzureToken(ctx, devOpsScope)
		return "Bearer " + token.Value, err
	}
	host := canonicalHost(repository.Host)
	region := codeCommitHost.FindStringSubmatch(host)[1]
	keys, err := i.AWSKeys(ctx, region)
	if err != nil {
		return "", err
	}
	user := keys.AccessKeyID
	if keys.SessionToken != "" {
		user += "%" + keys.SessionToken
	}
	path := strings.TrimSuffix(repository.EscapedPath(), "/")
	password := codeCommitPassword(keys.SecretAccessKey, region, host, path, time.Now())
	return "Basic " + base64.StdEncoding.EncodeToString([]byte(user+":"+password)), nil
}

// codeCommitPassword is Signature Version 4 as CodeCommit has it, which the SDK's signer can't be made to write:
// the method is GIT, there is no digest of a body, and the signed time has no Z.
func codeCommitPassword(secret, region, host, path string, now time.Time) string {
	timestamp := now.UTC().Format("20060102T150405")
	scope := []string{now.UTC().Format("20060102"), region, "codecommit", "aws4_request"}
	request := "GIT\n" + path + "\n\nhost:" + host + "\n\nhost\n"
	signed := strings.Join([]string{"AWS4-HMAC-SHA256", timestamp, strings.Join(scope, "/"), hexDigest(request)}, "\n")

	key := []byte("AWS4" + secret)
	for _, part := range append(scope, signed) {
		mac := hmac.New(sha256.New, key)
		mac.Write([]byte(part))
		key = mac.Sum(nil)
	}
	return timestamp + "Z" + hex.EncodeToString(key)
}
