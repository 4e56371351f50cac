package wiring

import (
	"fmt"
	"reflect"
	"slices"

	"github.com/ebb/ebb/internal/signature"
)

// checkGroups looks for a collection that is filled one way and read another.
// An empty one is legal, and so is one that nobody reads; the mistake is a
// pair of them that look meant for each other.
func (c *checker) checkGroups() {
	type reading struct {
		by  *Entry
		key signature.Key
	}
	var empty []reading
	read := map[signature.Key]bool{}
	for _, e := range c.entries {
		for _, n := range e.Needs {
			key := n.Key
			if key == (signature.Key{Type: key.Type}) && e.Kind != Collector && c.IsAll(key.Type) {
				key = memberKey(key.Type)
			}
			if key.Group == "" {
				continue
			}
			read[key] = true
			if c.isEmpty(n) {
				empty = append(empty, reading{by: e, key: key})
			}
		}
	}
	if len(empty) == 0 {
		return
	}

	for _, all := range c.allsInFx {
		read[memberKey(all)] = true
	}
	unread := indexMembers(c.offers(func(o *Offer) bool { return o.Group != "" && !read[o.Key] }))
	for _, r := range empty {
		if o, fix := c.meantFor(r.key, unread); o != nil {
			c.mistake("%s reads %s, which is empty,\nwhile %s adds to %s, which nothing reads\n%s",
				r.by, c.show(r.key), o.Entry, c.show(o.Key), fix)
		}
	}
}

// isEmpty reports whether nothing adds to the collection that n reads.
func (c *checker) isEmpty(n Need) bool {
	if n.Group != "" {
		return len(n.From) == 0 && !n.Foreign
	}
	return len(n.From) == 1 && n.From[0].Entry.Kind == Collector && len(n.From[0].Entry.Needs) == 0
}

// memberIndex finds the members that have something in common with a reader,
// without comparing every pair.
type memberIndex struct {
	all     []*Offer
	byGroup map[string]*Offer
	byType  map[reflect.Type][]*Offer // without pointers; an interface is added when it is first read
}

func indexMembers(members []*Offer) memberIndex {
	index := memberIndex{byGroup: map[string]*Offer{}, byType: map[reflect.Type][]*Offer{}}
	type kind struct {
		member, declared reflect.Type
		inAll            bool
	}
	seen := map[kind]bool{}
	for _, o := range members {
		if o.Group != memberGroup && index.byGroup[o.Group] == nil {
			index.byGroup[o.Group] = o
		}
		k := kind{memberType(o.Key), o.declared(), o.Group == memberGroup}
		if seen[k] {
			continue
		}
		seen[k], index.all = true, append(index.all, o)
		for _, t := range []reflect.Type{k.member, k.declared} {
			index.byType[named(t)] = append(index.byType[named(t)], o)
		}
	}
	return index
}

// meantFor returns an unread member that belongs in an empty collection.
func (c *checker) meantFor(read signature.Key, unread memberIndex) (member *Offer, fix string) {
	want := memberType(read)
	candidates := unread.byType[named(want)]
	if want.Kind() == reflect.Interface && candidates == nil {
		candidates = slices.DeleteFunc(slices.Clone(unread.all), func(o *Offer) bool { return !implements(o.declared(), want) })
		unread.byType[want] = append([]*Offer{}, candidates[:min(len(candidates), mostListed)]...)
	}
	if namesake := unread.byGroup[read.Group]; namesake != nil {
		candidates = slices.Concat([]*Offer{namesake}, candidates)
	}
	for _, o := range candidates {
		if fix := c.groupFix(read, o); fix != "" {
			return o, fix
		}
	}
	return nil, ""
}

func (c *checker) groupFix(read signature.Key, filled *Offer) string {
	want, have := memberType(read), memberType(filled.Key)
	fits := want == have || want == filled.declared() || implements(filled.declared(), want)
	near := fits || want == pointee(have) || have == pointee(want)
	switch {
	case read.Group == filled.Group && read.Group != memberGroup && (near || c.Fx == nil):
		return "a group is found by its name and its type: use one type on both sides"
	case !near, c.Fx != nil && filled.Group != memberGroup: // an fx option may read it
		return ""
	case read.Group == memberGroup && fits:
		return fmt.Sprintf("register %s with app.Into[%s]()", filled.Entry.name(), typeName(want))
	case filled.Group == memberGroup:
		return fmt.Sprintf("take %s instead", c.show(filled.Key))
	case want != have:
		return "use one type and one group on both sides"
	}
	return "use the same group name on both sides"
}

func memberType(key signature.Key) reflect.Type {
	if key.Group == memberGroup {
		return key.Type.Elem()
	}
	return key.Type
}
