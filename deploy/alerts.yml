# Example Prometheus rules, for a scrape job named turkseq.
groups:
  - name: turkseq
    rules:
      - alert: TurkseqDown
        expr: up{job="turkseq"} == 0
        for: 5m
        annotations:
          summary: The daemon does not answer. See `journalctl -u turkseq`.
      - alert: TurkseqUnhealthy
        expr: avg_over_time(turkseq_healthy[30m]) < 0.5
        for: 5m
        annotations:
          summary: Cycles keep going wrong. `turkseq status` says why.
      - alert: TurkseqStalled
        expr: time() - turkseq_last_cycle_timestamp_seconds > 1800
        for: 15m
        annotations:
          summary: No cycle has run to its end for half an hour.
      - alert: TurkseqOverBudget
        expr: turkseq_job_money{kind="overrun"} > 0
        for: 30m
        annotations:
          summary: Job {{ $labels.name }} is over its budget. See `turkseq ledger`.
      - alert: TurkseqNoAnswers
        expr: increase(turkseq_job_labels_total[12h]) == 0 and on (instance, name) turkseq_job_state{state="active"}
        for: 12h
        annotations:
          summary: Job {{ $labels.name }} has had no answer for a day.
