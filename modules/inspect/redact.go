package inspect

import (
	"errors"
	"fmt"
	"reflect"
	"regexp"
	"strings"
)

// A panic's value can be anything and has no marked end, and a stack holds the
// words of arguments, so a text is dropped from where either begins. Going by
// the text also covers panics that others have recovered and wrapped.
var (
	panicValue = regexp.MustCompile(`(?is)\b(panic(?:ked)?):\s.*`)
	stack      = regexp.MustCompile(`(?s)(, still running at)?\s*\bgoroutine \d+( \[|:).*`)
)

var joinedType = reflect.TypeOf(errors.Join(errors.ErrUnsupported))

// redact returns the part of err's text that may be shown.
func redact(err error) string {
	if err == nil {
		return ""
	}
	if reflect.TypeOf(err) == joinedType {
		var texts []string
		for _, each := range err.(interface{ Unwrap() []error }).Unwrap() {
			texts = append(texts, redact(each))
		}
		return strings.Join(texts, "\n")
	}
	text := fmt.Sprint(err) // survives an Error method that panics
	text = panicValue.ReplaceAllString(text, "$1 (its value and stack are in the log)")
	return stack.ReplaceAllString(text, " (its stack is in the log)")
}
