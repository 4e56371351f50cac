package logging

import (
	"encoding/json"
	"slices"
	"sync"

	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"
)

// loan is the fields of a queued line. They may point at values that their
// owner is free to change once the call to the logger has returned.
type loan struct {
	mu     sync.Mutex // guards fields
	fields []zapcore.Field
}

func lend(fields []zapcore.Field) *loan { return &loan{fields: slices.Clone(fields)} }

func (l *loan) take() (fields []zapcore.Field) {
	l.mu.Lock()
	defer l.mu.Unlock()
	fields, l.fields = l.fields, nil
	return fields
}

// recall replaces the fields by copies, unless they have been taken.
func (l *loan) recall() {
	l.mu.Lock()
	defer l.mu.Unlock()
	lent := l.fields
	l.fields = nil
	for _, field := range lent {
		l.fields = append(l.fields, frozen(field)...)
	}
}

// frozen returns fields that say what field says now.
func frozen(field zapcore.Field) (fields []zapcore.Field) {
	switch field.Type {
	case zapcore.ArrayMarshalerType, zapcore.ObjectMarshalerType, zapcore.InlineMarshalerType,
		zapcore.BinaryType, zapcore.ByteStringType, zapcore.ReflectType, zapcore.StringerType:
	default:
		return []zapcore.Field{field}
	}
	values := zapcore.NewMapObjectEncoder()
	field.AddTo(values)
	for key, value := range values.Fields {
		if text, err := json.Marshal(value); err != nil {
			fields = append(fields, zap.NamedError(key, err))
		} else {
			fields = append(fields, zap.Reflect(key, json.RawMessage(text)))
		}
	}
	return fields
}
