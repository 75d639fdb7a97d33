# Alerts for nodes that are scraped as the job "millrace". docs/operations.md describes the metrics.
groups:
  - name: millrace
    rules:
      - alert: MillraceNodeDown
        expr: up{job="millrace"} == 0
        for: 1m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} does not answer."

      - alert: MillracePartitionsOffline
        expr: max by (job) (millrace_partitions_leaderless) > 0
        for: 30s
        labels: {severity: critical}
        annotations:
          summary: "{{ $value }} partitions can be neither read nor written. 'millrace cluster' lists them."

      # A partition that is moving has a replica behind, and lacks no copy for that.
      - alert: MillracePartitionsUnderReplicated
        expr: max by (job) (millrace_partitions_under_replicated - millrace_partitions_moving) > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value }} partitions have a replica that is not in sync."

      - alert: MillraceMovesStuck
        expr: >
          max by (job) (millrace_partitions_moving) > 0
          and sum by (job) (rate(millrace_move_bytes_total[5m])) == 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value }} partitions are moving, but nothing is copied. A node may be down or full."

      # Damage that has a sound copy is repaired long before this fires.
      - alert: MillraceDamageNotRepaired
        expr: millrace_damaged_ranges > 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} has {{ $value }} damaged ranges that no replica has mended."

      - alert: MillraceDamageFound
        expr: increase(millrace_damage_found_total[1h]) > 0
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} has found damaged records. Its disk may be failing."

      - alert: MillraceDiskFull
        expr: millrace_disk_full == 1
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} refuses writes for want of room."

      - alert: MillraceDiskLow
        expr: millrace_disk_free_bytes / millrace_disk_size_bytes < 0.1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} has {{ $value | humanizePercentage }} of its disk free."

      - alert: MillraceDiskFilling
        expr: predict_linear(millrace_disk_free_bytes[1h], 6 * 3600) < 0
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "At this rate, the disk of {{ $labels.instance }} is full within six hours."

      - alert: MillraceSlowSyncs
        expr: histogram_quantile(0.99, rate(millrace_flush_seconds_bucket[5m])) > 0.5
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "Syncs on {{ $labels.instance }} take {{ $value | humanizeDuration }}, and producers wait for them."

      - alert: MillraceEventLoopsBusy
        expr: histogram_quantile(0.99, rate(millrace_event_loop_delay_seconds_bucket[5m])) > 0.25
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "All work on {{ $labels.instance }} waits {{ $value | humanizeDuration }} for its event loop."

      - alert: MillraceOpenFilesNearLimit
        expr: process_files_open_files{job="millrace"} / process_files_max_files > 0.9
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} uses {{ $value | humanizePercentage }} of the files that it may open."
