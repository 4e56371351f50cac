package step

import "time"

const (
	// leastShare is what a step gets even when the budget is gone, because no
	// closer is ever skipped or handed a dead context.
	leastShare = 5 * time.Millisecond
	mostGrace  = 500 * time.Millisecond
)

// Budget is the time that one close may take.
type Budget struct {
	Total    time.Duration
	Deadline time.Time
}

// NewBudget returns a budget that begins now.
func NewBudget(total time.Duration) Budget {
	return Budget{Total: total, Deadline: time.Now().Add(total)}
}

// Share returns the time that a step beginning now may take. Behind is the
// length of the longest line of steps that wait for it, and stated, if
// positive, is the time that the step asked for.
func (b Budget) Share(behind int, stated time.Duration) time.Duration {
	left := time.Until(b.Deadline)
	share := left
	switch {
	case stated > 0 && behind == 0:
		share = min(stated, left)
	case stated > 0 && (stated < left-left/20 || left > b.Total/2):
		share = min(stated, left-left/20)
	case behind > 0:
		// A flat 80% would leave the sixth step of a hanging chain microseconds,
		// so the fraction falls with the budget, down to an even split.
		fraction := max(3*float64(left)/float64(b.Total), 1/float64(behind+1))
		share = time.Duration(min(0.8, fraction) * float64(left))
	}
	return max(share, leastShare)
}

// grace is the end of a share during which a step's context is over but the
// step is still awaited.
func grace(share time.Duration) time.Duration { return min(share/10, mostGrace) }

// ShareFor returns the share in which a step's context lives for d.
func ShareFor(d time.Duration) time.Duration { return d + min(d/9+1, mostGrace) }
