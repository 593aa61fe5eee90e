# docs/kubernetes.md says what to do for each. The spans suit windows of 15 minutes.
groups:
  - name: zonetide
    rules:
      - alert: ZonetideDown
        expr: |
          absent(zonetide_ready)
          or count by (namespace) (last_over_time(zonetide_ready[1d]))
          unless count by (namespace) (zonetide_ready == 1)
        for: 2m
        labels: {severity: critical}
        annotations: {summary: No worker is ready to price or dispatch.}
      - alert: ZonetideSlow
        expr: |
          histogram_quantile(0.99,
            sum by (namespace, le) (rate(zonetide_decision_latency_seconds_bucket[5m]))) > 5
          or sum by (namespace) (zonetide_lag) > 100000
        for: 10m
        labels: {severity: critical}
        annotations: {summary: Events wait too long for their answers.}
      - alert: ZonetideFallback
        expr: |
          sum by (namespace, task, cause)
            (increase(zonetide_fallbacks_total{cause=~"lateness|failure"}[15m])) > 0
          or sum by (namespace) (increase(zonetide_failures_total[15m])) > 0
        labels: {severity: warning}
        annotations: {summary: A rule has taken over by itself.}
      - alert: ZonetideLearningStalled
        expr: |
          sum by (namespace, task) (increase(zonetide_transitions_total[15m] offset 30m)) > 0
          unless sum by (namespace, task) (increase(zonetide_updates_total[45m])) > 0
          unless max by (namespace, task) (max_over_time(zonetide_learning_paused[45m])) == 1
        for: 5m
        labels: {severity: warning}
        annotations: {summary: Transitions reach the learner and no update comes of them.}
      - alert: ZonetideUpdatesUndone
        expr: sum by (namespace, task) (increase(zonetide_dropped_updates_total[30m])) > 0
        labels: {severity: warning}
        annotations: {summary: An update was not finite and was undone.}
      - alert: ZonetideDeadLetters
        expr: |
          sum by (namespace) (increase(zonetide_dead_letters_total[15m])) > 0
          or sum by (namespace) (increase(zonetide_split_zones_total[15m])) > 0
        labels: {severity: warning}
        annotations: {summary: Events are refused or a zone is split over partitions.}
      - alert: ZonetideOutcomesMissing
        expr: |
          sum by (namespace) (increase(zonetide_missing_outcomes_total[60m]))
          > 0.2 * sum by (namespace) (increase(zonetide_prices_total[60m]))
        for: 30m
        labels: {severity: warning}
        annotations: {summary: Over a fifth of prices get no outcome in time.}
