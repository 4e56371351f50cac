package wiring_test

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// The model says what the manual says, by searching lists.

// source is one value that a function gives, under one key.
type source struct {
	*role
	key
	result   int
	givesWay bool // the concrete type beside As or Into
}

// role is a function with the options that apply to it, which an override takes
// from another.
type role struct {
	runs    *function
	options *function
}

func (r *role) sources() (all []source) {
	o := r.options
	for i, k := range r.runs.outputs {
		all = append(all, source{r, k, i, i == 0 && (o.into || o.as != nil)})
	}
	for _, typ := range o.as {
		all = append(all, source{r, key{typ, r.runs.outputs[0].name}, 0, false})
	}
	return all
}

// scope is where a source can be seen: "" for everywhere.
func (s source) scope() string {
	if s.options.private && s.typ != typeGroup {
		return s.options.module
	}
	return ""
}

type model struct {
	roles   []*role
	mistake string // the first that was found
	// inCycles lists the kind of each function that is in a cycle.
	inCycles []kind
	// gets lists the sources of each of a function's inputs.
	gets map[*function][][]source
	runs map[*function]bool
}

func (m *model) fail(format string, args ...any) {
	m.mistake = cmp.Or(m.mistake, fmt.Sprintf(format, args...))
}

func (m *model) find(match func(source) bool) (found []source) {
	for _, r := range m.roles {
		for _, s := range r.sources() {
			if match(s) {
				found = append(found, s)
			}
		}
	}
	return found
}

func (m *model) providers(k key, match func(source) bool) []source {
	return m.find(func(s source) bool { return s.key == k && s.runs.kind != decorator && match(s) })
}

func stated(sources []source) []source {
	return slices.DeleteFunc(slices.Clone(sources), func(s source) bool { return s.givesWay })
}

// scopes lists the scopes that a module sees, nearest first.
func scopes(module string) (list []string) {
	for ; module != ""; module = module[:strings.LastIndex(module[:len(module)-1], "/")+1] {
		list = append(list, module)
	}
	return append(list, "")
}

func resolve(s scenario) *model {
	m := &model{gets: map[*function][][]source{}, runs: map[*function]bool{}}
	for _, f := range s.functions {
		if f.kind != override {
			m.roles = append(m.roles, &role{f, f})
		}
	}
	m.roles = slices.DeleteFunc(slices.Clone(m.roles), m.beaten)
	for _, f := range s.functions {
		if f.kind == override {
			m.override(f)
		}
	}
	for _, r := range m.roles {
		m.check(r)
	}
	for _, r := range m.roles {
		if m.reaches(r.runs, r.runs, map[*function]bool{}) {
			m.fail("%d is in a cycle", r.runs.id)
			m.inCycles = append(m.inCycles, r.runs.kind)
		}
		if m.eager(r) {
			m.runs[r.runs] = true
			m.reaches(r.runs, nil, m.runs)
		}
	}
	return m
}

func (m *model) beaten(r *role) bool {
	return r.options.isDefault && slices.ContainsFunc(r.sources(), func(own source) bool {
		return own.typ != typeGroup && (!own.givesWay || r.options.as == nil) && m.providers(own.key, func(other source) bool {
			return !other.options.isDefault && strings.HasPrefix(own.scope(), other.scope())
		}) != nil
	})
}

func (m *model) override(f *function) {
	victims := m.providers(f.outputs[0], func(s source) bool { return s.scope() == "" })
	if slices.ContainsFunc(victims, func(s source) bool { return s.runs.kind == fxProvider }) {
		m.fail("%d overrides fx", f.id)
		return
	}
	if victims == nil {
		victims = m.providers(f.outputs[0], func(source) bool { return true })
	}
	if len(stated(victims)) > 0 {
		victims = stated(victims)
	}
	if len(victims) != 1 {
		m.fail("%d overrides %d providers", f.id, len(victims))
		return
	}
	victims[0].runs = f
}

// original returns the provider of k for a module, and whether one is missing
// only because there are several.
func (m *model) original(k key, module string) (found []source, ambiguous bool) {
	for _, scope := range scopes(module) {
		rivals := m.providers(k, func(s source) bool { return s.scope() == scope })
		if len(rivals) > 1 {
			rivals = stated(rivals)
			ambiguous = ambiguous || len(rivals) == 0
		}
		if len(rivals) > 0 {
			return rivals[:1], false
		}
	}
	return nil, ambiguous
}

func (m *model) originals(k key, module string) []source {
	switch k.typ {
	case typeGroup:
		return m.providers(k, func(source) bool { return true })
	case typeAll:
		members := m.find(func(s source) bool { return s.options.into && s.result == 0 && s.typ < concreteTypes })
		slices.SortStableFunc(members, func(a, b source) int { return a.options.order - b.options.order })
		return members
	}
	found, _ := m.original(k, module)
	return found
}

func (m *model) decorators(k key, module string) []source {
	return m.find(func(s source) bool { return s.key == k && s.runs.kind == decorator && s.runs.module == module })
}

func (m *model) get(f *function, in input) []source {
	originals := m.originals(in.key, f.module)
	for _, module := range scopes(f.module) {
		if d := m.decorators(in.key, module); d != nil && d[0].runs != f {
			return d[:1]
		}
		if in.typ < typeAll && originals != nil && originals[0].scope() == module {
			break
		}
	}
	if _, ambiguous := m.original(in.key, f.module); in.typ < typeAll && originals == nil && (!in.optional || ambiguous && !f.inFx()) {
		m.fail("%d lacks %v", f.id, in.key)
	}
	return originals
}

func (m *model) check(r *role) {
	f := r.runs
	for _, s := range r.sources() {
		switch {
		case f.kind == decorator && len(m.decorators(s.key, f.module)) > 1:
			m.fail("%d decorates %v again", f.id, s.key)
		case f.kind == decorator && s.typ < typeAll && m.originals(s.key, f.module) == nil:
			m.fail("%d decorates no %v", f.id, s.key)
		case f.kind != decorator && s.typ != typeGroup && len(stated(m.providers(s.key, func(o source) bool { return o.scope() == s.scope() }))) > 1:
			m.fail("%d provides %v again", f.id, s.key)
		}
	}
	for _, in := range f.inputs {
		m.gets[f] = append(m.gets[f], m.get(f, in))
	}
}

// reaches marks all that from needs as seen, and reports whether target is there.
func (m *model) reaches(from, target *function, seen map[*function]bool) bool {
	for _, s := range slices.Concat(m.gets[from]...) {
		if !seen[s.runs] {
			seen[s.runs] = true
			m.reaches(s.runs, target, seen)
		}
	}
	return seen[target]
}

func (m *model) eager(r *role) bool {
	if r.runs.kind != decorator {
		return r.runs.kind != fxProvider && !r.options.lazy
	}
	return !slices.ContainsFunc(r.runs.outputs, func(k key) bool {
		originals := m.originals(k, r.runs.module)
		return k.typ == typeAll || originals == nil || slices.ContainsFunc(originals, func(s source) bool { return !m.eager(s.role) })
	})
}
