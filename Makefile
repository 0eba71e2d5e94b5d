# Every build uses these settings, so that all share one build cache. Debug information would cost a fifth of the compile time.
export CGO_ENABLED := 0
export GOFLAGS := $(sort $(shell go env GOFLAGS) -trimpath -buildvcs=false -gcflags=all=-dwarf=false)

# golangci-lint's cache is keyed by content but holds absolute paths. Shared between
# clones, it reports findings in another clone's files, past their nolint comments.
export GOLANGCI_LINT_CACHE := $(CURDIR)/.cache/lint$(CURDIR)
LINT_WORK := $(CURDIR)/.cache/lint.work

SANDBOX := go -C test run ./sandbox/cmd/sandbox
SANDBOX_UP := $(SANDBOX) up $(if $(filter 1,$(ARGO)),--argo)

# These suites are slow, and test something other than deploying. They run only with FULL=1, which test-full sets.
SLOW_SUITES := hack/release/packaging test/install test/chaos test/bench test/corpus
FULL :=
SKIP_SLOW_SUITES = $(if $(filter 1,$(FULL)),cat,grep -Ev $(SLOW_SUITES:%=-e '/%(/|$$)'))

.DEFAULT_GOAL := help
.NOTPARALLEL:
.PHONY: help build lint test test-full test-product test-sandbox sandbox sandbox-down

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z][a-z0-9-]*:.*## / {printf "  %-14s %s\n", $$1, $$2}' $(MAKEFILE_LIST)

build: ## Build helmrun and its controller into bin/, and the steps into bin/steps/
	go build -o bin/ ./cmd/...
	go build -o bin/steps/ ./steps/...

# The modules are linted as one workspace, so that their dependencies are analysed once, and as Linux code on every
# system: elsewhere, most of the sandbox would count as unused. With GOGC, compilers and analysers trade memory for time.
lint: export GOGC := 200
lint: ## Run go vet and golangci-lint on both modules
	go vet ./...
	go -C test vet ./...
	mkdir -p .cache && rm -f "$(LINT_WORK)" && GOWORK="$(LINT_WORK)" go work init . test
	linter=$$(go run ./hack/lint) && GOWORK="$(LINT_WORK)" GOOS=linux "$$linter" run ./... ./test/...

test: lint test-product test-sandbox ## Run lint and all tests but the slow suites (ARGO=1: on Argo Workflows too)

test-full: FULL := 1
test-full: test ## Run lint and every test, with the chaos, packaging, benchmark and corpus suites

test-product: ## Run the unit tests, and those on a real API server (FULL=1: with the slow suites)
	packages=$$(go list ./...) && go test -vet=off -timeout=20m $$(echo "$$packages" | $(SKIP_SLOW_SUITES))

# The packages share one cluster, whose state Go's test cache knows nothing of.
test-sandbox: ## Start the sandbox and run the tests under test/ (FULL=1: with the slow suites)
	$(SANDBOX_UP) $(if $(filter true,$(CI)),,--optional)
	packages=$$(go -C test list ./...) && \
		go -C test test -vet=off -timeout=60m -count=1 -p=1 $$(echo "$$packages" | $(SKIP_SLOW_SUITES))

sandbox: ## Start or refresh a real cluster with Tekton and helmrun (HELMRUN=0: without helmrun; ARGO=1: with Argo)
	@$(SANDBOX_UP) $(if $(filter 0,$(HELMRUN)),--skip-helmrun)

sandbox-down: ## End the sandbox
	@$(SANDBOX) down

include deploy/install.mk
include $(wildcard test/*/*.mk)
