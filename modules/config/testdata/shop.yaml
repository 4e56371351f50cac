greeting: Welcome
database:
  query_timeout: 2s
