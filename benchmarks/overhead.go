package main

import "fmt"

// overhead times whole lives of applications whose components do nothing.
func overhead(seed uint64) {
	kinds := []struct {
		name  string
		style style
	}{{"empty hooks", methods}, {"no hooks", bare}}

	for _, kind := range kinds {
		w := generate(seed, 1000, random, kind.style).inModules(5)
		costs := compare(15, entrant{w, onEbb}, entrant{w, onFx}, entrant{w, onHive}, entrant{w, onFxInsideEbb})
		work := "1,000 in 200 modules, " + kind.name
		timeRow(work, costs[0].total(), "fx", costs[1].total(), atLeast(8))
		memoryRow(work, costs[0].bytes, "fx", costs[1].bytes, atMost(0.25))
		timeRow(work, costs[0].total(), "hive", costs[2].total(), target{atLeast: true})
		timeRow(work+", all in `app.Fx`", costs[3].total(), "fx", costs[1].total(), atMost(1.2))
	}

	for _, kind := range kinds {
		for _, n := range []int{100, 1000} {
			w := generate(seed, n, random, kind.style)
			costs := compare(41, entrant{w, onEbb}, entrant{w, onFx}, entrant{w, onDo}, entrant{w, onFxInsideEbb})
			work := fmt.Sprintf("%d, no modules, %s", n, kind.name)
			timeRow(work, costs[0].total(), "fx", costs[1].total(), atMost(1.3))
			timeRow(work, costs[0].total(), "do", costs[2].total(), target{})
			timeRow(work+", all in `app.Fx`", costs[3].total(), "fx", costs[1].total(), atMost(1.2))
		}
	}
}

// scaling compares ebb with itself.
func scaling(seed uint64) {
	for _, c := range []struct {
		name string
		make func(n int) *work
	}{
		{"a chain", func(n int) *work { return generate(seed, n, chain, hooks) }},
		{"a fan", func(n int) *work { return generate(seed, n, fan, hooks) }},
		{"modules of 5", func(n int) *work { return generate(seed, n, random, hooks).inModules(5) }},
		{"a phase each", func(n int) *work { return generate(seed, n, random, hooks).inPhases() }},
	} {
		costs := compare(11, entrant{c.make(10_000), onEbb}, entrant{c.make(1000), onEbb})
		timeRow("10,000 in "+c.name, costs[0].total(), "1,000", costs[1].total(), atMost(13))
		memoryRow("10,000 in "+c.name, costs[0].bytes, "1,000", costs[1].bytes, atMost(13))
	}
}
