package config

import (
	"reflect"

	"go.uber.org/zap"
)

// A loader is apart from Live so that T depends on no listener of Changed, and
// can serve components that are built first and closed last.
type loader[T any] struct {
	source Source[T]
	log    *zap.Logger
	used   bool // false after the build if app.Override has replaced T
}

func newLoader[T any](source Source[T], log *zap.Logger) *loader[T] {
	return &loader[T]{source: source, log: log.With(zap.Stringer("type", reflect.TypeFor[T]()))}
}

func (l *loader[T]) load() (T, error) {
	l.used = true
	result, err := l.source.load()
	if result.hadFile {
		l.source.Optional = false // if it vanishes, a reload must not fall back to the defaults
	}
	if len(result.unknownVariables) > 0 {
		l.log.Warn("these variables match no setting", zap.Strings("names", result.unknownVariables))
	}
	return result.value, err
}
