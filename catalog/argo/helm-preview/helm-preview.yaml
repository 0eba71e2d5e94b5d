# Generated from pipelines/helm-preview.yaml by `make generate`. Do not edit.
apiVersion: argoproj.io/v1alpha1
kind: WorkflowTemplate
metadata:
  name: helm-preview
  labels:
    app.kubernetes.io/part-of: helmrun
    app.kubernetes.io/version: 0.2.0
  annotations:
    workflows.argoproj.io/description: Clones a change to a Flux repository, and shows
      what it does to the objects of the HelmReleases there. It uses no cluster and
      no credentials. It fails on an error, and not on a change.
    workflows.argoproj.io/title: Preview a change to a Flux repository
spec:
  entrypoint: main
  securityContext:
    runAsUser: 65532
    runAsNonRoot: true
  templates:
  - name: main
    inputs:
      parameters:
      - name: url
        description: The URL of the Git repository, over HTTPS or HTTP. It is read
          with no credentials.
      - name: revision
        description: The change, as a branch, a tag, a full ref such as refs/pull/7/head,
          or a commit's 40 hex digits.
      - name: base
        description: What the change is to be merged into, in the same forms. HEAD
          is the default branch.
        default: HEAD
      - name: path
        description: The folder to start from, such as clusters/production.
        default: .
      - name: format
        description: The format of the log, as text, markdown or json.
        default: text
      - name: selector
        description: A label selector for the HelmReleases to compare. Empty means
          all.
        default: ""
      - name: mirrors
        description: Prefixes of URLs to read from elsewhere, as FROM=TO, parted by
          white space.
        default: ""
      - name: kube-version
        description: The version of Kubernetes that charts see. Empty means that of
          helmrun's own libraries.
        default: ""
      - name: api-versions
        description: APIs that charts see beside Kubernetes' own, parted by commas.
        default: ""
      - name: allow-missing-secrets
        description: If true, Secrets and ConfigMaps that the repository lacks are
          done without.
        default: "false"
      - name: skip-schema-validation
        description: If true, values are not checked against the charts' schemas.
        default: "false"
      - name: allow-remote-schemas
        description: If true, a chart's schema may download what its $ref names.
        default: "false"
      - name: report-volume
        description: The name of one of the Workflow's volumes, to use in place of
          the artifact report.
        default: ""
      artifacts:
      - name: report
        optional: true
    outputs:
      parameters:
      - name: changed
        description: Whether any HelmRelease changes, as true or false.
        valueFrom:
          parameter: '{{tasks.preview.outputs.parameters.changed}}'
          default: ""
      - name: summary
        description: What changes, in one line that holds no text from the repository.
        valueFrom:
          parameter: '{{tasks.preview.outputs.parameters.summary}}'
          default: ""
      - name: base-commit
        description: The commit that was compared with, which is where the change
          left its base.
        valueFrom:
          parameter: '{{tasks.preview.outputs.parameters.base-commit}}'
          default: ""
    dag:
      tasks:
      - name: preview
        template: task
        arguments:
          parameters:
          - name: url
            value: '{{inputs.parameters.url}}'
          - name: revision
            value: '{{inputs.parameters.revision}}'
          - name: base
            value: '{{inputs.parameters.base}}'
          - name: path
            value: '{{inputs.parameters.path}}'
          - name: format
            value: '{{inputs.parameters.format}}'
          - name: selector
            value: '{{inputs.parameters.selector}}'
          - name: mirrors
            value: '{{inputs.parameters.mirrors}}'
          - name: kube-version
            value: '{{inputs.parameters.kube-version}}'
          - name: api-versions
            value: '{{inputs.parameters.api-versions}}'
          - name: allow-missing-secrets
            value: '{{inputs.parameters.allow-missing-secrets}}'
          - name: skip-schema-validation
            value: '{{inputs.parameters.skip-schema-validation}}'
          - name: allow-remote-schemas
            value: '{{inputs.parameters.allow-remote-schemas}}'
          - name: report-volume
            value: '{{inputs.parameters.report-volume}}'
          artifacts:
          - name: report
            from: '{{inputs.artifacts.report}}'
            optional: true
  - name: task
    metadata:
      labels:
        sidecar.istio.io/inject: "false"
      annotations:
        cluster-autoscaler.kubernetes.io/safe-to-evict: "false"
        helmrun.dev/main-step: preview
        karpenter.sh/do-not-disrupt: "true"
        linkerd.io/inject: disabled
    inputs:
      parameters:
      - name: url
        description: The URL of the Git repository, over HTTPS or HTTP. It is read
          with no credentials.
      - name: revision
        description: The change, as a branch, a tag, a full ref such as refs/pull/7/head,
          or a commit's 40 hex digits.
      - name: base
        description: What the change is to be merged into, in the same forms. HEAD
          is the default branch.
        default: HEAD
      - name: path
        description: The folder to start from, such as clusters/production.
        default: .
      - name: format
        description: The format of the log, as text, markdown or json.
        default: text
      - name: selector
        description: A label selector for the HelmReleases to compare. Empty means
          all.
        default: ""
      - name: mirrors
        description: Prefixes of URLs to read from elsewhere, as FROM=TO, parted by
          white space.
        default: ""
      - name: kube-version
        description: The version of Kubernetes that charts see. Empty means that of
          helmrun's own libraries.
        default: ""
      - name: api-versions
        description: APIs that charts see beside Kubernetes' own, parted by commas.
        default: ""
      - name: allow-missing-secrets
        description: If true, Secrets and ConfigMaps that the repository lacks are
          done without.
        default: "false"
      - name: skip-schema-validation
        description: If true, values are not checked against the charts' schemas.
        default: "false"
      - name: allow-remote-schemas
        description: If true, a chart's schema may download what its $ref names.
        default: "false"
      - name: report-volume
        description: The name of one of the Workflow's volumes, to use in place of
          the artifact report.
        default: ""
      artifacts:
      - name: report
        path: /argo/artifacts/report
        optional: true
    outputs:
      parameters:
      - name: changed
        description: Whether any HelmRelease changes, as true or false.
        valueFrom:
          path: /argo/results/preview.changed
          default: ""
      - name: summary
        description: What changes, in one line that holds no text from the repository.
        valueFrom:
          path: /argo/results/preview.summary
          default: ""
      - name: base-commit
        description: The commit that was compared with, which is where the change
          left its base.
        valueFrom:
          path: /argo/results/preview.base-commit
          default: ""
    volumes:
    - name: tmp
      emptyDir: {}
    - name: no-token
      emptyDir: {}
    - name: argo-artifacts
      emptyDir: {}
    - name: argo-results
      emptyDir: {}
    containerSet:
      volumeMounts:
      - name: argo-artifacts
        mountPath: /argo/artifacts
      - name: '{{=inputs.parameters[''report-volume''] == '''' ? ''argo-artifacts''
          : inputs.parameters[''report-volume'']}}'
        readOnly: true
        mountPath: /argo/volumes/report
      - name: argo-results
        mountPath: /argo/results
      - name: tmp
        mountPath: /tmp
      - name: no-token
        readOnly: true
        mountPath: /var/run/secrets/kubernetes.io/serviceaccount
      containers:
      - name: main
        image: registry.invalid/helmrun-steps:placeholder
        command:
        - /usr/local/bin/preview
        args:
        - --url={{=replace(inputs.parameters.url, '$', '$$')}}
        - --revision={{=replace(inputs.parameters.revision, '$', '$$')}}
        - --base={{=replace(inputs.parameters.base, '$', '$$')}}
        - --path={{=replace(inputs.parameters.path, '$', '$$')}}
        - --format={{=replace(inputs.parameters.format, '$', '$$')}}
        - --selector={{=replace(inputs.parameters.selector, '$', '$$')}}
        - --mirrors={{=replace(inputs.parameters.mirrors, '$', '$$')}}
        - --kube-version={{=replace(inputs.parameters['kube-version'], '$', '$$')}}
        - --api-versions={{=replace(inputs.parameters['api-versions'], '$', '$$')}}
        - --allow-missing-secrets={{=replace(inputs.parameters['allow-missing-secrets'],
          '$', '$$')}}
        - --skip-schema-validation={{=replace(inputs.parameters['skip-schema-validation'],
          '$', '$$')}}
        - --allow-remote-schemas={{=replace(inputs.parameters['allow-remote-schemas'],
          '$', '$$')}}
        - --report-dir=/workspace/report
        - --result=changed=/argo/results/preview.changed
        - --result=summary=/argo/results/preview.summary
        - --result=base-commit=/argo/results/preview.base-commit
        envFrom:
        - configMapRef:
            name: helmrun-env
            optional: true
        resources:
          limits:
            memory: 2Gi
          requests:
            cpu: 5m
            memory: 128Mi
        volumeMounts:
        - name: '{{=inputs.parameters[''report-volume''] == '''' ? ''argo-artifacts''
            : inputs.parameters[''report-volume'']}}'
          mountPath: /workspace/report
          subPath: '{{=inputs.parameters[''report-volume''] == '''' ? ''report'' :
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
    podSpecPatch: |
      nodeSelector: {kubernetes.io/os: linux}
      initContainers:
      - name: init
        securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}, seccompProfile: {type: RuntimeDefault} }
      containers:
      - name: wait
        securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}, seccompProfile: {type: RuntimeDefault} }
