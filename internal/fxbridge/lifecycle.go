package fxbridge

import (
	"slices"
	"sync"

	"go.uber.org/fx"

	"github.com/ebb/ebb/internal/signature"
	"github.com/ebb/ebb/lifecycle"
)

// Appended is a hook and the place that appended it.
type Appended struct {
	fx.Hook
	Caller signature.Origin
}

// Annotation reports whether the hook is from fx.OnStart or fx.OnStop.
func (h Appended) Annotation() bool { return inFx(h.Caller.Frame().Function) }

// Batch is the hooks that one constructor or invoke appended.
type Batch []Appended

// Starts reports whether any hook has an OnStart.
func (b Batch) Starts() bool { return slices.ContainsFunc(b, hasStart) }

// Stops reports whether any hook has an OnStop.
func (b Batch) Stops() bool {
	return slices.ContainsFunc(b, func(h Appended) bool { return h.OnStop != nil })
}

func hasStart(h Appended) bool { return h.OnStart != nil }

// Hooks converts the batch. With no OnStart in it, its OnStops release what
// was acquired while building, so they run on every path. Otherwise each runs
// if the start has come as far as it, as in fx.
func (b Batch) Hooks(log *Log) []lifecycle.Hook {
	hooks := make([]lifecycle.Hook, len(b))
	starts := b.Starts()
	for i, h := range b {
		if starts {
			hooks[i].Start, hooks[i].Stop = log.onStart(h), log.onStop(h)
		} else {
			hooks[i].Dispose = log.onStop(h)
		}
	}
	// fx.Annotate appends its pair last and apart, in the order it was written.
	if n := len(b); n >= 2 && b[n-2].OnStart == nil && b[n-1].OnStop == nil && b[n-2].Annotation() {
		hooks[n-2].Start, hooks[n-1].Start = hooks[n-1].Start, nil
	}
	return hooks
}

// Lifecycle is an fx.Lifecycle that collects hooks while a function builds,
// and hands over at once any that are appended afterwards.
type Lifecycle struct {
	mu      sync.Mutex // guards the rest
	pending Batch
	late    func(Batch)
}

// Append may be called at any time, from a hook too.
func (l *Lifecycle) Append(hook fx.Hook) {
	if hook.OnStart == nil && hook.OnStop == nil {
		return
	}
	appended := Appended{Hook: hook, Caller: signature.Caller()}
	l.mu.Lock()
	late := l.late
	if late == nil {
		l.pending = append(l.pending, appended)
	}
	l.mu.Unlock()
	if late != nil {
		late(Batch{appended})
	}
}

// Take returns the hooks collected since it was last called. If late is not
// nil, it gets every hook from now on.
func (l *Lifecycle) Take(late func(Batch)) Batch {
	l.mu.Lock()
	defer l.mu.Unlock()
	batch := l.pending
	l.pending = nil
	if late != nil {
		l.late = late
	}
	return batch
}
