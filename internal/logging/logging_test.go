package logging

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"go.uber.org/goleak"
	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"
	"go.uber.org/zap/zaptest/observer"

	"github.com/ebb/ebb/internal/testkit"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// output stands in for standard error or a user's sink.
type output struct {
	before  func(line string) // runs before each write, unless it is nil
	syncErr error
	testkit.Journal
}

func (o *output) Write(line []byte) (int, error) {
	text := strings.TrimSpace(string(line))
	if o.before != nil {
		o.before(text)
	}
	o.Add(text)
	return len(line), nil
}

func (o *output) Sync() error {
	o.Add("sync")
	return o.syncErr
}

// blocked returns an output that takes nothing until it is opened.
func blocked(t *testing.T) (out *output, open func()) {
	gate := make(chan struct{})
	open = sync.OnceFunc(func() { close(gate) })
	t.Cleanup(open)
	return &output{before: func(string) { <-gate }}, open
}

func messageOnly() zapcore.Encoder {
	return zapcore.NewConsoleEncoder(zapcore.EncoderConfig{MessageKey: "msg"})
}

func byDefault(out *output) *Logs { return newLogs(nil, out, messageOnly) }

func usersOwn(out *output) *Logs {
	return New(zap.New(zapcore.NewCore(messageOnly(), out, zap.DebugLevel)))
}

func timed(fn func()) time.Duration {
	began := time.Now()
	fn()
	return time.Since(began)
}

func TestLinesAreWrittenBeforeTheCallReturns(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		out := &output{before: func(string) { time.Sleep(time.Millisecond) }}
		l := byDefault(out)
		l.Own.Info("one")
		l.Base.Debug("below the level")
		l.Base.Info("two")
		l.Print("three")
		out.Expect(t, "one", "two", "three")
	})
}

func TestOwnLinesWalkAwayFromABlockedOutput(t *testing.T) {
	for name, logs := range map[string]func(*output) *Logs{"default": byDefault, "user's": usersOwn} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				out, open := blocked(t)
				l := logs(out)
				if took := timed(func() { l.Own.Info("one"); l.Own.With().Named("x").Info("two") }); took != stallAfter {
					t.Errorf("two lines took %v", took)
				}
				open()
				synctest.Wait()
				out.Expect(t, "one", "two")

				l.Own.Info("waited for again")
				out.Expect(t, "waited for again")
			})
		})
	}
}

func TestComponentsWaitForTheOutputUntilTheClose(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		out, open := blocked(t)
		l := byDefault(out)
		time.AfterFunc(time.Hour, l.Hurry)
		if took := timed(func() { l.Base.Info("one"); l.Base.Info("two") }); took != time.Hour+stallAfter {
			t.Errorf("two lines took %v", took)
		}
		open()
		testkit.NoError(t, l.Flush(t.Context()))
		out.Expect(t, "one", "two")
	})
}

func TestUsersLoggerHoldsNoComponentUpDuringTheClose(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		out, open := blocked(t)
		l := usersOwn(out)
		l.Hurry()
		counts, text := map[string]int{"left": 1}, []byte("old")
		took := timed(func() {
			l.Base.Info("stuck")
			l.Base.With(zap.Int("n", 1)).Info("queued", zap.Any("counts", counts), zap.ByteString("text", text), zap.Duration("took", 5))
			testkit.NoError(t, l.Base.Sync())
		})
		if took != stallAfter {
			t.Errorf("the component waited %v", took)
		}
		counts["left"] = 0
		copy(text, "new")

		open()
		synctest.Wait()
		out.Expect(t, "stuck", "queued\t"+`{"n": 1, "counts": {"left":1}, "text": "old", "took": 5}`, "sync")
		if out.syncErr = syscall.ENOSPC; !errors.Is(l.Base.Sync(), syscall.ENOSPC) {
			t.Error("the error of Sync was lost")
		}
	})
}

func TestOnlyAFatalLineBringsTheHurry(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		out, _ := blocked(t)
		l := byDefault(out)
		log := l.Base.WithOptions(zap.IncreaseLevel(zap.WarnLevel), zap.WithFatalHook(zapcore.WriteThenGoexit)).With(zap.Int("n", 1))
		ended := make(chan string, 2)
		go func() { log.Error("error"); ended <- "error" }()
		if time.Sleep(time.Hour); len(ended) > 0 {
			t.Fatal("the error did not wait")
		}
		go func() { defer func() { ended <- "fatal" }(); log.Fatal("fatal") }()
		if time.Sleep(time.Second); len(ended) != 2 {
			t.Error("a writer is still waiting")
		}
	})
}

func TestSlowOutputDelaysACloseOnlySoLong(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const slow = stallAfter / 2
		out := &output{before: func(string) { time.Sleep(slow) }}
		l := usersOwn(out)
		var want []string
		write := func() {
			for range 50 {
				want = append(want, fmt.Sprint(len(want)))
				l.Own.Debug(want[len(want)-1])
			}
		}
		if took := timed(write); took != 50*slow {
			t.Errorf("before the close, the lines took %v", took)
		}
		l.Hurry()
		if took := timed(write); took != mostDelay {
			t.Errorf("during the close, the lines took %v", took)
		}
		testkit.NoError(t, l.Flush(t.Context()))
		out.Expect(t, append(want, "sync")...)
	})
}

