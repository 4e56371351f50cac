region: eu
name: Café
secret: |
  one
  two
debug: true
ratio: 0.25
count: 9007199254740993
level: warn
bind: 127.0.0.1
home: https://example.com
since: 2024-02-01T10:00:00Z
server:
  read_timeout: 1m30s
backup:
  read_timeout: 1h
mirrors:
  - port: 1
  - port: 2
tags: [a]
limits:
  Example.com: 5
