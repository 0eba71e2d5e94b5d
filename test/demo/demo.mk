# examples/README.md explains the variables. Only the command line sets them.
BARE :=
KEEP :=

.PHONY: demo demo-ui screenshot

demo: ## Install and upgrade an example on real Tekton (BARE=1: on a bare API server, which needs no root)
	@echo "Setting up. The first time, that takes some minutes of downloads and builds."
	@go build -o bin/ ./cmd/helmrun
	@$(if $(filter 1,$(BARE)),,$(SANDBOX) up --optional)
	@go -C test run ./demo $(if $(filter 1,$(BARE)),--bare) $(if $(filter 1,$(KEEP)),--keep)

demo-ui: sandbox ## Fill the sandbox with a release in each interesting state, and serve the web page
	@go -C test run ./demo/ui

screenshot: sandbox ## Take the README's picture of the web page again, which needs Chromium
	@go -C test run ./demo/ui --screenshot="$(CURDIR)/docs/ui.png"
