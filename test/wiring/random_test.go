package wiring_test

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"go.uber.org/fx"

	"github.com/ebb/ebb/app"
)

var wirings = flag.Uint64("wirings", 300, "how many random wirings to try")

// groupMember implements neither interface, so that a group is never taken for
// a misspelt app.All.
type groupMember struct{ own *resA }

func (m *groupMember) Close() error { return m.own.Close() }

var types = [...]reflect.Type{
	reflect.TypeFor[*res[[0]int]](), reflect.TypeFor[*res[[1]int]](), reflect.TypeFor[*res[[2]int]](), reflect.TypeFor[*res[[3]int]](),
	reflect.TypeFor[*res[[4]int]](), reflect.TypeFor[*res[[5]int]](), reflect.TypeFor[*res[[6]int]](), reflect.TypeFor[*res[[7]int]](),
	typeStore:  reflect.TypeFor[store](),
	typePlugin: reflect.TypeFor[plugin](),
	typeAll:    reflect.TypeFor[app.All[plugin]](),
	typeGroup:  reflect.TypeFor[[]*groupMember](),
}

func label(f *function, result int) string { return fmt.Sprintf("%d.%d", f.id, result) }

// newValue returns a value that closes under name, or a collection of one.
func newValue(typ int, name string, j *journal) reflect.Value {
	v := &resA{name, j}
	switch {
	case typ < concreteTypes:
		return reflect.ValueOf(v).Convert(types[typ])
	case typ == typeAll:
		return reflect.ValueOf(app.All[plugin]{&resA{name, &journal{}}}) // only the list is the result
	case typ == typeGroup:
		return reflect.ValueOf([]*groupMember{{v}})
	}
	return reflect.ValueOf(v)
}

func namesIn(v reflect.Value) (names []string) {
	switch value := v.Interface().(type) {
	case app.All[plugin]:
		return strings.Fields(labels(value))
	case []*groupMember:
		for _, member := range value {
			names = append(names, member.own.name)
		}
		slices.Sort(names)
	case labelled:
		if !v.IsNil() {
			names = []string{value.Label()}
		}
	}
	return names
}

func structOf(marker any, keys []key, extraTag func(int) string) reflect.Type {
	t := reflect.TypeOf(marker)
	fields := []reflect.StructField{{Name: t.Name(), Type: t, Anonymous: true}}
	for i, k := range keys {
		tag := fmt.Sprintf(`name:%q %s`, k.name, extraTag(i))
		fields = append(fields, reflect.StructField{Name: fmt.Sprint("F", i), Type: types[k.typ], Tag: reflect.StructTag(tag)})
	}
	return reflect.StructOf(fields)
}

func (f *function) results(j *journal) reflect.Value {
	out := reflect.New(structOf(fx.Out{}, f.outputs, func(i int) string {
		switch {
		case f.outputs[i].typ != typeGroup:
			return ""
		case f.kind == decorator:
			return `group:"g"`
		}
		return `group:"g,flatten"`
	})).Elem()
	for i, k := range f.outputs {
		out.Field(i + 1).Set(newValue(k.typ, label(f, i), j))
	}
	return out
}

// made returns a real function that notes what it was given.
func (f *function) made(j *journal) any {
	var keys []key
	for _, in := range f.inputs {
		keys = append(keys, in.key)
	}
	params := []reflect.Type{structOf(fx.In{}, keys, func(i int) string {
		if keys[i].typ == typeGroup {
			return `group:"g"`
		}
		return fmt.Sprintf(`optional:"%t"`, f.inputs[i].optional)
	})}
	if f.blocks {
		params = slices.Insert(params, 0, reflect.TypeFor[context.Context]())
	}
	results := f.results(j)
	return reflect.MakeFunc(reflect.FuncOf(params, []reflect.Type{results.Type()}, false), func(args []reflect.Value) []reflect.Value {
		var got [][]string
		for i := range keys {
			got = append(got, namesIn(args[len(args)-1].Field(i+1)))
		}
		j.Add(fmt.Sprint("run ", f.id, got))
		return []reflect.Value{results}
	}).Interface()
}

