apiVersion: tekton.dev/v1
kind: Task
metadata:
  name: helm-upgrade-from-source
  annotations:
    tekton.dev/displayName: Install or upgrade a chart from a workspace
spec:
  description: >-
    Takes the place of the Tekton catalog's Task of this name, with no shell and no values in the log. Like helm upgrade
    --install --wait, it makes a revision on every run. For new pipelines, helm-deploy can do more.
  params:
    - name: charts_dir
      type: string
      description: The chart's folder in the workspace source.
    - name: release_version
      type: string
      description: Accepted and not used, as Helm takes a folder's version from its Chart.yaml.
      default: "v1.0.0"
    - name: release_name
      type: string
      description: The release's name.
      default: "helm-release"
    - name: release_namespace
      type: string
      description: The release's namespace. Empty means the run's own.
      default: ""
    - name: overwrite_values
      type: string
      description: >-
        One list for helm's --set, such as autoscaling.enabled=true,replicas=1. Kubernetes turns $$ into $ here, unless
        the run's ServiceAccount may get its own pod.
      default: ""
    - name: values_file
      type: string
      description: A values file, relative to charts_dir.
      default: "values.yaml"
    - name: helm_image
      type: string
      description: Accepted and not used, as no helm binary runs.
      default: ""
    - name: upgrade_extra_params
      type: string
      description: >-
        Further flags of helm upgrade. Quotes group words, and nothing is expanded. A flag that is not supported is
        refused by name.
      default: ""
    - name: ignore-owner
      type: string
      description: If true, the release is deployed even if a HelmRelease owns it. Otherwise that fails the run.
      default: "false"
    - name: allow-delete
      type: string
      description: >-
        The objects that may be deleted though they hold data, as Kind/name with commas between them, or *.
        Any other such object is kept.
      default: ""
    - name: start-empty
      type: string
      description: >-
        The bound claims that an upgrade may leave behind to start on empty ones, as Kind/name with commas
        between them, or *. They are kept. Without it, such an upgrade is refused.
      default: ""
    - name: recreate
      type: string
      description: >-
        The objects that are deleted and created again if an immutable field changes, as Kind/name with commas
        between them, or *. One that holds data also needs allow-delete.
      default: ""
    - name: preflight
      type: string
      description: >-
        With warn, the release goes on even if the API server refuses a dry run of it. With enforce, the default,
        it stops before the first write.
      default: ""
    - name: allow-remote-schemas
      type: string
      description: >-
        If true, a chart's schema may download what its $ref names. Where helmrun's policy binds the run, that decides.
      default: "false"
  workspaces:
    - name: source
      description: Holds the chart and its values files.
      readOnly: true
  results:
    - name: revision
      type: string
      description: The number of the Helm release's revision, if there is one.
      value: $(steps.status.results.revision)
    - name: chart-version
      type: string
      description: The chart's version, if it is known.
      value: $(steps.status.results.chart-version)
    - name: chart-digest
      type: string
      description: The chart's digest, if it is known.
      value: $(steps.status.results.chart-digest)
    - name: changed
      type: string
      description: Whether the run changed the release, as true or false.
      value: $(steps.status.results.changed)
    - name: action
      type: string
      description: What the run did, as install, upgrade, adopt, test, rollback, uninstall or none.
      value: $(steps.status.results.action)
    - name: chart_ARTIFACT_INPUTS
      type: object
      description: The chart's URL and digest, for the provenance that Tekton Chains records.
      properties:
        uri: {type: string}
        digest: {type: string}
      value: $(steps.status.results.chart_ARTIFACT_INPUTS)
  volumes:
    # It holds values from Secrets, which must not reach the node's disk.
    - name: work
      emptyDir:
        medium: Memory
    - name: tmp
      emptyDir: {}
  stepTemplate:
    volumeMounts:
      - name: work
        mountPath: /helmrun/work
    # The pod asks for the sum over its steps, though only one works at a time.
    computeResources:
      requests:
        cpu: 5m
        memory: 16Mi
  # Tekton skips every step after a failed one, so all but the last defer their failure.
  steps:
    - name: fetch
      ref: {name: helm-fetch-chart}
      params:
        - {name: purpose, value: helm-upgrade}
        - {name: release, value: $(params.release_name)}
        - {name: namespace, value: $(params.release_namespace)}
        - {name: set, value: $(params.overwrite_values)}
        - {name: chart, value: $(params.charts_dir)}
        - {name: values-files, value: $(params.charts_dir)/$(params.values_file)}
        - {name: helm-flags, value: $(params.upgrade_extra_params)}
        - {name: source-dir, value: $(workspaces.source.path)}
        - {name: ignore-owner, value: $(params.ignore-owner)}
        - {name: allow-delete, value: $(params.allow-delete)}
        - {name: start-empty, value: $(params.start-empty)}
        - {name: recreate, value: $(params.recreate)}
        - {name: preflight, value: $(params.preflight)}
        - {name: work-dir, value: /helmrun/work}
        - {name: defer-failure, value: "true"}
        - {name: allow-remote-schemas, value: $(params.allow-remote-schemas)}
    - name: render
      ref: {name: helm-render}
      params:
        - {name: work-dir, value: /helmrun/work}
        - {name: defer-failure, value: "true"}
    - name: install
      ref: {name: helm-install}
      params:
        - {name: work-dir, value: /helmrun/work}
        - {name: defer-failure, value: "true"}
    - name: health
      ref: {name: helm-health}
      params:
        - {name: work-dir, value: /helmrun/work}
        - {name: defer-failure, value: "true"}
    - name: rollback
      ref: {name: helm-rollback}
      params:
        - {name: work-dir, value: /helmrun/work}
        - {name: defer-failure, value: "true"}
    - name: status
      ref: {name: helm-status}
      params:
        - {name: work-dir, value: /helmrun/work}
