package fxbridge

import (
	"fmt"
	"slices"
	"strings"

	"go.uber.org/fx"

	"github.com/ebb/ebb/internal/signature"
)

// Check returns fx's first complaint about options, which are what s was made
// from. fx's dry run costs as much as the real one, so it is asked only if the
// survey gives cause for doubt. It runs no function of the user's other than an
// fx.ErrorHook.
func (s *Survey) Check(options []fx.Option) error {
	doubts := s.doubts()
	if len(s.unread) == 0 && len(doubts.unmet) == 0 && s.clash == nil && !doubts.cycle {
		return nil
	}
	return doubts.dryRun(options)
}

// Validate is Check with the dry run always, so that it also finds what fx
// would refuse as it takes the options in.
func Validate(options []fx.Option) error { return NewSurvey(options).doubts().dryRun(options) }

// doubts errs on the side of doubting. It follows optional inputs, and follows a
// provider's inputs into every module, as dig's search for cycles does.
type doubts struct {
	*Survey
	unmet []need
	cycle bool
}

type need struct {
	of  *function
	key signature.Key
}

type visit uint8

const (
	unvisited visit = iota
	visiting
	visited
)

func (s *Survey) doubts() *doubts {
	d := &doubts{Survey: s}
	for _, f := range s.invokes {
		d.follow(f)
	}
	// What nothing uses may lack an input, but may not be part of a cycle.
	used := len(d.unmet)
	for _, f := range s.functions {
		d.follow(f)
	}
	d.unmet = d.unmet[:used]
	return d
}

func (d *doubts) follow(f *function) {
	if f.visited != unvisited {
		d.cycle = d.cycle || f.visited == visiting
		return
	}
	f.visited = visiting
	for _, in := range f.Inputs {
		if in.Group == "" && !in.Optional && d.provider(in.Key, f.scope) == nil {
			d.unmet = append(d.unmet, need{of: f, key: in.Key})
		}
		for _, provider := range d.providers[in.Key] {
			d.follow(provider)
		}
		for _, decorator := range d.decorators[in.Key] {
			if f.scope.within(decorator.scope) && decorator.visited != visiting { // dig passes over one that is running
				d.follow(decorator)
			}
		}
	}
	f.visited = visited
}

func (d *doubts) dryRun(options []fx.Option) (err error) {
	defer func() {
		if value := recover(); value != nil {
			err = fmt.Errorf("app.Fx: fx panicked: %v", value)
			if len(d.unread) > 0 {
				_, cause := signature.Read(d.unread[0].target)
				err = fmt.Errorf("app.Fx: %v: %w", d.unread[0], cause)
			}
		}
	}()
	if err = fx.ValidateApp(options...); err == nil {
		return nil
	}
	err = branches(err)[0]
	return &rewordedError{text: "app.Fx: " + d.culprit(err) + withoutPlumbing(err.Error()), cause: err}
}

// culprit names the functions at fault, which fx cannot when reflection made
// them, as it does for fx.Annotate, fx.Supply and fx.Populate.
func (d *doubts) culprit(err error) string {
	if c := d.clash; c != nil && strings.Contains(err.Error(), "already provided") {
		if c.key == loggerKey {
			return "an fxevent.Logger is given with fx.WithLogger, not provided\n"
		}
		return fmt.Sprintf("%s is provided by both %v and %v\n", keyName(c.key), c.first, c.second)
	}
	_, missing, _ := strings.Cut(err.Error(), "missing type")
	for _, n := range d.unmet {
		name := keyName(n.key)
		if !slices.Contains(strings.FieldsFunc(missing, func(r rune) bool { return r == ' ' || r == ';' }), name) {
			continue
		}
		if hidden := d.providers[n.key]; len(hidden) > 0 {
			return fmt.Sprintf("%v needs %s, which is private to fx.Module(%q)\n", n.of, name, hidden[0].scope.name)
		}
		return fmt.Sprintf("%v needs %s, which nothing provides\n", n.of, name)
	}
	return ""
}

// keyName spells key as dig's errors do.
func keyName(key signature.Key) string {
	if key.Name != "" {
		return fmt.Sprintf("%v[name=%q]", key.Type, key.Name)
	}
	return key.Type.String()
}
