package bus

import (
	"context"
	"reflect"
	"strings"
)

// Publisher is the underlying type of events.Publisher.
type Publisher[E any] struct{ route *route[E] }

// NewPublisher looks up E's route once. It panics if b is nil or zero.
func NewPublisher[E any](b *Bus) Publisher[E] {
	if !b.usable() {
		panic(errNoBus)
	}
	return Publisher[E]{routeFor[E](b.core, &b.core.static, reflect.TypeFor[E]())}
}

// Publish delivers e as events.Publish describes.
func (p Publisher[E]) Publish(ctx context.Context, e E) error { return p.route.publish(ctx, e) }

// Publish delivers e as events.Publish describes.
func Publish[E any](ctx context.Context, b *Bus, e E) error {
	if !b.usable() {
		return errNoBus
	}
	return routeFor[E](b.core, &b.core.static, reflect.TypeFor[E]()).publish(ctx, e)
}

// Binder makes values of one events.Publisher type, which reflection alone cannot.
type Binder interface {
	// Bind returns the events.Publisher[E] that publishes on the given bus.
	Bind(*Bus) any
	// Event returns E.
	Event() reflect.Type
}

var eventsPackage = strings.TrimSuffix(pkgPath, "internal/bus") + "events"

// AsBinder returns t's Binder if t is events.Publisher[E] for some E.
func AsBinder(t reflect.Type) (Binder, bool) {
	if t == nil || t.PkgPath() != eventsPackage || !strings.HasPrefix(t.Name(), "Publisher[") {
		return nil, false
	}
	nilRoute := reflect.Zero(t.Field(0).Type).Interface()
	return nilRoute.(interface{ binder(reflect.Type) Binder }).binder(t), true
}

func (*route[E]) binder(public reflect.Type) Binder { return binder[E]{public} }

type binder[E any] struct{ public reflect.Type }

func (binder[E]) Event() reflect.Type { return reflect.TypeFor[E]() }

func (p binder[E]) Bind(b *Bus) any {
	return reflect.ValueOf(NewPublisher[E](b)).Convert(p.public).Interface()
}
