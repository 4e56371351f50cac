package main

import (
	"bufio"
	"context"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"os/signal"
	"syscall"
	"time"

	"github.com/ebb/ebb/app"
	"github.com/ebb/ebb/events"
	"github.com/ebb/ebb/modules/httpserver"
)

const childVariable = "EBB_BENCH_CHILD"

// children print a line when they are ready for a signal.
var children = map[string]func(){
	"bare": func() {
		ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM)
		defer stop()
		fmt.Println("ready")
		<-ctx.Done()
	},
	"ebb": func() {
		app.Main(
			app.Provide(http.NewServeMux),
			httpserver.Module[*http.ServeMux](httpserver.Config{Addr: "127.0.0.1:0"}),
			app.On(func(context.Context, events.ContextStarted) error {
				fmt.Println("ready")
				return nil
			}),
		)
	},
}

func signalToExit(uint64) {
	samples := map[string][]time.Duration{}
	for range 41 {
		for name := range children {
			samples[name] = append(samples[name], timeExit(name))
		}
	}
	itself := func(d time.Duration) time.Duration { return d }
	ebb, bare := median(samples["ebb"], itself), median(samples["bare"], itself)
	row("SIGTERM to exit, idle HTTP service", nanoseconds(float64(ebb)), "`signal.NotifyContext`, "+nanoseconds(float64(bare)),
		(ebb-bare).Seconds()*1000, " ms more", atMost(5))
}

func timeExit(name string) time.Duration {
	program, err := os.Executable()
	check(err)
	child := exec.Command(program)
	child.Env = append(os.Environ(), childVariable+"="+name)
	stdout, err := child.StdoutPipe()
	check(err)
	check(child.Start())
	_, err = bufio.NewReader(stdout).ReadString('\n')
	check(err)
	time.Sleep(10 * time.Millisecond) // until it is idle

	began := time.Now()
	check(child.Process.Signal(syscall.SIGTERM))
	check(child.Wait())
	return time.Since(began)
}
