package wiring

import (
	"errors"
	"fmt"
	"reflect"
	"slices"

	"github.com/ebb/ebb/internal/signature"
	"github.com/ebb/ebb/internal/traits"
)

// read fills in what an entry says about itself, and reports whether it is
// usable at all.
func (c *checker) read(e *Entry) bool {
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
		c.mistake("%s: %w", e.registration(), err)
		return false
	}
	if e.Origin == 0 {
		e.Origin = e.Func.Origin
	}
	e.home = e.Module

	if err := c.checkResults(e); err != nil {
		c.mistake("%s %w", e, err)
		return false
	}
	if e.Kind.Provides() {
		for _, err := range c.listOffers(e) {
			c.mistake("%s %w", e, err)
		}
	}
	return true
}

func (c *checker) checkResults(e *Entry) error {
	outputs := e.Func.Outputs
	switch {
	case e.Kind == Task && len(outputs) > 0:
		return fmt.Errorf("returns %v, but a task returns only an error", outputs[0].Type)
	case !e.Kind.Provides():
		return nil
	case len(outputs) == 0:
		return errors.New("returns no value; use app.Invoke for a function that is only called")
	}
	for _, out := range outputs {
		if out.Key == (signature.Key{Type: out.Type}) && e.Name == "" && out.Type != c.Replaceable && c.Builtin(out.Type) {
			return fmt.Errorf("returns %v, which ebb provides itself", out.Type)
		}
		if e.Kind == Decorator && out.Group != "" && !out.Flatten && out.Type.Kind() != reflect.Slice {
			return fmt.Errorf("decorates group %q, so it must return the whole group as a slice", out.Group)
		}
	}
	return nil
}

// listOffers applies Named, As and Into to the entry's outputs, and returns
// the options that do not fit.
func (c *checker) listOffers(e *Entry) (misfits []error) {
	e.Offers = nil
	for i, out := range e.Func.Outputs {
		if e.Kind == Decorator && out.Group != "" && !out.Flatten {
			out.Type, out.Flatten = out.Type.Elem(), true
		}
		if out.Name == "" && out.Group == "" {
			out.Name = e.Name
		}
		e.Offers = append(e.Offers, &Offer{Output: out, Entry: e, Result: i})
	}
	results := slices.Clip(e.Offers)

	for _, t := range e.As {
		own, err := resultOfType(results, t, "As")
		if err != nil {
			misfits = append(misfits, err)
		} else if own.Type != t && !slices.ContainsFunc(e.Offers, func(o *Offer) bool { return o.Type == t }) {
			own.incidental = true
			e.Offers = append(e.Offers, own.as(signature.Key{Type: t, Name: own.Name}))
		}
	}
	for _, all := range e.Into {
		own, err := resultOfType(results, all.Elem(), "Into")
		if err != nil {
			misfits = append(misfits, err)
			continue
		}
		own.incidental = true
		e.Offers = append(e.Offers, own.as(memberKey(all)))
		if own.Key == (signature.Key{Type: all.Elem()}) && own.Type.Kind() == reflect.Interface && !slices.Contains(e.As, own.Type) {
			// One member must not pass for the only one until a second is added.
			e.Offers = slices.DeleteFunc(slices.Clone(e.Offers), func(o *Offer) bool { return o == own })
		}
	}
	if e.Supervised && !e.Override && !slices.ContainsFunc(results, mayRun) {
		misfits = append(misfits, fmt.Errorf("is app.Supervised(), but %v has no method Run(context.Context) error", results[0].Type))
	}
	if e.Supervised && e.Unmanaged {
		misfits = append(misfits, errors.New("cannot be both app.Supervised() and app.Unmanaged()"))
	}
	if e.First && e.Lazy {
		misfits = append(misfits, errors.New("cannot be both app.First() and app.Lazy()"))
	}
	return misfits
}

func (o *Offer) as(key signature.Key) *Offer {
	return &Offer{Output: signature.Output{Key: key}, Entry: o.Entry, Result: o.Result}
}

// memberGroup marks the key of a member of an app.All. No tag can spell it.
const memberGroup = ",all"

func memberKey(all reflect.Type) signature.Key { return signature.Key{Type: all, Group: memberGroup} }

func mayRun(o *Offer) bool {
	return o.Type.Kind() == reflect.Interface || traits.Of(o.Type, true).Runs()
}

func resultOfType(results []*Offer, t reflect.Type, option string) (*Offer, error) {
	if i := slices.IndexFunc(results, func(o *Offer) bool { return !o.Flatten && o.Type.AssignableTo(t) }); i >= 0 {
		return results[i], nil
	}
	have := results[0].Type
	prefix := fmt.Sprintf("has app.%s[%v](), but returns %v", option, t, have)
	switch {
	case t.Kind() != reflect.Interface:
		return nil, fmt.Errorf("%s, and %v is not an interface", prefix, t)
	case reflect.PointerTo(have).Implements(t):
		return nil, fmt.Errorf("%s, and only *%v implements that\nreturn a pointer", prefix, have)
	}
	return nil, fmt.Errorf("%s, which does not implement it", prefix)
}
