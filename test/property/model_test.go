package property

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// model judges a history by the promise.
type model struct {
	scenario
	history
	reported   error // by any call
	violations []string
}

func judge(s scenario, h history) []string {
	m := &model{scenario: s, history: h}
	var errs []error
	for _, o := range h.Outcomes {
		errs = append(errs, o.Err)
	}
	m.reported = errors.Join(errs...)

	for i := range s.Components {
		m.checkCounts(i)
	}
	for _, e := range h.Executions {
		m.checkOrder(e)
		m.checkReported(e)
	}
	m.checkCloseCalls()
	m.require(h.Left == 0, "%d goroutines of ebb's are left", h.Left)
	return m.violations
}

func (m *model) require(ok bool, format string, args ...any) {
	if !ok {
		m.violations = append(m.violations, fmt.Sprintf(format, args...))
	}
}

func (e *execution) String() string { return fmt.Sprintf("%s %s", e.Action, name(e.Component)) }

func (m *model) executions(i int, a action) (list []*execution) {
	for _, e := range m.Executions {
		if e.Component == i && e.Action == a {
			list = append(list, e)
		}
	}
	return list
}

func (m *model) successes(i int, a action) []*execution {
	return slices.DeleteFunc(m.executions(i, a), func(e *execution) bool { return !e.OK })
}

// named reports whether some error names the step, with this text after it.
func (m *model) named(e *execution, text string) bool {
	if m.reported == nil {
		return false
	}
	subject := fmt.Sprintf("%s any named %q", e.Action, name(e.Component))
	return slices.ContainsFunc(strings.Split(m.reported.Error(), "\n"), func(line string) bool {
		_, rest, found := strings.Cut(line, subject)
		return found && strings.Contains(rest, text)
	})
}

// givenUp knows that no start follows one that was given up on.
func (m *model) givenUp(e *execution) bool {
	all := m.executions(e.Component, e.Action)
	return m.named(e, "given up on") && (e.Action != start || e == all[len(all)-1])
}

// late reports whether the step comes of a build or start that was given up
// on. Such a step happens on arrival, outside the order.
func (m *model) late(e *execution) bool {
	earlier := map[action]action{dispose: build, stop: start}[e.Action]
	list := m.executions(e.Component, earlier)
	return len(list) > 0 && m.givenUp(list[len(list)-1]) && e.Begin > list[len(list)-1].Begin
}

func (m *model) checkCounts(i int) {
	c, built := m.Components[i], len(m.successes(i, build))
	m.require(len(m.executions(i, build)) <= 1, "%s was built twice", name(i))
	if disposed := len(m.executions(i, dispose)); c.Kind != passive {
		m.require(disposed == built, "%s was built %d times and disposed %d", name(i), built, disposed)
	}

	starts, stops := m.successes(i, start), m.executions(i, stop)
	m.require(len(starts) == len(stops), "%s was started %d times and stopped %d", name(i), len(starts), len(stops))
	for n := range min(len(starts), len(stops)) {
		m.require(starts[n].End < stops[n].Begin, "%s was stopped before it had started", name(i))
		m.require(n+1 == len(starts) || stops[n].Begin < starts[n+1].Begin, "%s was started while it was up", name(i))
	}
}

func (m *model) uses(user, i int) bool {
	return slices.ContainsFunc(m.Components[user].Uses, func(used int) bool { return used == i || m.uses(used, i) })
}

// phase is the highest among i and its dependencies, if any of them has one.
func (m *model) phase(i int) (phase int, has bool) {
	for j, c := range m.Components {
		if j != i && !m.uses(i, j) || c.Phase == nil && !c.starts() {
			continue
		}
		own := 0
		if c.Phase != nil {
			own = *c.Phase
		}
		if !has || own > phase {
			phase, has = own, true
		}
	}
	return phase, has
}

// follows reports whether a starts after b and closes before it.
func (m *model) follows(a, b int) bool {
	phased := func(i int) bool { return m.Components[i].Phase != nil || m.Components[i].starts() }
	pa, _ := m.phase(a)
	pb, _ := m.phase(b)
	return m.uses(a, b) || phased(a) && phased(b) && pa > pb
}

// up reports whether i had started, in time, and not been told to stop.
func (m *model) up(i, at int) bool {
	starts := slices.DeleteFunc(m.successes(i, start), func(e *execution) bool { return e.End > at })
	stops := slices.DeleteFunc(m.executions(i, stop), func(e *execution) bool { return e.Begin > at })
	return len(starts) > len(stops) && !m.givenUp(starts[len(starts)-1])
}

func (m *model) checkOrder(e *execution) {
	for other, c := range m.Components {
		switch {
		case e.Action == build && m.uses(e.Component, other):
			built := m.successes(other, build)
			m.require(len(built) == 1 && built[0].End < e.Begin, "%v began before %s was built", e, name(other))
		case e.Action == start && c.starts() && m.follows(e.Component, other):
			m.require(m.up(other, e.Begin), "%v began before %s was up", e, name(other))
		case (e.Action == stop || e.Action == dispose) && !m.late(e) && m.follows(other, e.Component):
			m.checkFinished(other, e)
		}
	}
	if e.Action == stop || e.Action == dispose {
		m.require(e.Live, "%v got a dead context", e)
		m.require(e.Begin < m.ClosedAt || m.late(e), "%v began after Close had returned", e)
	}
	if e.Action == dispose && !m.late(e) {
		m.require(!m.up(e.Component, e.Begin), "%v began before its stop", e)
	}
}

// checkFinished checks that user was out of the way when closing began.
func (m *model) checkFinished(user int, closing *execution) {
	m.require(!m.up(user, closing.Begin), "%v began while %s was up", closing, name(user))
	for _, e := range m.Executions {
		switch {
		case e.Component != user || m.late(e):
		case e.Begin < closing.Begin:
			m.require(e.Allowed <= closeTimeout*8/10, "%v was allowed %v, though %v waited for it", e, e.Allowed, closing)
			m.require(e.End < closing.Begin || m.givenUp(e), "%v began during %v", closing, e)
		case closing.Action == dispose:
			m.require(false, "%v began after %v", e, closing)
		}
	}
}

func (m *model) checkReported(e *execution) {
	if m.late(e) || m.givenUp(e) {
		return
	}
	if e.Planted != nil {
		m.require(errors.Is(m.reported, e.Planted), "no result has the error %q", e.Planted)
	}
	if m.Components[e.Component].Steps[e.Action].Fault == exits {
		m.require(m.named(e, "Goexit"), "no result says that %v ended its goroutine", e)
	}
	m.require(e.End < m.ClosedAt, "%v outlived Close, and no result says so", e)
}

func (m *model) checkCloseCalls() {
	last := m.Outcomes[len(m.Outcomes)-1]
	for _, o := range m.Outcomes {
		if o.Method == "Close" {
			m.require(o.Took <= closeTimeout, "Close took %v", o.Took)
			m.require(fmt.Sprint(o.Err) == fmt.Sprint(last.Err), "two calls of Close differ:\n%v\n%v", o.Err, last.Err)
		}
	}
}
