package app

import (
	"slices"
	"time"

	"github.com/ebb/ebb/internal/step"
	"github.com/ebb/ebb/lifecycle"
)

// history is the timings that no component keeps. App.mu guards it.
type history struct {
	start  lifecycle.Span
	closed time.Time
	steps  []StepInfo
}

// beginStart forgets the previous start, so that restarts add no memory.
func (h *history) beginStart() { *h = history{start: lifecycle.Span{Begin: time.Now()}} }

func (a *App) noteStep(p step.Progress, err error) {
	s := describeStep(p)
	s.End, s.Err = time.Now(), err
	a.mu.Lock()
	defer a.mu.Unlock()
	a.history.steps = append(a.history.steps, s)
}

func describeStep(p step.Progress) StepInfo {
	return StepInfo{Action: p.Action, Subject: p.Subject, Span: lifecycle.Span{Begin: p.Since}, GivenUp: p.GivenUp}
}

// moment returns the part of a Graph that is about the application as a whole,
// and whether its components are yet to be built.
func (a *App) moment(p *parts) (g Graph, unbuilt bool) {
	a.mu.Lock()
	defer a.mu.Unlock()
	g = Graph{
		State:        a.state,
		Start:        a.history.start,
		StartErr:     a.progress.failure,
		Close:        lifecycle.Span{Begin: a.request.at, End: a.history.closed},
		CloseReason:  a.request.reason,
		CloseCause:   a.request.cause,
		CloseTimeout: p.steps.CloseTimeout,
		Steps:        slices.Clone(a.history.steps),
	}
	return g, a.state < StateClosing && !a.progress.refreshed
}
