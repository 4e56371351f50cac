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

	taken []reflect.Value // its earlier results that are not distinct
}

// Lend records a constructor's input, so that one which came from outside
// ebb is never taken for a result.
func (o *Owners) Lend(input reflect.Value) { o.Take(&Claim{Owner: Outsider}, input) }

// Take returns the traits of result that are not borrowed, and the value to
// call them on.
func (o *Owners) Take(c *Claim, result reflect.Value) (Traits, any) {
	v := dynamic(result)
	if !v.IsValid() || !hasLifeCycle(v.Type()) || o.borrowed(c, v) || !distinct(v) && among(c.taken, v) {
		return Traits{}, nil
	}
	if !distinct(v) {
		c.taken = append(c.taken, v)
	}
	// What it embeds and closes is its own too, should that be returned later.
	owned := []reflect.Value{v}
	var unset []*method
	traits := choose(v.Type(), c.Supervised, func(m *method) bool {
		through, reachable := promotedThrough(v, m)
		if !reachable {
			unset = append(unset, m)
			return false
		}
		if slices.ContainsFunc(through, func(inner reflect.Value) bool { return o.borrowed(c, inner) }) {
			return false
		}
		owned = append(owned, through...)
		return true
	})
	if traits.dispose == nil && unset != nil && v.Kind() == reflect.Pointer {
		// Start may yet fill the field in, as with an embedded net.Listener.
		if later := choose(v.Type(), false, func(m *method) bool { return slices.Contains(unset, m) }); later.dispose != nil {
			traits.dispose, traits.force, traits.unset = later.dispose, later.force, &Claim{Inputs: slices.Clone(c.Inputs)}
		}
	}
	for _, each := range owned {
		if distinct(each) {
			o.record(each, c.Owner)
		}
	}
	return traits, v.Interface()
}

// setSince reports whether v now gets m from a value of its own.
func (c *Claim) setSince(v reflect.Value, m *method) bool {
	through, reachable := promotedThrough(v, m)
	return reachable && !slices.ContainsFunc(through, func(inner reflect.Value) bool { return isStream(inner) || among(c.Inputs, inner) })
}

func (o *Owners) record(v reflect.Value, owner Owner) {
	if o.byIdentity == nil {
		o.byIdentity = map[any]Owner{}
	}
	o.byIdentity[identity(v)] = owner
}

func (o *Owners) borrowed(c *Claim, v reflect.Value) bool {
	if isStream(v) {
		return true
	}
	if !distinct(v) {
		return among(c.Inputs, v)
	}
	owner, known := o.byIdentity[identity(v)]
	if known {
		c.Lenders = append(c.Lenders, owner)
	}
	return known
}

// standardStreams are kept from the start of the process, since a test may
// point os.Stdout elsewhere.
var standardStreams = []*os.File{os.Stdin, os.Stdout, os.Stderr}

func isStream(v reflect.Value) bool {
	f, ok := reflect.TypeAssert[*os.File](v)
	return ok && (slices.Contains(standardStreams, f) || f == os.Stdin || f == os.Stdout || f == os.Stderr)
}

// among reports whether v is one of values, or a member of a collection there.
func among(values []reflect.Value, v reflect.Value) bool {
	id := identity(v)
	is := func(other reflect.Value) bool {
		other = dynamic(other)
		return other.IsValid() && other.Type() == v.Type() && identity(other) == id
	}
	for _, value := range values {
		if is(value) {
			return true
		}
		if value.Kind() == reflect.Slice && v.Type().AssignableTo(value.Type().Elem()) {
			for _, member := range value.Seq2() {
				if is(member) {
					return true
				}
			}
		}
	}
	return false
}

func hasLifeCycle(t reflect.Type) bool { return Of(t, true) != Traits{} }
