package oci

import "testing"

func TestLoginFrom(t *testing.T) {
	const logins = `{
		"https://index.docker.io/v1/": {"auth": "aHViOng="},
		"registry.test": {"username": "host", "password": "x"},
		"registry.test/team": {"username": "team", "password": "x"},
		"*.wild.test": {"username": "wild", "password": "x"},
		"exact.wild.test": {"username": "exact", "password": "x"}
	}`
	for url, want := range map[string]string{
		"oci://docker.io/a/web": "hub", "oci://registry-1.docker.io/a/web": "hub",
		"oci://registry.test/web": "host", "oci://registry.test/team/web": "team",
		"oci://registry.test/teams/web": "host",
		"oci://a.wild.test/web":         "wild", "oci://exact.wild.test/web": "exact",
		"oci://a.b.wild.test/web": "", "oci://registry.test:5000/web": "", "oci://registry.test.evil.test/web": "",
		"oci://registry/web": "",
	} {
		repo, err := ParseURL(url, false)
		if err != nil {
			t.Fatal(err)
		}
		for _, config := range []string{`{"auths":` + logins + `}`, logins} {
			got := ""
			login, err := LoginFrom([]byte(config), repo, ByPath)
			if login != nil {
				got = login.Username
			}
			if err != nil || got != want {
				t.Errorf("%s: got %q, %v; want %q", url, got, err, want)
			}
		}
	}
}
