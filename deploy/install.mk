# Generating, building and installing what goes into a cluster. docs/reference/installation.md explains the variables.

# Only the command line sets these: the same names in the environment often mean something else.
ARCH :=
VALUES :=
KEY :=
VERSION :=
PLATFORMS :=
DIST := dist
PAGES :=

CRD_DIR := deploy/helmrun/flux-crds
OWN_CRD_DIR := deploy/helmrun/own-crds
DEEPCOPY_DIR := api/v1alpha1
CRD_PACKAGES := github.com/fluxcd/helm-controller/api/v2 github.com/fluxcd/source-controller/api/v1

.PHONY: generate generate-crds generate-catalog generate-docs images bundles dist publish install

generate: generate-crds generate-catalog generate-docs ## Regenerate the CRDs, catalog/ and the reference in docs/

# The tool is the test module's, but it runs here, to read the API versions that the product is built with.
generate-crds:
	generator=$$(go -C test tool -n controller-gen) && \
		"$$generator" crd $(CRD_PACKAGES:%=paths=%) output:crd:dir="$(CRD_DIR)" && \
		"$$generator" object crd paths=./api/... output:crd:dir="$(OWN_CRD_DIR)" output:object:dir="$(DEEPCOPY_DIR)"

generate-catalog:
	go run ./hack/gen/catalog

generate-docs: ## Regenerate the reference in docs/ (PAGES="helmrun values": only those, which is quicker)
	go run -ldflags='-s -w' ./hack/gen/docs $(PAGES)
	$(if $(PAGES),,go test -vet=off ./internal/release/validate -run TestCompatibilityTable -update)

images: ## Build the images, and push them if REGISTRY is set
	@go run ./images/build --registry="$(REGISTRY)" --arch="$(ARCH)"

bundles: ## Push the catalog to REGISTRY as Tekton bundles, signed if KEY names a cosign key
	@go run ./hack/release/bundles --registry="$(REGISTRY)" --key="$(KEY)" --arch="$(ARCH)"

# Neither a workspace nor a REGISTRY in the environment may change a release's bytes, or where it is pushed.
BUILD_DIST = GOWORK=off go run ./hack/release/dist --out="$(DIST)" --version="$(VERSION)" --platforms="$(PLATFORMS)" \
	--registry="$(if $(filter command,$(origin REGISTRY)),$(REGISTRY))"

dist: ## Build a release into dist/: archives, images, the chart, manifests, an SBOM and checksums (VERSION, PLATFORMS)
	@$(BUILD_DIST)

publish: ## Build dist/ for REGISTRY, and push its images, chart and bundles, signed if KEY names a cosign key
	@$(BUILD_DIST) --publish --key="$(KEY)"

install: ## Push the images to REGISTRY and install helmrun into the current cluster
	@go run ./hack/install --registry="$(REGISTRY)" --engines="$(ENGINES)" --values="$(VALUES)" --arch="$(ARCH)"
