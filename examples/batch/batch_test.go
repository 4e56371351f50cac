package main

import (
	"bytes"
	"context"
	"io"
	"mime/multipart"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"go.uber.org/zap"
	"go.uber.org/zap/zaptest/observer"

	"github.com/ebb/ebb/app"
	"github.com/ebb/ebb/app/apptest"
	"github.com/ebb/ebb/examples/batch/plugin"
	"github.com/ebb/ebb/internal/testkit"
	"github.com/ebb/ebb/modules/config"
	"github.com/ebb/ebb/modules/health"
	"github.com/ebb/ebb/modules/httpserver"
)

const anyPort = "127.0.0.1:0"

// newData returns a data folder with the given files.
func newData(t *testing.T, files map[string]string) DataDir {
	data := DataDir(filepath.Join(t.TempDir(), "100% data? #1"))
	for name, content := range files {
		write(t, data.Path(name), content)
	}
	return data
}

func write(t *testing.T, path, content string) {
	t.Helper()
	must(t, os.MkdirAll(filepath.Dir(path), 0o750))
	must(t, os.WriteFile(path, []byte(content), 0o600))
}

func start(t *testing.T, data DataDir, more ...app.Option) (*apptest.App, client) {
	a := apptest.Start(t, wiring(data, anyPort, anyPort), app.Options(more...))
	return a, client(apptest.Get[*httpserver.Server[*API]](a).Addr().String())
}

func filesIn(t *testing.T, data DataDir, folder string) (names []string) {
	t.Helper()
	entries, err := os.ReadDir(data.Path(folder))
	must(t, err)
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return names
}

func expect(t *testing.T, got []string, want ...string) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

const allRows = `SELECT code || '|' || label || '|' || amount FROM rows ORDER BY 1`

func TestUploadsBecomeLabelledRows(t *testing.T) {
	data := newData(t, map[string]string{"codes.csv": "\ufeffCode;Label\r\nA;Apples\r\nB;\"Beans; dried\"\r\n"})
	a, c := start(t, data)
	for plugin, content := range map[string]string{
		"csv":   "code,amount\nA,1.50\n'); --,2\n",
		"jsonl": `{"code": "B", "amount": 3}` + "\n" + `{"code": "F", "amount": 9007199254740993.01}`,
	} {
		if got := c.outcome(t, c.submit(t, plugin, content)); got != (Status{State: done, Rows: 2}) {
			t.Errorf("%s: %+v", plugin, got)
		}
	}
	must(t, a.Close(t.Context()))
	expect(t, query(t, data, allRows), "'); --||2", "A|Apples|1.5", "B|Beans; dried|3", "F||9007199254740993.01")
	expect(t, filesIn(t, data, "spool"))
}

func TestRowsAreCountedFromTheDatabase(t *testing.T) {
	data := newData(t, nil)
	_, c := start(t, data)
	id := c.submit(t, "csv", numbered("csv", "F", 3))
	c.outcome(t, id)
	expect(t, query(t, data, `DELETE FROM rows WHERE amount = '2' RETURNING label`), "Food")
	if got := c.status(t, id).Rows; got != 2 {
		t.Fatal(got)
	}
}

func TestABadCodeTableFailsTheStart(t *testing.T) {
	data := newData(t, map[string]string{"codes.csv": "code,label\nA,one\nA,two\n"})
	err := app.New(app.WithLogger(zap.NewNop()), wiring(data, anyPort, anyPort)).Start(t.Context())
	testkit.ErrorContains(t, err, `codes.csv: line 3: code "A" already has the label "one"`)
}

func TestAMalformedFileFailsItsJobAndIsKept(t *testing.T) {
	data := newData(t, nil)
	a, c := start(t, data)
	id := c.submit(t, "csv", numbered("csv", "A", 1500)+"A,lots\n")
	if got := c.outcome(t, id); got != (Status{State: failed, Error: `line 1502: amount "lots" is not a number such as -1234.5`}) {
		t.Errorf("%+v", got)
	}
	must(t, a.Close(t.Context()))
	expect(t, filesIn(t, data, "failed"), id+".csv")
}

// form returns a multipart body, as curl -F sends, and its content type.
func form(files ...string) (string, *bytes.Buffer) {
	var body bytes.Buffer
	w := multipart.NewWriter(&body)
	_ = w.WriteField("note", "ignored")
	for _, content := range files {
		part, _ := w.CreateFormFile("file", "data.csv")
		_, _ = io.WriteString(part, content)
	}
	_ = w.Close()
	return w.FormDataContentType(), &body
}

