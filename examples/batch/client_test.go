package main

import (
	"database/sql"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/ebb/ebb/internal/testkit"
)

var must = testkit.NoError

// A client talks to the jobs address.
type client string

type reply struct {
	Status
	ID   string
	Code int
}

func (c client) send(method, path, contentType string, body io.Reader) (r reply, err error) {
	request, err := http.NewRequest(method, "http://"+string(c)+path, body)
	if err != nil {
		return r, err
	}
	request.Header.Set("Content-Type", contentType)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return r, err
	}
	defer response.Body.Close()
	r.Code = response.StatusCode
	return r, json.NewDecoder(response.Body).Decode(&r)
}

func (c client) post(plugin, content string) (reply, error) {
	return c.send(http.MethodPost, "/jobs/"+plugin, "", strings.NewReader(content))
}

// submit uploads a file that must be accepted, and returns the job's id.
func (c client) submit(t *testing.T, plugin, content string) string {
	t.Helper()
	r, err := c.post(plugin, content)
	if err != nil || r.Code != http.StatusAccepted || r.ID == "" {
		t.Fatalf("got %+v, %v", r, err)
	}
	return r.ID
}

func (c client) status(t *testing.T, id string) Status {
	t.Helper()
	r, err := c.send(http.MethodGet, "/jobs/"+id, "", nil)
	if err != nil || r.Code != http.StatusOK {
		t.Fatalf("job %s: got %+v, %v", id, r, err)
	}
	return r.Status
}

// outcome waits for a job to end.
func (c client) outcome(t *testing.T, id string) (status Status) {
	t.Helper()
	eventually(t, "the end of job "+id, func() bool {
		status = c.status(t, id)
		return status.State == done || status.State == failed
	})
	return status
}

func eventually(t *testing.T, what string, happened func() bool) {
	t.Helper()
	for deadline := time.Now().Add(2 * time.Minute); !happened(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("gave up waiting for " + what)
		}
	}
}

// numbered returns a file whose rows have one code and the amounts 1 to n.
func numbered(plugin, code string, n int) string {
	var file strings.Builder
	line := `{"code": %q, "amount": %d}` + "\n"
	if plugin == "csv" {
		file.WriteString("code,amount\n")
		line = "%s,%d\n"
	}
	for amount := 1; amount <= n; amount++ {
		fmt.Fprintf(&file, line, code, amount)
	}
	return file.String()
}

// query runs SQL on a data folder's database, and returns the first column.
func query(t *testing.T, data DataDir, statement string) (values []string) {
	t.Helper()
	db, err := sql.Open("sqlite", "file:"+url.PathEscape(data.Path("batch.db"))+"?_pragma=busy_timeout(60000)")
	must(t, err)
	defer db.Close()
	rows, err := db.Query(statement)
	must(t, err)
	for rows.Next() {
		var value string
		must(t, rows.Scan(&value))
		values = append(values, value)
	}
	must(t, rows.Err())
	return values
}
