package app

// ExitCode returns 0 for nil, the first code other than 0 that an error in
// err's tree states with a method ExitCode() int, and otherwise 1. It returns 0
// for an error only if every branch of it states 0.
func ExitCode(err error) int {
	code, _ := exitCode(err)
	return code
}

//nolint:errorlint // walks the tree itself, to see every branch
func exitCode(err error) (code int, stated bool) {
	switch e := err.(type) {
	case nil:
		return 0, false
	case interface{ ExitCode() int }:
		// A killed child reports -1, and 256 would reach the shell as success.
		if code = e.ExitCode(); code >= 0 && code <= 255 {
			return code, true
		}
	case interface{ Unwrap() error }:
		if inner := e.Unwrap(); inner != nil {
			return exitCode(inner)
		}
	case interface{ Unwrap() []error }:
		allZero := len(e.Unwrap()) > 0
		for _, branch := range e.Unwrap() {
			if code, stated = exitCode(branch); stated && code != 0 {
				return code, true
			}
			allZero = allZero && code == 0
		}
		if allZero {
			return 0, true
		}
	}
	return 1, false
}
