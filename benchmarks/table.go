package main

import (
	"fmt"
	"time"
)

// target is a bound on a result. The zero target is none.
type target struct {
	bound   float64
	atLeast bool
}

func atMost(bound float64) target  { return target{bound: bound} }
func atLeast(bound float64) target { return target{bound: bound, atLeast: true} }

// row prints one line of the table. Unit is that of result and of the target.
func row(work, ebb, against string, result float64, unit string, t target) {
	verdict := ""
	if t.bound != 0 {
		relation, met := "≤", result <= t.bound
		if t.atLeast {
			relation, met = "≥", result >= t.bound
		}
		if verdict = fmt.Sprintf("%s %g", relation, t.bound); !met {
			verdict += ", **missed**"
		}
	}
	fmt.Printf("| %s | %s | %s | %.2f%s | %s |\n", work, ebb, against, result, unit, verdict)
}

// timeRow compares times: as a speed-up if the target asks for one, and
// otherwise as ebb's time over the other's.
func timeRow[T time.Duration | float64](work string, ebb T, peer string, theirs T, t target) {
	result, unit := float64(ebb)/float64(theirs), "x the time"
	if t.atLeast {
		result, unit = 1/result, "x faster"
	}
	row(work, nanoseconds(float64(ebb)), peer+", "+nanoseconds(float64(theirs)), result, unit, t)
}

func memoryRow(work string, ebb uint64, peer string, theirs uint64, t target) {
	megabytes := func(bytes uint64) string { return fmt.Sprintf("%.1f MB", float64(bytes)/1e6) }
	row(work, megabytes(ebb), peer+", "+megabytes(theirs), float64(ebb)/float64(theirs), "x the memory", t)
}

func nanoseconds(ns float64) string {
	for _, unit := range []string{"ns", "µs", "ms"} {
		if ns < 999.5 {
			return fmt.Sprintf("%.3g %s", ns, unit)
		}
		ns /= 1000
	}
	return fmt.Sprintf("%.3g s", ns)
}
