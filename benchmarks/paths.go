package main

import (
	"cmp"
	"fmt"
	"sync"
	"time"
)

// criticalPaths times applications whose steps sleep for 1 to 100 ms.
func criticalPaths(seed uint64) {
	sizes := []int{50, 500}
	withHooks := func(n int) *work {
		return generate(seed, n, random, methods).slow(seed, starting).slow(seed+1, stopping)
	}
	withConstructors := func(n int) *work { return generate(seed, n, random, bare).slow(seed+2, building) }

	// The peers sleep for most of a minute, so they all do it at once.
	var sleepers sync.WaitGroup
	sleep := func(c container, w *work) *cost {
		result := new(cost)
		sleepers.Go(func() {
			var err error
			*result, err = live(c(w))
			check(cmp.Or(err, w.takeSteps()))
		})
		return result
	}
	type peers struct{ fx, hive, do, fxBuild *cost }
	theirs := map[int]peers{}
	for _, n := range sizes {
		theirs[n] = peers{sleep(onFx, withHooks(n)), sleep(onHive, withHooks(n)), sleep(onDo, withHooks(n)), sleep(onFx, withConstructors(n))}
	}
	sleepers.Wait()

	for _, n := range sizes {
		hooked, blocking, mixed, p := withHooks(n), withConstructors(n), withConstructors(n).halfInstant(), theirs[n]
		ebb := compare(5, entrant{hooked, onEbb}, entrant{blocking, onEbb}, entrant{mixed, onEbb})
		faster := atLeast(5)
		if n < 500 {
			faster = target{atLeast: true}
		}
		against := func(work string, took, path time.Duration, bound float64) string {
			work = fmt.Sprintf(work, n)
			timeRow(work, took, "critical path", path, atMost(bound))
			return work
		}

		work := against("Start %d components, slow hooks", ebb[0].start, hooked.criticalPath(starting), 1.05)
		timeRow(work, ebb[0].start, "fx", p.fx.start, faster)
		timeRow(work, ebb[0].start, "hive", p.hive.start, faster)
		work = against("Close %d components, slow hooks", ebb[0].close, hooked.criticalPath(stopping), 1.05)
		timeRow(work, ebb[0].close, "fx", p.fx.close, faster)
		timeRow(work, ebb[0].close, "hive", p.hive.close, faster)
		timeRow(work, ebb[0].close, "do", p.do.close, target{atLeast: true})
		work = against("Build %d blocking constructors", ebb[1].start, blocking.criticalPath(building), 1.5)
		timeRow(work, ebb[1].start, "fx", p.fxBuild.start, target{atLeast: true})
		against("Build %d, every second one blocking", ebb[2].start, mixed.criticalPath(building), 1.5)
	}
}
