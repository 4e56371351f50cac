package fxbridge

import (
	"fmt"
	"regexp"
	"runtime"
	"slices"
	"strconv"

	"go.uber.org/fx"
	"go.uber.org/fx/fxevent"

	"github.com/ebb/ebb/internal/signature"
)

// Survey lists, by the names of their types, what fx options provide.
type Survey struct {
	providers map[string]string
	private   map[string]bool
	supplies  bool
	complete  bool
}

// NewSurvey lets fx register the providers and stops it before its first
// invoke. It runs none of the user's functions.
func NewSurvey(user []fx.Option) *Survey {
	s := &Survey{providers: map[string]string{}, private: map[string]bool{}}
	// The first module's invokes come before all others.
	first := fx.Module(ModuleName, fx.Invoke(
		func() {
			if s.complete = true; !s.supplies {
				runtime.Goexit()
			}
		},
		func(graph fx.DotGraph) {
			s.readSupplies(string(graph))
			runtime.Goexit()
		},
	))
	_ = guarded(func() { fx.New(slices.Concat([]fx.Option{first}, user, silenced(s))...) }) // it always ends in an error
	return s
}

// LogEvent records a provider.
func (s *Survey) LogEvent(event fxevent.Event) {
	switch e := event.(type) {
	case *fxevent.Supplied:
		s.supplies = true
	case *fxevent.Provided:
		for _, name := range e.OutputTypeNames {
			if e.Private {
				s.private[name] = true
			} else {
				s.providers[name] = e.ConstructorName
			}
		}
	}
}

var (
	dotResult = regexp.MustCompile(`(?m)^\s*(".*") \[label=<`)
	dotTag    = regexp.MustCompile(`\[(name|group)=(.*)\]\d*$`)
)

// readSupplies gets from fx's graph what its Supplied event leaves out: the
// names, groups and interfaces that a value was annotated with.
func (s *Survey) readSupplies(graph string) {
	for _, match := range dotResult.FindAllStringSubmatch(graph, -1) {
		name, _ := strconv.Unquote(match[1])
		if tag := dotTag.FindStringSubmatch(name); tag != nil {
			name = tagged(name[:len(name)-len(tag[0])], tag[1], tag[2])
		}
		if s.providers[name] == "" && !s.private[name] {
			s.providers[name] = "fx.Supply"
		}
	}
}

// Provider names a function that gives key outside its own module.
func (s *Survey) Provider(key signature.Key) (name string, ok bool) {
	name, ok = s.providers[KeyName(key)]
	return name, ok
}

// Complete is false if fx refused one of the providers.
func (s *Survey) Complete() bool { return s.complete }

// KeyName spells key as fx's events do.
func KeyName(key signature.Key) string {
	switch {
	case key.Name != "":
		return tagged(key.Type.String(), "name", key.Name)
	case key.Group != "":
		return tagged(key.Type.String(), "group", key.Group)
	}
	return key.Type.String()
}

func tagged(typeName, tag, value string) string {
	return fmt.Sprintf("%s[%s = %q]", typeName, tag, value)
}
