//go:build unix

package main

import (
	"bufio"
	"cmp"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/http"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/ebb/ebb/internal/testkit"
)

// A process is the real program.
type process struct {
	*exec.Cmd
	listening chan struct{} // closed when client is set, or the log has ended
	client    client
	logEnded  chan struct{}
	log       strings.Builder
}

func launch(t *testing.T, program string, data DataDir) *process {
	p := &process{
		Cmd:       exec.CommandContext(t.Context(), program, "-data", string(data), "-listen", anyPort, "-admin", anyPort),
		listening: make(chan struct{}),
		logEnded:  make(chan struct{}),
	}
	p.Env = append(os.Environ(), "BATCH_INBOX_EVERY=20ms")
	stderr, err := p.StderrPipe()
	must(t, err)
	must(t, p.Start())
	t.Cleanup(p.wait)
	go func() {
		announce := sync.OnceFunc(func() { close(p.listening) })
		defer close(p.logEnded)
		defer announce()
		for lines := bufio.NewScanner(stderr); lines.Scan(); {
			fmt.Fprintln(&p.log, lines.Text())
			var entry struct{ Logger, Addr string }
			if json.Unmarshal(lines.Bytes(), &entry) == nil && strings.HasSuffix(entry.Logger, "httpserver") && entry.Addr != "" {
				p.client = client(entry.Addr)
				announce()
			}
		}
	}()
	return p
}

func (p *process) wait() {
	<-p.logEnded
	_ = p.Wait()
}

// api waits for the server. It is empty if the process ended first.
func (p *process) api() client {
	<-p.listening
	return p.client
}

// end sends a signal and checks how the process takes it.
func (p *process) end(t *testing.T, signal syscall.Signal) {
	t.Helper()
	must(t, p.Process.Signal(signal))
	p.wait()
	killed := p.ProcessState.Sys().(syscall.WaitStatus).Signal() == signal
	beforeMain := killed && p.log.Len() == 0
	if ok := signal == syscall.SIGKILL && killed || p.ProcessState.Success() || beforeMain; !ok {
		t.Fatalf("after %v: %v\n%s", signal, p.ProcessState, p.log.String())
	}
}

func TestProcess(t *testing.T) {
	program := testkit.Build(t, ".")
	t.Run("the lock belongs to the data folder", func(t *testing.T) { testLock(t, program) })
	t.Run("a job resumes where it was", func(t *testing.T) { testResume(t, program) })
	t.Run("every accepted job is done exactly once", func(t *testing.T) { testRestarts(t, program) })
}

func testLock(t *testing.T, program string) {
	data := newData(t, nil)
	first, elsewhere := launch(t, program, data), launch(t, program, newData(t, nil))
	first.api().submit(t, "csv", "code,amount")
	elsewhere.api().submit(t, "csv", "code,amount")

	write(t, data.Path("partial", "upload in progress"), "")
	second := launch(t, program, data)
	second.wait()
	if log := second.log.String(); second.ProcessState.ExitCode() != 1 || !strings.Contains(log, fmt.Sprint("PID ", first.Process.Pid)) {
		t.Errorf("%v\n%s", second.ProcessState, log)
	}
	expect(t, filesIn(t, data, "partial"), "upload in progress")
}

func testResume(t *testing.T, program string) {
	const rows = 30 * rowsPerCommit
	data := newData(t, nil)
	p := launch(t, program, data)
	id := p.api().submit(t, "csv", numbered("csv", "A", rows))
	for _, signal := range []syscall.Signal{syscall.SIGKILL, syscall.SIGTERM} {
		before := p.api().status(t, id).Rows
		eventually(t, "progress", func() bool { return p.api().status(t, id).Rows > before || before == rows })
		p.end(t, signal)
		t.Logf("%v at %s of %d rows", signal, query(t, data, `SELECT count(*) FROM rows`)[0], rows)
		p = launch(t, program, data)
	}
	p.api().outcome(t, id)
	p.end(t, syscall.SIGTERM)
	expect(t, query(t, data, `SELECT count(*) || ' ' || count(DISTINCT amount) FROM rows`), fmt.Sprint(rows, " ", rows))
}

// A file of the load has a code of its own, by which its rows are found.
type file struct {
	code, plugin string
	rows         int
	malformed    bool
	id           string // if an upload was answered with 202
	dropped      bool   // in the inbox
}

func (f file) content() string {
	if f.malformed {
		return numbered(f.plugin, f.code, f.rows) + "nonsense\n"
	}
	return numbered(f.plugin, f.code, f.rows)
}

