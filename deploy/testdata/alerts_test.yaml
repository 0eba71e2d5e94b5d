# For promtool test rules. Each alert fires for what it is about, and for nothing beside it.
rule_files: [../helmrun/monitoring/alerts.yaml]
evaluation_interval: 1m
tests:
  - name: a release that flaps between failing and retrying alerts; a suspended, stalled or mended one does not
    interval: 1m
    input_series:
      - {series: 'helmrun_release_condition{namespace="shop",name="web",type="Ready",status="False",reason="UpgradeFailed"}', values: 1x5 stale _x4 1x10}
      - {series: 'helmrun_release_condition{namespace="shop",name="web",type="Ready",status="Unknown",reason="Progressing"}', values: _x6 1x4 stale}
      - {series: 'helmrun_release_suspended{namespace="shop",name="web"}', values: 0x20}
      - {series: 'helmrun_release_condition{namespace="shop",name="paused",type="Ready",status="False",reason="UpgradeFailed"}', values: 1x20}
      - {series: 'helmrun_release_condition{namespace="shop",name="paused",type="Stalled",status="True",reason="RetriesExceeded"}', values: 1x20}
      - {series: 'helmrun_release_suspended{namespace="shop",name="paused"}', values: 1x20}
      - {series: 'helmrun_release_condition{namespace="shop",name="new",type="Ready",status="Unknown",reason="Progressing"}', values: 1x20}
      - {series: 'helmrun_release_suspended{namespace="shop",name="new"}', values: 1x20}
      - {series: 'helmrun_release_condition{namespace="shop",name="stuck",type="Ready",status="False",reason="UpgradeFailed"}', values: 1x20}
      - {series: 'helmrun_release_condition{namespace="shop",name="stuck",type="Stalled",status="True",reason="RetriesExceeded"}', values: 1x20}
      - {series: 'helmrun_release_condition{namespace="shop",name="mended",type="Ready",status="False",reason="UpgradeFailed"}', values: 1x10 stale}
      - {series: 'helmrun_release_condition{namespace="shop",name="mended",type="Ready",status="True",reason="UpgradeSucceeded"}', values: _x11 1x10}
    alert_rule_test:
      - {eval_time: 14m, alertname: HelmrunReleaseNotReady}
      - eval_time: 16m
        alertname: HelmrunReleaseNotReady
        exp_alerts:
          - exp_labels: {severity: warning, namespace: shop, name: web}
            exp_annotations:
              summary: HelmRelease shop/web has not been Ready for 15 minutes.
              description: "See why: helmrun status web -n shop"
      - eval_time: 6m
        alertname: HelmrunReleaseStalled
        exp_alerts:
          - exp_labels: {severity: warning, namespace: shop, name: stuck}
            exp_annotations:
              summary: HelmRelease shop/stuck is stalled, and won't be tried again until it is changed.
              description: "See why: helmrun status stuck -n shop"

  - name: a wait for a window is wanted, however long it is, but a mistake in the window is not
    interval: 1m
    input_series:
      - {series: 'helmrun_release_condition{namespace="shop",name="web",type="Ready",status="Unknown",reason="WindowClosed"}', values: 1x60 stale}
      - {series: 'helmrun_release_condition{namespace="shop",name="web",type="Ready",status="Unknown",reason="Progressing"}', values: _x61 1x10}
      - {series: 'helmrun_release_condition{namespace="shop",name="api",type="Ready",status="Unknown",reason="AwaitingMetrics"}', values: 1x70}
      - {series: 'helmrun_window_invalid{namespace="shop",name="weekend"}', values: 0x10}
      - {series: 'helmrun_window_invalid{namespace="shop",name="typo"}', values: 1x10}
    alert_rule_test:
      - eval_time: 6m
        alertname: HelmrunWindowInvalid
        exp_alerts:
          - exp_labels: {severity: warning, namespace: shop, name: typo}
            exp_annotations:
              summary: DeployWindow shop/typo can't be understood, so it counts as closed.
              description: "Check its schedule and selectors: kubectl get deploywindow typo -n shop -o yaml"
      - {eval_time: 1h, alertname: HelmrunReleaseNotReady}
      - {eval_time: 65m, alertname: HelmrunReleaseNotReady}

  - name: a failed release alerts though it waits for a window, and one whose dependency only waits does not
    interval: 1m
    input_series:
      - {series: 'helmrun_release_condition{namespace="shop",name="web",type="Ready",status="False",reason="WindowClosed"}', values: 1x20}
      - {series: 'helmrun_release_condition{namespace="shop",name="api",type="Ready",status="Unknown",reason="DependencyNotReady"}', values: 1x20}
    alert_rule_test:
      - eval_time: 16m
        alertname: HelmrunReleaseNotReady
        exp_alerts:
          - exp_labels: {severity: warning, namespace: shop, name: web}
            exp_annotations:
              summary: HelmRelease shop/web has not been Ready for 15 minutes.
              description: "See why: helmrun status web -n shop"

  - name: a hold is wanted, and only a long one is mentioned
    interval: 5m
    input_series:
      - {series: 'helmrun_release_condition{namespace="shop",name="web",type="Ready",status="False",reason="Held"}', values: 1x300}
      - {series: 'helmrun_release_condition{namespace="shop",name="web",type="Stalled",status="True",reason="Held"}', values: 1x300}
    alert_rule_test:
      - {eval_time: 1h, alertname: HelmrunReleaseNotReady}
      - {eval_time: 1h, alertname: HelmrunReleaseStalled}
      - {eval_time: 23h, alertname: HelmrunReleaseHeld}
      - eval_time: 24h5m
        alertname: HelmrunReleaseHeld
        exp_alerts:
          - exp_labels: {severity: info, namespace: shop, name: web}
            exp_annotations:
              summary: HelmRelease shop/web has been held at a rollback for a day.
              description: "Push a fix, or lift the hold: helmrun resume web -n shop"

  - name: health, drift and sources
    interval: 1m
    input_series:
      - {series: 'helmrun_release_condition{namespace="shop",name="web",type="Healthy",status="False",reason="Failed"}', values: 1x40}
      - {series: 'helmrun_release_condition{namespace="shop",name="db",type="Healthy",status="False",reason="Unhealthy"}', values: 1x40}
      - {series: 'helmrun_release_drifted{namespace="shop",name="web"}', values: 1x40}
      - {series: 'helmrun_release_drifted{namespace="shop",name="db"}', values: 1x5 0x35}
      - {series: 'helmrun_release_condition{namespace="shop",name="web",type="SourceReady",status="False",reason="SourceNotReady"}', values: 1x40}
      - {series: 'helmrun_release_condition{namespace="shop",name="paused",type="Healthy",status="False",reason="Failed"}', values: 1x40}
      - {series: 'helmrun_release_condition{namespace="shop",name="paused",type="SourceReady",status="False",reason="SourceNotReady"}', values: 1x40}
      - {series: 'helmrun_release_drifted{namespace="shop",name="paused"}', values: 1x40}
      - {series: 'helmrun_release_suspended{namespace="shop",name="paused"}', values: 1x40}
    alert_rule_test:
      - eval_time: 2m
        alertname: HelmrunReleaseUnhealthy
        exp_alerts:
          - exp_labels: {severity: critical, namespace: shop, name: web}
            exp_annotations:
              summary: The objects of HelmRelease shop/web are failing.
              description: "See which: helmrun status web -n shop"
          - exp_labels: {severity: critical, namespace: shop, name: paused}
            exp_annotations:
              summary: The objects of HelmRelease shop/paused are failing.
              description: "See which: helmrun status paused -n shop"
      - eval_time: 16m
        alertname: HelmrunReleaseDrifted
        exp_alerts:
          - exp_labels: {severity: warning, namespace: shop, name: web}
            exp_annotations:
              summary: The objects of HelmRelease shop/web have differed from its manifest for 15 minutes.
              description: "See how: helmrun drift web -n shop"
      - {eval_time: 29m, alertname: HelmrunSourceFailing}
      - eval_time: 31m
        alertname: HelmrunSourceFailing
        exp_alerts:
          - exp_labels: {severity: warning, namespace: shop, name: web}
            exp_annotations:
              summary: The source of HelmRelease shop/web has failed for 30 minutes, so new charts are not seen.
              description: "See why: helmrun status web -n shop"

  - name: the controller
    interval: 1m
    input_series:
      - {series: 'helmrun_runs_limit{job="helmrun"}', values: 20x61 stale}
      - {series: 'helmrun_runs_queued{job="helmrun"}', values: 3x61}
      - {series: 'helmrun_runs_queued{job="idle"}', values: 3x10 0x50}
      - {series: 'helmrun_runs_total{engine="tekton",outcome="aborted"}', values: 0+1x61}
      - {series: 'helmrun_runs_total{engine="local",outcome="aborted"}', values: 0x10 1x50}
      - {series: 'helmrun_runs_total{engine="local",outcome="succeeded"}', values: 0+1x61}
      - {series: 'helmrun_event_posts_total{job="helmrun",outcome="duplicate"}', values: 0+1x61}
      - {series: 'helmrun_event_posts_total{job="helmrun",outcome="failed"}', values: 0x20 1x40}
      - {series: 'helmrun_cleanup_errors_total{kind="lease"}', values: 0+1x61}
      - {series: 'helmrun_cleanup_errors_total{kind="run"}', values: 0x10 1x50}
      - {series: 'helmrun_orphaned_releases{job="helmrun"}', values: 2x61}
      - {series: 'helmrun_orphaned_releases{job="idle"}', values: 0x61}
    alert_rule_test:
      - {eval_time: 60m, alertname: HelmrunControllerDown}
      - eval_time: 68m
        alertname: HelmrunControllerDown
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations:
              summary: No helmrun controller is at work, or none is scraped.
              description: Releases are neither deployed nor watched. Look at the Deployment helmrun-controller.
      - eval_time: 31m
        alertname: HelmrunRunsQueued
        exp_alerts:
          - exp_labels: {severity: warning, job: helmrun}
            exp_annotations:
              summary: Releases have been waiting for a turn to run for 30 minutes.
              description: Look for runs that are stuck, or raise controller.maxRuns and controller.maxBusyRuns.
      - eval_time: 20m
        alertname: HelmrunRunsDying
        exp_alerts:
          - exp_labels: {severity: warning, engine: tekton}
            exp_annotations:
              summary: Runs on engine tekton keep dying, or failing outside helmrun's steps.
              description: "See which: kubectl get events -A --field-selector reason=RunFailed"
      - {eval_time: 19m, alertname: HelmrunEventsLost}
      - eval_time: 22m
        alertname: HelmrunEventsLost
        exp_alerts:
          - exp_labels: {severity: warning, job: helmrun}
            exp_annotations:
              summary: Events did not reach --events-addr, so alerts may be missing.
              description: The controller's log has the cause, under "posting an event".
      - eval_time: 45m
        alertname: HelmrunCleanupFailing
        exp_alerts:
          - exp_labels: {severity: warning, kind: lease}
            exp_annotations:
              summary: Clean-up has been failing for 30 minutes, for the kind lease.
              description: The controller's log has the cause.
      - eval_time: 61m
        alertname: HelmrunOrphanedReleases
        exp_alerts:
          - exp_labels: {severity: info, job: helmrun}
            exp_annotations:
              summary: Some Helm releases have outlived their HelmRelease.
              description: "See which: helmrun cleanup"
