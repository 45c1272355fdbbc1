# Prometheus rules for the output of metrics.lua. The exporter gives that a single label, which these take apart.
groups:
  - name: redis-hot
    rules:
      - record: redis_hot_board_field
        expr: |
          sum without (key, filename) (
            label_replace(label_replace(label_replace(
              redis_script_values{key=~"hot_board:.+"},
              "field", "$1", "key", "hot_board:([a-z]+):.+"),
              "db", "$1", "key", "hot_board:[a-z]+:([0-9]+):.*"),
              "board", "$1", "key", "hot_board:[a-z]+:[0-9]+:(.*)")
          )
      - record: redis_hot_board_events_total
        expr: |
          sum without (field) (
            label_replace(redis_hot_board_field{field=~"counted|duplicates|limited|blocked"}, "outcome", "$1", "field", "(.+)")
          )
      - record: redis_hot_board_items
        expr: sum without (field) (redis_hot_board_field{field="items"})
      - record: redis_hot_board_memory_bytes
        expr: sum without (field) (redis_hot_board_field{field="memory"})
      - record: redis_hot_board_drain_pending
        expr: sum without (field) (redis_hot_board_field{field="pending"})
      - record: redis_hot_board_warnings
        expr: sum without (field) (redis_hot_board_field{field="warnings"})

      - alert: RedisHotBug
        expr: increase(redis_script_values{key="hot_panics"}[15m]) > 0
        labels: {severity: critical}
        annotations:
          summary: "The module on {{ $labels.instance }} caught a bug of its own. Look for 'panicked' in the server's log."
      - alert: RedisHotBoardDamaged
        expr: redis_script_values{key="hot_boards_damaged"} > 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "A board on {{ $labels.instance }} refuses commands until its key is replaced."
      - alert: RedisHotClockAhead
        expr: redis_script_values{key="hot_boards_ahead"} > 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "A board on {{ $labels.instance }} is ahead of the server's clock, so its time stands still."
      - alert: RedisHotClockStep
        expr: redis_script_values{key="hot_clock_step_ms"} > 0
        labels: {severity: critical}
        annotations:
          summary: "The clock of {{ $labels.instance }} has stepped forward. If it is wrong, set it back before boards follow it."
      - alert: RedisHotEventsLate
        expr: rate(redis_script_values{key="hot_events_late"}[5m]) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} keeps refusing events as LATE. Their sender is behind."
      - alert: RedisHotDrainBacklog
        expr: redis_hot_board_drain_pending > 10000 and delta(redis_hot_board_drain_pending[10m]) >= 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "The drain queue of {{ $labels.board }} is long, and is not shrinking."
      - alert: RedisHotBoardWarnings
        expr: redis_hot_board_warnings > 0
        for: 15m
        labels: {severity: info}
        annotations:
          summary: "HOT.INFO has warnings for {{ $labels.board }}. redis-hot doctor shows them."
      - alert: RedisHotScriptFailing
        # Older exporters have no redis_script_result, and give the error as a label.
        expr: redis_script_result == 0 or redis_exporter_last_scrape_error{err=~"(?i).*(script|eval).*"} > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "The exporter's script fails on {{ $labels.instance }}, so no other alert here can fire. Its log says why."
      - alert: RedisHotBoardsForbidden
        expr: redis_script_values{key="hot_boards_forbidden"} > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "The exporter's user may not read boards on {{ $labels.instance }}. Add +hot.info %R~* to its ACL rule."
      - alert: RedisHotBoardsUnreported
        expr: redis_script_values{key="hot_boards_unreported"} > 0
        for: 1h
        labels: {severity: info}
        annotations:
          summary: "metrics.lua does not find every board on {{ $labels.instance }}. Add them to its NAMED_BOARDS."
