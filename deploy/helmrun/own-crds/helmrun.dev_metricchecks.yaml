---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: metricchecks.helmrun.dev
spec:
  group: helmrun.dev
  names:
    kind: MetricCheck
    listKind: MetricCheckList
    plural: metricchecks
    singular: metriccheck
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.min
      name: Min
      type: string
    - jsonPath: .spec.max
      name: Max
      type: string
    - jsonPath: .spec.count
      name: Count
      type: integer
    - jsonPath: .spec.interval
      name: Interval
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .spec.prometheus.address
      name: Address
      priority: 1
      type: string
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: |-
          MetricCheck has each install and upgrade of some HelmReleases in its namespace judged by a Prometheus query.
          The readings are taken once the new revision is ready and tested. Too many bad ones fail the release.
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
            description: MetricCheckSpec says what to measure, how often, and which
              values are good.
            properties:
              count:
                default: 5
                description: Count is how many readings are taken.
                maximum: 1000
                minimum: 1
                type: integer
              failureLimit:
                description: FailureLimit is how many of the readings may be bad.
                minimum: 0
                type: integer
              initialDelay:
                description: |-
                  InitialDelay is the time before the first reading. Make it longer than the query's range, so that the readings
                  are of the new revision alone.
                maxLength: 32
                pattern: ^([0-9]{1,5}(\.[0-9]{1,9})?(ms|s|m|h)){1,4}$
                type: string
              interval:
                default: 30s
                description: Interval is the time between readings.
                maxLength: 32
                pattern: ^([0-9]{1,5}(\.[0-9]{1,9})?(ms|s|m|h)){1,4}$
                type: string
                x-kubernetes-validations:
                - message: must be 100ms or more
                  rule: duration(self) >= duration('100ms')
              max:
                description: Max is the highest good value, as a number in quotes.
                maxLength: 32
                pattern: ^-?[0-9]+(\.[0-9]+)?([eE][-+]?[0-9]{1,2})?$
                type: string
              min:
                description: Min is the lowest good value, as a number in quotes.
                maxLength: 32
                pattern: ^-?[0-9]+(\.[0-9]+)?([eE][-+]?[0-9]{1,2})?$
                type: string
              prometheus:
                description: Prometheus is where the readings come from.
                properties:
                  address:
                    description: Address is the URL under which the server has /api/v1/query.
                      It has no user, password or query.
                    maxLength: 2048
                    pattern: ^https?://[^/@?#\s]+(/[^?#\s]*)?$
                    type: string
                  query:
                    description: |-
                      Query is PromQL that gives a scalar or an instant vector. In it, $namespace and $release stand for the Helm
                      release's namespace and name, and $cluster for the name of its cluster in a HelmReleaseSet.
                    maxLength: 4096
                    minLength: 1
                    type: string
                  secretRef:
                    description: |-
                      SecretRef names a Secret of this namespace with token, or with username and password.
                      It may also have ca.crt, and a client certificate in tls.crt and tls.key.
                    properties:
                      name:
                        maxLength: 253
                        minLength: 1
                        type: string
                    required:
                    - name
                    type: object
                required:
                - address
                - query
                type: object
              selector:
                description: Selector chooses HelmReleases of this namespace by their
                  labels. Without one, the check is for all of them.
                properties:
                  matchExpressions:
                    description: matchExpressions is a list of label selector requirements.
                      The requirements are ANDed.
                    items:
                      description: |-
                        A label selector requirement is a selector that contains values, a key, and an operator that
                        relates the key and values.
                      properties:
                        key:
                          description: key is the label key that the selector applies
                            to.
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
            required:
            - prometheus
            type: object
            x-kubernetes-validations:
            - message: set min, max or both
              rule: has(self.min) || has(self.max)
            - message: min must not be above max
              rule: '!has(self.min) || !has(self.max) || double(self.min) <= double(self.max)'
            - message: failureLimit must be below count, or the check could never
                fail
              rule: '!has(self.failureLimit) || self.failureLimit < self.count'
            - message: initialDelay and the readings must take 24h at most
              rule: 'duration(self.interval) <= duration(''24h'') && (has(self.initialDelay)
                ? duration(self.initialDelay).getSeconds() : 0) + duration(self.interval).getSeconds()
                * (self.count - 1) <= 86400'
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources: {}
