package main

import (
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
)

// These rows come from Go benchmarks that live, with their baselines, beside
// the packages that they measure.

// metrics holds every sample, by benchmark name and unit.
type metrics map[[2]string][]float64

var procsSuffix = regexp.MustCompile(`-\d+$`)

// benchmark runs whole rounds, so that each baseline is near in time to what
// it is compared with.
func benchmark(pkg, pattern, benchtime string, rounds int) metrics {
	m := metrics{}
	for range rounds {
		run := exec.Command("go", "test", "-run", "^$", "-bench", pattern, "-benchtime", benchtime, pkg)
		run.Dir, run.Stderr = "..", os.Stderr
		out, err := run.Output()
		if err != nil {
			check(fmt.Errorf("benchmarking %s: %w\n%s", pkg, err, out))
		}
		for line := range strings.Lines(string(out)) {
			fields := strings.Fields(line)
			for i := 2; i+1 < len(fields) && strings.HasPrefix(line, "Benchmark"); i += 2 {
				value, err := strconv.ParseFloat(fields[i], 64)
				check(err)
				key := [2]string{procsSuffix.ReplaceAllString(strings.TrimPrefix(fields[0], "Benchmark"), ""), fields[i+1]}
				m[key] = append(m[key], value)
			}
		}
	}
	return m
}

func (m metrics) of(name, unit string) float64 {
	samples := m[[2]string{name, unit}]
	if len(samples) == 0 {
		check(fmt.Errorf("benchmark %s reported no %s", name, unit))
	}
	return median(samples, func(v float64) float64 { return v })
}

func publishing(uint64) {
	m := benchmark("./events", "^Benchmark(Sync|Async)$", "200ms", 7)
	for _, c := range []struct {
		listeners   int
		sync, async float64
	}{{1, 1.2, 2.5}, {10, 1.5, 25}} {
		name := func(benchmark string) string { return fmt.Sprintf("%s/listeners=%d", benchmark, c.listeners) }
		ns := func(benchmark string) float64 { return m.of(name(benchmark), "ns/op") }
		work := func(what, benchmark string) string {
			return fmt.Sprintf("%s to %d, %g allocs", what, c.listeners, m.of(name(benchmark), "allocs/op"))
		}
		const slice = "slice under RWMutex"
		timeRow(work("`Publisher`", "Sync/Publisher"), ns("Sync/Publisher"), slice, ns("Sync/slice"), atMost(c.sync))
		timeRow(work("`Publisher`, each listener in its own component,", "Sync/PublisherToComponents"), ns("Sync/PublisherToComponents"), slice, ns("Sync/slice"), atMost(c.sync))
		row(work("`events.Publish`", "Sync/Publish"), nanoseconds(ns("Sync/Publish")), "`Publisher`, "+nanoseconds(ns("Sync/Publisher")),
			ns("Sync/Publish")-ns("Sync/Publisher"), " ns more", atMost(10))
		timeRow(work("Asynchronous", "Async/Publisher"), ns("Async/Publisher"), "a channel each", ns("Async/channels"), atLeast(c.async))
	}
}

func modules(uint64) {
	m := benchmark("./modules/httpserver", "LastRequestToClosed", "5x", 1)
	ebb, shutdown := m.of("LastRequestToClosed/ebb", "median-ms"), m.of("LastRequestToClosed/Shutdown", "median-ms")
	row("Last request to server closed", nanoseconds(ebb*1e6), "`http.Server.Shutdown`, "+nanoseconds(shutdown*1e6), ebb, " ms", atMost(10))

	m = benchmark("./modules/httpserver", "Throughput", "3s", 3)
	for _, client := range []string{"http.Client", "raw"} {
		work, name := "`httpserver`, empty handler, "+client+" client", "Throughput/"+client
		row(work, "", "bare net/http", m.of(name, "x-bare"), "x the rate", atLeast(0.97))
		row(work, "", "net/http with the same timeouts", m.of(name, "x-same-timeouts"), "x the rate", target{})
	}

	m = benchmark("./modules/pool", ".", "200ms", 7)
	for _, load := range []string{"EmptyTasks", "ShortTasks", "ManySubmitters", "OneAtATime"} {
		pool, channel := m.of(load+"/pool", "ns/op"), m.of(load+"/channel", "ns/op")
		row("`pool`, "+load, nanoseconds(pool), "channel pool, "+nanoseconds(channel), channel/pool, "x the rate", atLeast(0.8))
	}
}