func TestStalledQueueIsBounded(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		out, open := blocked(t)
		l := usersOwn(out)
		l.Own.Info("stuck")
		for range mostQueued + 10 {
			l.Relay(func() {})
		}
		if n := len(l.own.queued()); n != mostQueued {
			t.Errorf("%d writes are queued", n)
		}
		open()
	})
}

func TestFlushLeavesAStuckOutputBehind(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		out, _ := blocked(t)
		l := usersOwn(out)
		l.Own.Error("stuck")
		if took := timed(func() { testkit.NoError(t, l.Flush(t.Context())) }); took != stuckAfter {
			t.Errorf("the flush took %v", took)
		}
		ctx, cancel := context.WithTimeout(t.Context(), time.Millisecond)
		defer cancel()
		if took := timed(func() { testkit.NoError(t, l.Flush(ctx)) }); took != time.Millisecond {
			t.Errorf("the flush outlasted its context: %v", took)
		}
		out.Expect(t)
	})
}

func TestUnheard(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		stuck, _ := blocked(t)
		for l, want := range map[*Logs]bool{usersOwn(&output{}): false, usersOwn(stuck): true, New(zap.NewNop()): true} {
			l.Own.Error("failed")
			if testkit.NoError(t, l.Flush(t.Context())); l.Unheard() != want {
				t.Errorf("got %v", !want)
			}
		}
	})
}

func TestOutputThatCrashesLosesOnlyThatLine(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		out := &output{before: func(line string) {
			switch line {
			case "panic":
				panic(line)
			case "goexit":
				runtime.Goexit()
			}
		}}
		l := usersOwn(out)
		for _, line := range []string{"one", "panic", "two", "goexit", "three"} {
			l.Own.Info(line)
		}
		out.Expect(t, "one", "two", "three")
	})
}

func TestOwnKeepsTheUsersFieldsAndLevels(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		all, everything := observer.New(zap.InfoLevel)
		severe, errorsOnly := observer.New(zap.ErrorLevel)
		l := New(zap.New(zapcore.NewTee(all, severe), zap.AddCaller(), zap.AddStacktrace(zap.InfoLevel)).With(zap.String("service", "shop")))
		l.Own.Debug("debug")
		l.Own.With(zap.Int("n", 1)).Info("info")
		lines := everything.All()
		if len(lines) != 1 || errorsOnly.Len() != 0 {
			t.Fatalf("logged %v and %v", lines, errorsOnly.All())
		}
		if got := lines[0]; got.LoggerName != "ebb" || got.Stack != "" || got.Caller.Defined || fmt.Sprint(got.ContextMap()) != "map[n:1 service:shop]" {
			t.Errorf("logged %+v", got)
		}
	})
}

func TestSyncIgnoresOnlyARefusal(t *testing.T) {
	refusal := &fs.PathError{Op: "sync", Path: "/dev/stderr", Err: syscall.EINVAL}
	for err, ignored := range map[error]bool{
		refusal:                              true,
		errors.Join(refusal, syscall.ENOTTY): true,
		syscall.ENOSPC:                       false,
		errors.Join(refusal, syscall.ENOSPC): false,
	} {
		if got := Sync(usersOwn(&output{syncErr: err}).Base); (got == nil) != ignored {
			t.Errorf("for %v, got %v", err, got)
		}
	}
}

func TestEncoder(t *testing.T) {
	const stack = "panic: oops\nmain.go:1"
	for path, want := range map[string]string{
		filepath.Join(t.TempDir(), "log"): `^{"level":"error","ts":"2000-01-02T03:04:05Z","msg":"failed","n":1,"error":"panic: oops\\nmain.go:1","took":"1s"}\n$`,
		// A character device, as a terminal is.
		os.DevNull: `^03:04:05.000  ERROR  failed  {"n": 1, "took": "1s"}\n` + stack + `\n$`,
	} {
		file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE, 0o600)
		testkit.NoError(t, err)
		encoder := encoderFor(file).Clone()
		testkit.NoError(t, file.Close())
		encoder.AddInt("n", 1)

		fields := []zap.Field{zap.Error(errors.New(stack)), zap.Duration("took", time.Second)}
		given := slices.Clone(fields)
		line, err := encoder.EncodeEntry(zapcore.Entry{Level: zap.ErrorLevel, Time: time.Date(2000, 1, 2, 3, 4, 5, 0, time.UTC), Message: "failed"}, fields)
		testkit.NoError(t, err)
		if !regexp.MustCompile(want).MatchString(line.String()) || !slices.EqualFunc(fields, given, zap.Field.Equals) {
			t.Errorf("for %s, got %q and left %v", path, line, fields)
		}
	}
}
