package logging

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"go.uber.org/zap"
	"go.uber.org/zap/buffer"
	"go.uber.org/zap/zapcore"
)

// encoderFor returns readable text for a terminal and JSON for anything else.
func encoderFor(out *os.File) zapcore.Encoder {
	config := zap.NewProductionEncoderConfig()
	config.EncodeDuration = zapcore.StringDurationEncoder
	if info, err := out.Stat(); err != nil || info.Mode()&os.ModeCharDevice == 0 {
		config.EncodeTime = zapcore.RFC3339NanoTimeEncoder
		return zapcore.NewJSONEncoder(config)
	}
	config.EncodeTime = zapcore.TimeEncoderOfLayout("15:04:05.000")
	config.EncodeLevel = zapcore.CapitalLevelEncoder
	config.ConsoleSeparator = "  "
	return consoleEncoder{zapcore.NewConsoleEncoder(config)}
}

// consoleEncoder prints an error below its entry, if escaping its lines or its
// quotes would make it hard to read.
type consoleEncoder struct{ zapcore.Encoder }

func (e consoleEncoder) Clone() zapcore.Encoder { return consoleEncoder{e.Encoder.Clone()} }

func (e consoleEncoder) EncodeEntry(entry zapcore.Entry, fields []zapcore.Field) (*buffer.Buffer, error) {
	for i, field := range fields {
		if field.Type != zapcore.ErrorType {
			continue
		}
		if text := fmt.Sprint(field.Interface); strings.ContainsAny(text, "\n\"") {
			entry.Stack = strings.TrimSpace(text + "\n" + entry.Stack)
			fields = slices.Delete(slices.Clone(fields), i, i+1)
			break
		}
	}
	return e.Encoder.EncodeEntry(entry, fields)
}
