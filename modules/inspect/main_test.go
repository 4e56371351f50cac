package inspect_test

import (
	"context"
	"encoding/json"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/ebb/ebb/app"
	"github.com/ebb/ebb/internal/testkit"
	"github.com/ebb/ebb/modules/inspect"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

var formats = []inspect.Format{inspect.HTML, inspect.Text, inspect.JSON, inspect.DOT, inspect.Mermaid}

// timed takes as long to start as to stop.
type timed struct{ takes time.Duration }

func (c *timed) Start(context.Context) error { time.Sleep(c.takes); return nil }
func (c *timed) Stop(context.Context) error  { time.Sleep(c.takes); return nil }

func export(t testing.TB, g app.Graph, format inspect.Format) string {
	t.Helper()
	var out strings.Builder
	testkit.NoError(t, inspect.Write(&out, g, format))
	return out.String()
}

// exported is the part of the JSON format that the tests read.
type exported struct {
	State        string
	Errors       []string
	Waiting      []exportedStep
	Start, Close struct {
		TookMs       float64
		Running      bool
		CriticalPath []exportedStep
	}
	Components []struct{ Name, Module string }
}

type exportedStep struct {
	Action, Subject string
	TookMs          float64
}

func decode(t *testing.T, text string) (e exported) {
	t.Helper()
	testkit.NoError(t, json.Unmarshal([]byte(text), &e))
	return e
}

func get(t *testing.T, url string) string {
	t.Helper()
	client := http.Client{Transport: &http.Transport{DisableKeepAlives: true}}
	response, err := client.Get(url)
	testkit.NoError(t, err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	testkit.NoError(t, err)
	return string(body)
}

func expectText(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("no %q in:\n%s", part, text)
		}
	}
}
