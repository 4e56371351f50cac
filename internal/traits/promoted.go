package traits

import (
	"reflect"
	"slices"

	"github.com/ebb/ebb/internal/signature"
)

// promotedThrough returns the embedded values that a call of m on v passes
// through, outermost first. Reachable is false if one of them is nil.
func promotedThrough(v reflect.Value, m *method) (through []reflect.Value, reachable bool) {
	for {
		i := promotingField(v.Type(), m)
		if i < 0 {
			return through, true
		}
		if v = dynamic(field(v, i)); !v.IsValid() {
			return nil, false
		}
		through = append(through, v)
	}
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
	if !ok {
		return false
	}
	_, place := signature.OriginOf(m.Func.Interface()).Func()
	return place != ""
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
