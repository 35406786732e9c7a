channels: [tv, search]
outcome: sales
edges:
  - tv, search -> sales
experiments:
  - {channel: search, roas: 2.1, std_error: 0.3}
  - channel: tv
    start: 2024-03-04
    end: 2024-04-28
    measured_until: 2024-05-26
    units: [north, south]
    later_starts: {south: 2024-03-18}
    spend_change: -80000
    lift: -5200
    std_error: 900
