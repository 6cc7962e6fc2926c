# Each rule has a section of its name in docs/runbook.md.
groups:
  - name: ticksieve
    rules:
      - alert: TicksieveDown
        expr: up{job=~".*ticksieve.*"} == 0
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: '{{ $labels.instance }} does not answer scrapes.'
          runbook: docs/runbook.md#ticksievedown

      - alert: TicksieveKafkaUnreachable
        expr: ticksieve_kafka_reachable == 0
        for: 30s
        labels: { severity: critical }
        annotations:
          summary: '{{ $labels.instance }} gets no answer from Kafka.'
          runbook: docs/runbook.md#ticksievekafkaunreachable

      - alert: TicksieveNotReady
        expr: ticksieve_ready == 0
        for: 10m
        labels: { severity: critical }
        annotations:
          summary: '{{ $labels.instance }} is outside its group, still restoring or cut off from Kafka.'
          runbook: docs/runbook.md#ticksievenotready

      - alert: TicksievePartitionPaused
        expr: ticksieve_partitions{state="paused"} > 0
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: '{{ $labels.instance }} has paused {{ $value }} partitions.'
          runbook: docs/runbook.md#ticksievepartitionpaused

      - alert: TicksieveFallingBehind
        expr: >-
          max by (job, partition) (ticksieve_lag_records) > 100000
          and max by (job, partition) (deriv(ticksieve_lag_records[5m])) >= 0
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: 'Partition {{ $labels.partition }} is {{ $value | humanize }} records behind and not catching up.'
          runbook: docs/runbook.md#ticksievefallingbehind

      - alert: TicksieveFeedSilent
        expr: sum by (job) (rate(ticksieve_ticks_total[5m])) == 0
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: No tick has had a verdict for 15 minutes.
          runbook: docs/runbook.md#ticksievefeedsilent

      - alert: TicksieveRejections
        expr: >-
          sum by (job, reason) (rate(ticksieve_ticks_total{verdict="rejected"}[5m]))
          / on (job) group_left sum by (job) (rate(ticksieve_ticks_total[5m])) > 0.05
        labels: { severity: warning }
        annotations:
          summary: '{{ $value | humanizePercentage }} of ticks are rejected as {{ $labels.reason }}.'
          runbook: docs/runbook.md#ticksieverejections

      # Some feeds always have ticks with no id, so the share is compared with what it has been.
      - alert: TicksieveUnidentified
        expr: >-
          sum by (job) (rate(ticksieve_unidentified_total[5m]))
          / sum by (job) (rate(ticksieve_ticks_total{verdict="accepted"}[5m]))
          > 0.05 + sum by (job) (rate(ticksieve_unidentified_total[1d] offset 15m))
          / sum by (job) (rate(ticksieve_ticks_total{verdict="accepted"}[1d] offset 15m))
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: 'The share of ticks that cannot be checked for duplicates has risen to {{ $value | humanizePercentage }}.'
          runbook: docs/runbook.md#ticksieveunidentified

      - alert: TicksieveGaps
        expr: >-
          sum by (job) (rate(ticksieve_events_total{type="gap"}[5m]))
          / sum by (job) (rate(ticksieve_ticks_total{verdict="accepted"}[5m])) > 0.02
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: 'Gaps are reported for {{ $value | humanizePercentage }} of ticks.'
          runbook: docs/runbook.md#ticksievegaps

      - alert: TicksieveCommitsFailing
        expr: increase(ticksieve_failures_total{operation=~"commit|checkpoint|restore"}[10m]) > 5
        labels: { severity: warning }
        annotations:
          summary: '{{ $labels.operation }} keeps failing on {{ $labels.instance }}.'
          runbook: docs/runbook.md#ticksievecommitsfailing

      - alert: TicksieveSlowCommits
        expr: histogram_quantile(0.99, sum by (job, instance, le) (rate(ticksieve_commit_seconds_bucket[5m]))) > 1
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: 'The p99 of commits on {{ $labels.instance }} is {{ $value | humanizeDuration }}.'
          runbook: docs/runbook.md#ticksieveslowcommits

      - alert: TicksieveRebalancing
        expr: increase(ticksieve_rebalance_seconds_count[15m]) > 30
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: '{{ $labels.instance }} keeps rejoining its group.'
          runbook: docs/runbook.md#ticksieverebalancing

      - alert: TicksieveFiltersOverBudget
        expr: max by (job, instance) (ticksieve_filter_over_budget) == 1
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: 'The id filters on {{ $labels.instance }} have outgrown dedup.memory.'
          runbook: docs/runbook.md#ticksievefiltersoverbudget
