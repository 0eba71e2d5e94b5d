---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: helmreleasesets.helmrun.dev
spec:
  group: helmrun.dev
  names:
    kind: HelmReleaseSet
    listKind: HelmReleaseSetList
    plural: helmreleasesets
    shortNames:
    - hrset
    singular: helmreleaseset
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.version
      name: Version
      type: string
    - jsonPath: .status.desiredClusters
      name: Clusters
      type: integer
    - jsonPath: .status.readyClusters
      name: Done
      type: integer
    - jsonPath: .status.currentWave
      name: Wave
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].reason
      name: State
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .status.revision
      name: Revision
      priority: 1
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].message
      name: Message
      priority: 1
      type: string
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: HelmReleaseSet owns one HelmRelease, named SET-CLUSTER, for each
          cluster that it targets, and changes them in waves.
        properties:
          apiVersion:
            description: |-
              APIVersion defines the versioned schema of this representation of an object.
              Servers should convert recognized schemas to the latest internal value, and
              may reject unrecognized values.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#resources
            type: string
          kind:
            description: |-
              Kind is a string value representing the REST resource this object represents.
              Servers may infer this from the endpoint the client submits requests to.
              Cannot be updated.
              In CamelCase.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#types-kinds
            type: string
          metadata:
            type: object
          spec:
            description: HelmReleaseSetSpec says what to release, where, and in which
              order.
            properties:
              abandonAfter:
                description: |-
                  AbandonAfter is how long an uninstall may wait for a cluster that can't be reached.
                  The release is then left there. It defaults to 10m.
                pattern: ^([0-9]{1,5}(\.[0-9]{1,9})?(ms|s|m|h)){1,4}$
                type: string
              keepResources:
                description: |-
                  KeepResources leaves a release installed when its cluster stops matching, or the set is deleted.
                  Without it, the release of a cluster that stops matching is uninstalled once helmrun approve confirms that.
                type: boolean
              suspend:
                description: Suspend stops the set from polling, and from making,
                  changing or removing HelmReleases, except in a rollback.
                type: boolean
              targets:
                description: Targets are the waves, in order. A cluster belongs to
                  the first that matches it.
                items:
                  description: Target is a wave of clusters, or clusters to leave
                    out.
                  properties:
                    clusterSelector:
                      description: ClusterSelector matches the labels of kubeconfig
                        Secrets in the set's namespace. An empty one matches them
                        all.
                      properties:
                        matchExpressions:
                          description: matchExpressions is a list of label selector
                            requirements. The requirements are ANDed.
                          items:
                            description: |-
                              A label selector requirement is a selector that contains values, a key, and an operator that
                              relates the key and values.
                            properties:
                              key:
                                description: key is the label key that the selector
                                  applies to.
                                type: string
                              operator:
                                description: |-
                                  operator represents a key's relationship to a set of values.
                                  Valid operators are In, NotIn, Exists and DoesNotExist.
                                type: string
                              values:
                                description: |-
                                  values is an array of string values. If the operator is In or NotIn,
                                  the values array must be non-empty. If the operator is Exists or DoesNotExist,
                                  the values array must be empty. This array is replaced during a strategic
                                  merge patch.
                                items:
                                  type: string
                                type: array
                                x-kubernetes-list-type: atomic
                            required:
                            - key
                            - operator
                            type: object
                          type: array
                          x-kubernetes-list-type: atomic
                        matchLabels:
                          additionalProperties:
                            type: string
                          description: |-
                            matchLabels is a map of {key,value} pairs. A single {key,value} in the matchLabels
                            map is equivalent to an element of matchExpressions, whose key field is "key", the
                            operator is "In", and the values array contains only "value". The requirements are ANDed.
                          type: object
                      type: object
                      x-kubernetes-map-type: atomic
                    exclude:
                      description: Exclude gives the target's clusters no release.
                      type: boolean
                    local:
                      description: Local adds the cluster that the set is in, under
                        the name local. No selector matches that one.
                      type: boolean
                    maxUnavailable:
                      anyOf:
                      - type: integer
                      - type: string
                      description: |-
                        MaxUnavailable is how many of the wave's clusters may be unready before no further one is changed: a number,
                        or a percentage that is rounded down to no less than 1. It defaults to 100%.
                      pattern: ^(100|[1-9][0-9]?)%$
                      x-kubernetes-int-or-string: true
                      x-kubernetes-validations:
                      - message: must be a number from 1 to 1000000, or a percentage
                        rule: type(self) in [string] || (self >= 1 && self <= 1000000)
                    name:
                      maxLength: 63
                      pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                      type: string
                    overrides:
                      description: Overrides is a JSON merge patch on the template's
                        spec. Of the chart, it may change only the values files.
                      x-kubernetes-preserve-unknown-fields: true
                    requireApproval:
                      description: RequireApproval keeps each new revision from the
                        wave until someone has run helmrun approve.
                      type: boolean
                    requireClusters:
                      description: |-
                        RequireClusters holds up the later waves while this one has no clusters, as after a mistake in its selector.
                        That is the default. Set it to false for a wave that may be empty.
                      type: boolean
                    soak:
                      description: |-
                        Soak is how long all the wave's clusters must have been Ready and Healthy on a revision before the next wave gets
                        it.
                      pattern: ^([0-9]{1,5}(\.[0-9]{1,9})?(ms|s|m|h)){1,4}$
                      type: string
                    valuesExpr:
                      description: ValuesExpr is like the set's, and is merged after
                        it.
                      maxLength: 16384
                      type: string
                  required:
                  - name
                  type: object
                maxItems: 1000
                minItems: 1
                type: array
                x-kubernetes-list-type: atomic
              template:
                description: |-
                  Template is the HelmRelease of each cluster. Its releaseName defaults to the set's name, and the set gives it its
                  kubeConfig.
                properties:
                  metadata:
                    description: TemplateMetadata is what a template may say of a
                      HelmRelease's metadata.
                    properties:
                      annotations:
                        additionalProperties:
                          type: string
                        type: object
                      labels:
                        additionalProperties:
                          type: string
                        type: object
                    type: object
                  spec:
                    description: HelmReleaseSpec defines the desired state of a Helm
                      release.
                    properties:
                      chart:
                        description: |-
                          Chart defines the template of the source object that should be
                          created for this HelmRelease. The Kind field determines whether a
                          sourcev1.HelmChart or sourcev1.OCIRepository is created.
                        properties:
                          kind:
                            description: |-
                              Kind is the kind of the source object generated from this template. Valid values:
                                - HelmChart (default): generates a source.toolkit.fluxcd.io/v1 HelmChart from
                                  the HelmChartSpec-compatible fields under .spec.chart.spec. In particular,
                                  .spec.chart.spec.chart and .spec.chart.spec.sourceRef are required.
                                - OCIRepository: generates a source.toolkit.fluxcd.io/v1 OCIRepository from
                                  the OCIRepositorySpec fields under .spec.chart.spec. In particular,
                                  .spec.chart.spec.url is required, and .spec.chart.spec.interval defaults
                                  to .spec.interval (interval is required in a plain OCIRepository).
                              Use OCIRepository for charts hosted in OCI registries; use HelmChart for
                              HelmRepository, GitRepository or Bucket sources.
                            enum:
                            - HelmChart
                            - OCIRepository
                            type: string
                          metadata:
                            description: ObjectMeta holds the template for metadata
                              like labels and annotations.
                            properties:
                              annotations:
                                additionalProperties:
                                  type: string
                                description: |-
                                  Annotations is an unstructured key value map stored with a resource that may be
                                  set by external tools to store and retrieve arbitrary metadata. They are not
                                  queryable and should be preserved when modifying objects.
                                  More info: https://kubernetes.io/docs/concepts/overview/working-with-objects/annotations/
                                type: object
                              labels:
                                additionalProperties:
                                  type: string
                                description: |-
                                  Map of string keys and values that can be used to organize and categorize
                                  (scope and select) objects.
                                  More info: https://kubernetes.io/docs/concepts/overview/working-with-objects/labels/
                                type: object
                            type: object
                          spec:
                            description: Spec holds the spec of the object generated
                              for this HelmRelease.
                            properties:
                              certSecretRef:
                                description: |-
                                  CertSecretRef can be given the name of a Secret containing
                                  either or both of

                                  - a PEM-encoded client certificate (`tls.crt`) and private
                                  key (`tls.key`);
                                  - a PEM-encoded CA certificate (`ca.crt`)

                                  and whichever are supplied, will be used for connecting to the
                                  registry. The client cert and key are useful if you are
                                  authenticating with a certificate; the CA cert is useful if
                                  you are using a self-signed server certificate. The Secret must
                                  be of type `Opaque` or `kubernetes.io/tls`.
                                properties:
                                  name:
                                    description: Name of the referent.
                                    type: string
                                required:
                                - name
                                type: object
                              chart:
                                description: The name or path the Helm chart is available
                                  at in the SourceRef.
                                maxLength: 2048
                                minLength: 1
                                type: string
                              ignore:
                                description: |-
                                  Ignore overrides the set of excluded patterns in the .sourceignore format
                                  (which is the same as .gitignore). If not provided, a default will be used,
                                  consult the documentation for your version to find out what those are.
                                type: string
                              ignoreMissingValuesFiles:
                                description: IgnoreMissingValuesFiles controls whether
                                  to silently ignore missing values files rather than
                                  failing.
                                type: boolean
                              insecure:
                                description: Insecure allows connecting to a non-TLS
                                  HTTP container registry.
                                type: boolean
                              interval:
                                description: |-
                                  Interval at which the OCIRepository URL is checked for updates.
                                  This interval is approximate and may be subject to jitter to ensure
                                  efficient use of resources.
                                pattern: ^([0-9]+(\.[0-9]+)?(ms|s|m|h))+$
                                type: string
                              layerSelector:
                                description: |-
                                  LayerSelector specifies which layer should be extracted from the OCI artifact.
                                  When not specified, the first layer found in the artifact is selected.
                                properties:
                                  mediaType:
                                    description: |-
                                      MediaType specifies the OCI media type of the layer
                                      which should be extracted from the OCI Artifact. The
                                      first layer matching this type is selected.
                                    type: string
                                  operation:
                                    description: |-
                                      Operation specifies how the selected layer should be processed.
                                      By default, the layer compressed content is extracted to storage.
                                      When the operation is set to 'copy', the layer compressed content
                                      is persisted to storage as it is.
                                    enum:
                                    - extract
                                    - copy
                                    type: string
                                type: object
                              provider:
                                description: |-
                                  The provider used for authentication, can be 'aws', 'azure', 'gcp' or 'generic'.
                                  When not specified, defaults to 'generic'.
                                enum:
                                - generic
                                - aws
                                - azure
                                - gcp
                                type: string
                              proxySecretRef:
                                description: |-
                                  ProxySecretRef specifies the Secret containing the proxy configuration
                                  to use while communicating with the container registry.
                                properties:
                                  name:
                                    description: Name of the referent.
                                    type: string
                                required:
                                - name
                                type: object
                              reconcileStrategy:
                                description: |-
                                  Determines what enables the creation of a new artifact. Valid values are
                                  ('ChartVersion', 'Revision').
                                  See the documentation of the values for an explanation on their behavior.
                                  Defaults to ChartVersion when omitted.
                                enum:
                                - ChartVersion
                                - Revision
                                type: string
                              ref:
                                description: |-
                                  The OCI reference to pull and monitor for changes,
                                  defaults to the latest tag.
                                properties:
                                  digest:
                                    description: |-
                                      Digest is the image digest to pull, takes precedence over SemVer.
                                      The value should be in the format 'sha256:<HASH>'.
                                    type: string
                                  semver:
                                    description: |-
                                      SemVer is the range of tags to pull selecting the latest within
                                      the range, takes precedence over Tag.
                                    type: string
                                  semverFilter:
                                    description: SemverFilter is a regex pattern to
                                      filter the tags within the SemVer range.
                                    type: string
                                  tag:
                                    description: Tag is the image tag to pull, defaults
                                      to latest.
                                    type: string
                                type: object
                              secretRef:
                                description: |-
                                  SecretRef contains the secret name containing the registry login
                                  credentials to resolve image metadata.
                                  The secret must be of type kubernetes.io/dockerconfigjson.
                                properties:
                                  name:
                                    description: Name of the referent.
                                    type: string
                                required:
                                - name
                                type: object
                              serviceAccountName:
                                description: |-
                                  ServiceAccountName is the name of the Kubernetes ServiceAccount used to authenticate
                                  the image pull, either with the pull secrets attached to the service account or with
                                  an object identity.
                                  For more information about object identity:
                                  https://fluxcd.io/flux/integrations/object-identity/
                                  For more information about image pull secrets:
                                  https://kubernetes.io/docs/tasks/configure-pod-container/configure-service-account/#add-imagepullsecrets-to-a-service-account
                                type: string
                              sourceRef:
                                description: The name and namespace of the v1.Source
                                  the chart is available at.
                                properties:
                                  apiVersion:
                                    description: APIVersion of the referent.
                                    type: string
                                  kind:
                                    description: Kind of the referent.
                                    enum:
                                    - HelmRepository
                                    - GitRepository
                                    - Bucket
                                    type: string
                                  name:
                                    description: Name of the referent.
                                    maxLength: 253
                                    minLength: 1
                                    type: string
                                  namespace:
                                    description: Namespace of the referent.
                                    maxLength: 63
                                    minLength: 1
                                    type: string
                                required:
                                - kind
                                - name
                                type: object
                              suspend:
                                description: This flag tells the controller to suspend
                                  the reconciliation of this source.
                                type: boolean
                              timeout:
                                description: The timeout for remote OCI Repository
                                  operations like pulling, defaults to 60s.
                                pattern: ^([0-9]+(\.[0-9]+)?(ms|s|m))+$
                                type: string
                              url:
                                description: |-
                                  URL is a reference to an OCI artifact repository hosted
                                  on a remote container registry.
                                pattern: ^oci://.*$
                                type: string
                              valuesFiles:
                                description: |-
                                  Alternative list of values files to use as the chart values (values.yaml
                                  is not included by default), expected to be a relative path in the SourceRef.
                                  Values files are merged in the order of this list with the last file overriding
                                  the first. Ignored when omitted.
                                items:
                                  type: string
                                type: array
                              verify:
                                description: |-
                                  Verify contains the secret name containing the trusted public keys
                                  used to verify the signature and specifies which provider to use to check
                                  whether OCI image is authentic.
                                properties:
                                  matchOIDCIdentity:
                                    description: |-
                                      MatchOIDCIdentity specifies the identity matching criteria to use
                                      while verifying an OCI artifact which was signed using Cosign keyless
                                      signing. The artifact's identity is deemed to be verified if any of the
                                      specified matchers match against the identity.
                                    items:
                                      description: |-
                                        OIDCIdentityMatch specifies options for verifying the certificate identity,
                                        i.e. the issuer and the subject of the certificate.
                                      properties:
                                        issuer:
                                          description: |-
                                            Issuer specifies the regex pattern to match against to verify
                                            the OIDC issuer in the Fulcio certificate. The pattern must be a
                                            valid Go regular expression.
                                          type: string
                                        subject:
                                          description: |-
                                            Subject specifies the regex pattern to match against to verify
                                            the identity subject in the Fulcio certificate. The pattern must
                                            be a valid Go regular expression.
                                          type: string
                                      required:
                                      - issuer
                                      - subject
                                      type: object
                                    type: array
                                  provider:
                                    default: cosign
                                    description: Provider specifies the technology
                                      used to sign the OCI Artifact.
                                    enum:
                                    - cosign
                                    - notation
                                    type: string
                                  secretRef:
                                    description: |-
                                      SecretRef specifies the Kubernetes Secret containing the
                                      trusted public keys.
                                    properties:
                                      name:
                                        description: Name of the referent.
                                        type: string
                                    required:
                                    - name
                                    type: object
                                  trustedRootSecretRef:
                                    description: |-
                                      TrustedRootSecretRef specifies the Kubernetes Secret containing a
                                      Sigstore trusted_root.json file. This enables verification against
                                      self-hosted Sigstore infrastructure (custom Fulcio CA, self-hosted
                                      Rekor instance). The Secret must contain a key named "trusted_root.json".
                                    properties:
                                      name:
                                        description: Name of the referent.
                                        type: string
                                    required:
                                    - name
                                    type: object
                                required:
                                - provider
                                type: object
                              version:
                                description: |-
                                  Version semver expression, ignored for charts from v1.GitRepository and
                                  v1beta2.Bucket sources. Defaults to latest when omitted i.e. to '*'.
                                type: string
                            type: object
                        required:
                        - spec
                        type: object
                        x-kubernetes-validations:
                        - message: chart.spec.url must be set when chart.kind is 'OCIRepository'
                          rule: '!has(self.kind) || self.kind != ''OCIRepository''
                            || (has(self.spec.url) && size(self.spec.url) > 0)'
                        - message: 'chart.spec.url requires chart.kind: ''OCIRepository'';
                            for a HelmChart template set spec.chart and spec.sourceRef
                            instead'
                          rule: '!has(self.spec.url) || (has(self.kind) && self.kind
                            == ''OCIRepository'')'
                        - message: chart.spec.chart and chart.spec.sourceRef must
                            be set when chart.kind is not 'OCIRepository'
                          rule: (has(self.kind) && self.kind == 'OCIRepository') ||
                            (has(self.spec.chart) && has(self.spec.sourceRef))
                        - message: chart.spec.chart cannot be set when chart.kind
                            is 'OCIRepository'
                          rule: '!has(self.kind) || self.kind != ''OCIRepository''
                            || !has(self.spec.chart)'
                        - message: chart.spec.version cannot be set when chart.kind
                            is 'OCIRepository'
                          rule: '!has(self.kind) || self.kind != ''OCIRepository''
                            || !has(self.spec.version) || self.spec.version == ''*'''
                        - message: chart.spec.sourceRef cannot be set when chart.kind
                            is 'OCIRepository'
                          rule: '!has(self.kind) || self.kind != ''OCIRepository''
                            || !has(self.spec.sourceRef)'
                        - message: chart.spec.reconcileStrategy cannot be set when
                            chart.kind is 'OCIRepository'
                          rule: '!has(self.kind) || self.kind != ''OCIRepository''
                            || !has(self.spec.reconcileStrategy) || self.spec.reconcileStrategy
                            == ''ChartVersion'''
                        - message: chart.spec.valuesFiles cannot be set when chart.kind
                            is 'OCIRepository'
                          rule: '!has(self.kind) || self.kind != ''OCIRepository''
                            || !has(self.spec.valuesFiles)'
                        - message: chart.spec.ignoreMissingValuesFiles cannot be set
                            when chart.kind is 'OCIRepository'
                          rule: '!has(self.kind) || self.kind != ''OCIRepository''
                            || !has(self.spec.ignoreMissingValuesFiles)'
                      chartRef:
                        description: |-
                          ChartRef holds a reference to a source controller resource containing the
                          Helm chart artifact.
                        properties:
                          apiVersion:
                            description: APIVersion of the referent.
                            type: string
                          kind:
                            description: Kind of the referent.
                            enum:
                            - OCIRepository
                            - HelmChart
                            - ExternalArtifact
                            type: string
                          name:
                            description: Name of the referent.
                            maxLength: 253
                            minLength: 1
                            type: string
                          namespace:
                            description: |-
                              Namespace of the referent, defaults to the namespace of the Kubernetes
                              resource object that contains the reference.
                            maxLength: 63
                            minLength: 1
                            type: string
                        required:
                        - kind
                        - name
                        type: object
                      commonMetadata:
                        description: |-
                          CommonMetadata specifies the common labels and annotations that are
                          applied to all resources. Any existing label or annotation will be
                          overridden if its key matches a common one.
                        properties:
                          annotations:
                            additionalProperties:
                              type: string
                            description: Annotations to be added to the object's metadata.
                            type: object
                          labels:
                            additionalProperties:
                              type: string
                            description: Labels to be added to the object's metadata.
                            type: object
                        type: object
                      dependsOn:
                        description: |-
                          DependsOn may contain a DependencyReference slice with
                          references to HelmRelease resources that must be ready before this HelmRelease
                          can be reconciled.
                        items:
                          description: |-
                            DependencyReference contains enough information to locate the referenced Kubernetes resource object
                            and optional CEL expression to assess its readiness.
                          properties:
                            name:
                              description: Name of the referent.
                              type: string
                            namespace:
                              description: |-
                                Namespace of the referent, defaults to the namespace of the resource
                                object that contains the reference.
                              type: string
                            readyExpr:
                              description: |-
                                ReadyExpr is a CEL expression that can be used to assess the readiness
                                of a dependency. When specified, the built-in readiness check
                                is replaced by the logic defined in the CEL expression.
                                To make the CEL expression additive to the built-in readiness check,
                                the feature gate `AdditiveCELDependencyCheck` must be set to `true`.
                              type: string
                          required:
                          - name
                          type: object
                        type: array
                      driftDetection:
                        description: |-
                          DriftDetection holds the configuration for detecting and handling
                          differences between the manifest in the Helm storage and the resources
                          currently existing in the cluster.
                        properties:
                          ignore:
                            description: |-
                              Ignore contains a list of rules for specifying which changes to ignore
                              during diffing.
                            items:
                              description: |-
                                IgnoreRule defines a rule to selectively disregard specific changes during
                                the drift detection process.
                              properties:
                                paths:
                                  description: |-
                                    Paths is a list of JSON Pointer (RFC 6901) paths to be excluded from
                                    consideration in a Kubernetes object.
                                  items:
                                    type: string
                                  type: array
                                target:
                                  description: |-
                                    Target is a selector for specifying Kubernetes objects to which this
                                    rule applies.
                                    If Target is not set, the Paths will be ignored for all Kubernetes
                                    objects within the manifest of the Helm release.
                                  properties:
                                    annotationSelector:
                                      description: |-
                                        AnnotationSelector is a string that follows the label selection expression
                                        https://kubernetes.io/docs/concepts/overview/working-with-objects/labels/#api
                                        It matches with the resource annotations.
                                      type: string
                                    group:
                                      description: |-
                                        Group is the API group to select resources from.
                                        Together with Version and Kind it is capable of unambiguously identifying and/or selecting resources.
                                        https://github.com/kubernetes/community/blob/master/contributors/design-proposals/api-machinery/api-group.md
                                      type: string
                                    kind:
                                      description: |-
                                        Kind of the API Group to select resources from.
                                        Together with Group and Version it is capable of unambiguously
                                        identifying and/or selecting resources.
                                        https://github.com/kubernetes/community/blob/master/contributors/design-proposals/api-machinery/api-group.md
                                      type: string
                                    labelSelector:
                                      description: |-
                                        LabelSelector is a string that follows the label selection expression
                                        https://kubernetes.io/docs/concepts/overview/working-with-objects/labels/#api
                                        It matches with the resource labels.
                                      type: string
                                    name:
                                      description: Name to match resources with.
                                      type: string
                                    namespace:
                                      description: Namespace to select resources from.
                                      type: string
                                    version:
                                      description: |-
                                        Version of the API Group to select resources from.
                                        Together with Group and Kind it is capable of unambiguously identifying and/or selecting resources.
                                        https://github.com/kubernetes/community/blob/master/contributors/design-proposals/api-machinery/api-group.md
                                      type: string
                                  type: object
                              required:
                              - paths
                              type: object
                            type: array
                          mode:
                            description: |-
                              Mode defines how differences should be handled between the Helm manifest
                              and the manifest currently applied to the cluster.
                              If not explicitly set, it defaults to DiffModeDisabled.
                            enum:
                            - enabled
                            - warn
                            - disabled
                            type: string
                        type: object
                      healthCheckExprs:
                        description: |-
                          HealthCheckExprs is a list of healthcheck expressions for evaluating the
                          health of custom resources using Common Expression Language (CEL).
                          The expressions are evaluated only when the specific Helm action
                          taking place has wait enabled, i.e. DisableWait is false, and the
                          'poller' WaitStrategy is used.
                        items:
                          description: CustomHealthCheck defines the health check
                            for custom resources.
                          properties:
                            apiVersion:
                              description: APIVersion of the custom resource under
                                evaluation.
                              type: string
                            current:
                              description: |-
                                Current is the CEL expression that determines if the status
                                of the custom resource has reached the desired state.
                              type: string
                            failed:
                              description: |-
                                Failed is the CEL expression that determines if the status
                                of the custom resource has failed to reach the desired state.
                              type: string
                            inProgress:
                              description: |-
                                InProgress is the CEL expression that determines if the status
                                of the custom resource has not yet reached the desired state.
                              type: string
                            kind:
                              description: Kind of the custom resource under evaluation.
                              type: string
                          required:
                          - apiVersion
                          - current
                          type: object
                        type: array
                      install:
                        description: Install holds the configuration for Helm install
                          actions for this HelmRelease.
                        properties:
                          crds:
                            description: |-
                              CRDs upgrade CRDs from the Helm Chart's crds directory according
                              to the CRD upgrade policy provided here. Valid values are `Skip`,
                              `Create` or `CreateReplace`. Default is `Create` and if omitted
                              CRDs are installed but not updated.

                              Skip: do neither install nor replace (update) any CRDs.

                              Create: new CRDs are created, existing CRDs are neither updated nor deleted.

                              CreateReplace: new CRDs are created, existing CRDs are updated (replaced)
                              but not deleted.

                              By default, CRDs are applied (installed) during Helm install action.
                              With this option users can opt in to CRD replace existing CRDs on Helm
                              install actions, which is not (yet) natively supported by Helm.
                              https://helm.sh/docs/chart_best_practices/custom_resource_definitions.
                            enum:
                            - Skip
                            - Create
                            - CreateReplace
                            type: string
                          createNamespace:
                            description: |-
                              CreateNamespace tells the Helm install action to create the
                              HelmReleaseSpec.TargetNamespace if it does not exist yet.
                              On uninstall, the namespace will not be garbage collected.
                            type: boolean
                          disableHooks:
                            description: DisableHooks prevents hooks from running
                              during the Helm install action.
                            type: boolean
                          disableOpenAPIValidation:
                            description: |-
                              DisableOpenAPIValidation prevents the Helm install action from validating
                              rendered templates against the Kubernetes OpenAPI Schema.
                            type: boolean
                          disableSchemaValidation:
                            description: |-
                              DisableSchemaValidation prevents the Helm install action from validating
                              the values against the JSON Schema.
                            type: boolean
                          disableTakeOwnership:
                            description: |-
                              DisableTakeOwnership disables taking ownership of existing resources
                              during the Helm install action. Defaults to false.
                            type: boolean
                          disableWait:
                            description: |-
                              DisableWait disables the waiting for resources to be ready after a Helm
                              install has been performed.
                            type: boolean
                          disableWaitForJobs:
                            description: |-
                              DisableWaitForJobs disables waiting for jobs to complete after a Helm
                              install has been performed.
                            type: boolean
                          remediation:
                            description: |-
                              Remediation holds the remediation configuration for when the Helm install
                              action for the HelmRelease fails. The default is to not perform any action.
                            properties:
                              ignoreTestFailures:
                                description: |-
                                  IgnoreTestFailures tells the controller to skip remediation when the Helm
                                  tests are run after an install action but fail. Defaults to
                                  'Test.IgnoreFailures'.
                                type: boolean
                              remediateLastFailure:
                                description: |-
                                  RemediateLastFailure tells the controller to remediate the last failure, when
                                  no retries remain. Defaults to 'false'.
                                type: boolean
                              retries:
                                description: |-
                                  Retries is the number of retries that should be attempted on failures before
                                  bailing. Remediation, using an uninstall, is performed between each attempt.
                                  Defaults to '0', a negative integer equals to unlimited retries.
                                type: integer
                            type: object
                          replace:
                            description: |-
                              Replace tells the Helm install action to re-use the 'ReleaseName', but only
                              if that name is a deleted release which remains in the history.
                            type: boolean
                          serverSideApply:
                            description: |-
                              ServerSideApply enables server-side apply for resources during install.
                              Defaults to true (or false when UseHelm3Defaults feature gate is enabled).
                            type: boolean
                          skipCRDs:
                            description: |-
                              SkipCRDs tells the Helm install action to not install any CRDs. By default,
                              CRDs are installed if not already present.

                              Deprecated use CRD policy (`crds`) attribute with value `Skip` instead.
                            type: boolean
                          strategy:
                            description: |-
                              Strategy defines the install strategy to use for this HelmRelease.
                              Defaults to 'RemediateOnFailure', or 'RetryOnFailure' when the
                              DefaultToRetryOnFailure feature gate is enabled.
                            properties:
                              name:
                                description: Name of the install strategy.
                                enum:
                                - RemediateOnFailure
                                - RetryOnFailure
                                type: string
                              retryInterval:
                                description: |-
                                  RetryInterval is the interval at which to retry a failed install.
                                  Can be used only when Name is set to RetryOnFailure.
                                  Defaults to '5m'.
                                pattern: ^([0-9]+(\.[0-9]+)?(ms|s|m|h))+$
                                type: string
                            required:
                            - name
                            type: object
                            x-kubernetes-validations:
                            - message: .retryInterval cannot be set when .name is
                                'RemediateOnFailure'
                              rule: '!has(self.retryInterval) || self.name != ''RemediateOnFailure'''
                          timeout:
                            description: |-
                              Timeout is the time to wait for any individual Kubernetes operation (like
                              Jobs for hooks) during the performance of a Helm install action. Defaults to
                              'HelmReleaseSpec.Timeout'.
                            pattern: ^([0-9]+(\.[0-9]+)?(ms|s|m|h))+$
                            type: string
                        type: object
                      interval:
                        description: Interval at which to reconcile the Helm release.
                        pattern: ^([0-9]+(\.[0-9]+)?(ms|s|m|h))+$
                        type: string
                      kubeConfig:
                        description: |-
                          KubeConfig for reconciling the HelmRelease on a remote cluster.
                          When used in combination with HelmReleaseSpec.ServiceAccountName,
                          forces the controller to act on behalf of that Service Account at the
                          target cluster.
                          If the --default-service-account flag is set, its value will be used as
                          the default for HelmReleaseSpec.ServiceAccountName when it is empty.
                        properties:
                          configMapRef:
                            description: |-
                              ConfigMapRef holds an optional name of a ConfigMap that contains
                              the following keys:

                              - `provider`: the provider to use. One of `aws`, `azure`, `gcp`, or
                                 `generic`. Required.
                              - `cluster`: the fully qualified resource name of the Kubernetes
                                 cluster in the cloud provider API. Not used by the `generic`
                                 provider. Required when one of `address` or `ca.crt` is not set.
                              - `address`: the address of the Kubernetes API server. Required
                                 for `generic`. For the other providers, if not specified, the
                                 first address in the cluster resource will be used, and if
                                 specified, it must match one of the addresses in the cluster
                                 resource.
                                 If audiences is not set, will be used as the audience for the
                                 `generic` provider.
                              - `ca.crt`: the optional PEM-encoded CA certificate for the
                                 Kubernetes API server. If not set, the controller will use the
                                 CA certificate from the cluster resource.
                              -  `serviceAccountName`: the optional name of the Kubernetes
                                 ServiceAccount in the same namespace that should be used
                                 for authentication. If not specified, the controller
                                 ServiceAccount will be used.
                              - `audiences`: the optional audiences as a list of string separated by
                                 commas and/or whitespaces/newlines for the Kubernetes ServiceAccount
                                 token. Defaults to the `address` for the `generic` provider, or
                                 to specific values for the other providers depending on the
                                 provider.

                              Mutually exclusive with SecretRef.
                            properties:
                              name:
                                description: Name of the referent.
                                type: string
                            required:
                            - name
                            type: object
                          secretRef:
                            description: |-
                              SecretRef holds an optional name of a secret that contains a key with
                              the kubeconfig file as the value. If no key is set, the key will default
                              to 'value'. Mutually exclusive with ConfigMapRef.
                              It is recommended that the kubeconfig is self-contained, and the secret
                              is regularly updated if credentials such as a cloud-access-token expire.
                              Cloud specific `cmd-path` auth helpers will not function without adding
                              binaries and credentials to the Pod that is responsible for reconciling
                              Kubernetes resources. Supported only for the generic provider.
                            properties:
                              key:
                                description: Key in the Secret, when not specified
                                  an implementation-specific default key is used.
                                type: string
                              name:
                                description: Name of the Secret.
                                type: string
                            required:
                            - name
                            type: object
                        type: object
                        x-kubernetes-validations:
                        - message: exactly one of spec.kubeConfig.configMapRef or
                            spec.kubeConfig.secretRef must be specified
                          rule: has(self.configMapRef) != has(self.secretRef)
                      maxHistory:
                        description: |-
                          MaxHistory is the number of revisions saved by Helm for this HelmRelease.
                          Use '0' for an unlimited number of revisions; defaults to '5'.
                        type: integer
                      persistentClient:
                        description: |-
                          PersistentClient tells the controller to use a persistent Kubernetes
                          client for this release. When enabled, the client will be reused for the
                          duration of the reconciliation, instead of being created and destroyed
                          for each (step of a) Helm action.

                          This can improve performance, but may cause issues with some Helm charts
                          that for example do create Custom Resource Definitions during installation
                          outside Helm's CRD lifecycle hooks, which are then not observed to be
                          available by e.g. post-install hooks.

                          If not set, it defaults to true.
                        type: boolean
                      postRenderStrategy:
                        description: |-
                          PostRenderStrategy defines the strategy for sending hooks to post-renderers.
                          Valid values are 'nohooks' (hooks not sent to post-renderers, Helm 3 behavior),
                          'combined' (hooks and templates sent together, Helm 4 default), and 'separate'
                          (hooks and templates sent in separate streams, Helm 4.2 opt-in).
                          Defaults to 'combined', or 'nohooks' when the UseHelm3Defaults feature gate is enabled.
                        enum:
                        - nohooks
                        - combined
                        - separate
                        type: string
                      postRenderers:
                        description: |-
                          PostRenderers holds an array of Helm PostRenderers, which will be applied in order
                          of their definition.
                        items:
                          description: PostRenderer contains a Helm PostRenderer specification.
                          properties:
                            kustomize:
                              description: Kustomization to apply as PostRenderer.
                              properties:
                                images:
                                  description: |-
                                    Images is a list of (image name, new name, new tag or digest)
                                    for changing image names, tags or digests. This can also be achieved with a
                                    patch, but this operator is simpler to specify.
                                  items:
                                    description: Image contains an image name, a new
                                      name, a new tag or digest, which will replace
                                      the original name and tag.
                                    properties:
                                      digest:
                                        description: |-
                                          Digest is the value used to replace the original image tag.
                                          If digest is present NewTag value is ignored.
                                        type: string
                                      name:
                                        description: Name is a tag-less image name.
                                        type: string
                                      newName:
                                        description: NewName is the value used to
                                          replace the original name.
                                        type: string
                                      newTag:
                                        description: NewTag is the value used to replace
                                          the original tag.
                                        type: string
                                    required:
                                    - name
                                    type: object
                                  type: array
                                patches:
                                  description: |-
                                    Strategic merge and JSON patches, defined as inline YAML objects,
                                    capable of targeting objects based on kind, label and annotation selectors.
                                  items:
                                    description: |-
                                      Patch contains an inline StrategicMerge or JSON6902 patch, and the target the patch should
                                      be applied to.
                                    properties:
                                      patch:
                                        description: |-
                                          Patch contains an inline StrategicMerge patch or an inline JSON6902 patch with
                                          an array of operation objects.
                                        type: string
                                      target:
                                        description: Target points to the resources
                                          that the patch document should be applied
                                          to.
                                        properties:
                                          annotationSelector:
                                            description: |-
                                              AnnotationSelector is a string that follows the label selection expression
                                              https://kubernetes.io/docs/concepts/overview/working-with-objects/labels/#api
                                              It matches with the resource annotations.
                                            type: string
                                          group:
                                            description: |-
                                              Group is the API group to select resources from.
                                              Together with Version and Kind it is capable of unambiguously identifying and/or selecting resources.
                                              https://github.com/kubernetes/community/blob/master/contributors/design-proposals/api-machinery/api-group.md
                                            type: string
                                          kind:
                                            description: |-
                                              Kind of the API Group to select resources from.
                                              Together with Group and Version it is capable of unambiguously
                                              identifying and/or selecting resources.
                                              https://github.com/kubernetes/community/blob/master/contributors/design-proposals/api-machinery/api-group.md
                                            type: string
                                          labelSelector:
                                            description: |-
                                              LabelSelector is a string that follows the label selection expression
                                              https://kubernetes.io/docs/concepts/overview/working-with-objects/labels/#api
                                              It matches with the resource labels.
                                            type: string
                                          name:
                                            description: Name to match resources with.
                                            type: string
                                          namespace:
                                            description: Namespace to select resources
                                              from.
                                            type: string
                                          version:
                                            description: |-
                                              Version of the API Group to select resources from.
                                              Together with Group and Kind it is capable of unambiguously identifying and/or selecting resources.
                                              https://github.com/kubernetes/community/blob/master/contributors/design-proposals/api-machinery/api-group.md
                                            type: string
                                        type: object
                                    required:
                                    - patch
                                    type: object
                                  type: array
                              type: object
                          type: object
                        type: array
                      releaseName:
                        description: |-
                          ReleaseName used for the Helm release. Defaults to a composition of
                          '[TargetNamespace-]Name'.
                        maxLength: 53
                        minLength: 1
                        type: string
                      rollback:
                        description: Rollback holds the configuration for Helm rollback
                          actions for this HelmRelease.
                        properties:
                          cleanupOnFail:
                            description: |-
                              CleanupOnFail allows deletion of new resources created during the Helm
                              rollback action when it fails.
                            type: boolean
                          disableHooks:
                            description: DisableHooks prevents hooks from running
                              during the Helm rollback action.
                            type: boolean
                          disableWait:
                            description: |-
                              DisableWait disables the waiting for resources to be ready after a Helm
                              rollback has been performed.
                            type: boolean
                          disableWaitForJobs:
                            description: |-
                              DisableWaitForJobs disables waiting for jobs to complete after a Helm
                              rollback has been performed.
                            type: boolean
                          force:
                            description: |-
                              Force forces resource updates through a replacement strategy
                              that avoids 3-way merge conflicts on client-side apply.
                              This field is ignored for server-side apply (which always
                              forces conflicts with other field managers).
                            type: boolean
                          recreate:
                            description: |-
                              Recreate performs pod restarts for any managed workloads.

                              Deprecated: This behavior was deprecated in Helm 3:
                                - Deprecation: https://github.com/helm/helm/pull/6463
                                - Removal: https://github.com/helm/helm/pull/31023
                              After helm-controller was upgraded to the Helm 4 SDK,
                              this field is no longer functional and will print a
                              warning if set to true. It will also be removed in a
                              future release.
                            type: boolean
                          serverSideApply:
                            description: |-
                              ServerSideApply enables server-side apply for resources during rollback.
                              Can be "enabled", "disabled", or "auto".
                              When "auto", server-side apply usage will be based on the release's previous usage.
                              Defaults to "auto".
                            enum:
                            - enabled
                            - disabled
                            - auto
                            type: string
                          timeout:
                            description: |-
                              Timeout is the time to wait for any individual Kubernetes operation (like
                              Jobs for hooks) during the performance of a Helm rollback action. Defaults to
                              'HelmReleaseSpec.Timeout'.
                            pattern: ^([0-9]+(\.[0-9]+)?(ms|s|m|h))+$
                            type: string
                        type: object
                      serviceAccountName:
                        description: |-
                          The name of the Kubernetes service account to impersonate
                          when reconciling this HelmRelease.
                        maxLength: 253
                        minLength: 1
                        type: string
                      storageNamespace:
                        description: |-
                          StorageNamespace used for the Helm storage.
                          Defaults to the namespace of the HelmRelease.
                        maxLength: 63
                        minLength: 1
                        type: string
                      suspend:
                        description: |-
                          Suspend tells the controller to suspend reconciliation for this HelmRelease,
                          it does not apply to already started reconciliations. Defaults to false.
                        type: boolean
                      targetNamespace:
                        description: |-
                          TargetNamespace to target when performing operations for the HelmRelease.
                          Defaults to the namespace of the HelmRelease.
                        maxLength: 63
                        minLength: 1
                        type: string
                      test:
                        description: Test holds the configuration for Helm test actions
                          for this HelmRelease.
                        properties:
                          enable:
                            description: |-
                              Enable enables Helm test actions for this HelmRelease after an Helm install
                              or upgrade action has been performed.
                            type: boolean
                          filters:
                            description: Filters is a list of tests to run or exclude
                              from running.
                            items:
                              description: Filter holds the configuration for individual
                                Helm test filters.
                              properties:
                                exclude:
                                  description: Exclude specifies whether the named
                                    test should be excluded.
                                  type: boolean
                                name:
                                  description: Name is the name of the test.
                                  maxLength: 253
                                  minLength: 1
                                  type: string
                              required:
                              - name
                              type: object
                            type: array
                          ignoreFailures:
                            description: |-
                              IgnoreFailures tells the controller to skip remediation when the Helm tests
                              are run but fail. Can be overwritten for tests run after install or upgrade
                              actions in 'Install.IgnoreTestFailures' and 'Upgrade.IgnoreTestFailures'.
                            type: boolean
                          timeout:
                            description: |-
                              Timeout is the time to wait for any individual Kubernetes operation during
                              the performance of a Helm test action. Defaults to 'HelmReleaseSpec.Timeout'.
                            pattern: ^([0-9]+(\.[0-9]+)?(ms|s|m|h))+$
                            type: string
                        type: object
                      timeout:
                        description: |-
                          Timeout is the time to wait for any individual Kubernetes operation (like Jobs
                          for hooks) during the performance of a Helm action. Defaults to '5m0s'.
                        pattern: ^([0-9]+(\.[0-9]+)?(ms|s|m|h))+$
                        type: string
                      uninstall:
                        description: Uninstall holds the configuration for Helm uninstall
                          actions for this HelmRelease.
                        properties:
                          deletionPropagation:
                            default: background
                            description: |-
                              DeletionPropagation specifies the deletion propagation policy when
                              a Helm uninstall is performed.
                            enum:
                            - background
                            - foreground
                            - orphan
                            type: string
                          disableHooks:
                            description: DisableHooks prevents hooks from running
                              during the Helm rollback action.
                            type: boolean
                          disableWait:
                            description: |-
                              DisableWait disables waiting for all the resources to be deleted after
                              a Helm uninstall is performed.
                            type: boolean
                          keepHistory:
                            description: |-
                              KeepHistory tells Helm to remove all associated resources and mark the
                              release as deleted, but retain the release history.
                            type: boolean
                          timeout:
                            description: |-
                              Timeout is the time to wait for any individual Kubernetes operation (like
                              Jobs for hooks) during the performance of a Helm uninstall action. Defaults
                              to 'HelmReleaseSpec.Timeout'.
                            pattern: ^([0-9]+(\.[0-9]+)?(ms|s|m|h))+$
                            type: string
                        type: object
                      upgrade:
                        description: Upgrade holds the configuration for Helm upgrade
                          actions for this HelmRelease.
                        properties:
                          chartNameChangeStrategy:
                            description: |-
                              ChartNameChangeStrategy defines the strategy to use when a Helm chart name changes.
                              Valid values are 'Reinstall' or 'InPlaceUpdate'. Defaults to 'Reinstall' if omitted.

                              Reinstall: Reinstall the Helm release, uninstalling the existing Helm release.

                              InPlaceUpdate: Update the Helm release in place.
                            enum:
                            - InPlaceUpdate
                            - Reinstall
                            type: string
                          cleanupOnFail:
                            description: |-
                              CleanupOnFail allows deletion of new resources created during the Helm
                              upgrade action when it fails.
                            type: boolean
                          crds:
                            description: |-
                              CRDs upgrade CRDs from the Helm Chart's crds directory according
                              to the CRD upgrade policy provided here. Valid values are `Skip`,
                              `Create` or `CreateReplace`. Default is `Skip` and if omitted
                              CRDs are neither installed nor upgraded.

                              Skip: do neither install nor replace (update) any CRDs.

                              Create: new CRDs are created, existing CRDs are neither updated nor deleted.

                              CreateReplace: new CRDs are created, existing CRDs are updated (replaced)
                              but not deleted.

                              By default, CRDs are not applied during Helm upgrade action. With this
                              option users can opt-in to CRD upgrade, which is not (yet) natively supported by Helm.
                              https://helm.sh/docs/chart_best_practices/custom_resource_definitions.
                            enum:
                            - Skip
                            - Create
                            - CreateReplace
                            type: string
                          disableHooks:
                            description: DisableHooks prevents hooks from running
                              during the Helm upgrade action.
                            type: boolean
                          disableOpenAPIValidation:
                            description: |-
                              DisableOpenAPIValidation prevents the Helm upgrade action from validating
                              rendered templates against the Kubernetes OpenAPI Schema.
                            type: boolean
                          disableSchemaValidation:
                            description: |-
                              DisableSchemaValidation prevents the Helm upgrade action from validating
                              the values against the JSON Schema.
                            type: boolean
                          disableTakeOwnership:
                            description: |-
                              DisableTakeOwnership disables taking ownership of existing resources
                              during the Helm upgrade action. Defaults to false.
                            type: boolean
                          disableWait:
                            description: |-
                              DisableWait disables the waiting for resources to be ready after a Helm
                              upgrade has been performed.
                            type: boolean
                          disableWaitForJobs:
                            description: |-
                              DisableWaitForJobs disables waiting for jobs to complete after a Helm
                              upgrade has been performed.
                            type: boolean
                          force:
                            description: |-
                              Force forces resource updates through a replacement strategy
                              that avoids 3-way merge conflicts on client-side apply.
                              This field is ignored for server-side apply (which always
                              forces conflicts with other field managers).
                            type: boolean
                          preserveValues:
                            description: |-
                              PreserveValues will make Helm reuse the last release's values and merge in
                              overrides from 'Values'. Setting this flag makes the HelmRelease
                              non-declarative.
                            type: boolean
                          remediation:
                            description: |-
                              Remediation holds the remediation configuration for when the Helm upgrade
                              action for the HelmRelease fails. The default is to not perform any action.
                            properties:
                              ignoreTestFailures:
                                description: |-
                                  IgnoreTestFailures tells the controller to skip remediation when the Helm
                                  tests are run after an upgrade action but fail.
                                  Defaults to 'Test.IgnoreFailures'.
                                type: boolean
                              remediateLastFailure:
                                description: |-
                                  RemediateLastFailure tells the controller to remediate the last failure, when
                                  no retries remain. Defaults to 'false' unless 'Retries' is greater than 0.
                                type: boolean
                              retries:
                                description: |-
                                  Retries is the number of retries that should be attempted on failures before
                                  bailing. Remediation, using 'Strategy', is performed between each attempt.
                                  Defaults to '0', a negative integer equals to unlimited retries.
                                type: integer
                              strategy:
                                description: Strategy to use for failure remediation.
                                  Defaults to 'rollback'.
                                enum:
                                - rollback
                                - uninstall
                                type: string
                            type: object
                          serverSideApply:
                            description: |-
                              ServerSideApply enables server-side apply for resources during upgrade.
                              Can be "enabled", "disabled", or "auto".
                              When "auto", server-side apply usage will be based on the release's previous usage.
                              Defaults to "auto".
                            enum:
                            - enabled
                            - disabled
                            - auto
                            type: string
                          strategy:
                            description: |-
                              Strategy defines the upgrade strategy to use for this HelmRelease.
                              Defaults to 'RemediateOnFailure', or 'RetryOnFailure' when the
                              DefaultToRetryOnFailure feature gate is enabled.
                            properties:
                              name:
                                description: Name of the upgrade strategy.
                                enum:
                                - RemediateOnFailure
                                - RetryOnFailure
                                type: string
                              retryInterval:
                                description: |-
                                  RetryInterval is the interval at which to retry a failed upgrade.
                                  Can be used only when Name is set to RetryOnFailure.
                                  Defaults to '5m'.
                                pattern: ^([0-9]+(\.[0-9]+)?(ms|s|m|h))+$
                                type: string
                            required:
                            - name
                            type: object
                            x-kubernetes-validations:
                            - message: .retryInterval can only be set when .name is
                                'RetryOnFailure'
                              rule: '!has(self.retryInterval) || self.name == ''RetryOnFailure'''
                          timeout:
                            description: |-
                              Timeout is the time to wait for any individual Kubernetes operation (like
                              Jobs for hooks) during the performance of a Helm upgrade action. Defaults to
                              'HelmReleaseSpec.Timeout'.
                            pattern: ^([0-9]+(\.[0-9]+)?(ms|s|m|h))+$
                            type: string
                        type: object
                      values:
                        description: Values holds the values for this Helm release.
                        x-kubernetes-preserve-unknown-fields: true
                      valuesFrom:
                        description: |-
                          ValuesFrom holds references to resources containing Helm values for this HelmRelease,
                          and information about how they should be merged.
                        items:
                          description: |-
                            ValuesReference contains a reference to a resource containing Helm values,
                            and optionally the key they can be found at.
                          properties:
                            kind:
                              description: Kind of the values referent, valid values
                                are ('Secret', 'ConfigMap').
                              enum:
                              - Secret
                              - ConfigMap
                              type: string
                            literal:
                              description: |-
                                Literal marks this ValuesReference as a literal value. When set in
                                combination with TargetPath, the referenced value is merged at the target
                                path without interpreting Helm's `--set` syntax (commas, brackets, dots,
                                equal signs, etc.), mirroring the behavior of `helm --set-literal`. This
                                is the only safe way to inject arbitrary file content (config files, JSON
                                blobs, multi-line strings containing special characters) through
                                `valuesFrom`. Has no effect when TargetPath is empty: in that mode the
                                referenced value is always YAML-merged at the root.
                              type: boolean
                            name:
                              description: |-
                                Name of the values referent. Should reside in the same namespace as the
                                referring resource.
                              maxLength: 253
                              minLength: 1
                              type: string
                            optional:
                              description: |-
                                Optional marks this ValuesReference as optional. When set, a not found error
                                for the values reference is ignored, but any ValuesKey, TargetPath or
                                transient error will still result in a reconciliation failure.
                              type: boolean
                            targetPath:
                              description: |-
                                TargetPath is the YAML dot notation path the value should be merged at. When
                                set, the ValuesKey is expected to be a single flat value. Defaults to 'None',
                                which results in the values getting merged at the root.
                              maxLength: 250
                              pattern: ^([a-zA-Z0-9_\-.\\\/]|\[[0-9]{1,5}\])+$
                              type: string
                            valuesKey:
                              description: |-
                                ValuesKey is the data key where the values.yaml or a specific value can be
                                found at. Defaults to 'values.yaml'.
                              maxLength: 253
                              pattern: ^[\-._a-zA-Z0-9]+$
                              type: string
                          required:
                          - kind
                          - name
                          type: object
                        type: array
                      waitStrategy:
                        description: |-
                          WaitStrategy defines Helm's wait strategy for waiting for applied
                          resources to become ready.
                        properties:
                          name:
                            description: |-
                              Name is Helm's wait strategy for waiting for applied resources to
                              become ready. One of 'poller' or 'legacy'. The 'poller' strategy uses
                              kstatus to poll resource statuses, while the 'legacy' strategy uses
                              Helm v3's waiting logic.
                              Defaults to 'poller', or to 'legacy' when UseHelm3Defaults feature
                              gate is enabled.
                            enum:
                            - poller
                            - legacy
                            type: string
                        required:
                        - name
                        type: object
                    required:
                    - interval
                    type: object
                    x-kubernetes-validations:
                    - message: either chart or chartRef must be set
                      rule: (has(self.chart) && !has(self.chartRef)) || (!has(self.chart)
                        && has(self.chartRef))
                required:
                - spec
                type: object
              valuesExpr:
                description: |-
                  ValuesExpr is a CEL expression over cluster.name, cluster.labels and cluster.annotations.
                  It gives a map, which is merged over the values after a target's overrides.
                maxLength: 16384
                type: string
            required:
            - targets
            - template
            type: object
          status:
            default:
              observedGeneration: -1
            description: |-
              HelmReleaseSetStatus tells of a rollout. Only members and a pending removal make it grow with the number of clusters.

              A revision is a short digest of all that a set hands to its waves: the chart, the template, the targets'
              names, overrides and expressions, the names of the snapshots of what valuesFrom reads,
              and the digests of the values files.
            properties:
              clusters:
                additionalProperties:
                  format: int32
                  type: integer
                description: Clusters counts the clusters in each state that has any.
                type: object
              conditions:
                items:
                  description: Condition contains details for one aspect of the current
                    state of this API Resource.
                  properties:
                    lastTransitionTime:
                      description: |-
                        lastTransitionTime is the last time the condition transitioned from one status to another.
                        This should be when the underlying condition changed.  If that is not known, then using the time when the API field changed is acceptable.
                      format: date-time
                      type: string
                    message:
                      description: |-
                        message is a human readable message indicating details about the transition.
                        This may be an empty string.
                      maxLength: 32768
                      type: string
                    observedGeneration:
                      description: |-
                        observedGeneration represents the .metadata.generation that the condition was set based upon.
                        For instance, if .metadata.generation is currently 12, but the .status.conditions[x].observedGeneration is 9, the condition is out of date
                        with respect to the current state of the instance.
                      format: int64
                      minimum: 0
                      type: integer
                    reason:
                      description: |-
                        reason contains a programmatic identifier indicating the reason for the condition's last transition.
                        Producers of specific condition types may define expected values and meanings for this field,
                        and whether the values are considered a guaranteed API.
                        The value should be a CamelCase string.
                        This field may not be empty.
                      maxLength: 1024
                      minLength: 1
                      pattern: ^[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?$
                      type: string
                    status:
                      description: status of the condition, one of True, False, Unknown.
                      enum:
                      - "True"
                      - "False"
                      - Unknown
                      type: string
                    type:
                      description: type of condition in CamelCase or in foo.example.com/CamelCase.
                      maxLength: 316
                      pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])$
                      type: string
                  required:
                  - lastTransitionTime
                  - message
                  - reason
                  - status
                  - type
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              currentWave:
                description: CurrentWave is the first that is not done.
                type: string
              desiredClusters:
                default: 0
                description: DesiredClusters counts the clusters that the set targets.
                format: int32
                type: integer
              history:
                description: History lists the revisions that have been ready in every
                  wave, newest first. A rollback goes to one of them.
                items:
                  description: Revision is one that has been ready in every wave.
                  properties:
                    completedAt:
                      format: date-time
                      type: string
                    revision:
                      type: string
                    version:
                      description: Version is the chart's.
                      type: string
                  required:
                  - completedAt
                  - revision
                  - version
                  type: object
                type: array
                x-kubernetes-list-type: atomic
              lastHandledReconcileAt:
                description: |-
                  LastHandledReconcileAt is the last value of the annotation reconcile.fluxcd.io/requestedAt that Ready has caught
                  up with.
                type: string
              latestRevision:
                description: LatestRevision is the one that the spec and the source
                  ask for. It differs from revision while a rollback holds.
                type: string
              members:
                description: Members is the controller's record of what it has written
                  to each HelmRelease.
                properties:
                  groups:
                    items:
                      description: MemberGroup lists the HelmReleases that have the
                        same assignment, which keeps the status small.
                      properties:
                        annotations:
                          description: Annotations are the keys of those that the
                            revision has set.
                          items:
                            type: string
                          type: array
                          x-kubernetes-list-type: atomic
                        helmReleases:
                          items:
                            description: WrittenRelease tells of a set's last write
                              to one HelmRelease.
                            properties:
                              changedAt:
                                description: ChangedAt is when the set last changed
                                  it. No soak starts earlier.
                                format: date-time
                                type: string
                              desired:
                                description: Desired is a digest of what the revision
                                  had for the cluster.
                                type: string
                              name:
                                type: string
                              observed:
                                description: |-
                                  Observed is a digest of the UID, generation, labels and annotations that the write left.
                                  If they differ now, someone has edited the HelmRelease.
                                type: string
                              staleRequest:
                                description: |-
                                  StaleRequest is a digest of status.lastHandledReconcileAt as the write found it. A new pin makes no new
                                  generation, so it comes with a request to reconcile, and the conditions are stale until that field has moved on.
                                type: string
                            required:
                            - name
                            type: object
                          type: array
                          x-kubernetes-list-type: atomic
                        keepResources:
                          description: KeepResources says that the annotation helmrun.dev/keep-resources
                            was passed on from the set.
                          type: boolean
                        labels:
                          description: Labels are the keys of those that the revision
                            has set.
                          items:
                            type: string
                          type: array
                          x-kubernetes-list-type: atomic
                        revision:
                          description: Revision is empty for an adopted HelmRelease
                            that the set has not written yet, and so is wave.
                          type: string
                        shardLabels:
                          description: ShardLabels are the keys of the labels that
                            were passed on from the set.
                          items:
                            type: string
                          type: array
                          x-kubernetes-list-type: atomic
                        wave:
                          type: string
                      required:
                      - helmReleases
                      type: object
                    type: array
                    x-kubernetes-list-type: atomic
                  pendingMoves:
                    description: |-
                      PendingMoves are stored before HelmReleases are created or given another revision or wave. After a crash they
                      tell the set's own write from someone's edit.
                    items:
                      description: PendingMove is a write that the set has decided
                        on, and may or may not have made.
                      properties:
                        helmRelease:
                          type: string
                        revision:
                          type: string
                        wave:
                          type: string
                      required:
                      - helmRelease
                      - revision
                      - wave
                      type: object
                    type: array
                    x-kubernetes-list-type: atomic
                type: object
              objects:
                description: Objects counts the objects of all the releases.
                properties:
                  drifted:
                    description: Drifted counts those that differ from their release,
                      where drift is detected.
                    format: int32
                    type: integer
                  ready:
                    format: int32
                    type: integer
                  total:
                    description: Total is the sum of ready, unready and unknown.
                    format: int32
                    type: integer
                  unknown:
                    format: int32
                    type: integer
                  unready:
                    format: int32
                    type: integer
                type: object
              observedGeneration:
                description: ObservedGeneration is the generation that Ready and the
                  counts are about.
                format: int64
                type: integer
              pendingRemoval:
                description: PendingRemoval lists the releases that the spec would
                  uninstall. They stay until that is approved.
                properties:
                  approval:
                    description: Approval is written by whoever approves.
                    properties:
                      by:
                        description: By is the approver's user name. The chart's admission
                          policy refuses any other.
                        maxLength: 1024
                        type: string
                      id:
                        description: ID is that of the Removal.
                        type: string
                      reason:
                        maxLength: 1024
                        type: string
                    required:
                    - id
                    type: object
                  clusters:
                    items:
                      description: ClusterRemoval is one release to uninstall.
                      properties:
                        helmRelease:
                          type: string
                        name:
                          description: Name is the cluster's.
                          type: string
                        release:
                          description: Release describes the Helm release.
                          type: string
                        replacedBy:
                          description: ReplacedBy describes the Helm release that
                            is installed in its place. It is empty if no target has
                            the cluster.
                          type: string
                      required:
                      - helmRelease
                      - name
                      - release
                      type: object
                    type: array
                    x-kubernetes-list-type: atomic
                  id:
                    description: ID is random. Each new list gets another, even one
                      that equals an earlier list.
                    type: string
                  observedGeneration:
                    description: ObservedGeneration is the generation of the set that
                      the list was made for.
                    format: int64
                    type: integer
                  started:
                    description: Started says that the controller has accepted the
                      approval. From then on, clusters only leave the list.
                    type: boolean
                required:
                - clusters
                - id
                type: object
              poll:
                description: Poll is what the source last gave.
                properties:
                  chart:
                    description: Chart is the chart's name.
                    type: string
                  digest:
                    description: Digest tells apart charts of one name and version.
                    type: string
                  pin:
                    description: Pin names this chart at its source.
                    type: string
                  query:
                    description: Query is a digest of the template's fields that this
                      answers.
                    type: string
                  requestedAt:
                    description: RequestedAt is the last request to reconcile that
                      a poll has followed.
                    type: string
                  valuesFiles:
                    description: ValuesFiles is a JSON list of the files of the annotation
                      helmrun.dev/values-from, with digest and revision.
                    type: string
                  version:
                    type: string
                type: object
              readyClusters:
                default: 0
                description: ReadyClusters counts those that are Ready and Healthy
                  on the revision.
                format: int32
                type: integer
              revision:
                description: Revision is the one that is being rolled out.
                type: string
              unreadyClusters:
                description: UnreadyClusters are the first ten that are not Ready,
                  the worst first.
                items:
                  description: UnreadyCluster says why a cluster is not Ready.
                  properties:
                    message:
                      type: string
                    name:
                      type: string
                    reason:
                      type: string
                    state:
                      description: ClusterState says how one cluster's release is
                        doing.
                      type: string
                    wave:
                      type: string
                  required:
                  - name
                  - state
                  type: object
                type: array
                x-kubernetes-list-type: atomic
              valuesFrom:
                description: ValuesFrom tells of the ConfigMaps and Secrets that the
                  latest revision reads. It is absent if there are none.
                properties:
                  requestedAt:
                    description: RequestedAt is the last request to reconcile that
                      a look at the objects has followed.
                    type: string
                  snapshots:
                    additionalProperties:
                      type: string
                    description: Snapshots are those that are part of the latest revision's
                      ID.
                    type: object
                type: object
              version:
                description: Version is that revision's chart version.
                type: string
              waves:
                items:
                  description: WaveStatus tells of one target.
                  properties:
                    approval:
                      description: Approval is written by whoever approves. The controller
                        removes it when the set's revision changes.
                      properties:
                        by:
                          description: By is the approver's user name. The chart's
                            admission policy refuses any other.
                          maxLength: 1024
                          type: string
                        reason:
                          maxLength: 1024
                          type: string
                        revision:
                          type: string
                      required:
                      - revision
                      type: object
                    desiredClusters:
                      format: int32
                      type: integer
                    name:
                      type: string
                    phase:
                      description: Phase is Waiting, AwaitingApproval, Progressing,
                        Failed, Soaking or Done.
                      type: string
                    readyClusters:
                      format: int32
                      type: integer
                    rejection:
                      description: Rejection is written by whoever rejects, and removed
                        like an approval. A later approval overrides it.
                      properties:
                        by:
                          description: By is the approver's user name. The chart's
                            admission policy refuses any other.
                          maxLength: 1024
                          type: string
                        reason:
                          maxLength: 1024
                          type: string
                        revision:
                          type: string
                      required:
                      - revision
                      type: object
                    revision:
                      description: Revision is the last that was let into the wave.
                      type: string
                    soakUntil:
                      description: SoakUntil is when the soak ends, if the clusters
                        stay healthy.
                      format: date-time
                      type: string
                    stableRevision:
                      description: |-
                        StableRevision is the last that was ready on all its clusters, but for a minority that was unreachable or
                        suspended.
                      type: string
                  required:
                  - name
                  type: object
                type: array
                x-kubernetes-list-type: atomic
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources:
      status: {}