// sendFiles uploads and drops files until the process refuses one.
func sendFiles(t *testing.T, c client, data DataDir, name string, random *rand.Rand) (files []file) {
	for i := 0; c != ""; i++ {
		f := file{
			code:      fmt.Sprint(name, "-", i),
			plugin:    []string{"csv", "jsonl"}[random.IntN(2)],
			rows:      1 + random.IntN([]int{20, 20, 20, 4 * rowsPerCommit}[random.IntN(4)]),
			malformed: random.IntN(20) == 0,
			dropped:   random.IntN(5) == 0,
		}
		if f.dropped {
			part := data.Path("inbox", f.code+".part")
			if err := cmp.Or(os.WriteFile(part, []byte(f.content()), 0o600), os.Rename(part, data.Path("inbox", f.code+"."+f.plugin))); err != nil {
				t.Error(err)
			}
		} else if r, err := c.post(f.plugin, f.content()); err != nil {
			return append(files, f)
		} else if f.id = r.ID; r.Code != http.StatusAccepted {
			t.Errorf("an upload got %+v", r)
		}
		files = append(files, f)
		time.Sleep(time.Duration(random.IntN(20)) * time.Millisecond)
	}
	return files
}

func setting(t *testing.T, name, otherwise string) uint64 {
	n, err := strconv.ParseUint(cmp.Or(os.Getenv(name), otherwise), 10, 64)
	must(t, err)
	return n
}

func testRestarts(t *testing.T, program string) {
	rounds, seed := setting(t, "EBB_RESTARTS", "6"), setting(t, "EBB_SEED", "1")
	random := rand.New(rand.NewPCG(seed, 0))
	data := newData(t, map[string]string{"spool/.keep": ""})
	var files []file
	var kills, leftUnfinished int
	for round := range rounds {
		p := launch(t, program, data)
		var sent [4][]file
		var senders sync.WaitGroup
		for i := range sent {
			own := rand.New(rand.NewPCG(seed, random.Uint64()))
			senders.Go(func() { sent[i] = sendFiles(t, p.api(), data, fmt.Sprint(round, "-", i), own) })
		}
		window := 30 * time.Millisecond // one round in five ends during the start
		if round%5 != 4 {
			p.api()
			window = 400 * time.Millisecond
		}
		time.Sleep(time.Duration(random.Int64N(int64(window))))
		signal := syscall.SIGTERM
		if random.IntN(2) == 0 {
			signal = syscall.SIGKILL
			kills++
		}
		p.end(t, signal)
		senders.Wait()
		for _, some := range sent {
			files = append(files, some...)
		}
		if len(filesIn(t, data, "spool")) > 1 {
			leftUnfinished++
		}
	}

	p := launch(t, program, data)
	p.api()
	eventually(t, "the backlog", func() bool { return len(filesIn(t, data, "inbox")) == 0 && len(filesIn(t, data, "spool")) == 1 })
	accepted := checkExactlyOnce(t, p.api(), data, files)
	p.end(t, syscall.SIGTERM)
	t.Logf("seed %d: %d restarts, %d by SIGKILL, %d with unfinished jobs; %d of %d files accepted; %s rows",
		seed, rounds, kills, leftUnfinished, accepted, len(files), query(t, data, `SELECT count(*) FROM rows`)[0])
}

func checkExactlyOnce(t *testing.T, c client, data DataDir, files []file) (accepted int) {
	stored := map[string]string{}
	for _, line := range query(t, data, `SELECT format('%s %d jobs, %d rows, %d distinct, up to %d',
		code, count(DISTINCT job), count(*), count(DISTINCT amount), max(amount + 0)) FROM rows GROUP BY code`) {
		code, summary, _ := strings.Cut(line, " ")
		stored[code] = summary
	}
	for _, f := range files {
		want, wantStatus := fmt.Sprintf("1 jobs, %d rows, %[1]d distinct, up to %[1]d", f.rows), Status{State: done, Rows: f.rows}
		if f.malformed {
			want, wantStatus = "", Status{State: failed}
		}
		if f.id != "" || f.dropped {
			accepted++
		} else if stored[f.code] == "" {
			continue // an upload that got no answer may be absent, but not partial
		}
		if stored[f.code] != want {
			t.Errorf("%+v: stored %q", f, stored[f.code])
		}
		if f.id != "" {
			if got := c.status(t, f.id); got.State != wantStatus.State || got.Rows != wantStatus.Rows {
				t.Errorf("%+v: %+v", f, got)
			}
		}
	}
	if accepted == 0 {
		t.Error("no file was accepted")
	}
	expect(t, query(t, data, `SELECT id FROM jobs WHERE state IN ('queued', 'running')`))
	expect(t, query(t, data, `PRAGMA integrity_check`), "ok")
	return accepted
}
