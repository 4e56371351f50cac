package serving

import "reflect"

// IsNil reports whether service is nil, or holds a nil pointer or function.
// Serving one would panic on a goroutine that the application does not own.
func IsNil(service any) bool {
	v := reflect.ValueOf(service)
	return service == nil || (v.Kind() == reflect.Pointer || v.Kind() == reflect.Func) && v.IsNil()
}
