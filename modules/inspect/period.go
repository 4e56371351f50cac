package inspect

import (
	"cmp"
	"slices"

	"github.com/ebb/ebb/app"
	"github.com/ebb/ebb/lifecycle"
)

// period is a start or a close, with all the work done in it.
type period struct {
	span
	Failed bool `json:"failed,omitempty"`
	// CriticalPath is the line of steps, each held up by the one before, that
	// decided how long it took.
	CriticalPath []*step `json:"criticalPath,omitempty"`
	// Other is the work that is no component's stage.
	Other []*step `json:"otherSteps,omitempty"`

	all   []*step
	least duration // that a notable step takes
}

// stageOf picks one of a component's stages.
type stageOf func(*component) *step

func builds(c *component) *step { return c.Build }
func starts(c *component) *step { return c.Start }
func closes(c *component) *step { return c.Close }

func (s *snapshot) addPeriods(g app.Graph) {
	other := s.steps(g.Steps)
	if !s.anyStageRunning() {
		// What is awaited is then a listener, a task, a hook or a function in fx.
		other = append(other, slices.DeleteFunc(slices.Clone(s.Waiting), func(w *step) bool { return w.GivenUp })...)
	}
	if !g.Start.Begin.IsZero() {
		s.Start = s.period(g.Start, other, builds, starts)
		s.Start.Failed = g.StartErr != nil
		other = slices.DeleteFunc(other, func(o *step) bool { return slices.Contains(s.Start.Other, o) })
	}
	if closing := closeOrStop(g); !closing.Begin.IsZero() {
		s.Close = s.period(closing, other, closes)
		s.Close.Failed = slices.ContainsFunc(s.Close.all, func(each *step) bool { return each.Error != "" })
	}
}

func (s *snapshot) anyStageRunning() bool {
	return slices.ContainsFunc(s.Components, func(c *component) bool {
		abandoned := c.State == lifecycle.Building && s.State != app.StateStarting.String()
		return !abandoned && slices.ContainsFunc(c.Stages(), func(stage *step) bool { return stage.Running })
	})
}

// closeOrStop is the close, or else the stop that the application is in.
func closeOrStop(g app.Graph) (stop lifecycle.Span) {
	if g.State != app.StateStopping && g.State != app.StateStopped {
		return g.Close
	}
	for _, c := range g.Components {
		if c.Close.Begin.Before(g.Start.End) {
			continue
		}
		if stop.Begin.IsZero() || c.Close.Begin.Before(stop.Begin) {
			stop.Begin = c.Close.Begin
		}
		if g.State == app.StateStopped && c.Close.End.After(stop.End) {
			stop.End = c.Close.End
		}
	}
	return stop
}

// period gathers the steps that began within a span. The kinds of stage follow
// one another, so each has a part of the critical path.
func (s *snapshot) period(within lifecycle.Span, other []*step, kinds ...stageOf) *period {
	p := &period{span: s.span(within)}
	for _, kind := range kinds {
		p.addStages(s.Components, kind)
	}
	for _, o := range other {
		if p.holds(o) && !o.end().After(p.end()) {
			p.Other, p.all = append(p.Other, o), append(p.all, o)
		}
	}
	p.markOther()
	p.least = p.leastNotable()
	slices.SortStableFunc(p.CriticalPath, byTime)
	slices.SortStableFunc(p.all, byTime)
	return p
}

func (p *period) holds(s *step) bool {
	return s != nil && !s.Begin.Before(p.Begin) && !s.Begin.After(p.end())
}

// addStages marks the stage that ended last, and all that held it up.
func (p *period) addStages(components []*component, kind stageOf) {
	var stages []*step
	for _, c := range components {
		if s := kind(c); p.holds(s) {
			stages = append(stages, s)
		}
	}
	if len(stages) == 0 {
		return
	}
	p.all = append(p.all, stages...)
	for s := slices.MaxFunc(stages, byEnd); p.holds(s) && !s.Critical; s = kind(components[s.after]) {
		if p.mark(s); s.after < 0 {
			break
		}
	}
}

// markOther marks the other work, which comes one piece at a time or in groups
// that are awaited together.
func (p *period) markOther() {
	next := p.end()
	for i, s := range slices.Backward(slices.SortedStableFunc(slices.Values(p.Other), byEnd)) {
		if i == len(p.Other)-1 || !s.end().After(next) {
			p.mark(s)
			next = s.Begin
		}
	}
}

func (p *period) mark(s *step) {
	s.Critical = true
	p.CriticalPath = append(p.CriticalPath, s)
}

func byTime(a, b *step) int { return cmp.Or(a.Begin.Compare(b.Begin), cmp.Compare(a.Took, b.Took)) }

// byEnd puts the longer last, of two that end together or are both running.
func byEnd(a, b *step) int { return cmp.Or(a.end().Compare(b.end()), cmp.Compare(a.Took, b.Took)) }

// leastNotable is a hundredth of the period, or less if that is what it takes to
// explain four fifths of the critical path.
func (p *period) leastNotable() duration {
	var total, hidden duration
	for _, s := range p.CriticalPath {
		total += s.Took
	}
	for _, s := range slices.Backward(longestFirst(p.CriticalPath)) {
		if hidden += s.Took; hidden > total/5 {
			return min(s.Took, p.Took/100)
		}
	}
	return p.Took / 100
}

// notable reports whether a step takes a real part of the time.
func (p *period) notable(s *step) bool {
	return s.Running || s.Took >= p.least && !s.Took.Negligible()
}

func longestFirst(steps []*step) []*step {
	return slices.SortedStableFunc(slices.Values(steps), func(a, b *step) int { return cmp.Compare(b.Took, a.Took) })
}

func (p *period) notablePath() []*step {
	return slices.DeleteFunc(slices.Clone(p.CriticalPath), func(s *step) bool { return !p.notable(s) })
}

// Slowest returns the longest steps of the critical path, longest first.
func (p *period) Slowest(most int) []*step {
	steps := longestFirst(p.notablePath())
	return steps[:min(most, len(steps))]
}
