// Benchmarks runs ebb and its peers on the same work, in one run, and prints a
// Markdown table of ratios.
//
//	go run . [-seed N] [-only paths,overhead,scaling,exit,events,modules]
package main

import (
	"flag"
	"fmt"
	"log"
	"os"
	"runtime"
	"slices"
	"strings"
)

type section struct {
	name string
	run  func(seed uint64)
}

var sections = []section{
	{"paths", criticalPaths},
	{"overhead", overhead},
	{"scaling", scaling},
	{"exit", signalToExit},
	{"events", publishing},
	{"modules", modules},
}

func main() {
	if child := children[os.Getenv(childVariable)]; child != nil {
		child()
		return
	}
	var names []string
	for _, s := range sections {
		names = append(names, s.name)
	}
	seed := flag.Uint64("seed", 4242, "the seed of the generated graphs")
	only := flag.String("only", strings.Join(names, ","), "the sections to run")
	flag.Parse()
	chosen := strings.Split(*only, ",")
	for _, name := range chosen {
		if !slices.Contains(names, name) {
			log.Fatalf("there is no section %q; there are %s", name, strings.Join(names, ", "))
		}
	}

	fmt.Printf("%s, %s/%s, %d CPUs, seed %d\n\n", runtime.Version(), runtime.GOOS, runtime.GOARCH, runtime.GOMAXPROCS(0), *seed)
	fmt.Println("| Work | ebb | Against | Result | Target |\n|---|---|---|---|---|")
	for _, s := range sections {
		if slices.Contains(chosen, s.name) {
			s.run(*seed)
		}
	}
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
