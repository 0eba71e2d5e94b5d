package webhooktest

import "maps"

type (
	// edits set the values at JSON pointers of a payload.
	edits  = map[string]any
	params = map[string]string
)

// sample is a genuine event, and what follows from it and from variants of it.
type sample struct {
	listener Listener
	sender   Sender
	payload  string
	want     params
	// reads are the fields that decide on the run or go into it. Each is tried with every one of the bad values.
	reads    []string
	variants []variant
}

// variant is properly signed. With no want, it must start nothing.
type variant struct {
	name, event string
	edits       edits
	want        params
}

const (
	baseCommit = "1111111111111111111111111111111111111111"
	headCommit = "2222222222222222222222222222222222222222"
)

func with(base params, key, value string) params {
	changed := maps.Clone(base)
	changed[key] = value
	return changed
}

func samples() []sample {
	pushed := func(urls string) params { return params{"urls": urls} }
	var (
		github = pushed("https://github.example.com/shop/charts.git git@github.example.com:shop/charts.git")
		gitlab = pushed(
			"https://gitlab.example.com:8443/shop/platform/charts.git " +
				"ssh://git@gitlab.example.com:2222/shop/platform/charts.git",
		)
		rollback = params{"helmrelease": "shop/web", "rollback": "previous"}
		deployed = params{
			"repo":      "git+https://github.example.com/shop/charts.git",
			"version":   "refs/heads/main",
			"chart":     "charts/web",
			"release":   "web",
			"namespace": "shop",
		}
		pullRequest = params{
			"url":      "https://github.example.com/shop/fleet.git",
			"revision": headCommit,
			"base":     baseCommit,
			"path":     ".",
		}
		mergeRequest = params{
			"url":      "https://gitlab.example.com/shop/fleet.git",
			"revision": headCommit,
			"base":     "release/2.x",
			"path":     ".",
		}
	)
	return []sample{
		{
			listener: Requests, sender: Sender{"github", "push"}, payload: "github-push", want: github,
			reads: []string{"/repository", "/repository/clone_url", "/repository/ssh_url"},
			variants: []variant{
				{name: "a ping", event: "ping"},
				{
					name:  "a password in the URL",
					edits: edits{"/repository/clone_url": "https://bot:pass@github.example.com/shop/charts.git"},
				},
				{name: "a local path", edits: edits{"/repository/clone_url": "file:///srv/charts.git"}},
			},
		},
		{
			listener: Requests,
			sender:   Sender{"gitlab", "Push Hook"},
			payload:  "gitlab-push",
			want:     gitlab,
			reads:    []string{"/project/git_http_url", "/project/git_ssh_url"},
			variants: []variant{
				{name: "a tag", event: "Tag Push Hook", want: gitlab},
				{name: "an issue", event: "Issue Hook"},
			},
		},
		{
			listener: Requests,
			sender:   Sender{"github", "package"},
			payload:  "ghcr-package",
			want:     pushed("oci://ghcr.example.com/Shop/charts/web:1.2.0"),
			reads:    []string{"/action", "/package/package_type", "/package/package_version/package_url"},
			variants: []variant{
				{
					name:  "from an App",
					event: "registry_package",
					want:  pushed("oci://ghcr.example.com/shop/api:2"),
					edits: edits{
						"/action": "updated",
						"/registry_package": edits{
							"package_type":    "docker",
							"package_version": edits{"package_url": "ghcr.example.com/shop/api:2"},
						},
					},
				},
				{
					name:  "no tag",
					edits: edits{"/package/package_version/package_url": "ghcr.example.com/shop/charts/web:"},
				},
				{name: "an npm package", edits: edits{"/package/package_type": "npm"}},
			},
		},
		{
			listener: Requests,
			sender:   Sender{Key: "harbor"},
			payload:  "harbor-push",
			want:     pushed("oci://harbor.example.com/shop/web:1.2.0_build.5"),
			reads:    []string{"/type", "/event_data/resources", "/event_data/resources/0/resource_url"},
			variants: []variant{
				{name: "a pull", edits: edits{"/type": "PULL_ARTIFACT"}},
				{
					name:  "no tag",
					edits: edits{"/event_data/resources/0/resource_url": "harbor.example.com/shop/web@sha256:0a"},
				},
			},
		},
		{
			listener: Requests,
			sender:   Sender{Key: "distribution"},
			payload:  "distribution-push",
			want:     pushed("oci://registry.example.com:5000/charts/web:1.2.0"),
			reads: []string{
				"/events",
				"/events/0/action",
				"/events/0/request/host",
				"/events/0/target/repository",
				"/events/0/target/tag",
			},
			variants: []variant{
				{
					name:  "two pushes",
					edits: edits{"/events/2/action": "push"},
					want: pushed(
						"oci://registry.example.com:5000/charts/web:1.2.0 " +
							"oci://registry.example.com:5000/charts/pulled:1.0.0",
					),
				},
				{name: "only pulls and blobs", edits: edits{"/events/0/action": "pull"}},
			},
		},
		{
			listener: Requests, sender: Sender{Key: "shop"}, payload: "rollback", want: rollback,
			reads: []string{"/namespace", "/name"},
			variants: []variant{
				{name: "a number", edits: edits{"/revision": 7}, want: with(rollback, "rollback", "7")},
				{name: "a number as text", edits: edits{"/revision": "12"}, want: with(rollback, "rollback", "12")},
				{name: "another team's namespace", edits: edits{"/namespace": "billing"}},
				{name: "a namespace with no token", edits: edits{"/namespace": "kube-system"}},
				{name: "a namespace in the name", edits: edits{"/name": "../billing/web"}},
				{name: "a misspelt field", edits: edits{"/revison": 7}},
				{name: "revision 0", edits: edits{"/revision": 0}},
				{name: "a negative revision", edits: edits{"/revision": -1}},
				{name: "half a revision", edits: edits{"/revision": 1.5}},
				{name: "an empty revision", edits: edits{"/revision": ""}},
				{name: "a null revision", edits: edits{"/revision": nil}},
				{name: "a revision with a run", edits: edits{"/revision": "7@run"}},
			},
		},
		{
			listener: Deploy, sender: Sender{"github", "push"}, payload: "github-push", want: deployed,
			reads: []string{"/ref", "/repository/clone_url"},
			variants: []variant{
				{name: "a commit of the sender's choice", edits: edits{"/after": baseCommit}, want: deployed},
				{name: "another branch", edits: edits{"/ref": "refs/heads/main-old"}},
				{name: "a tag with the branch's name", edits: edits{"/ref": "refs/tags/main"}},
				{
					name:  "another repository",
					edits: edits{"/repository/clone_url": "https://github.example.com/fork/charts.git"},
				},
				{name: "the branch is deleted", edits: edits{"/deleted": true}},
			},
		},
		{
			listener: Preview,
			sender:   Sender{"github", "pull_request"},
			payload:  "github-pull-request",
			want:     pullRequest,
			reads:    []string{"/action", "/repository/clone_url", "/pull_request/head/sha", "/pull_request/base/sha"},
			variants: []variant{
				{name: "a new commit", edits: edits{"/action": "synchronize"}, want: pullRequest},
				{
					name:  "a new base",
					edits: edits{"/action": "edited", "/changes": edits{"base": edits{}}},
					want:  pullRequest,
				},
				{name: "a new title", edits: edits{"/action": "edited", "/changes": edits{"title": edits{}}}},
				{name: "closed", edits: edits{"/action": "closed"}},
				{name: "a push", event: "push"},
			},
		},
		{
			listener: Preview,
			sender:   Sender{"gitlab", "Merge Request Hook"},
			payload:  "gitlab-merge-request",
			want:     mergeRequest,
			reads: []string{
				"/object_attributes/action",
				"/object_attributes/target/git_http_url",
				"/object_attributes/last_commit/id",
				"/object_attributes/target_branch",
			},
			variants: []variant{
				{
					name:  "a new commit",
					edits: edits{"/object_attributes/action": "update", "/object_attributes/oldrev": baseCommit},
					want:  mergeRequest,
				},
				{name: "a new title", edits: edits{"/object_attributes/action": "update"}},
				{name: "merged", edits: edits{"/object_attributes/action": "merge"}},
				{name: "a flag for a branch", edits: edits{"/object_attributes/target_branch": "--all"}},
			},
		},
	}
}
