package fxbridge

import (
	"fmt"
	"path"
	"reflect"
	"slices"
	"strings"

	"go.uber.org/fx"
	"go.uber.org/fx/fxevent"

	"github.com/ebb/ebb/internal/signature"
)

// Survey lists the functions in fx options, with what each takes and gives.
type Survey struct {
	root       *scope
	functions  []*function
	invokes    []*function
	providers  map[signature.Key][]*function
	decorators map[signature.Key][]*function
	unread     []*function // those that fx will probably refuse
	clash      *clash      // the first
	brackets   int
}

// clash is a key with two providers in one module.
type clash struct {
	key           signature.Key
	first, second *function
}

// scope is an fx module.
type scope struct {
	name   string
	parent *scope
	// These count the modules' brackets up to this one's.
	opened, closed int
}

func (s *scope) within(outer *scope) bool {
	for s != nil && s != outer {
		s = s.parent
	}
	return s != nil
}

type function struct {
	signature.Func
	target  any
	value   reflect.Type // set for fx.Supply and fx.Replace
	option  opened
	scope   *scope
	private bool

	visited visit // by the check
}

// home returns the module that holds a provider's values, or nil for the root.
func (f *function) home() *scope {
	if f.private && f.scope.parent != nil {
		return f.scope
	}
	return nil
}

func (f *function) rivals(other *function) bool { return f.home() == other.home() }

var loggerKey = signature.Key{Type: reflect.TypeFor[fxevent.Logger]()}

// givenByFx is what fx provides to every application.
var givenByFx = []signature.Output{
	{Key: signature.Key{Type: reflect.TypeFor[fx.Lifecycle]()}},
	{Key: signature.Key{Type: reflect.TypeFor[fx.Shutdowner]()}},
	{Key: signature.Key{Type: reflect.TypeFor[fx.DotGraph]()}},
}

// NewSurvey reads the options. It runs none of the user's functions.
func NewSurvey(options []fx.Option) *Survey {
	s := &Survey{root: &scope{}, providers: map[signature.Key][]*function{}, decorators: map[signature.Key][]*function{}}
	s.addProvider(&function{Func: signature.Func{Outputs: givenByFx}, scope: s.root})
	s.readModule(options, s.root)
	return s
}

func (s *Survey) readModule(options []fx.Option, in *scope) {
	s.brackets++
	in.opened = s.brackets
	defer func() { s.brackets++; in.closed = s.brackets }()

	var logger fx.Option // of several, the last wins
	for option := range flatten(options) {
		switch t := reflect.TypeOf(option); {
		case t == moduleType:
			module := open(option)
			s.readModule(*module.options(), &scope{name: module.name(), parent: in})
		case t == withLoggerType:
			logger = option
		case holdsFunctions(t):
			s.readFunctions(open(option), in)
		}
	}
	if logger != nil {
		option := open(logger)
		s.addProvider(s.read(&function{target: option.constructor(), option: option, scope: in, private: true}))
		s.invokes = append(s.invokes, &function{Func: signature.Func{Inputs: []signature.Input{{Key: loggerKey}}}, option: option, scope: in})
	}
}

func (s *Survey) readFunctions(option opened, in *scope) {
	t, targets := option.Type(), option.targets()
	private := t == supplyType && option.private()
	if t == provideType && slices.ContainsFunc(targets, isPrivate) {
		private, targets = true, slices.DeleteFunc(slices.Clone(targets), isPrivate)
	}
	for i, target := range targets {
		f := s.read(&function{target: target, option: option, scope: in, private: private})
		if t == supplyType || t == replaceType {
			f.value = option.types()[i]
		}
		switch t {
		case provideType, supplyType:
			s.addProvider(f)
		case decorateType, replaceType:
			s.addDecorator(f)
		default:
			f.Outputs = nil
			s.invokes = append(s.invokes, f)
		}
	}
}

func isPrivate(target any) bool { return target == any(fx.Private) }

func (s *Survey) read(f *function) *function {
	if read, err := signature.Read(f.target); err == nil {
		f.Func = *read
	} else {
		s.unread = append(s.unread, f)
	}
	s.functions = append(s.functions, f)
	return f
}

func (s *Survey) addProvider(f *function) {
	for _, out := range f.Outputs {
		if out.Group == "" && s.clash == nil {
			if i := slices.IndexFunc(s.providers[out.Key], f.rivals); i >= 0 {
				s.clash = &clash{key: out.Key, first: s.providers[out.Key][i], second: f}
			}
		}
		s.providers[out.Key] = append(s.providers[out.Key], f)
	}
}

func (s *Survey) addDecorator(f *function) {
	for i := range f.Outputs {
		key := &f.Outputs[i].Key
		if key.Group != "" && key.Type.Kind() == reflect.Slice {
			key.Type = key.Type.Elem() // a decorator gives the whole group
		}
		s.decorators[*key] = append(s.decorators[*key], f)
	}
}

// provider returns a function that gives key to a module, or nil.
func (s *Survey) provider(key signature.Key, to *scope) *function {
	for _, f := range s.providers[key] {
		if !f.private || to.within(f.scope) {
			return f
		}
	}
	return nil
}

// Provider names a function that gives key outside any fx module.
func (s *Survey) Provider(key signature.Key) (name string, ok bool) {
	if f := s.provider(key, s.root); f != nil {
		return f.String(), true
	}
	return "", false
}

// Inputs yields what the functions take, in the order in which they are written.
func (s *Survey) Inputs(yield func(signature.Key) bool) {
	for _, f := range s.functions {
		for _, in := range f.Inputs {
			if !yield(in.Key) {
				return
			}
		}
	}
}

// Complete is false if a provider could not be read.
func (s *Survey) Complete() bool {
	return !slices.ContainsFunc(s.unread, func(f *function) bool {
		return f.option.Type() == provideType || f.option.Type() == supplyType
	})
}

// ID is all that fx's events say about which function they concern.
type ID struct{ Name, Module string }

// Keys is what a function takes and gives.
type Keys struct{ Takes, Gives map[signature.Key]bool }

// Keys returns those of the user's functions. Functions with one ID, such as
// closures made in a loop, cannot be told apart, so their keys are merged.
func (s *Survey) Keys() map[ID]Keys {
	all := make(map[ID]Keys, len(s.functions))
	for _, f := range s.functions {
		id := ID{Name: f.eventName(), Module: f.scope.name}
		if id.Plumbing() {
			continue
		}
		keys, known := all[id]
		if !known {
			keys = Keys{Takes: map[signature.Key]bool{}, Gives: map[signature.Key]bool{}}
			all[id] = keys
		}
		for _, in := range f.Inputs {
			keys.Takes[in.Key] = true
		}
		for _, out := range f.Outputs {
			keys.Gives[out.Key] = true
		}
	}
	return all
}

func (f *function) eventName() string {
	if f.value != nil {
		return fmt.Sprintf("stub(%v)", f.value)
	}
	return funcName(f.target)
}

// funcName spells a function, annotated or not, as fx's events do.
func funcName(target any) string {
	text := fx.Annotated{Target: target}.String()
	return strings.TrimSuffix(strings.TrimPrefix(text, "fx.Annotated{Target: "), "}")
}

// String describes the function, or the option if reflection made the function.
func (f *function) String() string {
	if f.Origin != 0 {
		return f.Origin.String()
	}
	if !f.option.IsValid() {
		return "fx itself"
	}
	if f.scope.name == ModuleName {
		return "a constructor outside app.Fx"
	}
	file, line := f.option.site()
	return fmt.Sprintf("the fx option at %s:%d", path.Base(file), line)
}
