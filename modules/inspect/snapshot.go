package inspect

import (
	"cmp"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/ebb/ebb/app"
	"github.com/ebb/ebb/lifecycle"
)

// snapshot is all that any format may show, and is itself the JSON format.
// Errors enter it only through redact.
type snapshot struct {
	Program      string       `json:"program"`
	State        string       `json:"state"`
	Taken        time.Time    `json:"taken"`
	Errors       []string     `json:"errors,omitempty"`
	Start        *period      `json:"start,omitempty"`
	Close        *period      `json:"close,omitempty"`
	CloseReason  string       `json:"closeReason,omitempty"`
	CloseTimeout duration     `json:"closeTimeoutMs"`
	Waiting      []*step      `json:"waiting,omitempty"`
	CloseOrder   [][]id       `json:"closeOrder"`
	Components   []*component `json:"components"`

	// Served is true if the page can ask for itself again.
	Served bool `json:"-"`
}

// id is an index in snapshot.Components.
type id = int

type component struct {
	ID        id               `json:"id"`
	Name      string           `json:"name"`
	Kind      string           `json:"kind"`
	Func      string           `json:"func,omitempty"`
	Source    string           `json:"source,omitempty"`
	Module    string           `json:"module,omitempty"`
	State     lifecycle.State  `json:"state"`
	Phase     *lifecycle.Phase `json:"phase,omitempty"`
	First     bool             `json:"first,omitempty"`
	Assumes   bool             `json:"assumes,omitempty"`
	DependsOn []id             `json:"dependsOn,omitempty"`
	Notifies  []id             `json:"notifies,omitempty"`
	ClosedBy  []string         `json:"closedBy,omitempty"`
	Build     *step            `json:"build,omitempty"`
	Start     *step            `json:"start,omitempty"`
	Close     *step            `json:"close,omitempty"`

	UsedBy []id `json:"-"`
}

// span is a time that has begun. If it is Running, Took is the time so far.
type span struct {
	Begin   time.Time `json:"begin"`
	Took    duration  `json:"tookMs"`
	Running bool      `json:"running,omitempty"`
}

func (s span) end() time.Time { return s.Begin.Add(time.Duration(s.Took)) }

// step is a stage of a component, or other work that was waited for.
type step struct {
	Action  string `json:"action"`
	Subject string `json:"subject"`
	// Component is nil for other work.
	Component *id `json:"component,omitempty"`
	span
	Critical bool   `json:"critical,omitempty"`
	GivenUp  bool   `json:"givenUp,omitempty"`
	Error    string `json:"error,omitempty"`

	after id // the component whose same stage held it up, or -1
}

func newSnapshot(g app.Graph) *snapshot {
	s := &snapshot{
		Program:      filepath.Base(os.Args[0]),
		State:        g.State.String(),
		Taken:        time.Now(),
		CloseReason:  g.CloseReason,
		CloseTimeout: duration(g.CloseTimeout),
		CloseOrder:   closeOrder(g),
		Components:   make([]*component, len(g.Components)),
	}
	for i, c := range g.Components {
		s.Components[i] = &component{
			ID: c.ID, Name: c.Name, Kind: c.Kind, Func: c.Func, Source: c.Source, Module: c.Module,
			State: c.State, Phase: c.Phase, First: c.First, Assumes: c.Assumes,
			DependsOn: c.DependsOn, Notifies: c.Notifies, ClosedBy: c.ClosedBy,
			Build: s.stage("build", c, c.Build), Start: s.stage("start", c, c.Start), Close: s.stage("close", c, c.Close),
		}
	}
	for _, c := range s.Components {
		for _, used := range c.DependsOn {
			s.Components[used].UsedBy = append(s.Components[used].UsedBy, c.ID)
		}
	}
	s.Waiting = s.steps(g.Waiting)
	s.addPeriods(g)
	s.addErrors(g)
	return s
}

func (s *snapshot) span(of lifecycle.Span) span {
	if of.End.IsZero() {
		return span{Begin: of.Begin, Took: duration(s.Taken.Sub(of.Begin)), Running: true}
	}
	return span{Begin: of.Begin, Took: duration(of.End.Sub(of.Begin))}
}

