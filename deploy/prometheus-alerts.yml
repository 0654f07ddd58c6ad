# docs/observability.md says what to do about each. Scrape every process as the job `deuce`.
groups:
  - name: deuce
    rules:
      - alert: DeuceProcessDown
        expr: up{job="deuce"} == 0
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} does not answer scrapes"

      - alert: DeuceNotReady
        expr: max by (service, check) (deuce_check_up) == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "The check {{ $labels.check }} fails on every replica of {{ $labels.service }}"

      - alert: DeuceErrors
        expr: |
          sum by (service) (rate(deuce_http_request_duration_seconds_count{status=~"5.."}[5m]))
            / sum by (service) (rate(deuce_http_request_duration_seconds_count[5m])) > 0.05
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "{{ $value | humanizePercentage }} of the requests to {{ $labels.service }} fail"

      # Reads only, since a write may ask to wait for its saga.
      - alert: DeuceSlowReads
        expr: |
          histogram_quantile(0.95, sum by (service, le) (
            rate(deuce_http_request_duration_seconds_bucket{method="GET", service!="gateway"}[5m])
          )) > 1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "One read in twenty of {{ $labels.service }} takes over a second"

      # A breaker only closes when calls come, so one that nobody needs is no cause for alarm.
      - alert: DeuceBreakerOpen
        expr: |
          max by (service) (deuce_breaker_state) > 0
            and sum by (service) (rate(deuce_http_request_duration_seconds_count{status="503"}[2m])) > 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "The gateway is turning away calls to {{ $labels.service }}"

      - alert: DeuceRelayBehind
        expr: max by (service) (deuce_relay_lag_seconds) > 30
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "The relay of {{ $labels.service }} is {{ $value | humanizeDuration }} behind"

      - alert: DeuceConsumerBehind
        expr: max by (group, source) (deuce_consumer_lag_seconds) > 30
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.group }} is {{ $value | humanizeDuration }} behind {{ $labels.source }}"

      - alert: DeuceStreamGrowing
        expr: max by (service) (deuce_stream_entries) > 200000
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "The stream of {{ $labels.service }} holds {{ $value | humanize }} entries"

      - alert: DeuceDeadLetters
        expr: max by (service) (deuce_dead_letters) > 0
        for: 1m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.service }} has set {{ $value }} events aside"

      - alert: DeuceSlowSagas
        expr: |
          histogram_quantile(0.95, sum by (saga, le) (rate(deuce_saga_duration_seconds_bucket[5m]))) > 2.5
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "One {{ $labels.saga }} saga in twenty takes over 2.5 seconds"
