# docs/contributing/chaos.md explains the variable. Only the command line sets it.
SEED := 1

.PHONY: chaos

chaos: sandbox ## Kill over 200 runs at random moments, and check that every release recovers (SEED=n)
	@go -C test test -vet=off -timeout=30m -count=1 -v ./chaos -args -full -seed="$(SEED)"
