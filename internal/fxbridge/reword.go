package fxbridge

import (
	"errors"
	"fmt"
	"regexp"

	"go.uber.org/dig"
)

// ModuleName is the name of the fx modules that hold ebb's own functions.
const ModuleName = "github.com/ebb/ebb"

// plumbing matches dig's description of a function that the user did not write.
const plumbing = `("reflect"\.makeFuncStub|"go\.uber\.org/fx"\.\S+|"` + ModuleName + `/internal/[^"]*"\.\S+) \([^)]*\)`

var rewordings = []struct {
	pattern *regexp.Regexp
	with    string
}{
	{regexp.MustCompile(`(?s)fx\.(Provide|Decorate|WithLogger)\([^\n]*\) from:\n` + ModuleName + `/internal/.*?Failed: `), ""},
	{regexp.MustCompile(`cannot provide function ` + plumbing + `: `), ""},
	{regexp.MustCompile(`(could not build arguments for|missing dependencies for|received non-nil error from) function ` + plumbing + `: `), ""},
	{regexp.MustCompile(`(failed to build fxevent\.Logger: )?failed to build (\[\d+\])?(assembly\.token|fxbridge\.connected): `), ""},
	{regexp.MustCompile(`\[name="ebb#\d+"\]| in func: "?\\?"reflect\\?"\.makeFuncStub \([^)]*\)"?`), ""},
	{regexp.MustCompile(`(function )?` + plumbing), "a generated function"},
	{regexp.MustCompile(`reflect\.makeFuncStub\(\)`), "..."},
}

// withoutPlumbing takes the wrappers, ebb's and fx's, out of the text of an
// error of fx's.
func withoutPlumbing(text string) string {
	for _, r := range rewordings {
		text = r.pattern.ReplaceAllString(text, r.with)
	}
	return text
}

// Reword returns a complaint of fx's about the wiring, fit to be shown.
func Reword(err error) error {
	return &rewordedError{text: "app.Fx: " + withoutPlumbing(err.Error()), cause: err}
}

// Cause returns the error of the function that failed, without fx's account of
// the way there. If no function did, it rewords the complaint.
//
//nolint:errorlint // only the outermost error that is not dig's is wanted
func Cause(err error) error {
	for cause := err; cause != nil; cause = errors.Unwrap(cause) {
		if recovered, ok := cause.(dig.PanicError); ok {
			return &rewordedError{text: fmt.Sprint("panic: ", recovered.Panic), cause: recovered}
		}
		if _, digs := cause.(dig.Error); !digs {
			return cause
		}
	}
	return Reword(err)
}

type rewordedError struct {
	text  string
	cause error
}

func (e *rewordedError) Error() string { return e.text }
func (e *rewordedError) Unwrap() error { return e.cause }
