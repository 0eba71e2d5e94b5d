# docs/contributing/corpus.md explains the variables. Only the command line sets them.
CHARTS :=
HELM :=

.PHONY: corpus

# The program is built apart so that it runs here, where a relative CHARTS was meant.
corpus: sandbox ## Install each chart under CHARTS through a PipelineRun, compare with the Helm CLI, and check drift
	@go -C test build -o ../bin/test/ ./corpus
	@bin/test/corpus --charts="$(CHARTS)" --helm="$(HELM)"
