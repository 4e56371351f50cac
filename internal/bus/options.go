package bus

import "fmt"

// Option changes the Options of one subscription.
type Option func(*Options)

// Options are the settings of one subscription.
type Options struct {
	Name  string // empty for the function's name and position
	Order int
	Async bool
	Queue int // how many events may wait, if Async
}

// Resolve applies opts, skipping nil ones, and checks the result. The container
// uses it to report a bad events.Option as a wiring mistake.
func Resolve[O ~func(*Options)](opts []O) (Options, error) {
	var o Options
	for _, apply := range opts {
		if apply != nil {
			apply(&o)
		}
	}
	if o.Async && o.Queue < 1 {
		return o, fmt.Errorf("events.Async(%d): the queue must hold at least one event", o.Queue)
	}
	return o, nil
}