func (s *snapshot) stage(action string, c app.ComponentInfo, stage app.Stage) *step {
	if stage.Begin.IsZero() {
		return nil
	}
	return &step{Action: action, Subject: c.Name, Component: new(c.ID), span: s.span(stage.Span), Error: redact(stage.Err), after: stage.After}
}

func (s *snapshot) steps(infos []app.StepInfo) (steps []*step) {
	for _, info := range infos {
		steps = append(steps, &step{Action: info.Action, Subject: info.Subject, span: s.span(info.Span), GivenUp: info.GivenUp, Error: redact(info.Err)})
	}
	return steps
}

var errNothingBuilt = errors.New("the start failed before anything was built (the cause is in the log)")

// addErrors lists each failure once, though a step's is often also the start's
// and the cause of the close.
func (s *snapshot) addErrors(g app.Graph) {
	errs := []error{g.Mistakes, g.StartErr, g.CloseCause}
	if g.StartErr != nil && !slices.ContainsFunc(s.Components, func(c *component) bool { return c.Build != nil }) {
		// fx quotes a value that it is given in place of a function.
		errs = []error{cmp.Or(g.Mistakes, errNothingBuilt)}
	}
	for _, info := range g.Steps {
		errs = append(errs, info.Err)
	}
	for _, c := range g.Components {
		errs = append(errs, c.Start.Err, c.Close.Err)
	}
	var listed strings.Builder
	for _, err := range errs {
		if text := redact(err); !strings.Contains(listed.String(), text) {
			s.Errors = append(s.Errors, text)
			listed.WriteString(text + "\n")
		}
	}
}

// closeOrder groups the components that have something to close. None waits
// for another in its own group or a later one.
func closeOrder(g app.Graph) [][]id {
	byRank := map[int][]id{}
	mayYetBeBuilt := g.State <= app.StateStarting
	for _, c := range g.Components {
		if len(c.ClosedBy) > 0 && (mayYetBeBuilt || !c.Build.Begin.IsZero()) {
			byRank[c.CloseRank] = append(byRank[c.CloseRank], c.ID)
		}
	}
	order := [][]id{}
	for _, rank := range slices.Sorted(maps.Keys(byRank)) {
		order = append(order, byRank[rank])
	}
	return order
}

// counted returns what the log's "started" line counts as components: supplied
// values, constructors that ran or yet may, and fx functions with hooks.
func (s *snapshot) counted() []*component {
	allBuilt := s.Start != nil && !s.Start.Running && !s.Start.Failed
	return slices.DeleteFunc(slices.Clone(s.Components), func(c *component) bool {
		switch c.Kind {
		case "constructor", "supply":
			return allBuilt && c.State == lifecycle.Declared
		case "fx":
			return c.Start == nil && len(c.ClosedBy) == 0
		}
		return true
	})
}

// members is the components that are directly in one module.
type members struct {
	Path       string
	Components []*component
}

// modulesOf groups components, with the root first and each module just before
// those inside it.
func modulesOf(components []*component) []members {
	byPath := map[string][]*component{}
	for _, c := range components {
		byPath[c.Module] = append(byPath[c.Module], c)
	}
	var modules []members
	for path, list := range byPath {
		modules = append(modules, members{path, list})
	}
	slices.SortFunc(modules, func(a, b members) int { return slices.Compare(strings.Split(a.Path, "."), strings.Split(b.Path, ".")) })
	return modules
}

// Stages returns those of the component's stages that have begun.
func (c *component) Stages() []*step {
	return slices.DeleteFunc([]*step{c.Build, c.Start, c.Close}, func(s *step) bool { return s == nil })
}

// Failed reports whether any of its stages has.
func (c *component) Failed() bool {
	return slices.ContainsFunc(c.Stages(), func(s *step) bool { return s.Error != "" })
}

// Origin says where the component comes from, as in "NewDB, db.go:12".
func (c *component) Origin() string {
	if c.Func == c.Name || c.Func == "" || c.Source == "" {
		return cmp.Or(c.Source, c.Func, c.Kind)
	}
	return c.Func + ", " + c.Source
}
