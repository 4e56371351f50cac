// Package property checks the promise on random applications, in virtual time,
// against a model that shares no code with the scheduler.
package property

import (
	"time"

	"pgregory.net/rapid"
)

const (
	closeTimeout = 25 * time.Second
	startTimeout = time.Minute
)

type action string

const (
	build   action = "build"
	start   action = "start"
	run     action = "run"
	stop    action = "stop"
	dispose action = "dispose"
)

type fault string

const (
	none          fault = ""
	fails         fault = "fails"
	panics        fault = "panics"
	exits         fault = "ends its goroutine"
	hangs         fault = "hangs"
	overruns      fault = "waits for its context"
	callsClose    fault = "calls Close"
	callsShutdown fault = "calls Shutdown"
)

type behaviour struct {
	Takes time.Duration // whatever its context says
	Fault fault
}

type kind string

const (
	passive    kind = "passive"
	disposable kind = "disposable"
	service    kind = "service"
	supervised kind = "supervised"
)

type component struct {
	Kind     kind
	Uses     []int
	Phase    *int
	Blocking bool
	Steps    map[action]behaviour
}

func (c component) starts() bool { return c.Kind == service || c.Kind == supervised }

type call struct {
	After  time.Duration
	Method string
}

type scenario struct {
	Components []component
	Registered []int    // the order of registration
	Callers    [][]call // each on a goroutine of its own
}

var (
	durations = rapid.SampledFrom([]time.Duration{0, 0, 0, time.Millisecond, 20 * time.Millisecond, 300 * time.Millisecond, 2 * time.Second})
	pauses    = rapid.SampledFrom([]time.Duration{0, time.Millisecond, 20 * time.Millisecond, time.Second, 10 * time.Second, 2 * time.Minute})
	faults    = rapid.SampledFrom([]fault{fails, panics, exits, hangs, overruns, callsClose, callsShutdown})
	methods   = rapid.SampledFrom([]string{"Start", "Stop", "Start", "Stop", "Close", "Shutdown"})
	kinds     = rapid.SampledFrom([]kind{service, service, disposable, passive, supervised})
	actions   = []action{build, start, run, stop, dispose}
)

var scenarios = rapid.Custom(func(t *rapid.T) (s scenario) {
	var indexes []int
	for i := range rapid.IntRange(1, 12).Draw(t, "components") {
		c := component{
			Kind:     kinds.Draw(t, "kind"),
			Phase:    rapid.Ptr(rapid.IntRange(-2, 2), true).Draw(t, "phase"),
			Blocking: rapid.Bool().Draw(t, "blocking"),
			Steps:    map[action]behaviour{},
		}
		if i > 0 {
			c.Uses = rapid.SliceOfNDistinct(rapid.IntRange(0, i-1), 0, min(i, 3), rapid.ID).Draw(t, "uses")
		}
		for _, a := range actions {
			c.Steps[a] = behaviour{Takes: durations.Draw(t, "takes")}
		}
		s.Components, indexes = append(s.Components, c), append(indexes, i)
	}
	s.Registered = rapid.Permutation(indexes).Draw(t, "registered")

	// Faults lean towards closing, or most applications would never start.
	faulty := rapid.SampledFrom([]action{dispose, stop, stop, dispose, run, start, build})
	for range rapid.IntRange(0, 5).Draw(t, "faults") {
		steps, a := rapid.SampledFrom(s.Components).Draw(t, "victim").Steps, faulty.Draw(t, "step")
		steps[a] = behaviour{Takes: steps[a].Takes, Fault: faults.Draw(t, "fault")}
	}

	calls := rapid.SliceOfN(rapid.Custom(func(t *rapid.T) call {
		return call{After: pauses.Draw(t, "after"), Method: methods.Draw(t, "method")}
	}), 1, 4)
	s.Callers = append([][]call{{{Method: "Start"}}}, rapid.SliceOfN(calls, 0, 3).Draw(t, "callers")...)
	return s
})
