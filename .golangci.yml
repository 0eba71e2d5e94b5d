version: "2"

run:
  allow-serial-runners: true

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - errorlint
    - gocritic
    - lll
    - misspell
    - nilerr
    - nolintlint
    - revive
    - unconvert
    - unparam
    - usestdlibvars
  settings:
    # Imports point only down this list: cli, ui, install, controller, run, gitops, helm, release, source, kube, platform.
    depguard:
      rules:
        product:
          files: ["**/internal/**", "**/cmd/**", "**/steps/**", "!**/internal/testing/**", "!**/test/**", "!$test"]
          deny:
            - {pkg: github.com/helmrun/helmrun/internal/testing, desc: only tests and hack/ import it}
            - {pkg: github.com/helmrun/helmrun/hack, desc: it is build tooling}
        # A move to another Helm then touches one folder.
        helm-sdk:
          files:
            - "**/internal/**"
            - "**/cmd/**"
            - "**/steps/**"
            - "**/api/**"
            - "!**/internal/helm/**"
            - "!**/internal/source/**"
            - "!**/internal/testing/**"
            - "!**/test/**"
            - "!$test"
          deny:
            - {pkg: helm.sh/helm, desc: only internal/helm imports Helm's SDK}
        helm-sdk-in-source:
          files: ["**/internal/source/**", "!$test"]
          list-mode: lax
          allow:
            - helm.sh/helm/v3/pkg/chart$
            - helm.sh/helm/v3/pkg/chart/loader$
            - helm.sh/helm/v3/pkg/ignore$
          deny:
            - {pkg: helm.sh/helm, desc: source needs only what makes a chart of bytes; the rest is for internal/helm}
        ui:
          files: ["**/internal/ui/**", "!$test"]
          deny:
            - &cli {pkg: github.com/helmrun/helmrun/internal/cli, desc: it is a higher layer}
        install:
          files: ["**/internal/install/**", "!$test"]
          deny:
            - &ui {pkg: github.com/helmrun/helmrun/internal/ui, desc: it is a higher layer}
            - *cli
        controller:
          files: ["**/internal/controller/**", "!$test"]
          deny:
            - &install {pkg: github.com/helmrun/helmrun/internal/install, desc: it is a higher layer}
            - *cli
            - *ui
        run:
          files: ["**/internal/run/**", "!$test"]
          deny:
            - &controller {pkg: github.com/helmrun/helmrun/internal/controller, desc: it is a higher layer}
            - *cli
            - *ui
            - *install
        gitops:
          files: ["**/internal/gitops/**", "!$test"]
          deny:
            - &run {pkg: github.com/helmrun/helmrun/internal/run, desc: it is a higher layer}
            - *cli
            - *ui
            - *install
            - *controller
        helm:
          files: ["**/internal/helm/**", "!$test"]
          deny:
            - &gitops {pkg: github.com/helmrun/helmrun/internal/gitops, desc: it is a higher layer}
            - *cli
            - *ui
            - *install
            - *controller
            - *run
        release:
          files: ["**/internal/release/**", "!$test"]
          deny:
            - &helm {pkg: github.com/helmrun/helmrun/internal/helm, desc: it is a higher layer}
            - *cli
            - *ui
            - *install
            - *controller
            - *run
            - *gitops
        source:
          files: ["**/internal/source/**", "!$test"]
          deny:
            - &release {pkg: github.com/helmrun/helmrun/internal/release, desc: it is a higher layer}
            - *cli
            - *ui
            - *install
            - *controller
            - *run
            - *gitops
            - *helm
        kube:
          files: ["**/internal/kube/**", "!$test"]
          deny:
            - &source {pkg: github.com/helmrun/helmrun/internal/source, desc: it is a higher layer}
            - *cli
            - *ui
            - *install
            - *controller
            - *run
            - *gitops
            - *helm
            - *release
        platform:
          files: ["**/internal/platform/**", "!$test"]
          deny:
            - &kube {pkg: github.com/helmrun/helmrun/internal/kube, desc: it is a higher layer}
            - *cli
            - *ui
            - *install
            - *controller
            - *run
            - *gitops
            - *helm
            - *release
            - *source
    lll:
      line-length: 120
      tab-width: 4
    nolintlint:
      require-explanation: true
      require-specific: true
  exclusions:
    presets:
      # Unchecked Close, Flush, Remove and Fprint.
      - std-error-handling
    rules:
      # A marker for controller-gen must be on one line.
      - {linters: [lll], source: '^\s*// \+kubebuilder'}

formatters:
  enable:
    - gofmt
    - goimports
  settings:
    goimports:
      local-prefixes:
        - github.com/helmrun/helmrun

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