func (f *function) option(j *journal) app.Option {
	switch f.kind {
	case supply:
		if f.private {
			return app.Supply(f.results(j).Interface(), fx.Private)
		}
		return app.Supply(f.results(j).Interface())
	case decorator:
		return app.Decorate(f.made(j))
	case override:
		return app.Override(f.made(j))
	case invoke:
		return app.Invoke(f.made(j))
	case fxProvider:
		return app.Fx(fx.Provide(f.made(j)))
	case fxInvoke:
		return app.Fx(fx.Invoke(f.made(j)))
	}
	opts := []app.ComponentOption{app.Order(f.order)}
	add := func(wanted bool, opt app.ComponentOption) {
		if wanted {
			opts = append(opts, opt)
		}
	}
	add(slices.Contains(f.as, typeStore), app.As[store]())
	add(slices.Contains(f.as, typePlugin), app.As[plugin]())
	add(f.into, app.Into[plugin]())
	add(f.private, app.Private())
	add(f.lazy, app.Lazy())
	add(f.isDefault, app.Default())
	add(f.first, app.First())
	return app.Component(f.made(j), opts...)
}

func (s scenario) options(module string, j *journal) (opts []app.Option) {
	for _, f := range s.functions {
		if f.module == module {
			opts = append(opts, f.option(j))
		}
	}
	for _, name := range map[string][]string{"/": {"a", "d"}, "/a/": {"b"}, "/a/b/": {"c"}}[module] {
		opts = append(opts, app.Module(name, s.options(module+name+"/", j)...))
	}
	if s.withFx && module == "/" {
		opts = append(opts, app.Fx(fx.Options()))
	}
	return opts
}

// closes lists the journal's entries for the results of f that ebb closes.
func closes(f *function) (entries []string) {
	for i, k := range f.outputs {
		if f.kind != supply && f.kind != fxProvider && k.typ != typeAll {
			entries = append(entries, "close "+label(f, i))
		}
	}
	return entries
}

// journal returns the entries of a cycle, in no order.
func (m *model) journal() (entries []string) {
	for f := range m.runs {
		var gets [][]string
		for i, sources := range m.gets[f] {
			var names []string
			for _, s := range sources {
				names = append(names, label(s.runs, s.result))
			}
			if f.inputs[i].typ == typeGroup {
				slices.Sort(names)
			}
			gets = append(gets, names)
		}
		if entries = append(entries, closes(f)...); f.kind != supply {
			entries = append(entries, fmt.Sprint("run ", f.id, gets))
		}
	}
	return entries
}

func (m *model) ranAtMostOnce(got []string) error {
	count := func(prefix string) int {
		return len(slices.DeleteFunc(slices.Clone(got), func(entry string) bool { return !strings.HasPrefix(entry, prefix) }))
	}
	for _, r := range m.roles {
		f := r.runs
		if runs := count(fmt.Sprintf("run %d ", f.id)); !f.inFx() && (runs > 1 || count(fmt.Sprintf("close %d.", f.id)) != runs*len(closes(f))) {
			return fmt.Errorf("%d ran twice, or was not closed once: %q", f.id, got)
		}
	}
	return nil
}

func (m *model) compare(got []string, err error) error {
	if got != nil && slices.Contains(m.inCycles, fxProvider) && slices.Contains(m.inCycles, decorator) {
		return m.ranAtMostOnce(got) // fx allows such a cycle, and may run its own provider twice
	}
	if m.mistake != "" {
		if err == nil || !strings.Contains(err.Error(), "wiring mistake") || strings.Contains(err.Error(), "makeFuncStub") || got != nil {
			return fmt.Errorf("want a mistake, as %s; got %q and: %w", m.mistake, got, err)
		}
		return nil
	}
	if err != nil {
		return err
	}
	if sorted, want := slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(m.journal())); !slices.Equal(sorted, want) {
		return fmt.Errorf("got  %q\nwant %q", sorted, want)
	}
	for user := range m.runs {
		used := map[*function]bool{}
		m.reaches(user, nil, used)
		for dependency := range used {
			for _, early := range closes(user) {
				for _, late := range closes(dependency) {
					if slices.Index(got, early) > slices.Index(got, late) {
						return fmt.Errorf("%q came after %q", early, late)
					}
				}
			}
		}
	}
	return nil
}

func TestRandomWiringsAgreeWithTheModel(t *testing.T) {
	var valid, ran int
	for seed := range *wirings {
		s, j := generate(seed), &journal{}
		m, a := resolve(s), quiet(s.options("/", j)...)
		err := errors.Join(a.Start(t.Context()), a.Close(t.Context()))
		if err := m.compare(j.Take(), err); err != nil {
			for _, f := range s.functions {
				t.Log(f)
			}
			t.Fatalf("seed %d, with fx %t: %v", seed, s.withFx, err)
		}
		if m.mistake == "" {
			valid, ran = valid+1, ran+len(m.runs)
		}
	}
	t.Logf("%d of %d wirings were valid, and ran %d functions", valid, *wirings, ran)
}
