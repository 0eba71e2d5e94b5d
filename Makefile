# Every build uses these settings, so that all share one build cache. Debug information would cost a fifth of the compile time.
export CGO_ENABLED := 0
# An older Go then downloads the one that go.mod names, even where it is set to use only itself.
export GOTOOLCHAIN := go$(shell awk '$$1 == "go" {print $$2}' go.mod)
export GOFLAGS := $(sort $(shell go env GOFLAGS) -trimpath -buildvcs=false -gcflags=all=-dwarf=false)

# golangci-lint's cache is keyed by content but holds absolute paths. Shared between
# clones, it reports findings in another clone's files, past their nolint comments.
export GOLANGCI_LINT_CACHE := $(CURDIR)/.cache/lint$(CURDIR)

# In one workspace, the modules share compiled and analysed packages. Alone, test/ has its own copy of the product's.
WORKSPACE := .cache/both.work
IN_WORKSPACE := GOWORK="$(CURDIR)/$(WORKSPACE)"

SANDBOX := go -C test run ./sandbox/cmd/sandbox
SANDBOX_UP := $(SANDBOX) up $(if $(filter 1,$(ARGO)),--argo)

# These suites are slow. They run only with FULL=1, which test-full sets, and so do the tests that call testenv.Slow.
SLOW_SUITES := hack/release/packaging test/demo test/install test/chaos test/bench test/corpus
FULL :=
SHORT = $(if $(filter 1,$(FULL)),,-short)
SKIP_SLOW_SUITES = $(if $(filter 1,$(FULL)),cat,grep -Ev $(SLOW_SUITES:%=-e '/%(/|$$)'))

# The tests that take longest start first, so that the others run while these wait.
LONGEST_TESTS := ./internal/controller/... ./internal/cli ./deploy ./internal/testing/manual ./internal/source

# The race detector runs all tests of RACE_PACKAGES, and those of RACE_SAMPLED whose names match RACE_SAMPLE.
RACE_PACKAGES := ./internal/controller/monitor/... ./internal/controller/schedule ./internal/gitops \
	./internal/kube/health ./internal/kube/lease ./internal/platform/worker ./internal/release/notify
RACE_SAMPLED := ./internal/controller/helmrelease ./internal/controller/helmreleaseset ./internal/helm/action \
	./internal/source
RACE_SAMPLE = MaxRuns|Leader|AtOnce|DuringARun|AFixOvertakes|Phases|DriftIsCorrected|Rejection|IsEnded|Cache|Interval$(if \
	$(SHORT),,|OnlyWaits|Overtakes|Health|Drift|Posted|Wave|Poll)
# The detector's own memory would count against this test's limit.
RACE_SKIPPED := TestJobsThatDoNotFitTogetherAllSucceed
# The detector needs every dependency compiled a second time. Without inlining (-l), that takes less time.
RACE_FLAGS := -race -gcflags='all=-dwarf=false -l'

.DEFAULT_GOAL := help
.NOTPARALLEL:
.PHONY: help build compile compile-race lint test test-full test-product test-race test-sandbox sandbox sandbox-down

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z][a-z0-9-]*:.*## / {printf "  %-14s %s\n", $$1, $$2}' $(MAKEFILE_LIST)

build: ## Build helmrun and its controller into bin/, and the steps into bin/steps/
	go build -o bin/ ./cmd/...
	go build -o bin/steps/ ./steps/...

# Go's tools save a fifth of their time if they collect garbage only near a limit. The tests get a GOGC of their own.
compile compile-race lint test-product test-race test-sandbox: export GOGC := off
compile compile-race lint test-product test-race test-sandbox: export GOMEMLIMIT := 2GiB
compile-race test-race: export CGO_ENABLED := 1

$(WORKSPACE): go.mod test/go.mod
	mkdir -p .cache && rm -f $@ && $(IN_WORKSPACE) go work init . test

# Go commands that run side by side would each compile what the cache lacks, so this comes first. It links nothing.
compile: $(WORKSPACE)
	go list -export -test ./... >/dev/null
	$(IN_WORKSPACE) go list -export -test ./test/... >/dev/null

# With nice, this takes the CPU time that the tests leave while they wait, and lint takes what this leaves.
compile-race:
	nice go list $(RACE_FLAGS) -export -test $(RACE_PACKAGES) $(RACE_SAMPLED) >/dev/null

# The code is linted as Linux code on every system: elsewhere, most of the sandbox would count as unused.
lint: $(WORKSPACE) ## Run go vet and golangci-lint on both modules
	$(IN_WORKSPACE) nice -n 19 go vet ./... ./test/...
	linter=$$(go run ./hack/lint) && \
		$(IN_WORKSPACE) GOOS=linux GOGC=400 GOMEMLIMIT=8GiB nice -n 19 "$$linter" run ./... ./test/...

# Without a C compiler, the race detector is left out, unless CI=true.
CAN_RACE = $(or $(filter true,$(CI)),$(shell command -v "$$(go env CC)"))

test: ## Run lint and all tests but the slow suites, side by side (ARGO=1: on Argo Workflows too)
	@$(if $(CAN_RACE),,echo "Going on without the race detector, since there is no C compiler.")
	@go run ./hack/phases compile lint:compile test-product:compile test-sandbox:compile \
		$(if $(CAN_RACE),compile-race test-race:compile-race)

test-full: ## Run lint and every test: also the slow suites, Argo's, and Flux's if its programs are given
	@$(if $(FLUX_HELM_CONTROLLER),,echo "Going on without Flux. Set FLUX_HELM_CONTROLLER and FLUX_SOURCE_CONTROLLER.")
	@$(MAKE) --no-print-directory test FULL=1 ARGO=1

# These tests mostly wait, so more of them run at once than there are cores.
GO_TEST = go test $(SHORT) -vet=off -timeout=60m -p=4 -parallel=8 -exec='env GOGC=400'

test-product: ## Run the unit tests, and those on a real API server (FULL=1: with the slow suites)
	packages=$$(go list $(LONGEST_TESTS) ./...) && $(GO_TEST) $$(echo "$$packages" | $(SKIP_SLOW_SUITES))

test-race: ## Run the tests of concurrent code with the race detector, which needs a C compiler
	$(GO_TEST) $(RACE_FLAGS) -p=2 -run='$(RACE_SAMPLE)' $(RACE_SAMPLED)
	$(GO_TEST) $(RACE_FLAGS) -p=2 -skip='$(RACE_SKIPPED)' $(RACE_PACKAGES)

# The packages share one cluster, whose state Go's test cache knows nothing of, and nor does it of Flux's programs.
test-sandbox: $(WORKSPACE) ## Start the sandbox and run the tests under test/ (FULL=1: with the slow suites)
	$(SANDBOX_UP) $(if $(filter true,$(CI)),,--optional)
	packages=$$(go -C test list ./...) && \
		$(IN_WORKSPACE) go test -vet=off -timeout=60m -count=1 -p=1 -exec='env -u GOWORK -u GOGC -u GOMEMLIMIT' \
		$(SHORT) $$(echo "$$packages" | $(SKIP_SLOW_SUITES))

sandbox: ## Start or refresh a real cluster with Tekton and helmrun (HELMRUN=0: without helmrun; ARGO=1: with Argo)
	@$(SANDBOX_UP) $(if $(filter 0,$(HELMRUN)),--skip-helmrun)

sandbox-down: ## End the sandbox
	@$(SANDBOX) down

include deploy/install.mk
include $(wildcard test/*/*.mk)
