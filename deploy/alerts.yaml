# Prometheus rules. They expect the scrape job to be called disablebot.
groups:
  - name: disablebot
    rules:
      - alert: DisablebotDown
        expr: absent(up{job="disablebot"} == 1) or min(disablebot_database_up) == 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: disablebot or its database is down. Events older than three days cannot be caught up on.
      - alert: DisablebotRefusesDeliveries
        expr: sum(increase(disablebot_deliveries_total{outcome=~"unsigned|not_stored"}[15m])) > 5
        labels: {severity: warning}
        annotations:
          summary: Webhooks are being refused. Run `disablebot doctor`.
      - alert: DisablebotQueueIsStuck
        expr: max(disablebot_queue_age_seconds) > 4500
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: A job has waited longer than a rate limit lasts. Check that a worker runs.
      - alert: DisablebotLaneIsStuck
        expr: max by (queue) (disablebot_longest_run_seconds{queue!="survey"}) > 900
        labels: {severity: warning}
        annotations:
          summary: A {{ $labels.queue }} job has run for 15 minutes, and its lane waits. The workers' logs show a job that started and did not end.
      - alert: DisablebotCommandsWait
        expr: max(disablebot_longest_wait_seconds{queue="command"}) > 120
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: Commands are not being started. Check that a worker runs, and whether a lane is stuck.
      - alert: DisablebotGaveUp
        expr: max(delta(disablebot_failed_jobs[30m])) > 0
        labels: {severity: warning}
        annotations:
          summary: A job has failed for good. `disablebot jobs` lists and retries it.
      - alert: DisablebotBudgetIsLow
        expr: min by (installation) (disablebot_api_budget_left) < 500
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: Installation {{ $labels.installation }} is short of API requests, so background work waits.
      - alert: DisablebotTaskIsLate
        expr: >-
          time() - max by (task) (disablebot_task_last_success_timestamp_seconds{task="deliveries"}) > 1800
          or time() - max by (task) (disablebot_task_last_success_timestamp_seconds) > 86400
        labels: {severity: warning}
        annotations:
          summary: The scheduled task {{ $labels.task }} has not succeeded lately. See the workers' logs.
