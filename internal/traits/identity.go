package traits

import "reflect"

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

// identity returns a map key that v shares with its copies, even where Go
// cannot compare them.
func identity(v reflect.Value) any {
	switch {
	case !v.IsValid():
		return nil
	case v.Kind() == reflect.Pointer || v.Comparable():
		return v.Interface()
	}
	var parts any = v.Type()
	switch v.Kind() {
	case reflect.Interface:
		return identity(v.Elem())
	case reflect.Slice:
		return [...]any{parts, v.UnsafePointer(), v.Len()}
	case reflect.Struct:
		for i := range v.NumField() {
			parts = [...]any{parts, identity(field(v, i))}
		}
	case reflect.Array:
		for _, element := range v.Seq2() {
			parts = [...]any{parts, identity(element)}
		}
	default:
		// The reflect.Value of a func or a map holds its address.
		return reflect.ValueOf(v.Interface())
	}
	return parts
}

// distinct reports whether being equal to v means being v. Pointers to empty
// structs may all be equal, and zero values are.
func distinct(v reflect.Value) bool {
	if v.Kind() == reflect.Pointer {
		return v.Type().Elem().Size() > 0
	}
	return !v.IsZero()
}
