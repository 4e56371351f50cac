//go:build unix

package faults

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/ebb/ebb/internal/testkit"
)

// outcome is what a child left behind.
type outcome struct {
	t       *testing.T
	journal []string
	stderr  string
}

// logLine is a line of the default logger.
type logLine struct {
	Level, Logger, Msg, Error, Reason, Step, Component, Took, Signal string
	Components                                                       int
	Closed, Unfinished                                               []string
}

func (o outcome) log() (lines []logLine) {
	o.t.Helper()
	for text := range strings.Lines(o.stderr) {
		var line logLine
		if err := json.Unmarshal([]byte(text), &line); err != nil {
			o.t.Fatalf("%q is not JSON: %v", text, err)
		}
		lines = append(lines, line)
	}
	return lines
}

// logged returns the one line with this message.
func (o outcome) logged(message string) logLine {
	o.t.Helper()
	lines := slices.DeleteFunc(o.log(), func(l logLine) bool { return l.Msg != message })
	if len(lines) != 1 {
		o.t.Fatalf("%q was logged %d times, want once", message, len(lines))
	}
	return lines[0]
}

func (o outcome) count(entry string) (n int) {
	for _, said := range o.journal {
		if said == entry {
			n++
		}
	}
	return n
}

// said checks that each entry was said once, in this order.
func (o outcome) said(entries ...string) {
	o.t.Helper()
	for _, entry := range entries {
		if n := o.count(entry); n != 1 {
			o.t.Errorf("%q was said %d times, want once", entry, n)
		}
	}
	o.ordered(entries...)
}

func (o outcome) neverSaid(entries ...string) {
	o.t.Helper()
	for _, entry := range entries {
		if o.count(entry) > 0 {
			o.t.Errorf("%q was said", entry)
		}
	}
}

// ordered checks the order of those of the entries that were said.
func (o outcome) ordered(entries ...string) {
	o.t.Helper()
	last := -1
	for _, entry := range entries {
		at := slices.Index(o.journal, entry)
		if at >= 0 && at < last {
			o.t.Errorf("%q came before %q", entry, o.journal[last])
		}
		last = max(last, at)
	}
}

// keptPromise checks all that holds for a world however it ended.
func (o outcome) keptPromise() {
	o.t.Helper()
	for _, entry := range o.journal {
		if strings.HasSuffix(entry, deadContext) || o.count(entry) > 1 {
			o.t.Errorf("%q was said %d times", entry, o.count(entry))
		}
	}
	follows := func(second, first string) {
		if o.count(first) != o.count(second) {
			o.t.Errorf("%q was said %d times, and %q %d times", first, o.count(first), second, o.count(second))
		}
	}
	for _, name := range []string{"U", "A", "B", "C"} {
		follows("dispose "+name, "built "+name)
		follows("stop "+name, "started "+name)
	}
	follows("ContextClosed", "ContextRefreshed")
	follows("task ended", "task began")
	follows("shutdown hook", "shutdown hook added")

	o.ordered("built A", "built B", "built C", "invoked", "ContextRefreshed", "started A", "started B", "started C", "ContextStarted")
	for _, components := range [][]string{
		{"stop U", "dispose U"},
		{"stop C", "dispose C", "stop B", "dispose B", "stop A", "dispose A"},
	} {
		if o.count("Stop called") > 0 {
			// A Stop makes a pass of its own, before anything is disposed.
			o.ordered(slices.DeleteFunc(slices.Clone(components), hasPrefix("dispose"))...)
			components = slices.DeleteFunc(components, hasPrefix("stop"))
		}
		o.ordered(append([]string{"ContextFailed", "ContextClosed", "task ended", "shutdown hook"}, components...)...)
	}
}

func hasPrefix(prefix string) func(string) bool {
	return func(s string) bool { return strings.HasPrefix(s, prefix) }
}

// closedAll checks that a world ran in full, and closed in full.
func (o outcome) closedAll() {
	o.t.Helper()
	o.keptPromise()
	o.said("stop C", "dispose C", "stop B", "dispose B", "stop A", "dispose A")
	o.said("stop U", "dispose U")
}

func (o outcome) errorLines() []logLine {
	return slices.DeleteFunc(o.log(), func(l logLine) bool { return l.Level != "error" })
}

// reportedClean checks that the log ends with a clean close.
func (o outcome) reportedClean() {
	o.t.Helper()
	o.withinBudget(o.logged("closed"))
	if lines := o.errorLines(); len(lines) > 0 {
		o.t.Errorf("errors were logged: %v", lines)
	}
}

// reported checks that a world's one error line is its last, has all the parts
// and lists what was closed, and that the cause is in the log once.
func (o outcome) reported(cause string, parts ...string) {
	o.t.Helper()
	headline := "closed with an error"
	if strings.Contains(o.stderr, `"failed to start"`) {
		headline = "failed to start"
	}
	report := o.logged(headline)
	if log := o.log(); len(o.errorLines()) != 1 || log[len(log)-1].Msg != report.Msg {
		o.t.Errorf("the report is not the only error, or not the last line")
	}
	if n := strings.Count(o.stderr, cause); n != 1 {
		o.t.Errorf("%q is in the log %d times, want once", cause, n)
	}
	testkit.ErrorContains(o.t, textError(report.Error), append(parts, cause)...)
	for _, name := range []string{"U", "A", "B", "C"} {
		listed := slices.ContainsFunc(report.Closed, func(s string) bool { return strings.Contains(s, "faults."+name) })
		if disposed := o.count("dispose "+name) > 0; listed != disposed {
			o.t.Errorf("%s: disposed is %v, but the report lists %q as closed", name, disposed, report.Closed)
		}
	}
	o.withinBudget(report)
}

// withinBudget allows for a busy machine. Tests in virtual time are exact.
func (o outcome) withinBudget(last logLine) {
	o.t.Helper()
	if took, err := time.ParseDuration(last.Took); err != nil || took > 2*closeTimeout {
		o.t.Errorf("the close took %q, with a budget of %v", last.Took, closeTimeout)
	}
}

type textError string

func (e textError) Error() string { return string(e) }

func (o outcome) closedBecause(reason string) {
	o.t.Helper()
	if got := o.logged("closing").Reason; got != reason {
		o.t.Errorf("the reason for the close is %q, want %q", got, reason)
	}
}
