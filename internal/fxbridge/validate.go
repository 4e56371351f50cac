package fxbridge

import (
	"regexp"
	"slices"

	"go.uber.org/fx"
)

// ModuleName is the fx module that holds ebb's own providers.
const ModuleName = "github.com/ebb/ebb"

// Validate returns fx's first complaint about options, and runs no function of
// theirs other than an fx.ErrorHook.
func Validate(options []fx.Option) error {
	if err := fx.ValidateApp(append(slices.Clip(options), fx.Logger(discard{}))...); err != nil {
		return Reword(branches(err)[0])
	}
	return nil
}

const plumbing = `("reflect"\.makeFuncStub|"` + ModuleName + `/internal/[^"]*"\.\S+) \([^)]*\)`

var (
	plumbingHop   = regexp.MustCompile(`(could not build arguments for|missing dependencies for) function ` + plumbing + `: (failed to build [^:]*assembly\.token: )?`)
	plumbingStack = regexp.MustCompile(`(?s)fx\.(Provide|Decorate)\(reflect\.makeFuncStub\(\)\) from:.*?Failed: `)
	plumbingName  = regexp.MustCompile(plumbing)
)

// Reword takes ebb's wrappers out of the text of an error of fx's.
func Reword(err error) error {
	text := plumbingStack.ReplaceAllString(err.Error(), "")
	text = plumbingHop.ReplaceAllString(text, "")
	text = plumbingName.ReplaceAllString(text, "a function outside app.Fx")
	return &rewordedError{text: "app.Fx: " + text, cause: err}
}

type rewordedError struct {
	text  string
	cause error
}

func (e *rewordedError) Error() string { return e.text }
func (e *rewordedError) Unwrap() error { return e.cause }
