# Prometheus alert rules. The file works as it is in rule_files; the chart wraps it in a PrometheusRule.
# Conditions are summed over their reason, so that a release whose reason keeps changing still alerts.
groups:
  - name: helmrun.releases
    rules:
      - alert: HelmrunReleaseNotReady
        expr: |
          max by (namespace, name) (
            helmrun_release_condition{type="Ready", status="False"}
            or helmrun_release_condition{type="Ready", status="Unknown", reason!~"WindowClosed|DependencyNotReady|AwaitingMetrics"}
          )
          unless on (namespace, name) helmrun_release_suspended == 1
          unless on (namespace, name) helmrun_release_condition{type="Stalled", status="True"}
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: HelmRelease {{ $labels.namespace }}/{{ $labels.name }} has not been Ready for 15 minutes.
          description: "See why: helmrun status {{ $labels.name }} -n {{ $labels.namespace }}"
      - alert: HelmrunReleaseStalled
        expr: |
          max by (namespace, name) (helmrun_release_condition{type="Stalled", status="True", reason!="Held"})
          unless on (namespace, name) helmrun_release_suspended == 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: HelmRelease {{ $labels.namespace }}/{{ $labels.name }} is stalled, and won't be tried again until it is changed.
          description: "See why: helmrun status {{ $labels.name }} -n {{ $labels.namespace }}"
      - alert: HelmrunReleaseHeld
        expr: max by (namespace, name) (helmrun_release_condition{type="Stalled", status="True", reason="Held"})
        for: 1d
        labels: {severity: info}
        annotations:
          summary: HelmRelease {{ $labels.namespace }}/{{ $labels.name }} has been held at a rollback for a day.
          description: "Push a fix, or lift the hold: helmrun resume {{ $labels.name }} -n {{ $labels.namespace }}"
      - alert: HelmrunReleaseUnhealthy
        # The reason Failed comes only after the controller's own grace period. A suspended release still has users.
        expr: max by (namespace, name) (helmrun_release_condition{type="Healthy", reason="Failed"})
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: The objects of HelmRelease {{ $labels.namespace }}/{{ $labels.name }} are failing.
          description: "See which: helmrun status {{ $labels.name }} -n {{ $labels.namespace }}"
      - alert: HelmrunReleaseDrifted
        expr: |
          max by (namespace, name) (helmrun_release_drifted) == 1
          unless on (namespace, name) helmrun_release_suspended == 1
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: The objects of HelmRelease {{ $labels.namespace }}/{{ $labels.name }} have differed from its manifest for 15 minutes.
          description: "See how: helmrun drift {{ $labels.name }} -n {{ $labels.namespace }}"
      - alert: HelmrunSourceFailing
        expr: |
          max by (namespace, name) (helmrun_release_condition{type="SourceReady", status="False"})
          unless on (namespace, name) helmrun_release_suspended == 1
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: The source of HelmRelease {{ $labels.namespace }}/{{ $labels.name }} has failed for 30 minutes, so new charts are not seen.
          description: "See why: helmrun status {{ $labels.name }} -n {{ $labels.namespace }}"
      - alert: HelmrunWindowInvalid
        expr: max by (namespace, name) (helmrun_window_invalid) == 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: DeployWindow {{ $labels.namespace }}/{{ $labels.name }} can't be understood, so it counts as closed.
          description: "Check its schedule and selectors: kubectl get deploywindow {{ $labels.name }} -n {{ $labels.namespace }} -o yaml"
  - name: helmrun.controller
    rules:
      - alert: HelmrunControllerDown
        # Only a controller that leads serves this metric.
        expr: absent(helmrun_runs_limit)
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: No helmrun controller is at work, or none is scraped.
          description: Releases are neither deployed nor watched. Look at the Deployment helmrun-controller.
      - alert: HelmrunRunsQueued
        expr: sum by (job) (helmrun_runs_queued) > 0
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: Releases have been waiting for a turn to run for 30 minutes.
          description: Look for runs that are stuck, or raise controller.maxRuns and controller.maxBusyRuns.
      - alert: HelmrunRunsDying
        expr: sum by (engine) (increase(helmrun_runs_total{outcome="aborted"}[30m])) > 5
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: Runs on engine {{ $labels.engine }} keep dying, or failing outside helmrun's steps.
          description: "See which: kubectl get events -A --field-selector reason=RunFailed"
      - alert: HelmrunEventsLost
        expr: sum by (job) (increase(helmrun_event_posts_total{outcome=~"failed|dropped"}[15m])) > 0
        labels: {severity: warning}
        annotations:
          summary: Events did not reach --events-addr, so alerts may be missing.
          description: The controller's log has the cause, under "posting an event".
      - alert: HelmrunCleanupFailing
        expr: sum by (kind) (increase(helmrun_cleanup_errors_total[15m])) > 0
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: Clean-up has been failing for 30 minutes, for the kind {{ $labels.kind }}.
          description: The controller's log has the cause.
      - alert: HelmrunOrphanedReleases
        expr: sum by (job) (helmrun_orphaned_releases) > 0
        for: 1h
        labels: {severity: info}
        annotations:
          summary: Some Helm releases have outlived their HelmRelease.
          description: "See which: helmrun cleanup"
