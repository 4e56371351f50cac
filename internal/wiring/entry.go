// Package wiring checks an application's options before any of them runs. It
// settles which provider each input means, and words every mistake.
//
// The result is flat: privacy and a module's decorators become names that only
// the right functions ask dig for, because a dig scope for each module would
// cost modules × providers.
package wiring

import (
	"reflect"
	"strings"
	"time"

	"github.com/ebb/ebb/internal/signature"
	"github.com/ebb/ebb/lifecycle"
)

// Kind is what a function is for.
type Kind string

// The kinds up to Collector give values; the rest only take them.
const (
	Constructor Kind = "constructor"
	Supply      Kind = "supply"
	Decorator   Kind = "decorator"
	Collector   Kind = "collection"
	Invoke      Kind = "invoke"
	Populate    Kind = "populate"
	Task        Kind = "task"
	Listener    Kind = "listener"
)

// Provides reports whether functions of this kind give values.
func (k Kind) Provides() bool {
	return k == Constructor || k == Supply || k == Decorator || k == Collector
}

// Module is a named set of options. The root is nil.
type Module struct {
	Name   string
	Parent *Module
}

// Path joins the names from the root down with dots, as zap does.
func (m *Module) Path() string {
	if m == nil {
		return ""
	}
	return strings.TrimPrefix(m.Parent.Path()+"."+m.Name, ".")
}

// encloses reports whether inner is m or one of its submodules.
func (m *Module) encloses(inner *Module) bool {
	for inner != m && inner != nil {
		inner = inner.Parent
	}
	return inner == m
}

// Settings are a component's options.
type Settings struct {
	As          []reflect.Type
	Name        string
	Into        []reflect.Type // app.All types
	Order       int
	Private     bool
	Lazy        bool
	Default     bool
	Unmanaged   bool
	Supervised  bool
	First       bool
	UsesAll     bool
	Phase       *lifecycle.Phase
	DependsOn   []reflect.Type
	CloseWithin time.Duration
}

// Entry is one function or value that the user registered.
type Entry struct {
	Kind   Kind
	Option string           // as the user wrote it: "app.Provide"
	Site   signature.Origin // where
	// Via, if set, is the function of a bundled module that the user called at
	// Site, and that made the option for them: "pool.Module".
	Via    string
	Module *Module
	Target any
	// Origin, if set, is the user's function that Target stands for.
	Origin   signature.Origin
	Event    reflect.Type // that a listener hears
	Override bool
	Settings

	// The rest is filled in by Check.
	Index   int // in Plan.Entries
	Func    *signature.Func
	Needs   []Need // one for each of Func.Inputs, then DependsOn
	Offers  []*Offer
	Eager   bool
	Listens bool // some listener is a method of its value

	home           *Module            // whose private values it gives; an override takes over another's
	supervisedLike []signature.Output // the results of the component that an override inherits Supervised from
	replacedBy     *Entry             // an override, or the provider that beat a default; itself if that is fx's
}

// Blocks reports whether the entry is a constructor that runs concurrently.
func (e *Entry) Blocks() bool { return e.Kind == Constructor && e.Func.TakesContext() }

// Offer is one key under which an entry gives one of its outputs.
type Offer struct {
	signature.Output
	Entry  *Entry
	Result int // index in Func.Outputs
	// Slot is the key that dig knows it by.
	Slot signature.Key
	// Decorated says that asking dig for Slot may run only a decorator.
	Decorated bool

	// incidental marks the concrete type beside As or Into, which gives way to
	// any other provider.
	incidental bool
}

// single reports whether only one provider may give the offer's key.
func (o *Offer) single() bool { return o.Group == "" && o.Entry.Kind != Decorator }

func (o *Offer) scoped() scoped {
	if o.Entry.Private && o.Group == "" {
		return scoped{Key: o.Key, module: o.Entry.home, private: true}
	}
	return scoped{Key: o.Key}
}

func (o *Offer) visibleIn(m *Module) bool { return !o.scoped().private || o.Entry.home.encloses(m) }

// declared returns the type that the function returns for the offer.
func (o *Offer) declared() reflect.Type { return o.Entry.Func.Outputs[o.Result].Type }

// Need is one input and where it comes from.
type Need struct {
	signature.Input
	// From lists the offers that fill it: one, or a group's members.
	From []*Offer
	// Foreign says that an fx option gives it, or may add to it.
	Foreign bool
	// Builtin says that ebb gives it if nothing else does.
	Builtin bool
	// Slot is the key to ask dig for. It is zero if there is nothing to ask.
	Slot signature.Key
}

// Asks reports whether dig is asked for the input.
func (n *Need) Asks() bool { return n.Slot.Type != nil }

func (n *Need) unbind() { n.From, n.Foreign, n.Slot = nil, false, signature.Key{} }
