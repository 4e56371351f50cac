package main

import (
	"context"
	"database/sql"
	"fmt"
	"sync"

	"github.com/ebb/ebb/events"
)

const batchSize = 100

// Flushed is published when buffered notes have reached the database.
type Flushed struct{ Notes int }

// Writer stores notes in batches. It takes the database, so it closes first.
type Writer struct {
	db      *sql.DB
	flushed events.Publisher[Flushed]

	mu     sync.Mutex // guards buffer
	buffer []string
}

// NewWriter returns a writer with an empty buffer.
func NewWriter(db *sql.DB, flushed events.Publisher[Flushed]) *Writer {
	return &Writer{db: db, flushed: flushed}
}

// Write accepts a note, unless the buffer is full and cannot be flushed.
func (w *Writer) Write(ctx context.Context, note string) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	if len(w.buffer) == batchSize {
		if err := w.flush(ctx); err != nil {
			return err
		}
	}
	w.buffer = append(w.buffer, note)
	return nil
}

// Close flushes what is left. ebb calls it when the server has drained.
func (w *Writer) Close(ctx context.Context) error {
	defer fmt.Println("writer closed")
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.flush(ctx)
}

func (w *Writer) flush(ctx context.Context) error {
	tx, err := w.db.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer tx.Rollback() //nolint:errcheck // it does nothing after Commit
	for _, note := range w.buffer {
		if _, err := tx.ExecContext(ctx, `INSERT INTO notes VALUES (?)`, note); err != nil {
			return err
		}
	}
	if err := tx.Commit(); err != nil {
		return err
	}
	event := Flushed{Notes: len(w.buffer)}
	w.buffer = nil
	return w.flushed.Publish(ctx, event)
}
