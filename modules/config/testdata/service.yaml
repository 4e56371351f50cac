http:
  addr: 127.0.0.1:0
  idle_timeout: 1m
admin:
  addr: 127.0.0.1:0
  check_timeout: 500ms
pool:
  workers: 8
cleanup:
  cron: "@hourly"
