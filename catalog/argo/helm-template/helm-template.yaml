# Generated from tasks/helm-template.yaml by `make generate`. Do not edit.
apiVersion: argoproj.io/v1alpha1
kind: WorkflowTemplate
metadata:
  name: helm-template
  labels:
    app.kubernetes.io/part-of: helmrun
    app.kubernetes.io/version: 0.2.0
  annotations:
    workflows.argoproj.io/description: Renders a chart into one file, as helm template
      does. It needs no permissions in the cluster, and lookup finds nothing.
    workflows.argoproj.io/title: Render a Helm chart to a file
spec:
  entrypoint: main
  securityContext:
    runAsUser: 65532
    runAsNonRoot: true
  templates:
  - name: main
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
        description: The release's namespace. Empty means the run's own.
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
      - name: kube-version
        description: The version of Kubernetes that templates see, such as 1.34.0.
          Empty means Helm's default.
        default: ""
      - name: api-versions
        description: Further APIs that templates see, one to a line, such as monitoring.coreos.com/v1.
        default: ""
      - name: include-crds
        description: If true, the chart's folder crds comes first in the output.
        default: "false"
      - name: skip-tests
        description: If true, the chart's tests are left out.
        default: "false"
      - name: file
        description: The manifest's path in the workspace output.
        default: manifest.yaml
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
      - name: output-volume
        description: The name of one of the Workflow's volumes, to use in place of
          the artifact output.
        default: ""
      artifacts:
      - name: source
        path: /argo/artifacts/source
        optional: true
      - name: output
        path: /argo/artifacts/output
        optional: true
    outputs:
      parameters:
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
      - name: '{{=inputs.parameters[''output-volume''] == '''' ? ''argo-artifacts''
          : inputs.parameters[''output-volume'']}}'
        readOnly: true
        mountPath: /argo/volumes/output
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
        - --purpose=template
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
        - --crds=create
        - --create-namespace=false
        - --take-ownership=false
        - --wait=true
        - --timeout=5m
        - --test=false
        - --rollback-on-failure=true
        - --uninstall-on-failure=false
        - --always-upgrade=false
        - --correct-drift=false
        - --max-history=10
        - --helm-flags=
        - --source-dir=/workspace/source
        - '--secret-values-dir={{=(inputs.parameters[''secret-values-secret''] ==
          '''' ? '''' : ''/workspace/secret-values'')}}'
        - '--credentials-dir={{=(inputs.parameters[''credentials-secret''] == ''''
          ? '''' : ''/workspace/credentials'')}}'
        - '--ca-dir={{=(inputs.parameters[''ca-secret''] == '''' ? '''' : ''/workspace/ca'')}}'
        - '--keys-dir={{=(inputs.parameters[''keys-secret''] == '''' ? '''' : ''/workspace/keys'')}}'
        - --kubeconfig-dir=
        - --ignore-owner=false
        - --allow-delete=
        - --start-empty=
        - --recreate=
        - --preflight=
        - --metric-check=
        - --metric-credentials-dir=
        - --work-dir=/helmrun/work
        - --defer-failure=true
        resources:
          requests:
            cpu: 5m
            memory: 24Mi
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
        - name: '{{=inputs.parameters[''output-volume''] == '''' ? ''argo-artifacts''
            : inputs.parameters[''output-volume'']}}'
          mountPath: /workspace/output
          subPath: '{{=inputs.parameters[''output-volume''] == '''' ? ''output'' :
            ''''}}'
        securityContext:
          capabilities:
            drop:
            - ALL
          runAsNonRoot: true
          readOnlyRootFilesystem: true
          allowPrivilegeEscalation: false
          seccompProfile:
            type: RuntimeDefault
      - name: template
        image: registry.invalid/helmrun-steps:placeholder
        command:
        - /usr/local/bin/render
        args:
        - --as=template
        - --output-dir=/workspace/output
        - --kube-version={{=replace(inputs.parameters['kube-version'], '$', '$$')}}
        - --api-versions={{=replace(inputs.parameters['api-versions'], '$', '$$')}}
        - --include-crds={{=replace(inputs.parameters['include-crds'], '$', '$$')}}
        - --skip-tests={{=replace(inputs.parameters['skip-tests'], '$', '$$')}}
        - --file={{=replace(inputs.parameters.file, '$', '$$')}}
        - --work-dir=/helmrun/work
        - --defer-failure=true
        resources:
          requests:
            cpu: 5m
            memory: 24Mi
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
        - name: '{{=inputs.parameters[''output-volume''] == '''' ? ''argo-artifacts''
            : inputs.parameters[''output-volume'']}}'
          mountPath: /workspace/output
          subPath: '{{=inputs.parameters[''output-volume''] == '''' ? ''output'' :
            ''''}}'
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
            memory: 24Mi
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
        - name: '{{=inputs.parameters[''output-volume''] == '''' ? ''argo-artifacts''
            : inputs.parameters[''output-volume'']}}'
          mountPath: /workspace/output
          subPath: '{{=inputs.parameters[''output-volume''] == '''' ? ''output'' :
            ''''}}'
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
        - template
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
