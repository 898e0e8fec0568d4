# `page` means that work has stopped and will not go on by itself. The rest can wait for morning.
groups:
  - name: bothways
    rules:
      - alert: BothwaysDown
        expr: max(up{job="bothways"}) == 0 or absent(up{job="bothways"})
        for: 5m
        labels: {severity: page}
        annotations:
          summary: The API or its database does not answer, or the metrics key is wrong.

      - alert: BothwaysNoWorkers
        expr: max(bothways_workers) == 0
        for: 5m
        labels: {severity: page}
        annotations:
          summary: No worker is alive. Submissions are kept, and nothing is judged.

      - alert: BothwaysRedisDown
        expr: max(bothways_redis_up) == 0
        for: 5m
        labels: {severity: page}
        annotations:
          summary: Redis does not answer. Submissions are kept, and work waits.

      - alert: BothwaysWorkStalled
        # A provider's own batch (lane "remote") may rightly take a day.
        expr: |
          sum by (team) (bothways_waiting_calls{lane!="remote"}) > 0
          unless sum by (team) (increase(bothways_calls_total[10m])) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.team }} has work waiting, and none of its calls are being stored."

      - alert: BothwaysProviderOutage
        expr: sum by (provider) (bothways_held_experiments) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "Work for {{ $labels.provider }} is held. It goes on when the provider answers."

      - alert: BothwaysProviderRefuses
        expr: sum by (provider) (bothways_paused_experiments{cause="provider"}) > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.provider }} refused a key, a model or a setting. See the paused experiments' reason."

      - alert: BothwaysManyUnknowns
        expr: |
          sum by (team, model) (increase(bothways_unknown_calls_total[30m]))
            / (sum by (team, model) (increase(bothways_calls_total[30m])) > 50) > 0.05
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "Over 5% of {{ $labels.team }}'s calls to {{ $labels.model }} give no verdict."

      - alert: BothwaysHighFlipRate
        # The interval's lower end, so that a few unlucky pairs raise no alarm.
        expr: bothways_flip_rate_low{judge!~"builtin/.*"} > 0.4
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.judge }} changes its verdict with the order on over 40% of {{ $labels.team }}'s pairs."

      - alert: BothwaysBudgetNearlySpent
        expr: bothways_month_spend_usd / (bothways_monthly_budget_usd > 0) > 0.9
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.team }} has spent over 90% of its monthly budget."

      - alert: BothwaysWebhooksFailing
        expr: bothways_undelivered_webhooks{state="pending"} > 0
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.team }} has had webhooks waiting for an hour."
