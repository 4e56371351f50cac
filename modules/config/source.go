package config

import (
	"errors"
	"fmt"
	"io/fs"
	"reflect"
)

// A Source says where the values of the struct T come from. The zero value
// gives a zero T.
type Source[T any] struct {
	// Defaults returns the values to begin with. It is called for each load, so
	// that no two results share a map, a slice or a pointer.
	Defaults func() T

	// File is the path of a .yaml, .yml, .toml or .json file of at most 4 MiB.
	// If it is empty, no file is read.
	File string

	// Optional lets File be missing when the application starts.
	Optional bool

	// EnvPrefix turns on the environment: with "SHOP", SHOP_SERVER_READ_TIMEOUT
	// sets Server.ReadTimeout.
	EnvPrefix string
}

// Load returns a fresh T, or every mistake that it found. If T or *T has a method
// Validate() error, that has the last word. Load needs no application.
func Load[T any](source Source[T]) (T, error) {
	result, err := source.load()
	return result.value, err
}

type loaded[T any] struct {
	value            T
	hadFile          bool
	unknownVariables []string
}

func (s Source[T]) load() (loaded[T], error) {
	if err := s.validate(); err != nil {
		return loaded[T]{}, err
	}
	var result loaded[T]
	if s.Defaults != nil {
		result.value = s.Defaults()
	}
	var fileErr, envErr error
	if s.File != "" {
		fileErr = applyFile(s.File, &result.value)
		result.hadFile = fileErr == nil
		if s.Optional && errors.Is(fileErr, fs.ErrNotExist) {
			fileErr = nil
		}
	}
	if s.EnvPrefix != "" {
		result.unknownVariables, envErr = applyEnv(s.EnvPrefix, &result.value)
	}
	if err := errors.Join(fileErr, envErr); err != nil {
		return loaded[T]{}, err
	}
	if err := validateValue(&result.value); err != nil {
		return loaded[T]{}, fmt.Errorf("%s: %w", s.origin(result.hadFile), err)
	}
	return result, nil
}

func validateValue[T any](value *T) error {
	if v, ok := any(value).(interface{ Validate() error }); ok {
		return v.Validate()
	}
	return nil
}

// validate checks the Source itself, and reads nothing.
func (s Source[T]) validate() error {
	if t := reflect.TypeFor[T](); t.Kind() != reflect.Struct {
		return fmt.Errorf("config: %v is not a struct", t)
	}
	if s.File == "" {
		return nil
	}
	_, err := formatOf(s.File)
	return err
}

// origin says where to look for a value that Validate refuses.
func (s Source[T]) origin(hadFile bool) string {
	switch {
	case hadFile && s.EnvPrefix != "":
		return s.File + " or " + envPrefix(s.EnvPrefix) + "*"
	case hadFile:
		return s.File
	case s.EnvPrefix != "":
		return envPrefix(s.EnvPrefix) + "*"
	}
	return "the defaults"
}
