# promtool test rules alerts.test.yml
rule_files: [alerts.yml]
tests:
  - interval: 1m
    input_series:
      - {series: 'up{job="havuz"}', values: 1x19 0x20}
      - {series: 'pgbouncer_pools_client_maxwait_seconds{database="shop"}', values: 0x19 9x20}
      - {series: 'havuz_wait_duration_seconds_bucket{database="shop",le="0.1"}', values: 0+60x19 1140x20}
      - {series: 'havuz_wait_duration_seconds_bucket{database="shop",le="1"}', values: 0+60x40}
      - {series: 'havuz_wait_duration_seconds_bucket{database="shop",le="+Inf"}', values: 0+60x40}
      - {series: havuz_leaks, values: 0x19 1x20}
      - {series: 'havuz_client_errors_total{cause="query_wait_timeout"}', values: 0x19 0+60x20}
      - {series: 'havuz_client_errors_total{cause="authentication"}', values: 0+60x40}
      - {series: pgbouncer_used_clients, values: 50x19 95x20}
      - {series: pgbouncer_config_max_client_connections, values: 100x40}
    promql_expr_test:
      - {expr: ALERTS, eval_time: 19m, exp_samples: []}
      - expr: count(ALERTS{alertstate="firing"})
        eval_time: 39m
        exp_samples: [{labels: "{}", value: 6}]
