//go:build haproxy

package main

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"
)

// childEnv makes the test binary run as the service.
const childEnv = "EBB_TEST_ROLLING_CHILD"

func TestMain(m *testing.M) {
	if os.Getenv(childEnv) != "" {
		main()
	}
	os.Exit(m.Run())
}

func TestRollingRestartFailsNoRequest(t *testing.T) {
	answered, failures := rollTwice(t, "1500ms")
	t.Logf("%d requests were answered and %d failed", answered, len(failures))
	if len(failures) > 0 {
		t.Errorf("the first failure: %v", failures[0])
	}
}

// This shows that the test above can fail, and that the delay is what saves it.
func TestRequestsFailWithoutADrainDelay(t *testing.T) {
	answered, failures := rollTwice(t, "-1s")
	t.Logf("%d requests were answered and %d failed", answered, len(failures))
	if len(failures) == 0 {
		t.Error("no request failed")
	}
}

// rollTwice restarts each of two copies twice, under load.
func rollTwice(t *testing.T, drainDelay string) (answered int, failures []error) {
	ports := freePorts(t, 5)
	front, api, admin := loopback(ports[0]), ports[1:3], ports[3:5]
	launch := func(i int) *process {
		return start(t, []string{childEnv + "=1", "NOTIFY_SOCKET=", "GORACE=atexit_sleep_ms=0"}, os.Args[0],
			"-listen", loopback(api[i]), "-admin", loopback(admin[i]), "-drain-delay", drainDelay)
	}
	copies := []*process{launch(0), launch(1)}
	for _, port := range admin { // haproxy takes a server to be up until a check says otherwise
		await(t, "a copy to be ready", func() bool {
			_, err := call(http.DefaultClient, http.MethodGet, "http://"+loopback(port)+"/readyz")
			return err == nil
		})
	}
	start(t, []string{"FRONT=" + front, "A_PORT=" + api[0], "B_PORT=" + api[1], "A_ADMIN_PORT=" + admin[0], "B_ADMIN_PORT=" + admin[1]},
		"haproxy", "-db", "-f", "haproxy.cfg")
	url := "http://" + front + "/work"
	await(t, "haproxy to listen", func() bool {
		_, err := call(http.DefaultClient, http.MethodPost, url)
		return err == nil
	})

	load := startLoad(t, url)
	load.awaitTrafficTo(t, copies...)
	for _, i := range []int{0, 1, 0, 1} {
		copies[i].terminate(t)
		copies[i] = launch(i)
		load.awaitTrafficTo(t, copies[i])
	}
	load.stop()
	for _, n := range load.answers {
		answered += n
	}
	return answered, load.failures
}

type load struct {
	stop func()

	mu       sync.Mutex     // guards the fields below until stop returns
	answers  map[string]int // by process ID
	failures []error
}

// startLoad posts, which Go's client does not retry, from 16 clients. Half of
// them keep their connections.
func startLoad(t *testing.T, url string) *load {
	ctx, cancel := context.WithCancel(t.Context())
	var clients sync.WaitGroup
	l := &load{answers: make(map[string]int), stop: func() { cancel(); clients.Wait() }}
	t.Cleanup(l.stop)
	for i := range 16 {
		clients.Go(func() {
			client := &http.Client{Transport: &http.Transport{DisableKeepAlives: i%2 == 0}}
			defer client.CloseIdleConnections()
			for ctx.Err() == nil {
				pid, err := call(client, http.MethodPost, url)
				l.mu.Lock()
				if err != nil {
					l.failures = append(l.failures, err)
				} else {
					l.answers[pid]++
				}
				l.mu.Unlock()
			}
		})
	}
	return l
}

func (l *load) awaitTrafficTo(t *testing.T, copies ...*process) {
	for _, p := range copies {
		await(t, "a copy to get traffic", func() bool {
			l.mu.Lock()
			defer l.mu.Unlock()
			return l.answers[strconv.Itoa(p.Process.Pid)] >= 50
		})
	}
}

func call(client *http.Client, method, url string) (string, error) {
	req, err := http.NewRequest(method, url, strings.NewReader("job"))
	if err != nil {
		return "", err
	}
	resp, err := client.Do(req)
	if err != nil {
		return "", err
	}
	defer resp.Body.Close()
	body, err := io.ReadAll(resp.Body)
	if resp.StatusCode != http.StatusOK {
		return "", fmt.Errorf("%s: %s", resp.Status, body)
	}
	return string(body), err
}

type process struct{ *exec.Cmd }

// start runs a program until the test ends, and shows its output if that fails.
func start(t *testing.T, env []string, name string, args ...string) *process {
	var output bytes.Buffer
	cmd := exec.CommandContext(t.Context(), name, args...)
	cmd.Env, cmd.Stdout, cmd.Stderr = append(os.Environ(), env...), &output, &output
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		_ = cmd.Wait()
		if t.Failed() {
			t.Logf("%s:\n%s", cmd, &output)
		}
	})
	return &process{cmd}
}

func (p *process) terminate(t *testing.T) {
	if err := p.Process.Signal(syscall.SIGTERM); err != nil {
		t.Fatal(err)
	}
	if err := p.Wait(); err != nil {
		t.Fatalf("a copy ended with %v", err)
	}
}

func await(t *testing.T, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(30 * time.Second); !done(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}

func loopback(port string) string { return net.JoinHostPort("127.0.0.1", port) }

// freePorts looks below the ephemeral range, where the load's own connections
// cannot take a port while its copy restarts.
func freePorts(t *testing.T, n int) (ports []string) {
	for port := 20000 + os.Getpid()%1000*10; len(ports) < n; port++ {
		if port == 32768 {
			t.Fatal("found no free port")
		}
		if ln, err := net.Listen("tcp", loopback(strconv.Itoa(port))); err == nil {
			_ = ln.Close()
			ports = append(ports, strconv.Itoa(port))
		}
	}
	return ports
}
