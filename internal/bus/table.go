package bus

import (
	"reflect"
	"sync/atomic"
)

const tableBits = 8

// routeTable maps event types to their routes. It is a hash table of lists that
// only grow, because a map lookup alone would double the cost of a publish.
// Readers take no lock; writers hold core.mu.
type routeTable struct {
	buckets [1 << tableBits]atomic.Pointer[tableEntry]
	routes  []anyRoute
}

type tableEntry struct {
	key   uintptr
	route anyRoute
	next  *tableEntry
}

// anyRoute is a *route[E] for some E.
type anyRoute interface{ discardPlan() }

// typeKey returns the address of t's descriptor, which is unique and never moves.
func typeKey(t reflect.Type) uintptr { return uintptr(reflect.ValueOf(t).UnsafePointer()) }

func (t *routeTable) bucket(key uintptr) *atomic.Pointer[tableEntry] {
	const fibonacci = 0x9E3779B97F4A7C15
	return &t.buckets[uint64(key)*fibonacci>>(64-tableBits)]
}

func (t *routeTable) find(key uintptr) anyRoute {
	for e := t.bucket(key).Load(); e != nil; e = e.next {
		if e.key == key {
			return e.route
		}
	}
	return nil
}

// routeFor returns the route in t for event, creating it on first use.
func routeFor[E any](c *core, t *routeTable, event reflect.Type) *route[E] {
	key := typeKey(event)
	if r, ok := t.find(key).(*route[E]); ok {
		return r
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if r, ok := t.find(key).(*route[E]); ok {
		return r
	}
	r := &route[E]{core: c, event: event}
	t.routes = append(t.routes, r)
	head := t.bucket(key)
	head.Store(&tableEntry{key: key, route: r, next: head.Load()})
	return r
}

func (t *routeTable) discardPlan(event reflect.Type) {
	if r := t.find(typeKey(event)); r != nil {
		r.discardPlan()
	}
}

// discardPlans sends the next publish of every type down the slow path.
func (c *core) discardPlans() {
	for _, t := range []*routeTable{&c.static, &c.dynamic} {
		for _, r := range t.routes {
			r.discardPlan()
		}
	}
}
