package wiring

import (
	"fmt"
	"reflect"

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
			if key.Group == "" && e.Kind != Collector && c.IsAll(key.Type) {
				key = memberKey(key.Type)
			}
			if key.Group == "" {
				continue
			}
			read[key] = true
			if c.members[key.Type] == nil && c.providers[scoped{Key: key}] == nil && !n.Foreign {
				empty = append(empty, reading{by: e, key: key})
			}
		}
	}
	if len(empty) == 0 {
		return
	}

	unread := c.offers(func(o *Offer) bool { return o.Group != "" && !read[o.Key] })
	for _, r := range empty {
		for _, o := range unread {
			if fix := c.groupFix(r.key, o); fix != "" {
				c.mistake("%s reads %s, which is empty, while %s adds to %s, which nothing reads\n%s",
					r.by, c.show(r.key), o.Entry, c.show(o.Key), fix)
				break
			}
		}
	}
}

func (c *checker) groupFix(read signature.Key, filled *Offer) string {
	want, have := memberType(read), memberType(filled.Key)
	related := want == have || want == pointee(have) || have == pointee(want) ||
		implements(filled.Entry.Func.Outputs[filled.Result].Type, want) || implements(want, have)
	switch {
	case read.Group == filled.Group && read.Group != memberGroup:
		return fmt.Sprintf("a group is found by its name and its type: use %s on both sides", c.showType(want))
	case !related, c.Fx != nil && filled.Group != memberGroup: // an fx option may read it
		return ""
	case read.Group == memberGroup:
		return fmt.Sprintf("register it with app.Into[%s]()", typeName(want))
	case filled.Group == memberGroup:
		return fmt.Sprintf("take %s instead of the group", c.show(filled.Key))
	}
	return "use the same group name on both sides"
}

func memberType(key signature.Key) reflect.Type {
	if key.Group == memberGroup {
		return key.Type.Elem()
	}
	return key.Type
}
