package app

import (
	"errors"
	"reflect"
	"slices"
)

var joinedType = reflect.TypeOf(errors.Join(ErrClosed))

// joinOnce joins errs, without repeating a failure that asked for the close
// twice, or that asked for it and was met again during it.
//
//nolint:errorlint // it is the errors' own identities that matter
func joinOnce(errs []error) error {
	var (
		flat    []error
		seen    = map[error]bool{}
		flatten func([]error)
	)
	flatten = func(errs []error) {
		for _, err := range errs {
			switch {
			case err == nil:
			case reflect.TypeOf(err) == joinedType:
				flatten(err.(interface{ Unwrap() []error }).Unwrap())
			case !reflect.ValueOf(err).Comparable():
				flat = append(flat, err)
			case !seen[err]:
				flat, seen[err] = append(flat, err), true
			}
		}
	}
	flatten(errs)

	flat = slices.DeleteFunc(slices.Clone(flat), func(err error) bool {
		fatal, ok := err.(*fatalError)
		return ok && slices.ContainsFunc(flat, func(other error) bool {
			wrapped, _ := errors.AsType[*fatalError](other)
			_, bare := other.(*fatalError)
			return wrapped == fatal && !bare
		})
	})
	if len(flat) == 1 {
		return flat[0]
	}
	return errors.Join(flat...)
}
