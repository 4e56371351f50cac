package main

import (
	"cmp"
	"fmt"
	"testing"
	"testing/synctest"
	"time"
)

var containers = map[string]container{"ebb": onEbb, "fx": onFx, "app.Fx": onFxInsideEbb, "hive": onHive, "do": onDo}

var styles = map[string]style{"bare": bare, "hooks": hooks, "methods": methods}

func TestEveryContainerDoesAllTheWork(t *testing.T) {
	for name, container := range containers {
		for styleName, style := range styles {
			for _, perModule := range []int{0, 5} {
				w := generate(1, 30, random, style).inModules(perModule)
				_, err := live(container(w))
				if err = cmp.Or(err, w.takeSteps()); err != nil {
					t.Errorf("%s, %s, %d to a module: %v", name, styleName, perModule, err)
				}
			}
		}
	}
}

func TestEbbTakesExactlyTheCriticalPathInVirtualTime(t *testing.T) {
	for seed := range uint64(5) {
		synctest.Test(t, func(t *testing.T) {
			w := generate(seed, 200, random, methods).slow(seed, building).slow(seed+1, starting).slow(seed+2, stopping)
			want := cost{start: w.criticalPath(building) + w.criticalPath(starting), close: w.criticalPath(stopping)}
			if got, err := live(onEbb(w)); err != nil || got != want {
				t.Errorf("seed %d: got %v and %v, want %v", seed, got, err, want)
			}
		})
	}
}

// BenchmarkLife is for profiling. The table comes from "go run .".
func BenchmarkLife(b *testing.B) {
	for _, n := range []int{100, 1000, 10000} {
		for styleName, style := range styles {
			for name, container := range containers {
				if n > 1000 && (style == methods || name != "ebb") {
					continue
				}
				b.Run(fmt.Sprintf("%d/%s/%s", n, styleName, name), func(b *testing.B) {
					launch := container(generate(1, n, random, style))
					var closing time.Duration
					b.ReportAllocs()
					for b.Loop() {
						c, err := live(launch)
						if err != nil {
							b.Fatal(err)
						}
						closing += c.close
					}
					b.ReportMetric(float64(closing)/float64(b.N), "close-ns/op")
				})
			}
		}
	}
}
