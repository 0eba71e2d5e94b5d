package mirror

import "testing"

func TestRewrite(t *testing.T) {
	var mirrors List
	for _, text := range []string{
		"oci://a.example/team/web=oci://m.example/special",
		"oci://a.example=oci://localhost:5000/a/",
		"https://b.example/charts/=http://localhost:8080",
		"c.example=m.example/c",
		"https://d.example/old=https://d.example/new",
		"https://e.example=http://e.example",
		"ssh://git@f.example/team/repo=https://m.example/repo.git",
	} {
		if err := mirrors.Set(text); err != nil {
			t.Fatal(err)
		}
	}
	for _, c := range []struct {
		url, want string
		moved     bool
	}{
		{"oci://a.example/team/db", "oci://localhost:5000/a/team/db", true},
		{"oci://a.example/team/web", "oci://m.example/special", true},
		{"oci://a.example/team/website", "oci://localhost:5000/a/team/website", true},
		{"oci://a.example.org/team", "oci://a.example.org/team", false},
		{"https://a.example/team", "https://a.example/team", false},
		{"https://b.example/charts", "http://localhost:8080", true},
		{"https://me:pw@B.example/charts/x.tgz?v=1", "http://localhost:8080/x.tgz?v=1", true},
		{"oci://c.example/x", "oci://m.example/c/x", true},
		{"https://me:pw@d.example/old/x", "https://me:pw@d.example/new/x", false},
		{"https://me:pw@e.example/x", "http://e.example/x", true},
		{"ssh://git@f.example/team/repo.git", "https://m.example/repo.git", true},
	} {
		if got, moved := mirrors.Rewrite(c.url); got != c.want || moved != c.moved {
			t.Errorf("%s became %s, moved %t; want %s, %t", c.url, got, moved, c.want, c.moved)
		}
	}
	for _, bad := range []string{"", "a.example", "a.example=", "=b.example", "https://=b.example"} {
		if mirrors.Set(bad) == nil {
			t.Errorf("%q was accepted", bad)
		}
	}
}
