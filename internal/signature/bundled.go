package signature

import (
	"path"
	"runtime"
	"strings"
)

// BundledPath begins the import path of each module that comes with ebb.
const BundledPath = "github.com/ebb/ebb/modules/"

func inBundled(frame runtime.Frame) bool {
	return strings.HasPrefix(frame.Function, BundledPath) && !strings.HasSuffix(frame.File, "_test.go")
}

// Outside is for a call at o that is still in progress. If a bundled module
// makes it, Outside returns where the user called that module, and the function
// that they called, as in "pool.Module". Otherwise it returns o and no name.
func (o Origin) Outside() (site Origin, via string) {
	if !o.function().bundled {
		return o, ""
	}
	var stack [16]uintptr
	for _, pc := range stack[:runtime.Callers(2, stack[:])] {
		switch frame := Origin(pc).Frame(); {
		case inBundled(frame):
			via = strings.TrimSuffix(path.Base(frame.Function), "[...]")
		case via != "" && !strings.HasSuffix(via, ".init"): // nobody calls a package's variable
			return Origin(pc), via
		}
	}
	return o, ""
}
