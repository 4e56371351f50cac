// Package config fills a struct from defaults, a YAML, TOML or JSON file and the
// environment, in that order, and reloads it on SIGHUP.
//
// A key is a field's name or its `koanf` tag. Case, underscores and hyphens do
// not matter, so read_timeout, read-timeout and readTimeout all set ReadTimeout.
// Loading is strict: an unknown key, a value of the wrong kind or a duration with
// no unit is an error that names the file and the key. No error or log line of
// this package shows a value.
package config
