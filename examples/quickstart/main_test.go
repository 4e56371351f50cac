package main

import (
	"bufio"
	"database/sql"
	"fmt"
	"io"
	"net"
	"net/http"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/ebb/ebb/internal/testkit"
)

func TestSIGTERMLosesNothing(t *testing.T) {
	file := filepath.Join(t.TempDir(), "notes.db")
	service := exec.CommandContext(t.Context(), testkit.Build(t, "."), "-db", file)
	service.Stderr = t.Output()
	stdout, err := service.StdoutPipe()
	testkit.NoError(t, err)
	testkit.NoError(t, service.Start())

	var printed []string
	lines := bufio.NewScanner(stdout)
	readUntil := func(prefix string) string {
		for lines.Scan() {
			if printed = append(printed, strings.Split(lines.Text(), ":")[0]); strings.HasPrefix(lines.Text(), prefix) {
				return lines.Text()
			}
		}
		t.Fatalf("the service printed %q and no %q", printed, prefix)
		return ""
	}
	address := regexp.MustCompile(`127\.0\.0\.1:\d+`).FindString(readUntil("ContextStarted"))

	var acknowledged []string
	for i := range batchSize + 20 {
		note := fmt.Sprintf("note %d'); --", i)
		response, err := http.Post("http://"+address+"/notes", "text/plain", strings.NewReader(note))
		testkit.NoError(t, err)
		expectAccepted(t, response)
		acknowledged = append(acknowledged, note)
	}

	// "100 Continue" shows that the handler is reading the body.
	conn, err := net.Dial("tcp", address)
	testkit.NoError(t, err)
	defer conn.Close()
	const last = "in flight"
	fmt.Fprintf(conn, "POST /notes HTTP/1.1\r\nHost: test\r\nExpect: 100-continue\r\nContent-Length: %d\r\n\r\n", len(last))
	replies := bufio.NewReader(conn)
	interim, err := http.ReadResponse(replies, nil)
	testkit.NoError(t, err)
	testkit.NoError(t, interim.Body.Close())

	testkit.NoError(t, service.Process.Signal(syscall.SIGTERM))
	readUntil("ContextClosed")
	awaitRefusal(address)
	_, err = io.WriteString(conn, last)
	testkit.NoError(t, err)
	response, err := http.ReadResponse(replies, nil)
	testkit.NoError(t, err)
	expectAccepted(t, response)

	readUntil("database closed")
	if lines.Scan() {
		t.Errorf("the service went on to print %q", lines.Text())
	}
	testkit.NoError(t, service.Wait())
	want := []string{"ContextStarted", "flushed 100 notes", "ContextClosed", "server closed", "flushed 21 notes", "writer closed", "database closed"}
	if !slices.Equal(printed, want) {
		t.Errorf("printed %q\nwant    %q", printed, want)
	}
	if stored := storedNotes(t, file); !slices.Equal(stored, append(acknowledged, last)) {
		t.Errorf("stored %q", stored)
	}
}

func expectAccepted(t *testing.T, response *http.Response) {
	t.Helper()
	defer response.Body.Close()
	if response.StatusCode != http.StatusAccepted {
		t.Fatalf("got %s", response.Status)
	}
}

// awaitRefusal returns once the server has begun to drain.
func awaitRefusal(address string) {
	for {
		conn, err := net.Dial("tcp", address)
		if err != nil {
			return
		}
		conn.Close()
	}
}

func storedNotes(t *testing.T, file string) (notes []string) {
	t.Helper()
	db, err := sql.Open("sqlite", file)
	testkit.NoError(t, err)
	defer db.Close()
	rows, err := db.Query(`SELECT text FROM notes ORDER BY rowid`)
	testkit.NoError(t, err)
	for rows.Next() {
		var note string
		testkit.NoError(t, rows.Scan(&note))
		notes = append(notes, note)
	}
	testkit.NoError(t, rows.Err())
	return notes
}
