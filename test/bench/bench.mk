# docs/reference/performance.md explains the variables. Only the command line sets them.
LOADS :=
ROUNDS :=
CHART :=
NO_SIDECAR_WAIT :=
FIGURES := bin/performance$(if $(NO_SIDECAR_WAIT),-no-sidecar-wait).json

.PHONY: bench bench-costs bench-dependencies bench-drift bench-index bench-window bench-preflight bench-preview bench-set

bench: sandbox $(if $(LOADS)$(ENGINES),,bench-costs bench-dependencies bench-drift bench-index bench-preflight bench-preview bench-set bench-ui bench-window) ## Time HelmReleases from creation to Ready, against Flux and the targets
	@go -C test build -ldflags='-s -w' -o ../bin/test/ ./bench
	@bin/test/bench --figures="$(FIGURES)" $(if $(NO_SIDECAR_WAIT),--no-sidecar-wait) $(if $(LOADS),--loads="$(LOADS)") $(if $(ENGINES),--engines="$(ENGINES)") $(if $(ROUNDS),--rounds="$(ROUNDS)")

bench-index: ## Time the reading of large chart indexes
	go test -vet=off -run='^$$' -bench=LargeIndex -benchtime=3x ./internal/source

# The program is built apart so that it runs here, where a relative CHART was meant.
bench-preview: ## Time helmrun render and diff against a helm template loop, with no sandbox (CHART=folder)
	@go build -o bin/ ./cmd/helmrun
	@go -C test build -o ../bin/test/ ./bench/preview
	@bin/test/preview --helm="$(HELM)" $(if $(CHART),--chart="$(CHART)") $(if $(ROUNDS),--rounds="$(ROUNDS)")

bench-set: ## Time the planning of a HelmReleaseSet with 1,000 targets, and count its API writes, with no sandbox
	go test -vet=off -run='^$$' -bench=Set -benchtime=1x ./internal/controller/helmreleaseset

bench-costs: ## Measure the memory of 5,000 idle releases, and the cost of 1,000 at once, with no sandbox
	GOMEMLIMIT=3GiB go test -vet=off -run='^$$' -bench=IdleMemory -benchtime=1x -timeout=1h ./internal/controller/helmrelease
	go test -vet=off -run='^$$' -bench=Burst -benchtime=1x -timeout=1h ./internal/controller/helmrelease

bench-dependencies: ## Time a release's start after its dependency, and measure a chain's cost, with no sandbox
	go test -vet=off -run='^$$' -bench=DependencyStart -benchtime=15x ./internal/controller/helmrelease
	go test -vet=off -run='^$$' -bench=DependencyChain -benchtime=1x ./internal/controller/helmrelease

bench-drift: ## Count the requests for one touched object, in releases of 200 and of 2,000, with no sandbox
	go test -vet=off -run='^$$' -bench=TouchedObject -benchtime=1x ./internal/controller/helmrelease

bench-preflight: ## Time the pre-flight's share of a 100-object upgrade on the local engine, with no sandbox
	go test -vet=off -run='^$$' -bench=Preflight -benchtime=15x ./internal/controller/helmrelease

bench-window: ## Time a change that has waited for a freeze from the freeze's end, with no sandbox
	go test -vet=off -run='^$$' -bench=EndOfAFreeze -benchtime=15x ./internal/controller/helmrelease
