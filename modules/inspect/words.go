package inspect

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/ebb/ebb/lifecycle"
)

// duration reads with three digits, and is milliseconds in JSON.
type duration time.Duration

func (d duration) String() string {
	unit := time.Duration(1)
	for time.Duration(d)/unit >= 1000 && unit < time.Second {
		unit *= 10
	}
	return time.Duration(d).Round(unit).String()
}

// Negligible is true of the time that a component with nothing to do takes.
func (d duration) Negligible() bool { return d < duration(100*time.Microsecond) }

func (d duration) MarshalJSON() ([]byte, error) {
	return strconv.AppendFloat(nil, float64(d)/float64(time.Millisecond), 'f', -1, 64), nil
}

func count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// printable spells out line breaks, terminal escapes and the like, as Go does.
func printable(text string) string {
	var b strings.Builder
	for _, r := range text {
		if strconv.IsGraphic(r) {
			b.WriteRune(r)
		} else {
			b.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		}
	}
	return b.String()
}

// Placing says what orders the component besides its dependencies.
func (c *component) Placing() string {
	var parts []string
	if c.First {
		parts = append(parts, "first")
	}
	switch {
	case c.Phase == nil:
	case *c.Phase == lifecycle.PhaseEarly:
		parts = append(parts, "early")
	case *c.Phase == lifecycle.PhaseDefault:
		parts = append(parts, "default")
	case *c.Phase == lifecycle.PhaseLate:
		parts = append(parts, "late")
	case *c.Phase == math.MinInt:
		parts = append(parts, "lowest")
	default:
		parts = append(parts, strconv.Itoa(int(*c.Phase)))
	}
	return strings.Join(parts, ", ")
}

// StartHeadline sums the start up.
func (s *snapshot) StartHeadline() string {
	switch p := s.Start; {
	case p == nil:
		return "Not started"
	case p.Running:
		return fmt.Sprint("Starting for ", p.Took)
	case p.Failed:
		return fmt.Sprint("Failed to start after ", p.Took)
	default:
		return fmt.Sprint("Started in ", p.Took)
	}
}

// CloseHeadline sums the close up, or a stop.
func (s *snapshot) CloseHeadline() string {
	if s.Close == nil {
		return fmt.Sprint("Will close within ", s.CloseTimeout)
	}
	state := strings.ToUpper(s.State[:1]) + s.State[1:]
	if s.Close.Running {
		return fmt.Sprint(state, " for ", s.Close.Took, " of ", s.CloseTimeout)
	}
	return fmt.Sprint(state, " in ", s.Close.Took)
}
