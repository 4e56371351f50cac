package traits

import (
	"reflect"
	"slices"

	"github.com/ebb/ebb/internal/signature"
)

// deepest ends the walk through a value that embeds itself by an interface.
const deepest = 1000

// promotedThrough returns the embedded values that a call of m on v passes
// through, outermost first. Reachable is false if one of them is nil.
func promotedThrough(v reflect.Value, m *method) (through []reflect.Value, reachable bool) {
	for i := promotingField(v.Type(), m); i >= 0; {
		f := field(v, i)
		indirect := f.Kind() == reflect.Pointer || f.Kind() == reflect.Interface
		if v = f; indirect || m.on(f.Type()) {
			v = dynamic(f)
		}
		if !v.IsValid() || len(through) == deepest {
			return nil, false
		}
		i = promotingField(v.Type(), m)
		// A field is known by its address, since another component's may equal it
		// and a goroutine may be writing to it, unless m itself takes a copy.
		if !indirect && (i >= 0 || !m.on(f.Type())) {
			v = f.Addr()
		}
		through = append(through, v)
	}
	return through, true
}

// promotingField returns the embedded field that t gets m from, or -1.
func promotingField(t reflect.Type, m *method) int {
	i, _ := nearestField(t, m, nil)
	return i
}

// nearestField also returns the depth at which m is declared, since Go
// promotes the shallowest. Outer guards against a type that embeds itself.
func nearestField(t reflect.Type, m *method, outer []reflect.Type) (index, depth int) {
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	index = -1
	if t.Kind() != reflect.Struct {
		return index, 0
	}
	if slices.Contains(outer, t) {
		return index, len(outer)
	}
	for i := range t.NumField() {
		f := t.Field(i)
		if !f.Anonymous || !m.on(f.Type) && !m.on(reflect.PointerTo(f.Type)) {
			continue
		}
		if _, below := nearestField(f.Type, m, append(outer, t)); index < 0 || below+1 < depth {
			index, depth = i, below+1
		}
	}
	if index >= 0 && (declares(t, m.name) || declares(reflect.PointerTo(t), m.name)) {
		return -1, 0
	}
	return index, depth
}

// declares tells a method that somebody wrote from a wrapper that the compiler
// generated. Each name is spelled out so that the linker can still discard
// every other unused method in the program.
func declares(t reflect.Type, name string) bool {
	var (
		m  reflect.Method
		ok bool
	)
	switch name {
	case "Start":
		m, ok = t.MethodByName("Start")
	case "Run":
		m, ok = t.MethodByName("Run")
	case "Stop":
		m, ok = t.MethodByName("Stop")
	case "Dispose":
		m, ok = t.MethodByName("Dispose")
	case "Shutdown":
		m, ok = t.MethodByName("Shutdown")
	case "Close":
		m, ok = t.MethodByName("Close")
	}
	return ok && !signature.OriginOf(m.Func.Interface()).Generated()
}

// field reads a field of the struct that v is or points to, even if embedding
// an unexported type has made it unexported.
func field(v reflect.Value, i int) reflect.Value {
	if v.Kind() != reflect.Pointer {
		copied := reflect.New(v.Type())
		copied.Elem().Set(v)
		v = copied
	}
	f := v.Elem().Field(i)
	return reflect.NewAt(f.Type(), f.Addr().UnsafePointer()).Elem()
}
