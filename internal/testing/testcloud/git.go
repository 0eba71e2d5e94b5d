package testcloud

import (
	"crypto/hmac"
	"crypto/sha256"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/helmrun/helmrun/internal/testing/testserver"
)

const (
	devOpsScope    = "499b84ac-1321-427f-aa17-267ca6975798/.default"
	codeCommitLife = 15 * time.Minute
)

// Git serves repositories as CodeCommit or Azure DevOps, to one principal. A repository's name follows the URL.
func (c *Cloud) Git(provider, reader string, repos *testserver.GitRepos) (url string) {
	c.t.Helper()
	host, folder := "dev.azure.com", "/shop/platform/_git"
	principal := func(r *http.Request) string { return c.principal(bearer(r), devOpsScope) }
	if provider == "aws" {
		host, folder, principal = "git-codecommit."+Region+".amazonaws.com", "/v1/repos", c.codeCommitPrincipal
	}
	underHost := func(git http.Handler) http.Handler {
		c.Handle(host, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if principal(r) != reader {
				http.Error(w, r.Header.Get("Authorization"), http.StatusForbidden)
				return
			}
			r.Header.Del("Authorization")
			http.StripPrefix(folder, git).ServeHTTP(w, r)
		}))
		return http.NotFoundHandler()
	}
	testserver.GitHTTP(c.t, repos, testserver.GitOptions{NeedsMultiACK: true, Wrap: underHost})
	return "https://" + host + folder
}

// codeCommitPrincipal checks a password, which is a signature of the repository's URL.
func (c *Cloud) codeCommitPrincipal(r *http.Request) string {
	user, password, _ := r.BasicAuth()
	accessKey, session, _ := strings.Cut(user, "%")
	principal := c.principal(session, awsScope)
	timestamp, signature, _ := strings.Cut(password, "Z")
	at, err := time.Parse(amzDate, timestamp+"Z")
	if err != nil || time.Since(at) > codeCommitLife || accessKey != AWSKeys(principal).AccessKeyID {
		return ""
	}
	sign := func(key []byte, text string) []byte {
		mac := hmac.New(sha256.New, key)
		mac.Write([]byte(text))
		return mac.Sum(nil)
	}
	day := at.Format("20060102")
	key := []byte("AWS4" + AWSKeys(principal).SecretAccessKey)
	key = sign(sign(sign(sign(key, day), Region), "codecommit"), "aws4_request")
	path := strings.TrimSuffix(strings.TrimSuffix(r.URL.Path, "/info/refs"), "/git-upload-pack")
	request := hexDigest(fmt.Appendf(nil, "GIT\n%s\n\nhost:%s\n\nhost\n", path, r.Host))
	text := fmt.Sprintf("AWS4-HMAC-SHA256\n%s\n%s/%s/codecommit/aws4_request\n%s", timestamp, day, Region, request)
	if signature != fmt.Sprintf("%x", sign(key, text)) {
		return ""
	}
	return principal
}
