# docs/contributing/chaos.md explains the variables. Only the command line sets them.
SEED := 1
FAULTS := 350

.PHONY: chaos

chaos: sandbox ## Kill runs and cause outages at random, and check that every release recovers (FAULTS=n SEED=n)
	@go -C test test -vet=off -timeout=3h -count=1 -v ./chaos -args -faults="$(FAULTS)" -seed="$(SEED)"
