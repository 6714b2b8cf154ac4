# Alert rules for the metrics of package lockprom. List this file under
# rule_files in prometheus.yml, and adjust the durations to your service.
groups:
  - name: lockgraph
    rules:
      - alert: Deadlock
        expr: lockgraph_deadlocks > 0
        labels:
          severity: page
        annotations:
          summary: "{{ $labels.instance }} is deadlocked"
          description: Save its lock page with ?format=json before you restart it.

      # A stuck wait never ends, but it may be a leak in a service that still works.
      # Only a binary from "lockgraph build" can prove one.
      - alert: GoroutinesStuck
        expr: lockgraph_stuck_goroutines > 0
        labels:
          severity: warning
        annotations:
          summary: "goroutines on {{ $labels.instance }} wait for something that nobody is left to do"

      - alert: LockStall
        expr: lockgraph_stalls > 0
        for: 2m
        labels:
          severity: warning
        annotations:
          summary: "goroutines on {{ $labels.instance }} have been waiting for minutes"

      # Only a full pool has waiters. Its use and capacity would not tell,
      # since a series may be the sum of several pools.
      - alert: PoolStarved
        expr: lockgraph_pool_waiters > 0
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "pool {{ $labels.pool }} on {{ $labels.instance }} has been full for 5 minutes"

      - alert: LockOrderCycle
        expr: lockgraph_reports_total{kind=~"cycle|reread"} > 0
        labels:
          severity: ticket
        annotations:
          summary: "{{ $labels.instance }} takes locks in a way that can deadlock"
