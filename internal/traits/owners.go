package traits

import (
	"os"
	"reflect"
	"slices"
)

// Owners remembers who closes each value, so that nobody else does. Its zero
// value is ready. It is not safe for concurrent use.
type Owners struct {
	byIdentity map[any]Owner
}

// Owner numbers the component that first returned a value.
type Owner int

// Outsider owns the values that no component returned.
const Outsider Owner = -1

// Claim is what one constructor may do with the values that it returned.
type Claim struct {
	Owner      Owner
	Inputs     []reflect.Value
	Supervised bool
	// Lenders collects the owners of whatever the values turn out to borrow.
	Lenders []Owner
}

// Lend records a constructor's input, so that one which came from outside
// ebb is never taken for a result.
func (o *Owners) Lend(input reflect.Value) {
	if v := dynamic(input); v.IsValid() && distinct(v) && hasLifeCycle(v.Type()) {
		if _, known := o.byIdentity[identity(v)]; !known {
			o.record(v, Outsider)
		}
	}
}

// Take returns the traits of result that are not borrowed, and the value to
// call them on.
func (o *Owners) Take(c *Claim, result reflect.Value) (Traits, any) {
	v := dynamic(result)
	if !v.IsValid() || !hasLifeCycle(v.Type()) || o.borrowed(c, v) {
		return Traits{}, nil
	}
	// What it embeds and closes is its own too, should that be returned later.
	owned := []reflect.Value{v}
	traits := choose(v.Type(), c.Supervised, func(m *method) bool {
		through, reachable := promotedThrough(v, m)
		if !reachable || slices.ContainsFunc(through, func(inner reflect.Value) bool { return o.borrowed(c, inner) }) {
			return false
		}
		owned = append(owned, through...)
		return true
	})
	for _, each := range owned {
		if distinct(each) {
			o.record(each, c.Owner)
		}
	}
	return traits, v.Interface()
}

func (o *Owners) record(v reflect.Value, owner Owner) {
	if o.byIdentity == nil {
		o.byIdentity = map[any]Owner{}
	}
	o.byIdentity[identity(v)] = owner
}

func (o *Owners) borrowed(c *Claim, v reflect.Value) bool {
	id := identity(v)
	if id == any(os.Stdin) || id == any(os.Stdout) || id == any(os.Stderr) {
		return true
	}
	if !distinct(v) {
		return slices.ContainsFunc(c.Inputs, func(in reflect.Value) bool {
			in = dynamic(in)
			return in.IsValid() && identity(in) == id
		})
	}
	owner, known := o.byIdentity[id]
	if known {
		c.Lenders = append(c.Lenders, owner)
	}
	return known
}

func hasLifeCycle(t reflect.Type) bool { return Of(t, true) != Traits{} }

// dynamic returns the value inside any interface, or no value for a nil one.
func dynamic(v reflect.Value) reflect.Value {
	if v.Kind() == reflect.Interface {
		v = v.Elem()
	}
	switch v.Kind() {
	case reflect.Pointer, reflect.Map, reflect.Chan, reflect.Func, reflect.Slice:
		if v.IsNil() {
			return reflect.Value{}
		}
	}
	return v
}

// identity returns a map key for v. A func or a map cannot be one, but its
// reflect.Value, which holds its address, can.
func identity(v reflect.Value) any {
	if v.Comparable() {
		return v.Interface()
	}
	return reflect.ValueOf(v.Interface())
}

// distinct reports whether being equal to v means being v. Pointers to empty
// structs may all be equal, and zero values are.
func distinct(v reflect.Value) bool {
	if v.Kind() == reflect.Pointer {
		return v.Type().Elem().Size() > 0
	}
	return !v.IsZero()
}
