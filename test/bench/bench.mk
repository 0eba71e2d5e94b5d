# docs/performance.md explains the variables. Only the command line sets them.
LOADS :=
ROUNDS :=

.PHONY: bench bench-index

bench: sandbox $(if $(LOADS)$(ENGINES),,bench-index) ## Time HelmReleases from creation to Ready, against the targets
	@go -C test run ./bench $(if $(LOADS),--loads="$(LOADS)") $(if $(ENGINES),--engines="$(ENGINES)") $(if $(ROUNDS),--rounds="$(ROUNDS)")

bench-index: ## Time the reading of large chart indexes
	go test -vet=off -run='^$$' -bench=LargeIndex -benchtime=3x ./internal/source