func TestRequests(t *testing.T) {
	const file = "code,amount\nA,1\n"
	data := newData(t, map[string]string{"batch.yaml": "max_file_bytes: 16"})
	a, c := start(t, data)
	check := func(code int, message string) func(reply, error) {
		return func(r reply, err error) {
			t.Helper()
			if err != nil || r.Code != code || !strings.Contains(r.Error, message) {
				t.Fatalf("got %+v, %v; want %d %q", r, err, code, message)
			}
			if code == http.StatusAccepted && c.outcome(t, r.ID) != (Status{State: done, Rows: 1}) {
				t.Error(c.status(t, r.ID))
			}
		}
	}
	post := func(contentType string, body io.Reader) (reply, error) {
		return c.send(http.MethodPost, "/jobs/csv", contentType, body)
	}
	check(202, "")(c.post("csv", file))
	check(202, "")(post(form(file)))
	check(413, "limit of 16 bytes")(c.post("csv", file+"\n"))
	check(413, "limit of 16 bytes")(c.post("csv", strings.Repeat(file, 5000)))
	check(413, "limit of 16 bytes")(post("", iotest.OneByteReader(strings.NewReader(file+"\n"))))
	check(413, "limit of 16 bytes")(post(form(file + "\n")))
	check(400, "no file")(post(form()))
	check(400, "several files")(post(form(file, file)))
	contentType, body := form(file)
	check(400, "EOF")(post(contentType, io.LimitReader(body, int64(body.Len()-70))))
	check(404, "there are csv, jsonl")(c.post("..%2Fxml", file))
	check(404, "no job")(c.send(http.MethodGet, "/jobs/nothing", "", nil))
	expect(t, query(t, data, `SELECT count(*) FROM jobs`), "2")
	expect(t, filesIn(t, data, "partial"))

	write(t, data.Path("batch.yaml"), "max_file_bytes: 17")
	must(t, apptest.Get[*config.Live[Settings]](a).Reload(t.Context()))
	check(202, "")(c.post("csv", file+"\n"))

	must(t, os.Remove(data.Path("partial")))
	check(500, "storage failed")(c.post("csv", file))
}

func TestAClientThatLeavesIsNotLoggedAsAFailure(t *testing.T) {
	core, logged := observer.New(zap.ErrorLevel)
	a, _ := start(t, newData(t, nil), app.WithLogger(zap.New(core)))
	left, cancel := context.WithCancel(t.Context())
	cancel()
	answer := httptest.NewRecorder()
	apptest.Get[*API](a).ServeHTTP(answer, httptest.NewRequestWithContext(left, http.MethodGet, "/jobs/x", nil))
	if answer.Code != http.StatusBadRequest || logged.Len() > 0 {
		t.Errorf("answered %d and logged %v", answer.Code, logged.All())
	}
}

func TestTheAdminAddress(t *testing.T) {
	a, _ := start(t, newData(t, nil))
	for path, want := range map[string]string{"/readyz": "ok\ndatabase: ok", "/inspect": "OpenStore"} {
		response, err := http.Get("http://" + apptest.Get[*health.Server](a).Addr().String() + path)
		must(t, err)
		body, err := io.ReadAll(response.Body)
		must(t, err)
		must(t, response.Body.Close())
		if response.StatusCode != http.StatusOK || !strings.Contains(string(body), want) {
			t.Errorf("%s: %s: %s", path, response.Status, body)
		}
	}
}

// gated is a plugin that waits for a word, and panics if there is none.
type gated chan string

func (gated) Name() string { return "gated" }

