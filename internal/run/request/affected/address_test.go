package affected

import (
	"strings"
	"testing"
)

func TestSpellingsOfOneRepositoryAreOneAddress(t *testing.T) {
	for want, spellings := range map[Address][]string{
		"github.com/shop/charts": {
			"https://github.com/shop/charts", "https://github.com/shop/charts.git",
			"https://github.com/shop/charts.git/",
			"HTTPS://GitHub.com/Shop/Charts.GIT", "http://www.github.com:80//shop/charts/",
			"https://github.com./shop/%63harts",
			"https://bot:s3cret@github.com:443/shop/charts?token=s3cret#main", "git://github.com/shop/charts.git",
			"ssh://git@github.com/shop/charts", "ssh://git@ssh.github.com:443/shop/charts.git",
			"git@github.com:shop/charts.git", "git@github.com:/shop/charts", " https://github.com/shop/charts/.git\n",
		},
		"github.com/shop/charts-old": {"https://github.com/shop/charts-old.git"},
		"git.example.com/a/b/charts": {"https://git.example.com:8443/a/b/charts.git",
			"ssh://git@git.example.com:2222/a/b/charts.git"},
		"git.example.com/2024/charts": {"git@git.example.com:2024/charts.git"},
		"charts.example.com":          {"https://charts.example.com", "https://charts.example.com/"},
		"::1/charts":                  {"http://[::1]:3000/charts.git"},
		"oci://ghcr.io/shop/charts/web": {"oci://ghcr.io/shop/charts/web", "oci://GHCR.io:443/Shop/charts//web/",
			"oci://ghcr.io/shop/charts/web:", "oci://ghcr.io/shop/charts/web:1.2.0",
			"oci://ghcr.io/shop/charts/web@sha256:0a", "oci://ghcr.io/shop/charts/web:1@sha256:0a"},
		"oci://docker.io/shop/web": {"oci://docker.io/shop/web", "oci://registry-1.docker.io/shop/web",
			"oci://index.docker.io/shop/web"},
		"oci://localhost:5000/web":     {"oci://localhost:5000/web:1.0.0"},
		"oci://localhost:5001/web.git": {"oci://localhost:5001/web.git"},
	} {
		for _, spelling := range spellings {
			if got, err := ParseAddress(spelling); got != want || err != nil {
				t.Errorf("%q gives %q, %v; want %q", spelling, got, err, want)
			}
		}
	}
}

func TestWhatIsNoURLIsRefusedWithoutBeingQuoted(t *testing.T) {
	for _, text := range []string{
		"", "s3cret", "ghcr.io/s3cret/web", "/srv/s3cret.git", "file:///srv/s3cret", "ftp://example.com/s3cret",
		"https:///s3cret",
		"https://bot:s3cret@exa mple.com/x", "https://bot:s3cret%zz@example.com", "--s3cret", "$(s3cret)",
	} {
		if got, err := ParseAddress(text); err == nil || strings.Contains(err.Error(), "s3cret") {
			t.Errorf("%q gives %q, %v", text, got, err)
		}
	}
}
