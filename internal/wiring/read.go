package wiring

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"slices"

	"go.uber.org/dig"
	"go.uber.org/fx"
	"go.uber.org/fx/fxevent"

	"github.com/ebb/ebb/internal/signature"
)

// read fills in what an entry says about itself, and reports whether it is
// usable at all.
func (c *checker) read(e *Entry) bool {
	if e.Site == c.called && e.Site != 0 && followsValue(e.Target) {
		return false
	}
	var err error
	switch e.Kind {
	case Supply:
		e.Func, err = signature.Constant(e.Target)
	case Populate:
		e.Func, err = signature.Setter(e.Target)
	default:
		e.Func, err = signature.Read(e.Target)
	}
	if err != nil {
		c.unreadable(e, err)
		return false
	}
	if e.Origin == 0 {
		e.Origin = e.Func.Origin
	}
	e.home = e.Module

	if err := checkResults(e); err != nil {
		c.mistake("%s %w", e, err)
		return false
	}
	if e.Kind.Provides() {
		for _, err := range slices.Concat(c.listOffers(e), conflicts(e)) {
			c.mistake("%s %w", e, err)
		}
		e.Offers = slices.DeleteFunc(e.Offers, c.refuseBuiltin)
		return len(e.Offers) > 0
	}
	return true
}

// followsValue reports whether target may be a further result of a constructor
// that was called by mistake, as in app.Provide(OpenDB()).
func followsValue(target any) bool {
	_, failed := target.(error)
	return target == nil || failed || signature.IsCleanup(reflect.TypeOf(target))
}

// unreadable reports an entry, and spares its users a mistake each.
func (c *checker) unreadable(e *Entry, err error) {
	who, t := e.registration(), reflect.TypeOf(e.Target)
	if fault, ok := errors.AsType[*signature.Error](err); ok {
		e.Origin = fault.Origin
		who, t = e.String(), fault.Type
	}
	c.mistake("%s: %w", who, err)

	switch {
	case t == nil || e.Kind != Constructor && e.Kind != Supply:
	case t.Kind() == reflect.Func:
		for result := range t.Outs() {
			c.excuse(result)
		}
	default:
		c.excuse(t)
		if e.Kind == Constructor {
			c.called = e.Site
		}
	}
	for _, t := range e.As {
		c.excused[t] = true
	}
}

func (c *checker) excuse(t reflect.Type) {
	c.excused[t] = true
	if t = cmp.Or(pointee(t), t); dig.IsOut(t) {
		for f := range t.Fields() {
			c.excused[f.Type] = true
		}
	}
}

func checkResults(e *Entry) error {
	outputs := e.Func.Outputs
	switch {
	case e.Kind == Task && len(outputs) > 0:
		return fmt.Errorf("returns %s, but a task returns only an error", typeName(outputs[0].Type))
	case e.Kind == Invoke && (e.Func.HasCleanup || len(outputs) == 1 && signature.IsCleanup(outputs[0].Type)):
		return errors.New("returns a cleanup, which app.Invoke would never call\nregister it with app.Provide, or append an OnStop hook to an fx.Lifecycle")
	case !e.Kind.Provides():
		return nil
	case len(outputs) == 0:
		return errors.New("returns no value\nuse app.Invoke for a function that is only called")
	}
	for _, out := range outputs {
		if e.Kind == Decorator && out.Group != "" && !out.Flatten && out.Type.Kind() != reflect.Slice {
			return fmt.Errorf("decorates group %q, so it must return the whole group as a slice", out.Group)
		}
	}
	return nil
}

// fxTypes are the types that every fx application provides, besides the
// built-in ones.
var fxTypes = []reflect.Type{reflect.TypeFor[fx.DotGraph](), reflect.TypeFor[fxevent.Logger]()}

func (c *checker) refuseBuiltin(o *Offer) bool {
	if o.Key != (signature.Key{Type: o.Type}) || o.Type == c.Replaceable {
		return false
	}
	switch {
	case c.Builtin(o.Type):
		c.mistake("%s provides %s, which ebb provides itself", o.Entry, typeName(o.Type))
	case slices.Contains(fxTypes, o.Type):
		c.mistake("%s provides %s, which fx provides itself", o.Entry, typeName(o.Type))
	default:
		return false
	}
	return true
}

// conflicts returns the options that contradict each other or would do nothing.
func conflicts(e *Entry) (errs []error) {
	check := func(wrong bool, text string) {
		if wrong {
			errs = append(errs, errors.New(text))
		}
	}
	check(e.First && e.Lazy, "cannot be both app.First() and app.Lazy()")
	check(e.Order != 0 && e.Into == nil && !e.Override,
		"has app.Order but no app.Into, and it orders only an app.All\nto order starting and closing, use app.DependsOn or app.InPhase")
	check(e.Default && !e.Override && len(e.deciding()) == 0,
		"is app.Default(), but only adds to a collection, so nothing could take its place")
	check(e.Name != "" && !slices.ContainsFunc(e.Func.Outputs, func(out signature.Output) bool { return out.Name == "" && out.Group == "" }),
		"has app.Named, but its results already have a name or a group")
	return errs
}

// checkCleanups looks for a cleanup in the wrong place, which would be provided
// as a value and never called.
func (c *checker) checkCleanups() {
	strays := c.offers(func(o *Offer) bool {
		return signature.IsCleanup(o.Type) && o.Key == signature.Key{Type: o.Type} && o.Entry.Kind == Constructor
	})
	if len(strays) == 0 || c.Fx != nil { // an fx option may take it
		return
	}
	taken := map[signature.Key]bool{}
	for _, e := range c.entries {
		for _, n := range e.Needs {
			taken[n.Key] = true
		}
	}
	for _, o := range strays {
		if !taken[o.Key] {
			c.mistake("%s provides a %s that nothing takes or calls\nif it is a cleanup, return it after a value and before any error", o.Entry, typeName(o.Type))
		}
	}
}
