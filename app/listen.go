package app

import (
	"context"
	"os"
	"reflect"
	"slices"

	"github.com/ebb/ebb/events"
	"github.com/ebb/ebb/internal/bus"
	"github.com/ebb/ebb/internal/signature"
	"github.com/ebb/ebb/internal/wiring"
)

// On registers a listener for events of type E, or, if E is an interface, for
// all that implement it. It belongs to no component, so it hears events until
// the last one has closed. See package events for order and errors.
func On[E any](listener func(context.Context, E) error, opts ...events.Option) Option {
	return listen[E]("app.On", signature.Caller(), listener, opts, func(opts []events.Option) any {
		return func(b *events.Bus) { events.Subscribe(b, listener, opts...) }
	})
}

// Listen registers a method of the component C as a listener, as in
// Listen((*Mailer).OnOrderPlaced). It is called from when everything is built
// until C's turn to close; an asynchronous one's queue is drained first.
func Listen[C, E any](listener func(C, context.Context, E) error, opts ...events.Option) Option {
	return listen[E]("app.Listen", signature.Caller(), listener, opts, func(opts []events.Option) any {
		return func(c C, b *events.Bus) {
			events.Subscribe(b, func(ctx context.Context, e E) error { return listener(c, ctx, e) }, opts...)
		}
	})
}

func listen[E any](name string, site signature.Origin, listener any, opts []events.Option, subscriber func([]events.Option) any) Option {
	site, via := site.Outside()
	return option{func(s *settings) {
		e := wiring.Entry{Kind: wiring.Listener, Option: name, Site: site, Via: via, Module: s.module, Origin: signature.OriginOf(listener)}
		e.Event = reflect.TypeFor[E]()
		if isNil(listener) {
			s.mistake(name, site, "the listener is nil")
		} else if pointsToContextEvent(e.Event) {
			s.mistake(name, site, "%v is never published; listen for %v, without the *", e.Event, e.Event.Elem())
		} else if _, err := bus.Resolve(opts); err != nil {
			s.mistake(name, site, "%v", err)
		} else {
			e.Target = subscriber(slices.Concat([]events.Option{events.Name(e.String())}, opts))
			s.entries = append(s.entries, &e)
		}
	}}
}

func pointsToContextEvent(t reflect.Type) bool {
	own := reflect.TypeFor[events.ContextEvent]()
	return t.Kind() == reflect.Pointer && t.Elem().PkgPath() == own.PkgPath() && t.Elem().Implements(own)
}

// OnSignal claims a signal, which then goes to handler instead of closing the
// application. It has effect under [App.Run], [Main] and
// [App.RegisterShutdownHook]. A signal's handlers run one at a time, once the
// application has started, and signals that come meanwhile count as one. An
// error is logged. A close cancels and awaits a handler as it does a task.
func OnSignal(sig os.Signal, handler func(context.Context) error) Option {
	site := signature.Caller()
	return option{func(s *settings) {
		if s.claim("app.OnSignal", site, sig, handler) {
			s.handlers = append(s.handlers, signalHandler{signal: sig, name: signature.OriginOf(handler).String(), run: handler})
		}
	}}
}

// ListenSignal is [OnSignal] for a method of the component C. Such handlers run
// after those of OnSignal.
func ListenSignal[C any](sig os.Signal, handler func(C, context.Context) error) Option {
	site, via := signature.Caller().Outside()
	return option{func(s *settings) {
		if !s.claim("app.ListenSignal", site, sig, handler) {
			return
		}
		e := &wiring.Entry{Kind: wiring.Invoke, Option: "app.ListenSignal", Site: site, Via: via, Module: s.module, Origin: signature.OriginOf(handler)}
		e.Target = func(c C, a *App) {
			run := func(ctx context.Context) error { return handler(c, ctx) }
			a.mu.Lock()
			defer a.mu.Unlock()
			a.signals.handlers = append(a.signals.handlers, signalHandler{signal: sig, name: e.String(), run: run})
		}
		s.entries = append(s.entries, e)
	}}
}

func (s *settings) claim(option string, site signature.Origin, sig os.Signal, handler any) bool {
	if sig == nil || isNil(handler) {
		s.mistake(option, site, "the signal or the handler is nil")
		return false
	}
	if sig == os.Kill {
		s.mistake(option, site, "SIGKILL cannot be caught")
		return false
	}
	if !slices.Contains(s.claimed, sig) {
		s.claimed = append(s.claimed, sig)
	}
	return true
}

func isNil(fn any) bool { return reflect.ValueOf(fn).IsNil() }
