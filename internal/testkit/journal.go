// Package testkit holds what the tests of several packages share.
package testkit

import (
	"context"
	"slices"
	"strings"
	"sync"
	"testing"
)

// Journal records what happened, in order. Its zero value is ready.
type Journal struct {
	mu      sync.Mutex // guards entries
	entries []string
}

// Add records an entry.
func (j *Journal) Add(entry string) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.entries = append(j.entries, entry)
}

// Step returns a step that records entry and succeeds.
func (j *Journal) Step(entry string) func(context.Context) error {
	return func(context.Context) error {
		j.Add(entry)
		return nil
	}
}

// Take returns the entries so far and forgets them.
func (j *Journal) Take() []string {
	j.mu.Lock()
	defer j.mu.Unlock()
	entries := j.entries
	j.entries = nil
	return entries
}

// Expect takes the entries and checks them against want. Entries that may come
// in any order among themselves are written as one, joined by " | ".
func (j *Journal) Expect(t testing.TB, want ...string) {
	t.Helper()
	got := j.Take()
	rest := slices.Clone(got)
	for _, group := range want {
		members := strings.Split(group, " | ")
		n := min(len(members), len(rest))
		slices.Sort(members)
		if slices.Sort(rest[:n]); !slices.Equal(rest[:n], members) {
			t.Errorf("got  %q\nwant %q", got, want)
			return
		}
		rest = rest[n:]
	}
	if len(rest) > 0 {
		t.Errorf("got  %q\nwant %q", got, want)
	}
}

// ErrorContains checks that err's text has all the parts.
func ErrorContains(t testing.TB, err error, parts ...string) {
	t.Helper()
	if err == nil {
		t.Errorf("got no error, want one with %q", parts)
		return
	}
	for _, part := range parts {
		if !strings.Contains(err.Error(), part) {
			t.Errorf("the error lacks %q:\n%v", part, err)
		}
	}
}

// NoError ends the test if err is not nil.
func NoError(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
