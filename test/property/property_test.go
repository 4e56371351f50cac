package property

import (
	"flag"
	"fmt"
	"strings"
	"testing"
	"testing/synctest"

	"pgregory.net/rapid"
)

// The cases are the same in every run, unless rapid's flags say otherwise.
func TestMain(m *testing.M) {
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "3000", "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
	m.Run()
}

func TestPromise(t *testing.T) {
	rapid.Check(t, func(rt *rapid.T) {
		s := scenarios.Draw(rt, "scenario")
		var h history
		synctest.Test(t, func(*testing.T) { h = play(s) })
		if violations := judge(s, h); len(violations) > 0 {
			rt.Fatalf("%s\n\n%s", strings.Join(violations, "\n"), h)
		}
	})
}

func (h history) String() string {
	var text strings.Builder
	for _, e := range h.Executions {
		fmt.Fprintf(&text, "%3d-%-3d %v, ok: %v\n", e.Begin, e.End, e, e.OK)
	}
	for _, o := range h.Outcomes {
		fmt.Fprintf(&text, "%s took %v: %v\n", o.Method, o.Took, o.Err)
	}
	return text.String()
}
