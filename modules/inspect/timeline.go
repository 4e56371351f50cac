package inspect

import "fmt"

// mostBars is how many steps off the critical path a timeline shows at first.
const mostBars = 12

// timeline is a period as bars. Rest holds the steps that are folded away.
type timeline struct {
	Took             duration
	Ticks            []tick
	Path, Bars, Rest []bar
}

type tick struct {
	X     percent
	Label duration
}

type bar struct {
	*step
	X, Width percent
}

type percent float64

func (p percent) String() string { return fmt.Sprintf("%.2f%%", float64(p)) }

// Share returns the part of the period that d is.
func (p *period) Share(d duration) percent {
	return min(100, 100*percent(d)/percent(max(p.Took, 1)))
}

// Timeline shows the critical path, what is running or has failed, and the
// slowest of the other steps.
func (p *period) Timeline() timeline {
	const thinnest = 0.3
	t := timeline{Took: p.Took}
	for at, gap := duration(0), tickGap(p.Took); p.Share(at) < 92; at += gap {
		t.Ticks = append(t.Ticks, tick{p.Share(at), at})
	}

	shown, room := map[*step]bool{}, mostBars
	for _, s := range longestFirst(p.all) {
		switch {
		case s.Error != "" || s.Running || s.Critical && p.notable(s):
			shown[s] = true
		case p.notable(s) && room > 0:
			shown[s], room = true, room-1
		}
	}
	for _, s := range p.all {
		b := bar{step: s, X: min(p.Share(duration(s.Begin.Sub(p.Begin))), 100-thinnest)}
		b.Width = min(max(p.Share(s.Took), thinnest), 100-b.X)
		if s.Critical && !s.Took.Negligible() {
			t.Path = append(t.Path, b)
		}
		if shown[s] {
			t.Bars = append(t.Bars, b)
		} else if !s.Took.Negligible() {
			t.Rest = append(t.Rest, b)
		}
	}
	return t
}

// tickGap returns a round time that goes into total at most six times.
func tickGap(total duration) duration {
	for unit := duration(1); ; unit *= 10 {
		for _, factor := range []duration{1, 2, 5} {
			if total <= 6*factor*unit {
				return factor * unit
			}
		}
	}
}
