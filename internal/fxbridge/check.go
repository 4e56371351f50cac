package fxbridge

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"go.uber.org/fx"
	"go.uber.org/zap"

	"github.com/ebb/ebb/events"
	"github.com/ebb/ebb/internal/bus"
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
	text := withoutPlumbing(err.Error())
	return &rewordedError{text: "app.Fx: " + cmp.Or(d.missing(text), d.duplicate(text)+text), cause: err}
}

// duplicate and missing name the functions at fault, which fx cannot when
// reflection made them, as it does for fx.Annotate, fx.Supply and fx.Populate.
func (d *doubts) duplicate(complaint string) string {
	switch c := d.clash; {
	case c == nil || !strings.Contains(complaint, "already provided"):
		return ""
	case c.key == loggerKey:
		return "an fxevent.Logger is given with fx.WithLogger, not provided\n"
	default:
		return fmt.Sprintf("%s is provided by both %v and %v\n", keyName(c.key), c.first, c.second)
	}
}

// missing takes the place of a complaint about missing types, and keeps dig's
// suggestion for each.
func (d *doubts) missing(complaint string) string {
	_, list, _ := strings.Cut(complaint, "missing type")
	_, list, _ = strings.Cut(list, ": ")
	var lines []string
	for item := range strings.SplitSeq(list, "; ") {
		name, suggestion, suggests := strings.Cut(item, " (did you mean ")
		i := slices.IndexFunc(d.unmet, func(n need) bool { return keyName(n.key) == name })
		if i < 0 {
			return ""
		}
		lines = append(lines, fmt.Sprintf("%v needs %s, %s", d.unmet[i].of, name, d.whyMissing(d.unmet[i].key)))
		if suggests {
			lines = append(lines, "did you mean "+strings.TrimSuffix(suggestion, ")"))
		}
	}
	return strings.Join(lines, "\n")
}

func (d *doubts) whyMissing(key signature.Key) string {
	const notHere = "which ebb does not give inside app.Fx\nmove the function to app.Provide or app.Invoke"
	switch hidden := d.providers[key]; {
	case len(hidden) > 0:
		return fmt.Sprintf("which is private to fx.Module(%q)", hidden[0].scope.name)
	case key == signature.Key{Type: reflect.TypeFor[*zap.Logger]()}:
		return notHere + ", or provide a logger of your own"
	case key.Name == "" && ebbsOwn(key.Type):
		return notHere
	}
	return "which nothing provides"
}

// ebbsOwn reports whether t is an *app.App, an *events.Bus or a Publisher.
func ebbsOwn(t reflect.Type) bool {
	if t.Kind() == reflect.Pointer && t.Elem().PkgPath()+"."+t.Elem().Name() == ModuleName+"/app.App" {
		return true
	}
	_, publisher := bus.AsBinder(t)
	return publisher || t == reflect.TypeFor[*events.Bus]()
}

// keyName spells key as dig's errors do.
func keyName(key signature.Key) string {
	if key.Name != "" {
		return fmt.Sprintf("%v[name=%q]", key.Type, key.Name)
	}
	return key.Type.String()
}
