// Package config is one of two packages whose types read the same.
package config

// Config has a namesake in the other package.
type Config struct{}

// New returns the shipping configuration.
func New() *Config { return &Config{} }