func (g gated) Parse(ctx context.Context, _ string) ([]plugin.Row, error) {
	select {
	case code := <-g:
		if code == "" {
			panic("no word")
		}
		return []plugin.Row{{Code: code, Amount: "1"}}, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func (g gated) module() app.Option {
	return app.Module("gated", app.Component(func() gated { return g }, app.Into[plugin.Plugin]()))
}

func TestAPluginModuleAndTheStatesOfAJob(t *testing.T) {
	gate := make(gated)
	_, c := start(t, newData(t, map[string]string{"batch.yaml": "workers: 1"}), gate.module())
	first, second := c.submit(t, "gated", "x"), c.submit(t, "gated", "x")
	eventually(t, "a running job", func() bool { return c.status(t, first).State == running })
	expect(t, []string{c.status(t, second).State}, queued)

	gate <- ""
	gate <- "A"
	expect(t, []string{c.outcome(t, first).Error, c.outcome(t, second).State}, "the gated plugin panicked: no word", done)
}

func TestACloseInterruptsParsingAndTheJobResumes(t *testing.T) {
	data, gate := newData(t, nil), make(gated)
	a, c := start(t, data, gate.module())
	id := c.submit(t, "gated", "x")
	eventually(t, "a running job", func() bool { return c.status(t, id).State == running })
	must(t, a.Close(t.Context()))

	_, c = start(t, data, gate.module())
	go func() { gate <- "A" }()
	if got := c.outcome(t, id); got != (Status{State: done, Rows: 1}) {
		t.Fatal(got)
	}
}

func TestAStorageFailureClosesTheApplicationAndTheJobResumes(t *testing.T) {
	data := newData(t, nil)
	var server *httpserver.Server[*API]
	a := app.New(app.WithLogger(zap.NewNop()), wiring(data, anyPort, anyPort), app.Populate(&server))
	must(t, a.Start(t.Context()))
	query(t, data, `CREATE TRIGGER full BEFORE INSERT ON rows WHEN new.amount = '1200' BEGIN SELECT raise(ABORT, 'disk full'); END`)
	id := client(server.Addr().String()).submit(t, "csv", numbered("csv", "A", 1500))
	testkit.ErrorContains(t, a.Wait(), id, "disk full")

	query(t, data, `DROP TRIGGER full`)
	_, c := start(t, data)
	if got := c.outcome(t, id); got != (Status{State: done, Rows: 1500}) {
		t.Fatal(got)
	}
}

func TestWhatADeadProcessLeftIsPickedUp(t *testing.T) {
	data := newData(t, map[string]string{"partial/123": "code,am", "spool/UNRECORDED.csv": numbered("csv", "A", 1)})
	for range 2 { // the second time, as if it had died before removing the file
		a, c := start(t, data)
		c.outcome(t, "UNRECORDED")
		must(t, a.Close(t.Context()))
		expect(t, query(t, data, allRows), "A|Accommodation|1")
		expect(t, append(filesIn(t, data, "partial"), filesIn(t, data, "spool")...))
		write(t, data.Path("spool", "UNRECORDED.csv"), numbered("csv", "A", 1))
	}
}

func TestTheScheduledJobEmptiesTheInbox(t *testing.T) {
	data := newData(t, map[string]string{
		"batch.yaml":         "inbox_every: 10ms\nmax_file_bytes: 100",
		"inbox/May.2024.CSV": numbered("csv", "A", 1),
		"inbox/b.jsonl":      numbered("jsonl", "F", 1),
		"inbox/large.csv":    numbered("csv", "T", 100),
		"inbox/.hidden.csv":  numbered("csv", "T", 1),
		"inbox/c.csv.part":   numbered("csv", "T", 1),
	})
	a, _ := start(t, data)
	eventually(t, "the sweep", func() bool { return len(filesIn(t, data, "inbox")) == 2 && len(filesIn(t, data, "spool")) == 0 })
	must(t, a.Close(t.Context()))
	expect(t, query(t, data, allRows), "A|Accommodation|1", "F|Food|1")
	expect(t, filesIn(t, data, "inbox"), ".hidden.csv", "c.csv.part")
	if refused := filesIn(t, data, "refused"); len(refused) != 1 {
		t.Error(refused)
	}
}

func TestTheInboxWaitsForAFileToBeFinished(t *testing.T) {
	data := newData(t, map[string]string{"batch.yaml": "inbox_every: 1h"})
	a, _ := start(t, data)
	sweep := func(left ...string) {
		t.Helper()
		must(t, apptest.Get[*Inbox](a).Sweep(t.Context()))
		expect(t, filesIn(t, data, "inbox"), left...)
	}
	path := data.Path("inbox", "a.csv")
	for n := range 3 {
		write(t, path, numbered("csv", "A", n))
		sweep("a.csv")
	}
	if runtime.GOOS == "linux" {
		stalled, err := os.OpenFile(path, os.O_WRONLY, 0)
		must(t, err)
		sweep("a.csv")
		must(t, stalled.Close())
	}
	sweep()
}
