# Generated from pipelines/helm-promote.yaml by `make generate`. Do not edit.
kind: Pipeline
apiVersion: tekton.dev/v1
metadata:
  name: helm-promote
  labels:
    app.kubernetes.io/part-of: helmrun
    app.kubernetes.io/version: 0.2.0
    sidecar.istio.io/inject: "false"
  annotations:
    artifacthub.io/category: integration-delivery
    artifacthub.io/license: Apache-2.0
    cluster-autoscaler.kubernetes.io/safe-to-evict: "false"
    karpenter.sh/do-not-disrupt: "true"
    linkerd.io/inject: disabled
    tekton.dev/categories: Deployment
    tekton.dev/displayName: Promote a Helm chart from staging to production
    tekton.dev/pipelines.minVersion: 1.9.0
    tekton.dev/platforms: linux/amd64,linux/arm64
    tekton.dev/tags: helm,deploy,gitops
spec:
  description: Deploys a chart to staging and tests it, then deploys that very digest
    to production. If the tag moves in between, production still gets what staging
    ran, or nothing. It needs no controller and no CRD, and is meant to be copied.
  tasks:
  - name: staging
    taskSpec:
      params:
      - name: repo
        type: string
        default: ""
      - name: chart
        type: string
      - name: version
        type: string
        default: ""
      - name: digest
        type: string
        default: ""
      - name: release
        type: string
        default: ""
      - name: namespace
        type: string
        default: ""
      - name: values
        type: string
        default: ""
      - name: values-files
        type: string
        default: ""
      - name: set
        type: string
        default: ""
      - name: set-string
        type: string
        default: ""
      - name: plain-http
        type: string
        default: "false"
      - name: keyless-issuer
        type: string
        default: ""
      - name: keyless-subject
        type: string
        default: ""
      - name: skip-schema-validation
        type: string
        default: "false"
      - name: crds
        type: string
        default: create
      - name: create-namespace
        type: string
        default: "false"
      - name: take-ownership
        type: string
        default: "false"
      - name: wait
        type: string
        default: "true"
      - name: timeout
        type: string
        default: 5m
      - name: test
        type: string
        default: "false"
      - name: metric-check
        type: string
        default: ""
      - name: rollback-on-failure
        type: string
        default: "true"
      - name: uninstall-on-failure
        type: string
        default: "false"
      - name: always-upgrade
        type: string
        default: "false"
      - name: correct-drift
        type: string
        default: "false"
      - name: max-history
        type: string
        default: "10"
      - name: ignore-owner
        type: string
        default: "false"
      - name: allow-delete
        type: string
        default: ""
      - name: start-empty
        type: string
        default: ""
      - name: recreate
        type: string
        default: ""
      - name: preflight
        type: string
        default: ""
      - name: allow-remote-schemas
        type: string
        default: "false"
      steps:
      - name: fetch
        image: registry.invalid/helmrun-steps:placeholder
        command:
        - /usr/local/bin/fetch
        args:
        - --purpose=deploy
        - --repo=$(params.repo)
        - --chart=$(params.chart)
        - --version=$(params.version)
        - --digest=$(params.digest)
        - --release=$(params.release)
        - --namespace=$(params.namespace)
        - --values=$(params.values)
        - --values-files=$(params.values-files)
        - --set=$(params.set)
        - --set-string=$(params.set-string)
        - --plain-http=$(params.plain-http)
        - --keyless-issuer=$(params.keyless-issuer)
        - --keyless-subject=$(params.keyless-subject)
        - --skip-schema-validation=$(params.skip-schema-validation)
        - --allow-remote-schemas=$(params.allow-remote-schemas)
        - --crds=$(params.crds)
        - --create-namespace=$(params.create-namespace)
        - --take-ownership=$(params.take-ownership)
        - --wait=$(params.wait)
        - --timeout=$(params.timeout)
        - --test=$(params.test)
        - --rollback-on-failure=$(params.rollback-on-failure)
        - --uninstall-on-failure=$(params.uninstall-on-failure)
        - --always-upgrade=$(params.always-upgrade)
        - --correct-drift=$(params.correct-drift)
        - --max-history=$(params.max-history)
        - --helm-flags=
        - --source-dir=$(workspaces.source.path)
        - --secret-values-dir=$(workspaces.secret-values.path)
        - --credentials-dir=$(workspaces.credentials.path)
        - --ca-dir=$(workspaces.ca.path)
        - --keys-dir=$(workspaces.keys.path)
        - --kubeconfig-dir=$(workspaces.kubeconfig.path)
        - --ignore-owner=$(params.ignore-owner)
        - --allow-delete=$(params.allow-delete)
        - --start-empty=$(params.start-empty)
        - --recreate=$(params.recreate)
        - --preflight=$(params.preflight)
        - --metric-check=$(params.metric-check)
        - --metric-credentials-dir=$(workspaces.metric-credentials.path)
        - --work-dir=/helmrun/work
        - --defer-failure=true
        volumeMounts:
        - name: tmp
          mountPath: /tmp
        securityContext:
          capabilities:
            drop:
            - ALL
          runAsNonRoot: true
          readOnlyRootFilesystem: true
          allowPrivilegeEscalation: false
          seccompProfile:
            type: RuntimeDefault
      - name: render
        image: registry.invalid/helmrun-steps:placeholder
        command:
        - /usr/local/bin/render
        args:
        - --work-dir=/helmrun/work
        - --defer-failure=true
        volumeMounts:
        - name: tmp
          mountPath: /tmp
        securityContext:
          capabilities:
            drop:
            - ALL
          runAsNonRoot: true
          readOnlyRootFilesystem: true
          allowPrivilegeEscalation: false
          seccompProfile:
            type: RuntimeDefault
      - name: install
        image: registry.invalid/helmrun-steps:placeholder
        command:
        - /usr/local/bin/install
        args:
        - --work-dir=/helmrun/work
        - --defer-failure=true
        volumeMounts:
        - name: tmp
          mountPath: /tmp
        securityContext:
          capabilities:
            drop:
            - ALL
          runAsNonRoot: true
          readOnlyRootFilesystem: true
          allowPrivilegeEscalation: false
          seccompProfile:
            type: RuntimeDefault
      - name: health
        image: registry.invalid/helmrun-steps:placeholder
        command:
        - /usr/local/bin/health
        args:
        - --work-dir=/helmrun/work
        - --defer-failure=true
        volumeMounts:
        - name: tmp
          mountPath: /tmp
        securityContext:
          capabilities:
            drop:
            - ALL
          runAsNonRoot: true
          readOnlyRootFilesystem: true
          allowPrivilegeEscalation: false
          seccompProfile:
            type: RuntimeDefault
      - name: rollback
        image: registry.invalid/helmrun-steps:placeholder
        command:
        - /usr/local/bin/rollback
        args:
        - --helmrelease=
        - --revision=
        - --run=
        - --release=
        - --namespace=
        - --timeout=
        - --kubeconfig-dir=
        - --allow-delete=
        - --work-dir=/helmrun/work
        - --defer-failure=true
        volumeMounts:
        - name: tmp
          mountPath: /tmp
        securityContext:
          capabilities:
            drop:
            - ALL
          runAsNonRoot: true
          readOnlyRootFilesystem: true
          allowPrivilegeEscalation: false
          seccompProfile:
            type: RuntimeDefault
      - name: status
        image: registry.invalid/helmrun-steps:placeholder
        command:
        - /usr/local/bin/status
        args:
        - --work-dir=/helmrun/work
        - --result=revision=$(step.results.revision.path)
        - --result=chart-version=$(step.results.chart-version.path)
        - --result=chart-digest=$(step.results.chart-digest.path)
        - --result=changed=$(step.results.changed.path)
        - --result=action=$(step.results.action.path)
        - --result=chart_ARTIFACT_INPUTS=$(step.results.chart_ARTIFACT_INPUTS.path)
        volumeMounts:
        - name: tmp
          mountPath: /tmp
        securityContext:
          capabilities:
            drop:
            - ALL
          runAsNonRoot: true
          readOnlyRootFilesystem: true
          allowPrivilegeEscalation: false
          seccompProfile:
            type: RuntimeDefault
        results:
        - name: revision
          type: string
        - name: chart-version
          type: string
        - name: chart-digest
          type: string
        - name: changed
          type: string
        - name: action
          type: string
        - name: chart_ARTIFACT_INPUTS
          type: object
          properties:
            digest:
              type: string
            uri:
              type: string
      volumes:
      - name: work
        emptyDir:
          medium: Memory
      - name: tmp
        emptyDir: {}
      stepTemplate:
        computeResources:
          requests:
            cpu: 5m
            memory: 16Mi
        volumeMounts:
        - name: work
          mountPath: /helmrun/work
      workspaces:
      - name: source
        description: A chart, or values files.
        readOnly: true
        optional: true
      - name: secret-values
        description: Values files, as from a Secret, in the order of their names.
          They win over values, and are masked in logs.
        readOnly: true
        optional: true
      - name: credentials
        description: 'Credentials for the chart''s source, as from a Secret: username
          and password, .dockerconfigjson, or identity and known_hosts. Without this
          workspace, the Docker and Git credentials of the ServiceAccount are used.'
        readOnly: true
        optional: true
      - name: ca
        description: A private authority for the chart's source in ca.crt, and any
          client certificate in tls.crt and tls.key.
        readOnly: true
        optional: true
      - name: keys
        description: 'Public keys, one of which must have signed the chart: cosign''s
          (*.pub), PGP''s, or for a commit SSH''s (*.sshpub). For notation, trustpolicy.json
          and certificates (*.crt, *.pem). It may also hold the trusted_root.json
          of a private Sigstore.'
        readOnly: true
        optional: true
      - name: kubeconfig
        description: A kubeconfig with its credentials embedded, to act in another
          cluster or as someone else.
        readOnly: true
        optional: true
      - name: metric-credentials
        description: 'Credentials for the Prometheus of metric-check, as from a Secret:
          token, or username and password. It may also hold ca.crt, and a client certificate
          in tls.crt and tls.key.'
        readOnly: true
        optional: true
      results:
      - name: revision
        type: string
        value: $(steps.status.results.revision)
      - name: chart-version
        type: string
        value: $(steps.status.results.chart-version)
      - name: chart-digest
        type: string
        value: $(steps.status.results.chart-digest)
      - name: changed
        type: string
        value: $(steps.status.results.changed)
      - name: action
        type: string
        value: $(steps.status.results.action)
      - name: chart_ARTIFACT_INPUTS
        type: object
        properties:
          digest:
            type: string
          uri:
            type: string
        value: $(steps.status.results.chart_ARTIFACT_INPUTS)
    params:
    - name: repo
      value: $(params.repo)
    - name: chart
      value: $(params.chart)
    - name: version
      value: $(params.version)
    - name: release
      value: $(params.release)
    - name: namespace
      value: $(params.staging-namespace)
    - name: values
      value: $(params.staging-values)
    - name: plain-http
      value: $(params.plain-http)
    - name: test
      value: "true"
    - name: allow-remote-schemas
      value: $(params.allow-remote-schemas)
    workspaces:
    - name: credentials
      workspace: credentials
    - name: keys
      workspace: keys
    timeout: 0s
  - name: production
    taskSpec:
      params:
      - name: repo
        type: string
        default: ""
      - name: chart
        type: string
      - name: version
        type: string
        default: ""
      - name: digest
        type: string
        default: ""
      - name: release
        type: string
        default: ""
      - name: namespace
        type: string
        default: ""
      - name: values
        type: string
        default: ""
      - name: values-files
        type: string
        default: ""
      - name: set
        type: string
        default: ""
      - name: set-string
        type: string
        default: ""
      - name: plain-http
        type: string
        default: "false"
      - name: keyless-issuer
        type: string
        default: ""
      - name: keyless-subject
        type: string
        default: ""
      - name: skip-schema-validation
        type: string
        default: "false"
      - name: crds
        type: string
        default: create
      - name: create-namespace
        type: string
        default: "false"
      - name: take-ownership
        type: string
        default: "false"
      - name: wait
        type: string
        default: "true"
      - name: timeout
        type: string
        default: 5m
      - name: test
        type: string
        default: "false"
      - name: metric-check
        type: string
        default: ""
      - name: rollback-on-failure
        type: string
        default: "true"
      - name: uninstall-on-failure
        type: string
        default: "false"
      - name: always-upgrade
        type: string
        default: "false"
      - name: correct-drift
        type: string
        default: "false"
      - name: max-history
        type: string
        default: "10"
      - name: ignore-owner
        type: string
        default: "false"
      - name: allow-delete
        type: string
        default: ""
      - name: start-empty
        type: string
        default: ""
      - name: recreate
        type: string
        default: ""
      - name: preflight
        type: string
        default: ""
      - name: allow-remote-schemas
        type: string
        default: "false"
      steps:
      - name: fetch
        image: registry.invalid/helmrun-steps:placeholder
        command:
        - /usr/local/bin/fetch
        args:
        - --purpose=deploy
        - --repo=$(params.repo)
        - --chart=$(params.chart)
        - --version=$(params.version)
        - --digest=$(params.digest)
        - --release=$(params.release)
        - --namespace=$(params.namespace)
        - --values=$(params.values)
        - --values-files=$(params.values-files)
        - --set=$(params.set)
        - --set-string=$(params.set-string)
        - --plain-http=$(params.plain-http)
        - --keyless-issuer=$(params.keyless-issuer)
        - --keyless-subject=$(params.keyless-subject)
        - --skip-schema-validation=$(params.skip-schema-validation)
        - --allow-remote-schemas=$(params.allow-remote-schemas)
        - --crds=$(params.crds)
        - --create-namespace=$(params.create-namespace)
        - --take-ownership=$(params.take-ownership)
        - --wait=$(params.wait)
        - --timeout=$(params.timeout)
        - --test=$(params.test)
        - --rollback-on-failure=$(params.rollback-on-failure)
        - --uninstall-on-failure=$(params.uninstall-on-failure)
        - --always-upgrade=$(params.always-upgrade)
        - --correct-drift=$(params.correct-drift)
        - --max-history=$(params.max-history)
        - --helm-flags=
        - --source-dir=$(workspaces.source.path)
        - --secret-values-dir=$(workspaces.secret-values.path)
        - --credentials-dir=$(workspaces.credentials.path)
        - --ca-dir=$(workspaces.ca.path)
        - --keys-dir=$(workspaces.keys.path)
        - --kubeconfig-dir=$(workspaces.kubeconfig.path)
        - --ignore-owner=$(params.ignore-owner)
        - --allow-delete=$(params.allow-delete)
        - --start-empty=$(params.start-empty)
        - --recreate=$(params.recreate)
        - --preflight=$(params.preflight)
        - --metric-check=$(params.metric-check)
        - --metric-credentials-dir=$(workspaces.metric-credentials.path)
        - --work-dir=/helmrun/work
        - --defer-failure=true
        volumeMounts:
        - name: tmp
          mountPath: /tmp
        securityContext:
          capabilities:
            drop:
            - ALL
          runAsNonRoot: true
          readOnlyRootFilesystem: true
          allowPrivilegeEscalation: false
          seccompProfile:
            type: RuntimeDefault
      - name: render
        image: registry.invalid/helmrun-steps:placeholder
        command:
        - /usr/local/bin/render
        args:
        - --work-dir=/helmrun/work
        - --defer-failure=true
        volumeMounts:
        - name: tmp
          mountPath: /tmp
        securityContext:
          capabilities:
            drop:
            - ALL
          runAsNonRoot: true
          readOnlyRootFilesystem: true
          allowPrivilegeEscalation: false
          seccompProfile:
            type: RuntimeDefault
      - name: install
        image: registry.invalid/helmrun-steps:placeholder
        command:
        - /usr/local/bin/install
        args:
        - --work-dir=/helmrun/work
        - --defer-failure=true
        volumeMounts:
        - name: tmp
          mountPath: /tmp
        securityContext:
          capabilities:
            drop:
            - ALL
          runAsNonRoot: true
          readOnlyRootFilesystem: true
          allowPrivilegeEscalation: false
          seccompProfile:
            type: RuntimeDefault
      - name: health
        image: registry.invalid/helmrun-steps:placeholder
        command:
        - /usr/local/bin/health
        args:
        - --work-dir=/helmrun/work
        - --defer-failure=true
        volumeMounts:
        - name: tmp
          mountPath: /tmp
        securityContext:
          capabilities:
            drop:
            - ALL
          runAsNonRoot: true
          readOnlyRootFilesystem: true
          allowPrivilegeEscalation: false
          seccompProfile:
            type: RuntimeDefault
      - name: rollback
        image: registry.invalid/helmrun-steps:placeholder
        command:
        - /usr/local/bin/rollback
        args:
        - --helmrelease=
        - --revision=
        - --run=
        - --release=
        - --namespace=
        - --timeout=
        - --kubeconfig-dir=
        - --allow-delete=
        - --work-dir=/helmrun/work
        - --defer-failure=true
        volumeMounts:
        - name: tmp
          mountPath: /tmp
        securityContext:
          capabilities:
            drop:
            - ALL
          runAsNonRoot: true
          readOnlyRootFilesystem: true
          allowPrivilegeEscalation: false
          seccompProfile:
            type: RuntimeDefault
      - name: status
        image: registry.invalid/helmrun-steps:placeholder
        command:
        - /usr/local/bin/status
        args:
        - --work-dir=/helmrun/work
        - --result=revision=$(step.results.revision.path)
        - --result=chart-version=$(step.results.chart-version.path)
        - --result=chart-digest=$(step.results.chart-digest.path)
        - --result=changed=$(step.results.changed.path)
        - --result=action=$(step.results.action.path)
        - --result=chart_ARTIFACT_INPUTS=$(step.results.chart_ARTIFACT_INPUTS.path)
        volumeMounts:
        - name: tmp
          mountPath: /tmp
        securityContext:
          capabilities:
            drop:
            - ALL
          runAsNonRoot: true
          readOnlyRootFilesystem: true
          allowPrivilegeEscalation: false
          seccompProfile:
            type: RuntimeDefault
        results:
        - name: revision
          type: string
        - name: chart-version
          type: string
        - name: chart-digest
          type: string
        - name: changed
          type: string
        - name: action
          type: string
        - name: chart_ARTIFACT_INPUTS
          type: object
          properties:
            digest:
              type: string
            uri:
              type: string
      volumes:
      - name: work
        emptyDir:
          medium: Memory
      - name: tmp
        emptyDir: {}
      stepTemplate:
        computeResources:
          requests:
            cpu: 5m
            memory: 16Mi
        volumeMounts:
        - name: work
          mountPath: /helmrun/work
      workspaces:
      - name: source
        description: A chart, or values files.
        readOnly: true
        optional: true
      - name: secret-values
        description: Values files, as from a Secret, in the order of their names.
          They win over values, and are masked in logs.
        readOnly: true
        optional: true
      - name: credentials
        description: 'Credentials for the chart''s source, as from a Secret: username
          and password, .dockerconfigjson, or identity and known_hosts. Without this
          workspace, the Docker and Git credentials of the ServiceAccount are used.'
        readOnly: true
        optional: true
      - name: ca
        description: A private authority for the chart's source in ca.crt, and any
          client certificate in tls.crt and tls.key.
        readOnly: true
        optional: true
      - name: keys
        description: 'Public keys, one of which must have signed the chart: cosign''s
          (*.pub), PGP''s, or for a commit SSH''s (*.sshpub). For notation, trustpolicy.json
          and certificates (*.crt, *.pem). It may also hold the trusted_root.json
          of a private Sigstore.'
        readOnly: true
        optional: true
      - name: kubeconfig
        description: A kubeconfig with its credentials embedded, to act in another
          cluster or as someone else.
        readOnly: true
        optional: true
      - name: metric-credentials
        description: 'Credentials for the Prometheus of metric-check, as from a Secret:
          token, or username and password. It may also hold ca.crt, and a client certificate
          in tls.crt and tls.key.'
        readOnly: true
        optional: true
      results:
      - name: revision
        type: string
        value: $(steps.status.results.revision)
      - name: chart-version
        type: string
        value: $(steps.status.results.chart-version)
      - name: chart-digest
        type: string
        value: $(steps.status.results.chart-digest)
      - name: changed
        type: string
        value: $(steps.status.results.changed)
      - name: action
        type: string
        value: $(steps.status.results.action)
      - name: chart_ARTIFACT_INPUTS
        type: object
        properties:
          digest:
            type: string
          uri:
            type: string
        value: $(steps.status.results.chart_ARTIFACT_INPUTS)
    params:
    - name: repo
      value: $(params.repo)
    - name: chart
      value: $(params.chart)
    - name: version
      value: $(tasks.staging.results.chart-version)
    - name: digest
      value: $(tasks.staging.results.chart-digest)
    - name: release
      value: $(params.release)
    - name: namespace
      value: $(params.production-namespace)
    - name: values
      value: $(params.production-values)
    - name: plain-http
      value: $(params.plain-http)
    - name: allow-remote-schemas
      value: $(params.allow-remote-schemas)
    workspaces:
    - name: credentials
      workspace: credentials
    - name: keys
      workspace: keys
    - name: kubeconfig
      workspace: production-kubeconfig
    timeout: 0s
  params:
  - name: repo
    type: string
    description: A Helm repository (https://) or a registry (oci://).
  - name: chart
    type: string
    description: The chart's name.
  - name: version
    type: string
    description: A version or a range of them, which is resolved once, for staging.
      Empty means the newest.
    default: ""
  - name: release
    type: string
    description: The release's name in both namespaces. Empty means the chart's.
    default: ""
  - name: staging-namespace
    type: string
    description: The namespace that gets the chart first.
  - name: production-namespace
    type: string
    description: The namespace that gets it once staging is ready and its tests pass.
  - name: staging-values
    type: string
    description: Values for staging, as YAML. Whoever can read the run sees them.
    default: ""
  - name: production-values
    type: string
    description: Values for production, as YAML. Whoever can read the run sees them.
    default: ""
  - name: plain-http
    type: string
    description: If true, a registry is reached without TLS.
    default: "false"
  - name: allow-remote-schemas
    type: string
    description: If true, a chart's schema may download what its $ref names. Where
      helmrun's policy binds the run, that decides.
    default: "false"
  workspaces:
  - name: credentials
    description: Credentials for the chart's source, as helm-deploy takes them.
    optional: true
  - name: keys
    description: Public keys, one of which must have signed the chart.
    optional: true
  - name: production-kubeconfig
    description: A kubeconfig, if production is another cluster.
    optional: true
  results:
  - name: chart-version
    type: string
    description: The version that was promoted.
    value: $(tasks.production.results.chart-version)
  - name: chart-digest
    type: string
    description: The digest that was promoted.
    value: $(tasks.production.results.chart-digest)
  - name: revision
    type: string
    description: The number of the release's revision in production.
    value: $(tasks.production.results.revision)
  - name: chart_ARTIFACT_INPUTS
    type: object
    description: The chart's URL and digest, for the provenance that Tekton Chains
      records.
    value: $(tasks.production.results.chart_ARTIFACT_INPUTS[*])
