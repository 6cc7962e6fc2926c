# promtool test rules deploy/prometheus/alerts.test.yml
rule_files: [alerts.yml]
tests:
  - name: a healthy app that is catching up raises nothing
    interval: 1m
    input_series:
      - { series: 'up{job="ticksieve"}', values: 1x40 }
      - { series: 'ticksieve_kafka_reachable{job="ticksieve"}', values: 1x40 }
      - { series: 'ticksieve_ready{job="ticksieve"}', values: 0x5 1x35 }
      - { series: 'ticksieve_partitions{job="ticksieve",state="paused"}', values: 0x40 }
      - { series: 'ticksieve_lag_records{job="ticksieve",partition="0"}', values: 9000000-100000x40 }
      - { series: 'ticksieve_ticks_total{job="ticksieve",verdict="accepted"}', values: 0+1000x40 }
      - {
          series: 'ticksieve_ticks_total{job="ticksieve",verdict="rejected",reason="future"}',
          values: 0+10x40,
        }
      - { series: 'ticksieve_events_total{job="ticksieve",type="gap"}', values: 0+10x40 }
      - { series: 'ticksieve_unidentified_total{job="ticksieve"}', values: 0+600x40 }
      - { series: 'ticksieve_failures_total{job="ticksieve",operation="commit"}', values: 0x35 2x5 }
      - { series: 'ticksieve_commit_seconds_bucket{job="ticksieve",le="1"}', values: 0+60x40 }
      - { series: 'ticksieve_commit_seconds_bucket{job="ticksieve",le="+Inf"}', values: 0+60x40 }
      - { series: 'ticksieve_rebalance_seconds_count{job="ticksieve"}', values: 0x20 12x20 }
      - { series: 'ticksieve_filter_over_budget{job="ticksieve"}', values: 0x40 }
    promql_expr_test:
      - { expr: ALERTS, eval_time: 40m, exp_samples: [] }

  - name: each fault raises its alert
    interval: 1m
    input_series:
      - { series: 'up{job="ticksieve"}', values: 0x40 }
      - { series: 'ticksieve_kafka_reachable{job="ticksieve"}', values: 1x38 0x2 }
      - { series: 'ticksieve_ready{job="ticksieve"}', values: 0x40 }
      - { series: 'ticksieve_partitions{job="ticksieve",state="paused"}', values: 1x40 }
      - { series: 'ticksieve_lag_records{job="ticksieve",partition="0"}', values: 0+100000x40 }
      - { series: 'ticksieve_ticks_total{job="quiet-ticksieve",verdict="accepted"}', values: 7x40 }
      - { series: 'ticksieve_ticks_total{job="ticksieve",verdict="accepted"}', values: 0+1000x40 }
      - {
          series: 'ticksieve_ticks_total{job="ticksieve",verdict="rejected",reason="future"}',
          values: 0+100x40,
        }
      - { series: 'ticksieve_events_total{job="ticksieve",type="gap"}', values: 0+100x40 }
      - { series: 'ticksieve_unidentified_total{job="ticksieve"}', values: 0x28 200+200x11 }
      - { series: 'ticksieve_failures_total{job="ticksieve",operation="commit"}', values: 0+1x40 }
      - { series: 'ticksieve_commit_seconds_bucket{job="ticksieve",le="1"}', values: 0+30x40 }
      - { series: 'ticksieve_commit_seconds_bucket{job="ticksieve",le="5"}', values: 0+60x40 }
      - { series: 'ticksieve_commit_seconds_bucket{job="ticksieve",le="+Inf"}', values: 0+60x40 }
      - { series: 'ticksieve_rebalance_seconds_count{job="ticksieve"}', values: 0+4x40 }
      - { series: 'ticksieve_filter_over_budget{job="ticksieve"}', values: 1x40 }
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 40m
        exp_samples:
          - { labels: '{alertname="TicksieveDown"}', value: 1 }
          - { labels: '{alertname="TicksieveKafkaUnreachable"}', value: 1 }
          - { labels: '{alertname="TicksieveNotReady"}', value: 1 }
          - { labels: '{alertname="TicksievePartitionPaused"}', value: 1 }
          - { labels: '{alertname="TicksieveFallingBehind"}', value: 1 }
          - { labels: '{alertname="TicksieveFeedSilent"}', value: 1 }
          - { labels: '{alertname="TicksieveRejections"}', value: 1 }
          - { labels: '{alertname="TicksieveUnidentified"}', value: 1 }
          - { labels: '{alertname="TicksieveGaps"}', value: 1 }
          - { labels: '{alertname="TicksieveCommitsFailing"}', value: 1 }
          - { labels: '{alertname="TicksieveSlowCommits"}', value: 1 }
          - { labels: '{alertname="TicksieveRebalancing"}', value: 1 }
          - { labels: '{alertname="TicksieveFiltersOverBudget"}', value: 1 }
