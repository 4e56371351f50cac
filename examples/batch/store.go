package main

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"path/filepath"

	_ "modernc.org/sqlite"

	"github.com/ebb/ebb/examples/batch/plugin"
)

// The states of a job.
const (
	queued  = "queued"
	running = "running"
	done    = "done"
	failed  = "failed"
)

const schema = `
CREATE TABLE IF NOT EXISTS jobs (
	seq    INTEGER PRIMARY KEY,
	id     TEXT NOT NULL UNIQUE,
	plugin TEXT NOT NULL,
	state  TEXT NOT NULL DEFAULT 'queued',
	error  TEXT NOT NULL DEFAULT ''
);
CREATE TABLE IF NOT EXISTS rows (
	job    TEXT NOT NULL,
	code   TEXT NOT NULL,
	label  TEXT NOT NULL,
	amount TEXT NOT NULL -- a decimal, kept exact
);
CREATE INDEX IF NOT EXISTS rows_by_job ON rows (job);
UPDATE jobs SET state = 'queued' WHERE state = 'running';`

// A Job is one file to load.
type Job struct {
	Seq        int64
	ID, Plugin string
}

// Status is what GET /jobs/{id} answers.
type Status struct {
	State string `json:"state"`
	Rows  int    `json:"rows"`
	Error string `json:"error,omitempty"`
}

// Store is the database. Whatever a method wrote is on disk when it returns.
type Store struct {
	db    *sql.DB
	added chan struct{} // wakes Next
}

// OpenStore opens the database and queues the jobs that the last process left running.
func OpenStore(ctx context.Context, data DataDir) (*Store, error) {
	path, err := filepath.Abs(data.Path("batch.db"))
	if err != nil {
		return nil, err
	}
	db, err := sql.Open("sqlite", "file:"+url.PathEscape(path)+
		"?_pragma=busy_timeout(10000)&_pragma=journal_mode(WAL)&_pragma=synchronous(FULL)&_txlock=immediate")
	if err != nil {
		return nil, err
	}
	db.SetMaxOpenConns(1) // SQLite has one writer, and waiting here is cheaper than retrying there
	if _, err := db.ExecContext(ctx, schema); err != nil {
		return nil, errors.Join(fmt.Errorf("%s: %w", path, err), db.Close())
	}
	return &Store{db: db, added: make(chan struct{}, 1)}, nil
}

// Close is found and called by ebb.
func (s *Store) Close() error { return s.db.Close() }

// Ping is the readiness check.
func (s *Store) Ping(ctx context.Context) error { return s.db.PingContext(ctx) }

// Add queues a job, unless it is known already.
func (s *Store) Add(ctx context.Context, job Job) error {
	_, err := s.db.ExecContext(ctx, `INSERT INTO jobs (id, plugin) VALUES (?, ?) ON CONFLICT DO NOTHING`, job.ID, job.Plugin)
	select {
	case s.added <- struct{}{}:
	default:
	}
	return err
}

// Next waits for the first queued job that came after the given one.
func (s *Store) Next(ctx context.Context, after Job) (job Job, err error) {
	for {
		err = s.db.QueryRowContext(ctx, `SELECT seq, id, plugin FROM jobs WHERE seq > ? AND state = ? ORDER BY seq LIMIT 1`,
			after.Seq, queued).Scan(&job.Seq, &job.ID, &job.Plugin)
		if !errors.Is(err, sql.ErrNoRows) {
			return job, err
		}
		select {
		case <-s.added:
		case <-ctx.Done():
			return Job{}, ctx.Err()
		}
	}
}

// Status returns sql.ErrNoRows for an unknown job.
func (s *Store) Status(ctx context.Context, id string) (status Status, err error) {
	err = s.db.QueryRowContext(ctx, `SELECT state, error, (SELECT count(*) FROM rows WHERE job = jobs.id) FROM jobs WHERE id = ?`,
		id).Scan(&status.State, &status.Error, &status.Rows)
	return status, err
}

// Advance adds rows and sets the job's state in one transaction, so the number of
// a job's rows always says where to resume.
func (s *Store) Advance(ctx context.Context, job Job, rows []plugin.Row, codes Codes, state string) error {
	return s.update(ctx, job, state, "", func(tx *sql.Tx) error {
		insert, err := tx.PrepareContext(ctx, `INSERT INTO rows VALUES (?, ?, ?, ?)`)
		if err != nil {
			return err
		}
		defer insert.Close()
		for _, row := range rows {
			if _, err := insert.Exec(job.ID, row.Code, codes[row.Code], row.Amount); err != nil {
				return err
			}
		}
		return nil
	})
}

// Fail ends a job, and leaves it with no rows.
func (s *Store) Fail(ctx context.Context, job Job, cause error) error {
	return s.update(ctx, job, failed, cause.Error(), func(tx *sql.Tx) error {
		_, err := tx.ExecContext(ctx, `DELETE FROM rows WHERE job = ?`, job.ID)
		return err
	})
}

func (s *Store) update(ctx context.Context, job Job, state, cause string, changeRows func(*sql.Tx) error) error {
	tx, err := s.db.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer tx.Rollback() //nolint:errcheck // it has nothing to do after a commit
	if err := changeRows(tx); err != nil {
		return err
	}
	if _, err := tx.ExecContext(ctx, `UPDATE jobs SET state = ?, error = ? WHERE id = ?`, state, cause, job.ID); err != nil {
		return err
	}
	return tx.Commit()
}
