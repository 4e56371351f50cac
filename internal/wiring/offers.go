package wiring

import (
	"fmt"
	"reflect"
	"slices"

	"github.com/ebb/ebb/internal/signature"
	"github.com/ebb/ebb/internal/traits"
)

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
			misfits, c.excused[t] = append(misfits, err), true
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
	if e.Supervised && !slices.ContainsFunc(results, mayRun) {
		misfits = append(misfits, cannotRun(results[0].Type))
	}
	return misfits
}

func cannotRun(t reflect.Type) error {
	if traits.Of(reflect.PointerTo(t), true).Runs() {
		return fmt.Errorf("is app.Supervised(), but returns %s, and only *%[1]s has the method to run\nreturn a pointer", typeName(t))
	}
	return fmt.Errorf("is app.Supervised(), but %s has no method Run(context.Context) error", typeName(t))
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
	have, want := results[0].Type, typeName(t)
	prefix := fmt.Sprintf("has app.%s[%s](), but returns %s", option, want, typeName(have))
	switch {
	case pointee(t) != nil && pointee(t).Kind() == reflect.Interface:
		return nil, fmt.Errorf("%s, and %s is a pointer to an interface\nwrite app.%s[%s]()", prefix, want, option, want[1:])
	case t.Kind() != reflect.Interface:
		return nil, fmt.Errorf("%s, and %s is not an interface", prefix, want)
	case reflect.PointerTo(have).Implements(t):
		return nil, fmt.Errorf("%s, and only *%s implements that\nreturn a pointer", prefix, typeName(have))
	}
	return nil, fmt.Errorf("%s, which does not implement it", prefix)
}
