# Generated from pipelines/helm-promote.yaml by `make generate`. Do not edit.
apiVersion: argoproj.io/v1alpha1
kind: WorkflowTemplate
metadata:
  name: helm-promote
  labels:
    app.kubernetes.io/part-of: helmrun
    app.kubernetes.io/version: 0.2.0
  annotations:
    workflows.argoproj.io/description: Deploys a chart to staging and tests it, then
      deploys that very digest to production. If the tag moves in between, production
      still gets what staging ran, or nothing. It needs no controller and no CRD,
      and is meant to be copied.
    workflows.argoproj.io/title: Promote a Helm chart from staging to production
spec:
  entrypoint: main
  securityContext:
    runAsUser: 65532
    runAsNonRoot: true
  templates:
  - name: main
    inputs:
      parameters:
      - name: repo
        description: A Helm repository (https://) or a registry (oci://).
      - name: chart
        description: The chart's name.
      - name: version
        description: A version or a range of them, which is resolved once, for staging.
          Empty means the newest.
        default: ""
      - name: release
        description: The release's name in both namespaces. Empty means the chart's.
        default: ""
      - name: staging-namespace
        description: The namespace that gets the chart first.
      - name: production-namespace
        description: The namespace that gets it once staging is ready and its tests
          pass.
      - name: staging-values
        description: Values for staging, as YAML. Whoever can read the run sees them.
        default: ""
      - name: production-values
        description: Values for production, as YAML. Whoever can read the run sees
          them.
        default: ""
      - name: plain-http
        description: If true, a registry is reached without TLS.
        default: "false"
      - name: allow-remote-schemas
        description: If true, a chart's schema may download what its $ref names. Where
          helmrun's policy binds the run, that decides.
        default: "false"
      - name: credentials-secret
        description: The name of a Secret, whose keys are the files of the workspace
          credentials. Credentials for the chart's source, as helm-deploy takes them.
        default: ""
      - name: keys-secret
        description: The name of a Secret, whose keys are the files of the workspace
          keys. Public keys, one of which must have signed the chart.
        default: ""
      - name: production-kubeconfig-secret
        description: The name of a Secret, whose keys are the files of the workspace
          production-kubeconfig. A kubeconfig, if production is another cluster.
        default: ""
    outputs:
      parameters:
      - name: chart-version
        description: The version that was promoted.
        valueFrom:
          parameter: '{{tasks.production.outputs.parameters.chart-version}}'
          default: ""
      - name: chart-digest
        description: The digest that was promoted.
        valueFrom:
          parameter: '{{tasks.production.outputs.parameters.chart-digest}}'
          default: ""
      - name: revision
        description: The number of the release's revision in production.
        valueFrom:
          parameter: '{{tasks.production.outputs.parameters.revision}}'
          default: ""
      - name: chart_ARTIFACT_INPUTS
        description: The chart's URL and digest, for the provenance that Tekton Chains
          records. It is JSON text.
        valueFrom:
          parameter: '{{tasks.production.outputs.parameters.chart_ARTIFACT_INPUTS}}'
          default: ""
    dag:
      tasks:
      - name: staging
        template: staging
        arguments:
          parameters:
          - name: repo
            value: '{{inputs.parameters.repo}}'
          - name: chart
            value: '{{inputs.parameters.chart}}'
          - name: version
            value: '{{inputs.parameters.version}}'
          - name: release
            value: '{{inputs.parameters.release}}'
          - name: namespace
            value: '{{inputs.parameters.staging-namespace}}'
          - name: values
            value: '{{inputs.parameters.staging-values}}'
          - name: plain-http
            value: '{{inputs.parameters.plain-http}}'
          - name: test
            value: "true"
          - name: allow-remote-schemas
            value: '{{inputs.parameters.allow-remote-schemas}}'
          - name: credentials-secret
            value: '{{inputs.parameters.credentials-secret}}'
          - name: keys-secret
            value: '{{inputs.parameters.keys-secret}}'
      - name: production
        template: production
        depends: staging.Succeeded
        arguments:
          parameters:
          - name: repo
            value: '{{inputs.parameters.repo}}'
          - name: chart
            value: '{{inputs.parameters.chart}}'
          - name: version
            value: '{{tasks.staging.outputs.parameters.chart-version}}'
          - name: digest
            value: '{{tasks.staging.outputs.parameters.chart-digest}}'
          - name: release
            value: '{{inputs.parameters.release}}'
          - name: namespace
            value: '{{inputs.parameters.production-namespace}}'
          - name: values
            value: '{{inputs.parameters.production-values}}'
          - name: plain-http
            value: '{{inputs.parameters.plain-http}}'
          - name: allow-remote-schemas
            value: '{{inputs.parameters.allow-remote-schemas}}'
          - name: credentials-secret
            value: '{{inputs.parameters.credentials-secret}}'
          - name: keys-secret
            value: '{{inputs.parameters.keys-secret}}'
          - name: kubeconfig-secret
            value: '{{inputs.parameters.production-kubeconfig-secret}}'
  - name: staging
    metadata:
      labels:
        sidecar.istio.io/inject: "false"
      annotations:
        cluster-autoscaler.kubernetes.io/safe-to-evict: "false"
        helmrun.dev/main-step: status
        karpenter.sh/do-not-disrupt: "true"
        linkerd.io/inject: disabled
    inputs:
      parameters:
      - name: repo
        description: 'Where the chart is: a Helm repository (https://), a registry
          (oci://), or a Git repository (ssh://, git+https://, or a URL that ends
          in .git). Empty means the workspace source.'
        default: ""
      - name: chart
        description: The chart's name. In Git or the workspace source, the path of
          its folder or archive.
      - name: version
        description: A version or a range of them. For Git, a branch, tag or commit.
          Empty means the newest, or Git's default branch.
        default: ""
      - name: digest
        description: The digest that the chart must have, as the result chart-digest
          gives it. A registry is asked for this very digest.
        default: ""
      - name: release
        description: The release's name. Empty means the chart's.
        default: ""
      - name: namespace
        description: The release's namespace. Empty means that of the kubeconfig's
          context, or else the run's own.
        default: ""
      - name: values
        description: Values, as YAML. Whoever can read the run sees them, so put secrets
          in the workspace secret-values. Kubernetes turns $$ into $ here, unless
          the run's ServiceAccount may get its own pod.
        default: ""
      - name: values-files
        description: Values files, one to a line, in the Git repository or else in
          the workspace source. Later files win, and values wins over them all.
        default: ""
      - name: set
        description: Lists for helm's --set, one to a line, such as image.tag=1.2,replicas=3.
          They win over values and secret-values. Kubernetes turns $$ into $ here,
          unless the run's ServiceAccount may get its own pod.
        default: ""
      - name: set-string
        description: As set, but every value is a string.
        default: ""
      - name: plain-http
        description: If true, a registry is reached without TLS.
        default: "false"
      - name: keyless-issuer
        description: A regular expression for the whole OIDC issuer of a keyless cosign
          signature that the chart must have.
        default: ""
      - name: keyless-subject
        description: A regular expression for the whole subject of that signature.
        default: ""
      - name: skip-schema-validation
        description: If true, the values are not checked against the chart's schema.
        default: "false"
      - name: crds
        description: What becomes of the chart's folder crds. With create, missing
          CRDs are made; with update, the others are updated too; with skip, neither.
        default: create
      - name: create-namespace
        description: If true, the namespace is made if it is missing.
        default: "false"
      - name: take-ownership
        description: If true, objects that exist and are not the release's are taken
          over. Otherwise they fail the release.
        default: "false"
      - name: wait
        description: If true, the release fails unless its objects become ready and
          its Jobs complete.
        default: "true"
      - name: timeout
        description: How long each action may take, such as 90s or 10m.
        default: 5m
      - name: test
        description: If true, the chart's tests are run, and a failed test fails the
          release.
        default: "false"
      - name: metric-check
        description: The spec of a MetricCheck, as YAML, without selector and secretRef.
          Once a new revision is ready and tested, it fails if too many readings of
          the Prometheus query are out of range. Give the run a timeout that allows
          for them.
        default: ""
      - name: rollback-on-failure
        description: If true, a failed upgrade is rolled back to the last revision
          that worked.
        default: "true"
      - name: uninstall-on-failure
        description: If true, a failed first install is removed. Otherwise it stays
          to be looked at, and the next run upgrades it.
        default: "false"
      - name: always-upgrade
        description: If true, a revision is made even if the chart and the values
          are those of the last.
        default: "false"
      - name: correct-drift
        description: If true and no revision is due, objects that were edited or deleted
          by hand are restored.
        default: "false"
      - name: max-history
        description: How many revisions are kept, besides older ones that are still
          needed. 0 keeps all.
        default: "10"
      - name: ignore-owner
        description: If true, the release is deployed even if a HelmRelease owns it.
          Otherwise that fails the run.
        default: "false"
      - name: allow-delete
        description: The objects that may be deleted though they hold data, as Kind/name
          with commas between them, or *. Any other such object is kept.
        default: ""
      - name: start-empty
        description: The bound claims that an upgrade may leave behind to start on
          empty ones, as Kind/name with commas between them, or *. They are kept.
          Without it, such an upgrade is refused.
        default: ""
      - name: recreate
        description: The objects that are deleted and created again if an immutable
          field changes, as Kind/name with commas between them, or *. One that holds
          data also needs allow-delete.
        default: ""
      - name: preflight
        description: With warn, the release goes on even if the API server refuses
          a dry run of it. With enforce, the default, it stops before the first write.
        default: ""
      - name: allow-remote-schemas
        description: If true, a chart's schema may download what its $ref names. Where
          helmrun's policy binds the run, that decides.
        default: "false"
      - name: source-volume
        description: The name of one of the Workflow's volumes, to use in place of
          the artifact source.
        default: ""
      - name: secret-values-secret
        description: The name of a Secret, whose keys are the files of the workspace
          secret-values. Values files, as from a Secret, in the order of their names.
          They win over values, and are masked in logs.
        default: ""
      - name: credentials-secret
        description: 'The name of a Secret, whose keys are the files of the workspace
          credentials. Credentials for the chart''s source, as from a Secret: username
          and password, .dockerconfigjson, or identity and known_hosts. Without this
          workspace, the Docker and Git credentials of the ServiceAccount are used.'
        default: ""
      - name: ca-secret
        description: The name of a Secret, whose keys are the files of the workspace
          ca. A private authority for the chart's source in ca.crt, and any client
          certificate in tls.crt and tls.key.
        default: ""
      - name: keys-secret
        description: 'The name of a Secret, whose keys are the files of the workspace
          keys. Public keys, one of which must have signed the chart: cosign''s (*.pub),
          PGP''s, or for a commit SSH''s (*.sshpub). For notation, trustpolicy.json
          and certificates (*.crt, *.pem). It may also hold the trusted_root.json
          of a private Sigstore.'
        default: ""
      - name: kubeconfig-secret
        description: The name of a Secret, whose keys are the files of the workspace
          kubeconfig. A kubeconfig with its credentials embedded, to act in another
          cluster or as someone else.
        default: ""
      - name: metric-credentials-secret
        description: 'The name of a Secret, whose keys are the files of the workspace
          metric-credentials. Credentials for the Prometheus of metric-check, as from
          a Secret: token, or username and password. It may also hold ca.crt, and
          a client certificate in tls.crt and tls.key.'
        default: ""
      artifacts:
      - name: source
        path: /argo/artifacts/source
        optional: true
    outputs:
      parameters:
      - name: revision
        description: The number of the Helm release's revision, if there is one.
        valueFrom:
          path: /argo/results/status.revision
          default: ""
      - name: chart-version
        description: The chart's version, if it is known.
        valueFrom:
          path: /argo/results/status.chart-version
          default: ""
      - name: chart-digest
        description: The chart's digest, if it is known.
        valueFrom:
          path: /argo/results/status.chart-digest
          default: ""
      - name: changed
        description: Whether the run changed the release, as true or false.
        valueFrom:
          path: /argo/results/status.changed
          default: ""
      - name: action
        description: What the run did, as install, upgrade, adopt, correct-drift,
          test, check-metrics, rollback, uninstall or none.
        valueFrom:
          path: /argo/results/status.action
          default: ""
      - name: chart_ARTIFACT_INPUTS
        description: The chart's URL and digest, for the provenance that Tekton Chains
          records. It is JSON text.
        valueFrom:
          path: /argo/results/status.chart_ARTIFACT_INPUTS
          default: ""
    volumes:
    - name: work
      emptyDir:
        medium: Memory
    - name: tmp
      emptyDir: {}
    - name: argo-artifacts
      emptyDir: {}
    - name: argo-results
      emptyDir: {}
    containerSet:
      volumeMounts:
      - name: argo-artifacts
        mountPath: /argo/artifacts
      - name: '{{=inputs.parameters[''source-volume''] == '''' ? ''argo-artifacts''
          : inputs.parameters[''source-volume'']}}'
        readOnly: true
        mountPath: /argo/volumes/source
      - name: argo-results
        mountPath: /argo/results
      - name: tmp
        mountPath: /tmp
      - name: work
        mountPath: /helmrun/work
      containers:
      - name: fetch
        image: registry.invalid/helmrun-steps:placeholder
        command:
        - /usr/local/bin/fetch
        args:
        - --purpose=deploy
        - --repo={{=replace(inputs.parameters.repo, '$', '$$')}}
        - --chart={{=replace(inputs.parameters.chart, '$', '$$')}}
        - --version={{=replace(inputs.parameters.version, '$', '$$')}}
        - --digest={{=replace(inputs.parameters.digest, '$', '$$')}}
        - --release={{=replace(inputs.parameters.release, '$', '$$')}}
        - --namespace={{=replace(inputs.parameters.namespace, '$', '$$')}}
        - --values={{=replace(inputs.parameters.values, '$', '$$')}}
        - --values-files={{=replace(inputs.parameters['values-files'], '$', '$$')}}
        - --set={{=replace(inputs.parameters.set, '$', '$$')}}
        - --set-string={{=replace(inputs.parameters['set-string'], '$', '$$')}}
        - --plain-http={{=replace(inputs.parameters['plain-http'], '$', '$$')}}
        - --keyless-issuer={{=replace(inputs.parameters['keyless-issuer'], '$', '$$')}}
        - --keyless-subject={{=replace(inputs.parameters['keyless-subject'], '$',
          '$$')}}
        - --skip-schema-validation={{=replace(inputs.parameters['skip-schema-validation'],
          '$', '$$')}}
        - --allow-remote-schemas={{=replace(inputs.parameters['allow-remote-schemas'],
          '$', '$$')}}
        - --crds={{=replace(inputs.parameters.crds, '$', '$$')}}
        - --create-namespace={{=replace(inputs.parameters['create-namespace'], '$',
          '$$')}}
        - --take-ownership={{=replace(inputs.parameters['take-ownership'], '$', '$$')}}
        - --wait={{=replace(inputs.parameters.wait, '$', '$$')}}
        - --timeout={{=replace(inputs.parameters.timeout, '$', '$$')}}
        - --test={{=replace(inputs.parameters.test, '$', '$$')}}
        - --rollback-on-failure={{=replace(inputs.parameters['rollback-on-failure'],
          '$', '$$')}}
        - --uninstall-on-failure={{=replace(inputs.parameters['uninstall-on-failure'],
          '$', '$$')}}
        - --always-upgrade={{=replace(inputs.parameters['always-upgrade'], '$', '$$')}}
        - --correct-drift={{=replace(inputs.parameters['correct-drift'], '$', '$$')}}
        - --max-history={{=replace(inputs.parameters['max-history'], '$', '$$')}}
        - --helm-flags=
        - --source-dir=/workspace/source
        - '--secret-values-dir={{=(inputs.parameters[''secret-values-secret''] ==
          '''' ? '''' : ''/workspace/secret-values'')}}'
        - '--credentials-dir={{=(inputs.parameters[''credentials-secret''] == ''''
          ? '''' : ''/workspace/credentials'')}}'
        - '--ca-dir={{=(inputs.parameters[''ca-secret''] == '''' ? '''' : ''/workspace/ca'')}}'
        - '--keys-dir={{=(inputs.parameters[''keys-secret''] == '''' ? '''' : ''/workspace/keys'')}}'
        - '--kubeconfig-dir={{=(inputs.parameters[''kubeconfig-secret''] == '''' ?
          '''' : ''/workspace/kubeconfig'')}}'
        - --ignore-owner={{=replace(inputs.parameters['ignore-owner'], '$', '$$')}}
        - --allow-delete={{=replace(inputs.parameters['allow-delete'], '$', '$$')}}
        - --start-empty={{=replace(inputs.parameters['start-empty'], '$', '$$')}}
        - --recreate={{=replace(inputs.parameters.recreate, '$', '$$')}}
        - --preflight={{=replace(inputs.parameters.preflight, '$', '$$')}}
        - --metric-check={{=replace(inputs.parameters['metric-check'], '$', '$$')}}
        - '--metric-credentials-dir={{=(inputs.parameters[''metric-credentials-secret'']
          == '''' ? '''' : ''/workspace/metric-credentials'')}}'
        - --work-dir=/helmrun/work
        - --defer-failure=true
        resources:
          requests:
            cpu: 5m
            memory: 16Mi
        volumeMounts:
        - name: '{{=inputs.parameters[''source-volume''] == '''' ? ''argo-artifacts''
            : inputs.parameters[''source-volume'']}}'
          readOnly: true
          mountPath: /workspace/source
          subPath: '{{=inputs.parameters[''source-volume''] == '''' ? ''source'' :
            ''''}}'
        - name: workspace-secret-values
          readOnly: true
          mountPath: /workspace/secret-values
        - name: workspace-credentials
          readOnly: true
          mountPath: /workspace/credentials
        - name: workspace-ca
          readOnly: true
          mountPath: /workspace/ca
        - name: workspace-keys
          readOnly: true
          mountPath: /workspace/keys
        - name: workspace-kubeconfig
          readOnly: true
          mountPath: /workspace/kubeconfig
        - name: workspace-metric-credentials
          readOnly: true
          mountPath: /workspace/metric-credentials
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
        resources:
          requests:
            cpu: 5m
            memory: 16Mi
        volumeMounts:
        - name: '{{=inputs.parameters[''source-volume''] == '''' ? ''argo-artifacts''
            : inputs.parameters[''source-volume'']}}'
          readOnly: true
          mountPath: /workspace/source
          subPath: '{{=inputs.parameters[''source-volume''] == '''' ? ''source'' :
            ''''}}'
        - name: workspace-secret-values
          readOnly: true
          mountPath: /workspace/secret-values
        - name: workspace-credentials
          readOnly: true
          mountPath: /workspace/credentials
        - name: workspace-ca
          readOnly: true
          mountPath: /workspace/ca
        - name: workspace-keys
          readOnly: true
          mountPath: /workspace/keys
        - name: workspace-kubeconfig
          readOnly: true
          mountPath: /workspace/kubeconfig
        - name: workspace-metric-credentials
          readOnly: true
          mountPath: /workspace/metric-credentials
        securityContext:
          capabilities:
            drop:
            - ALL
          runAsNonRoot: true
          readOnlyRootFilesystem: true
          allowPrivilegeEscalation: false
          seccompProfile:
            type: RuntimeDefault
        dependencies:
        - fetch
      - name: install
        image: registry.invalid/helmrun-steps:placeholder
        command:
        - /usr/local/bin/install
        args:
        - --work-dir=/helmrun/work
        - --defer-failure=true
        resources:
          requests:
            cpu: 5m
            memory: 16Mi
        volumeMounts:
        - name: '{{=inputs.parameters[''source-volume''] == '''' ? ''argo-artifacts''
            : inputs.parameters[''source-volume'']}}'
          readOnly: true
          mountPath: /workspace/source
          subPath: '{{=inputs.parameters[''source-volume''] == '''' ? ''source'' :
            ''''}}'
        - name: workspace-secret-values
          readOnly: true
          mountPath: /workspace/secret-values
        - name: workspace-credentials
          readOnly: true
          mountPath: /workspace/credentials
        - name: workspace-ca
          readOnly: true
          mountPath: /workspace/ca
        - name: workspace-keys
          readOnly: true
          mountPath: /workspace/keys
        - name: workspace-kubeconfig
          readOnly: true
          mountPath: /workspace/kubeconfig
        - name: workspace-metric-credentials
          readOnly: true
          mountPath: /workspace/metric-credentials
        securityContext:
          capabilities:
            drop:
            - ALL
          runAsNonRoot: true
          readOnlyRootFilesystem: true
          allowPrivilegeEscalation: false
          seccompProfile:
            type: RuntimeDefault
        dependencies:
        - render
      - name: health
        image: registry.invalid/helmrun-steps:placeholder
        command:
        - /usr/local/bin/health
        args:
        - --work-dir=/helmrun/work
        - --defer-failure=true
        resources:
          requests:
            cpu: 5m
            memory: 16Mi
        volumeMounts:
        - name: '{{=inputs.parameters[''source-volume''] == '''' ? ''argo-artifacts''
            : inputs.parameters[''source-volume'']}}'
          readOnly: true
          mountPath: /workspace/source
          subPath: '{{=inputs.parameters[''source-volume''] == '''' ? ''source'' :
            ''''}}'
        - name: workspace-secret-values
          readOnly: true
          mountPath: /workspace/secret-values
        - name: workspace-credentials
          readOnly: true
          mountPath: /workspace/credentials
        - name: workspace-ca
          readOnly: true
          mountPath: /workspace/ca
        - name: workspace-keys
          readOnly: true
          mountPath: /workspace/keys
        - name: workspace-kubeconfig
          readOnly: true
          mountPath: /workspace/kubeconfig
        - name: workspace-metric-credentials
          readOnly: true
          mountPath: /workspace/metric-credentials
        securityContext:
          capabilities:
            drop:
            - ALL
          runAsNonRoot: true
          readOnlyRootFilesystem: true
          allowPrivilegeEscalation: false
          seccompProfile:
            type: RuntimeDefault
        dependencies:
        - install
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
        resources:
          requests:
            cpu: 5m
            memory: 16Mi
        volumeMounts:
        - name: '{{=inputs.parameters[''source-volume''] == '''' ? ''argo-artifacts''
            : inputs.parameters[''source-volume'']}}'
          readOnly: true
          mountPath: /workspace/source
          subPath: '{{=inputs.parameters[''source-volume''] == '''' ? ''source'' :
            ''''}}'
        - name: workspace-secret-values
          readOnly: true
          mountPath: /workspace/secret-values
        - name: workspace-credentials
          readOnly: true
          mountPath: /workspace/credentials
        - name: workspace-ca
          readOnly: true
          mountPath: /workspace/ca
        - name: workspace-keys
          readOnly: true
          mountPath: /workspace/keys
        - name: workspace-kubeconfig
          readOnly: true
          mountPath: /workspace/kubeconfig
        - name: workspace-metric-credentials
          readOnly: true
          mountPath: /workspace/metric-credentials
        securityContext:
          capabilities:
            drop:
            - ALL
          runAsNonRoot: true
          readOnlyRootFilesystem: true
          allowPrivilegeEscalation: false
          seccompProfile:
            type: RuntimeDefault
        dependencies:
        - health
      - name: main
        image: registry.invalid/helmrun-steps:placeholder
        command:
        - /usr/local/bin/status
        args:
        - --work-dir=/helmrun/work
        - --result=revision=/argo/results/status.revision
        - --result=chart-version=/argo/results/status.chart-version
        - --result=chart-digest=/argo/results/status.chart-digest
        - --result=changed=/argo/results/status.changed
        - --result=action=/argo/results/status.action
        - --result=chart_ARTIFACT_INPUTS=/argo/results/status.chart_ARTIFACT_INPUTS
        resources:
          requests:
            cpu: 5m
            memory: 16Mi
        volumeMounts:
        - name: '{{=inputs.parameters[''source-volume''] == '''' ? ''argo-artifacts''
            : inputs.parameters[''source-volume'']}}'
          readOnly: true
          mountPath: /workspace/source
          subPath: '{{=inputs.parameters[''source-volume''] == '''' ? ''source'' :
            ''''}}'
        - name: workspace-secret-values
          readOnly: true
          mountPath: /workspace/secret-values
        - name: workspace-credentials
          readOnly: true
          mountPath: /workspace/credentials
        - name: workspace-ca
          readOnly: true
          mountPath: /workspace/ca
        - name: workspace-keys
          readOnly: true
          mountPath: /workspace/keys
        - name: workspace-kubeconfig
          readOnly: true
          mountPath: /workspace/kubeconfig
        - name: workspace-metric-credentials
          readOnly: true
          mountPath: /workspace/metric-credentials
        securityContext:
          capabilities:
            drop:
            - ALL
          runAsNonRoot: true
          readOnlyRootFilesystem: true
          allowPrivilegeEscalation: false
          seccompProfile:
            type: RuntimeDefault
        dependencies:
        - rollback
    podSpecPatch: |
      nodeSelector: {kubernetes.io/os: linux}
      initContainers:
      - name: init
        securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}, seccompProfile: {type: RuntimeDefault} }
      containers:
      - name: wait
        securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}, seccompProfile: {type: RuntimeDefault} }
      volumes:
      - name: workspace-secret-values
        projected:
          sources: {{=toJson(inputs.parameters['secret-values-secret'] == '' ? [] : [{secret: {name: inputs.parameters['secret-values-secret']} }])}}
      - name: workspace-credentials
        projected:
          sources: {{=toJson(inputs.parameters['credentials-secret'] == '' ? [] : [{secret: {name: inputs.parameters['credentials-secret']} }])}}
      - name: workspace-ca
        projected:
          sources: {{=toJson(inputs.parameters['ca-secret'] == '' ? [] : [{secret: {name: inputs.parameters['ca-secret']} }])}}
      - name: workspace-keys
        projected:
          sources: {{=toJson(inputs.parameters['keys-secret'] == '' ? [] : [{secret: {name: inputs.parameters['keys-secret']} }])}}
      - name: workspace-kubeconfig
        projected:
          sources: {{=toJson(inputs.parameters['kubeconfig-secret'] == '' ? [] : [{secret: {name: inputs.parameters['kubeconfig-secret']} }])}}
      - name: workspace-metric-credentials
        projected:
          sources: {{=toJson(inputs.parameters['metric-credentials-secret'] == '' ? [] : [{secret: {name: inputs.parameters['metric-credentials-secret']} }])}}
  - name: production
    metadata:
      labels:
        sidecar.istio.io/inject: "false"
      annotations:
        cluster-autoscaler.kubernetes.io/safe-to-evict: "false"
        helmrun.dev/main-step: status
        karpenter.sh/do-not-disrupt: "true"
        linkerd.io/inject: disabled
    inputs:
      parameters:
      - name: repo
        description: 'Where the chart is: a Helm repository (https://), a registry
          (oci://), or a Git repository (ssh://, git+https://, or a URL that ends
          in .git). Empty means the workspace source.'
        default: ""
      - name: chart
        description: The chart's name. In Git or the workspace source, the path of
          its folder or archive.
      - name: version
        description: A version or a range of them. For Git, a branch, tag or commit.
          Empty means the newest, or Git's default branch.
        default: ""
      - name: digest
        description: The digest that the chart must have, as the result chart-digest
          gives it. A registry is asked for this very digest.
        default: ""
      - name: release
        description: The release's name. Empty means the chart's.
        default: ""
      - name: namespace
        description: The release's namespace. Empty means that of the kubeconfig's
          context, or else the run's own.
        default: ""
      - name: values
        description: Values, as YAML. Whoever can read the run sees them, so put secrets
          in the workspace secret-values. Kubernetes turns $$ into $ here, unless
          the run's ServiceAccount may get its own pod.
        default: ""
      - name: values-files
        description: Values files, one to a line, in the Git repository or else in
          the workspace source. Later files win, and values wins over them all.
        default: ""
      - name: set
        description: Lists for helm's --set, one to a line, such as image.tag=1.2,replicas=3.
          They win over values and secret-values. Kubernetes turns $$ into $ here,
          unless the run's ServiceAccount may get its own pod.
        default: ""
      - name: set-string
        description: As set, but every value is a string.
        default: ""
      - name: plain-http
        description: If true, a registry is reached without TLS.
        default: "false"
      - name: keyless-issuer
        description: A regular expression for the whole OIDC issuer of a keyless cosign
          signature that the chart must have.
        default: ""
      - name: keyless-subject
        description: A regular expression for the whole subject of that signature.
        default: ""
      - name: skip-schema-validation
        description: If true, the values are not checked against the chart's schema.
        default: "false"
      - name: crds
        description: What becomes of the chart's folder crds. With create, missing
          CRDs are made; with update, the others are updated too; with skip, neither.
        default: create
      - name: create-namespace
        description: If true, the namespace is made if it is missing.
        default: "false"
      - name: take-ownership
        description: If true, objects that exist and are not the release's are taken
          over. Otherwise they fail the release.
        default: "false"
      - name: wait
        description: If true, the release fails unless its objects become ready and
          its Jobs complete.
        default: "true"
      - name: timeout
        description: How long each action may take, such as 90s or 10m.
        default: 5m
      - name: test
        description: If true, the chart's tests are run, and a failed test fails the
          release.
        default: "false"
      - name: metric-check
        description: The spec of a MetricCheck, as YAML, without selector and secretRef.
          Once a new revision is ready and tested, it fails if too many readings of
          the Prometheus query are out of range. Give the run a timeout that allows
          for them.
        default: ""
      - name: rollback-on-failure
        description: If true, a failed upgrade is rolled back to the last revision
          that worked.
        default: "true"
      - name: uninstall-on-failure
        description: If true, a failed first install is removed. Otherwise it stays
          to be looked at, and the next run upgrades it.
        default: "false"
      - name: always-upgrade
        description: If true, a revision is made even if the chart and the values
          are those of the last.
        default: "false"
      - name: correct-drift
        description: If true and no revision is due, objects that were edited or deleted
          by hand are restored.
        default: "false"
      - name: max-history
        description: How many revisions are kept, besides older ones that are still
          needed. 0 keeps all.
        default: "10"
      - name: ignore-owner
        description: If true, the release is deployed even if a HelmRelease owns it.
          Otherwise that fails the run.
        default: "false"
      - name: allow-delete
        description: The objects that may be deleted though they hold data, as Kind/name
          with commas between them, or *. Any other such object is kept.
        default: ""
      - name: start-empty
        description: The bound claims that an upgrade may leave behind to start on
          empty ones, as Kind/name with commas between them, or *. They are kept.
          Without it, such an upgrade is refused.
        default: ""
      - name: recreate
        description: The objects that are deleted and created again if an immutable
          field changes, as Kind/name with commas between them, or *. One that holds
          data also needs allow-delete.
        default: ""
      - name: preflight
        description: With warn, the release goes on even if the API server refuses
          a dry run of it. With enforce, the default, it stops before the first write.
        default: ""
      - name: allow-remote-schemas
        description: If true, a chart's schema may download what its $ref names. Where
          helmrun's policy binds the run, that decides.
        default: "false"
      - name: source-volume
        description: The name of one of the Workflow's volumes, to use in place of
          the artifact source.
        default: ""
      - name: secret-values-secret
        description: The name of a Secret, whose keys are the files of the workspace
          secret-values. Values files, as from a Secret, in the order of their names.
          They win over values, and are masked in logs.
        default: ""
      - name: credentials-secret
        description: 'The name of a Secret, whose keys are the files of the workspace
          credentials. Credentials for the chart''s source, as from a Secret: username
          and password, .dockerconfigjson, or identity and known_hosts. Without this
          workspace, the Docker and Git credentials of the ServiceAccount are used.'
        default: ""
      - name: ca-secret
        description: The name of a Secret, whose keys are the files of the workspace
          ca. A private authority for the chart's source in ca.crt, and any client
          certificate in tls.crt and tls.key.
        default: ""
      - name: keys-secret
        description: 'The name of a Secret, whose keys are the files of the workspace
          keys. Public keys, one of which must have signed the chart: cosign''s (*.pub),
          PGP''s, or for a commit SSH''s (*.sshpub). For notation, trustpolicy.json
          and certificates (*.crt, *.pem). It may also hold the trusted_root.json
          of a private Sigstore.'
        default: ""
      - name: kubeconfig-secret
        description: The name of a Secret, whose keys are the files of the workspace
          kubeconfig. A kubeconfig with its credentials embedded, to act in another
          cluster or as someone else.
        default: ""
      - name: metric-credentials-secret
        description: 'The name of a Secret, whose keys are the files of the workspace
          metric-credentials. Credentials for the Prometheus of metric-check, as from
          a Secret: token, or username and password. It may also hold ca.crt, and
          a client certificate in tls.crt and tls.key.'
        default: ""
      artifacts:
      - name: source
        path: /argo/artifacts/source
        optional: true
    outputs:
      parameters:
      - name: revision
        description: The number of the Helm release's revision, if there is one.
        valueFrom:
          path: /argo/results/status.revision
          default: ""
      - name: chart-version
        description: The chart's version, if it is known.
        valueFrom:
          path: /argo/results/status.chart-version
          default: ""
      - name: chart-digest
        description: The chart's digest, if it is known.
        valueFrom:
          path: /argo/results/status.chart-digest
          default: ""
      - name: changed
        description: Whether the run changed the release, as true or false.
        valueFrom:
          path: /argo/results/status.changed
          default: ""
      - name: action
        description: What the run did, as install, upgrade, adopt, correct-drift,
          test, check-metrics, rollback, uninstall or none.
        valueFrom:
          path: /argo/results/status.action
          default: ""
      - name: chart_ARTIFACT_INPUTS
        description: The chart's URL and digest, for the provenance that Tekton Chains
          records. It is JSON text.
        valueFrom:
          path: /argo/results/status.chart_ARTIFACT_INPUTS
          default: ""
    volumes:
    - name: work
      emptyDir:
        medium: Memory
    - name: tmp
      emptyDir: {}
    - name: argo-artifacts
      emptyDir: {}
    - name: argo-results
      emptyDir: {}
    containerSet:
      volumeMounts:
      - name: argo-artifacts
        mountPath: /argo/artifacts
      - name: '{{=inputs.parameters[''source-volume''] == '''' ? ''argo-artifacts''
          : inputs.parameters[''source-volume'']}}'
        readOnly: true
        mountPath: /argo/volumes/source
      - name: argo-results
        mountPath: /argo/results
      - name: tmp
        mountPath: /tmp
      - name: work
        mountPath: /helmrun/work
      containers:
      - name: fetch
        image: registry.invalid/helmrun-steps:placeholder
        command:
        - /usr/local/bin/fetch
        args:
        - --purpose=deploy
        - --repo={{=replace(inputs.parameters.repo, '$', '$$')}}
        - --chart={{=replace(inputs.parameters.chart, '$', '$$')}}
        - --version={{=replace(inputs.parameters.version, '$', '$$')}}
        - --digest={{=replace(inputs.parameters.digest, '$', '$$')}}
        - --release={{=replace(inputs.parameters.release, '$', '$$')}}
        - --namespace={{=replace(inputs.parameters.namespace, '$', '$$')}}
        - --values={{=replace(inputs.parameters.values, '$', '$$')}}
        - --values-files={{=replace(inputs.parameters['values-files'], '$', '$$')}}
        - --set={{=replace(inputs.parameters.set, '$', '$$')}}
        - --set-string={{=replace(inputs.parameters['set-string'], '$', '$$')}}
        - --plain-http={{=replace(inputs.parameters['plain-http'], '$', '$$')}}
        - --keyless-issuer={{=replace(inputs.parameters['keyless-issuer'], '$', '$$')}}
        - --keyless-subject={{=replace(inputs.parameters['keyless-subject'], '$',
          '$$')}}
        - --skip-schema-validation={{=replace(inputs.parameters['skip-schema-validation'],
          '$', '$$')}}
        - --allow-remote-schemas={{=replace(inputs.parameters['allow-remote-schemas'],
          '$', '$$')}}
        - --crds={{=replace(inputs.parameters.crds, '$', '$$')}}
        - --create-namespace={{=replace(inputs.parameters['create-namespace'], '$',
          '$$')}}
        - --take-ownership={{=replace(inputs.parameters['take-ownership'], '$', '$$')}}
        - --wait={{=replace(inputs.parameters.wait, '$', '$$')}}
        - --timeout={{=replace(inputs.parameters.timeout, '$', '$$')}}
        - --test={{=replace(inputs.parameters.test, '$', '$$')}}
        - --rollback-on-failure={{=replace(inputs.parameters['rollback-on-failure'],
          '$', '$$')}}
        - --uninstall-on-failure={{=replace(inputs.parameters['uninstall-on-failure'],
          '$', '$$')}}
        - --always-upgrade={{=replace(inputs.parameters['always-upgrade'], '$', '$$')}}
        - --correct-drift={{=replace(inputs.parameters['correct-drift'], '$', '$$')}}
        - --max-history={{=replace(inputs.parameters['max-history'], '$', '$$')}}
        - --helm-flags=
        - --source-dir=/workspace/source
        - '--secret-values-dir={{=(inputs.parameters[''secret-values-secret''] ==
          '''' ? '''' : ''/workspace/secret-values'')}}'
        - '--credentials-dir={{=(inputs.parameters[''credentials-secret''] == ''''
          ? '''' : ''/workspace/credentials'')}}'
        - '--ca-dir={{=(inputs.parameters[''ca-secret''] == '''' ? '''' : ''/workspace/ca'')}}'
        - '--keys-dir={{=(inputs.parameters[''keys-secret''] == '''' ? '''' : ''/workspace/keys'')}}'
        - '--kubeconfig-dir={{=(inputs.parameters[''kubeconfig-secret''] == '''' ?
          '''' : ''/workspace/kubeconfig'')}}'
        - --ignore-owner={{=replace(inputs.parameters['ignore-owner'], '$', '$$')}}
        - --allow-delete={{=replace(inputs.parameters['allow-delete'], '$', '$$')}}
        - --start-empty={{=replace(inputs.parameters['start-empty'], '$', '$$')}}
        - --recreate={{=replace(inputs.parameters.recreate, '$', '$$')}}
        - --preflight={{=replace(inputs.parameters.preflight, '$', '$$')}}
        - --metric-check={{=replace(inputs.parameters['metric-check'], '$', '$$')}}
        - '--metric-credentials-dir={{=(inputs.parameters[''metric-credentials-secret'']
          == '''' ? '''' : ''/workspace/metric-credentials'')}}'
        - --work-dir=/helmrun/work
        - --defer-failure=true
        resources:
          requests:
            cpu: 5m
            memory: 16Mi
        volumeMounts:
        - name: '{{=inputs.parameters[''source-volume''] == '''' ? ''argo-artifacts''
            : inputs.parameters[''source-volume'']}}'
          readOnly: true
          mountPath: /workspace/source
          subPath: '{{=inputs.parameters[''source-volume''] == '''' ? ''source'' :
            ''''}}'
        - name: workspace-secret-values
          readOnly: true
          mountPath: /workspace/secret-values
        - name: workspace-credentials
          readOnly: true
          mountPath: /workspace/credentials
        - name: workspace-ca
          readOnly: true
          mountPath: /workspace/ca
        - name: workspace-keys
          readOnly: true
          mountPath: /workspace/keys
        - name: workspace-kubeconfig
          readOnly: true
          mountPath: /workspace/kubeconfig
        - name: workspace-metric-credentials
          readOnly: true
          mountPath: /workspace/metric-credentials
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
        resources:
          requests:
            cpu: 5m
            memory: 16Mi
        volumeMounts:
        - name: '{{=inputs.parameters[''source-volume''] == '''' ? ''argo-artifacts''
            : inputs.parameters[''source-volume'']}}'
          readOnly: true
          mountPath: /workspace/source
          subPath: '{{=inputs.parameters[''source-volume''] == '''' ? ''source'' :
            ''''}}'
        - name: workspace-secret-values
          readOnly: true
          mountPath: /workspace/secret-values
        - name: workspace-credentials
          readOnly: true
          mountPath: /workspace/credentials
        - name: workspace-ca
          readOnly: true
          mountPath: /workspace/ca
        - name: workspace-keys
          readOnly: true
          mountPath: /workspace/keys
        - name: workspace-kubeconfig
          readOnly: true
          mountPath: /workspace/kubeconfig
        - name: workspace-metric-credentials
          readOnly: true
          mountPath: /workspace/metric-credentials
        securityContext:
          capabilities:
            drop:
            - ALL
          runAsNonRoot: true
          readOnlyRootFilesystem: true
          allowPrivilegeEscalation: false
          seccompProfile:
            type: RuntimeDefault
        dependencies:
        - fetch
      - name: install
        image: registry.invalid/helmrun-steps:placeholder
        command:
        - /usr/local/bin/install
        args:
        - --work-dir=/helmrun/work
        - --defer-failure=true
        resources:
          requests:
            cpu: 5m
            memory: 16Mi
        volumeMounts:
        - name: '{{=inputs.parameters[''source-volume''] == '''' ? ''argo-artifacts''
            : inputs.parameters[''source-volume'']}}'
          readOnly: true
          mountPath: /workspace/source
          subPath: '{{=inputs.parameters[''source-volume''] == '''' ? ''source'' :
            ''''}}'
        - name: workspace-secret-values
          readOnly: true
          mountPath: /workspace/secret-values
        - name: workspace-credentials
          readOnly: true
          mountPath: /workspace/credentials
        - name: workspace-ca
          readOnly: true
          mountPath: /workspace/ca
        - name: workspace-keys
          readOnly: true
          mountPath: /workspace/keys
        - name: workspace-kubeconfig
          readOnly: true
          mountPath: /workspace/kubeconfig
        - name: workspace-metric-credentials
          readOnly: true
          mountPath: /workspace/metric-credentials
        securityContext:
          capabilities:
            drop:
            - ALL
          runAsNonRoot: true
          readOnlyRootFilesystem: true
          allowPrivilegeEscalation: false
          seccompProfile:
            type: RuntimeDefault
        dependencies:
        - render
      - name: health
        image: registry.invalid/helmrun-steps:placeholder
        command:
        - /usr/local/bin/health
        args:
        - --work-dir=/helmrun/work
        - --defer-failure=true
        resources:
          requests:
            cpu: 5m
            memory: 16Mi
        volumeMounts:
        - name: '{{=inputs.parameters[''source-volume''] == '''' ? ''argo-artifacts''
            : inputs.parameters[''source-volume'']}}'
          readOnly: true
          mountPath: /workspace/source
          subPath: '{{=inputs.parameters[''source-volume''] == '''' ? ''source'' :
            ''''}}'
        - name: workspace-secret-values
          readOnly: true
          mountPath: /workspace/secret-values
        - name: workspace-credentials
          readOnly: true
          mountPath: /workspace/credentials
        - name: workspace-ca
          readOnly: true
          mountPath: /workspace/ca
        - name: workspace-keys
          readOnly: true
          mountPath: /workspace/keys
        - name: workspace-kubeconfig
          readOnly: true
          mountPath: /workspace/kubeconfig
        - name: workspace-metric-credentials
          readOnly: true
          mountPath: /workspace/metric-credentials
        securityContext:
          capabilities:
            drop:
            - ALL
          runAsNonRoot: true
          readOnlyRootFilesystem: true
          allowPrivilegeEscalation: false
          seccompProfile:
            type: RuntimeDefault
        dependencies:
        - install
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
        resources:
          requests:
            cpu: 5m
            memory: 16Mi
        volumeMounts:
        - name: '{{=inputs.parameters[''source-volume''] == '''' ? ''argo-artifacts''
            : inputs.parameters[''source-volume'']}}'
          readOnly: true
          mountPath: /workspace/source
          subPath: '{{=inputs.parameters[''source-volume''] == '''' ? ''source'' :
            ''''}}'
        - name: workspace-secret-values
          readOnly: true
          mountPath: /workspace/secret-values
        - name: workspace-credentials
          readOnly: true
          mountPath: /workspace/credentials
        - name: workspace-ca
          readOnly: true
          mountPath: /workspace/ca
        - name: workspace-keys
          readOnly: true
          mountPath: /workspace/keys
        - name: workspace-kubeconfig
          readOnly: true
          mountPath: /workspace/kubeconfig
        - name: workspace-metric-credentials
          readOnly: true
          mountPath: /workspace/metric-credentials
        securityContext:
          capabilities:
            drop:
            - ALL
          runAsNonRoot: true
          readOnlyRootFilesystem: true
          allowPrivilegeEscalation: false
          seccompProfile:
            type: RuntimeDefault
        dependencies:
        - health
      - name: main
        image: registry.invalid/helmrun-steps:placeholder
        command:
        - /usr/local/bin/status
        args:
        - --work-dir=/helmrun/work
        - --result=revision=/argo/results/status.revision
        - --result=chart-version=/argo/results/status.chart-version
        - --result=chart-digest=/argo/results/status.chart-digest
        - --result=changed=/argo/results/status.changed
        - --result=action=/argo/results/status.action
        - --result=chart_ARTIFACT_INPUTS=/argo/results/status.chart_ARTIFACT_INPUTS
        resources:
          requests:
            cpu: 5m
            memory: 16Mi
        volumeMounts:
        - name: '{{=inputs.parameters[''source-volume''] == '''' ? ''argo-artifacts''
            : inputs.parameters[''source-volume'']}}'
          readOnly: true
          mountPath: /workspace/source
          subPath: '{{=inputs.parameters[''source-volume''] == '''' ? ''source'' :
            ''''}}'
        - name: workspace-secret-values
          readOnly: true
          mountPath: /workspace/secret-values
        - name: workspace-credentials
          readOnly: true
          mountPath: /workspace/credentials
        - name: workspace-ca
          readOnly: true
          mountPath: /workspace/ca
        - name: workspace-keys
          readOnly: true
          mountPath: /workspace/keys
        - name: workspace-kubeconfig
          readOnly: true
          mountPath: /workspace/kubeconfig
        - name: workspace-metric-credentials
          readOnly: true
          mountPath: /workspace/metric-credentials
        securityContext:
          capabilities:
            drop:
            - ALL
          runAsNonRoot: true
          readOnlyRootFilesystem: true
          allowPrivilegeEscalation: false
          seccompProfile:
            type: RuntimeDefault
        dependencies:
        - rollback
    podSpecPatch: |
      nodeSelector: {kubernetes.io/os: linux}
      initContainers:
      - name: init
        securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}, seccompProfile: {type: RuntimeDefault} }
      containers:
      - name: wait
        securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}, seccompProfile: {type: RuntimeDefault} }
      volumes:
      - name: workspace-secret-values
        projected:
          sources: {{=toJson(inputs.parameters['secret-values-secret'] == '' ? [] : [{secret: {name: inputs.parameters['secret-values-secret']} }])}}
      - name: workspace-credentials
        projected:
          sources: {{=toJson(inputs.parameters['credentials-secret'] == '' ? [] : [{secret: {name: inputs.parameters['credentials-secret']} }])}}
      - name: workspace-ca
        projected:
          sources: {{=toJson(inputs.parameters['ca-secret'] == '' ? [] : [{secret: {name: inputs.parameters['ca-secret']} }])}}
      - name: workspace-keys
        projected:
          sources: {{=toJson(inputs.parameters['keys-secret'] == '' ? [] : [{secret: {name: inputs.parameters['keys-secret']} }])}}
      - name: workspace-kubeconfig
        projected:
          sources: {{=toJson(inputs.parameters['kubeconfig-secret'] == '' ? [] : [{secret: {name: inputs.parameters['kubeconfig-secret']} }])}}
      - name: workspace-metric-credentials
        projected:
          sources: {{=toJson(inputs.parameters['metric-credentials-secret'] == '' ? [] : [{secret: {name: inputs.parameters['metric-credentials-secret']} }])}}
