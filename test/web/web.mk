.PHONY: bench-ui

bench-ui: ## Time the web page's list of 1,000 and 5,000 releases in Chromium, with no sandbox
	go -C test test -vet=off -timeout=30m -run='^$$' -bench=Page -benchtime=1x ./web
