# Prometheus rules for Havuz. They expect the scrape job to be named havuz.
groups:
  - name: havuz
    rules:
      - alert: HavuzDown
        expr: up{job="havuz"} == 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} does not answer."
      - alert: HavuzPoolStuck
        expr: pgbouncer_pools_client_maxwait_seconds > 5
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "Clients of {{ $labels.database }} wait for over 5 s. See SHOW ADVICE."
      - alert: HavuzClientsWait
        expr: histogram_quantile(0.95, rate(havuz_wait_duration_seconds_bucket[5m])) > 0.1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "One request in twenty to {{ $labels.database }} waits for over 100 ms. See SHOW ADVICE."
      - alert: HavuzLeak
        expr: havuz_leaks > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "An idle transaction or a pin holds a backend. See SHOW LEAKS."
      - alert: HavuzClientsFail
        expr: rate(havuz_client_errors_total{cause=~"query_wait_timeout|server_connection|connection_limit"}[5m]) > 0.1
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "Clients are being disconnected: {{ $labels.cause }}."
      - alert: HavuzNearClientLimit
        expr: pgbouncer_used_clients / pgbouncer_config_max_client_connections > 0.9
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "Over 90% of max_client_conn is in use."
