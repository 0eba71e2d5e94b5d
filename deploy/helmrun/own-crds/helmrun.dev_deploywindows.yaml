---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: deploywindows.helmrun.dev
spec:
  group: helmrun.dev
  names:
    kind: DeployWindow
    listKind: DeployWindowList
    plural: deploywindows
    singular: deploywindow
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.type
      name: Type
      type: string
    - jsonPath: .spec.schedule
      name: Schedule
      type: string
    - jsonPath: .spec.duration
      name: Duration
      type: string
    - jsonPath: .spec.timeZone
      name: Time-Zone
      type: string
    - jsonPath: .spec.from
      name: From
      type: string
    - jsonPath: .spec.until
      name: Until
      type: string
    - jsonPath: .spec.reason
      name: Reason
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: |-
          DeployWindow says when HelmReleases may be changed. It applies to those of its own namespace or, if it is in
          helmrun's namespace, to those of every namespace.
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
            description: DeployWindowSpec is recurring if it has a schedule, and otherwise
              dated.
            properties:
              duration:
                description: Duration is how much time passes from each beginning
                  to the end, such as 90m or 64h.
                maxLength: 32
                type: string
                x-kubernetes-validations:
                - message: must be at least 1s, in the units h, m and s. Write two
                    days as 48h
                  rule: self.matches(r'^(\d+(\.\d+)?[hms])+$') && duration(self) >=
                    duration('1s')
              except:
                description: |-
                  Except lists the HelmReleases that this window does not apply to, each as namespace/name.
                  A name alone is in the window's namespace.
                items:
                  maxLength: 317
                  pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?/)?[a-z0-9]([-.a-z0-9]*[a-z0-9])?$
                  type: string
                maxItems: 1000
                type: array
              from:
                description: From is when a dated window begins, in RFC 3339. Without
                  it, the window has begun.
                format: date-time
                type: string
              namespaceSelector:
                description: NamespaceSelector chooses the HelmReleases' namespaces,
                  for a window in helmrun's namespace. The default is all.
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
              reason:
                description: Reason is shown to whoever waits for the window.
                maxLength: 1024
                type: string
              schedule:
                description: 'Schedule says when the window begins, as in a CronJob:
                  minute, hour, day of month, month and day of week.'
                maxLength: 256
                type: string
                x-kubernetes-validations:
                - message: 'must have five fields, as in ''0 16 * * 5'': minute (0-59),
                    hour (0-23), day of month (1-31), month (1-12 or JAN-DEC) and
                    day of week (0-6 or SUN-SAT). A time zone goes in timeZone'
                  rule: self.matches(r'^\s*(@(yearly|annually|monthly|weekly|daily|midnight|hourly)|([*?,-]|/[1-9]\d*|[0-5]?\d\b)+\s+([*?,-]|/[1-9]\d*|([01]?\d|2[0-3])\b)+\s+([*?,-]|/[1-9]\d*|(0?[1-9]|[12]\d|3[01])\b)+\s+([*?,-]|/[1-9]\d*|(0?[1-9]|1[0-2]|(?i:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec))\b)+\s+([*?,-]|/[1-9]\d*|(0?[0-6]|(?i:sun|mon|tue|wed|thu|fri|sat))\b)+)\s*$')
              selector:
                description: Selector chooses HelmReleases by their labels. The default
                  is all.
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
              timeZone:
                description: TimeZone is the schedule's, by its name in the IANA database.
                  The default is UTC.
                maxLength: 64
                type: string
                x-kubernetes-validations:
                - message: must be a name in the IANA database, such as Europe/Berlin
                    or UTC
                  rule: self.matches('^[A-Za-z][^:]*$') && self != 'Local' && timestamp('2000-01-01T00:00:00Z').getHours(self)
                    >= 0
              type:
                description: Type is Deny, to hold changes back while the window is
                  in force, or Allow, to hold them back while it is not.
                enum:
                - Allow
                - Deny
                type: string
              until:
                description: Until is when a dated window ends, in RFC 3339. Without
                  it, the window lasts until it is deleted.
                format: date-time
                type: string
            required:
            - type
            type: object
            x-kubernetes-validations:
            - message: 'schedule and duration go together: give both, or use from
                and until'
              rule: has(self.schedule) == has(self.duration)
            - message: a window has either a schedule, or from and until. Make two
                windows
              rule: '!has(self.schedule) || !has(self.from) && !has(self.until)'
            - message: 'timeZone is for a schedule. Remove it: from and until have
                their own offsets'
              rule: has(self.schedule) || !has(self.timeZone)
            - message: until must be later than from
              rule: '!has(self.from) || !has(self.until) || self.from < self.until'
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources: {}
