package main

import (
	"context"
	"errors"
	"fmt"

	"go.uber.org/zap"

	"github.com/ebb/ebb/app"
	"github.com/ebb/ebb/examples/batch/plugin"
	"github.com/ebb/ebb/modules/pool"
)

// rowsPerCommit keeps a large file from holding up uploads, or the close.
const rowsPerCommit = 1000

// Processor hands the queued jobs to the pool.
type Processor struct {
	app     *app.App
	pool    *pool.Pool
	store   *Store
	spool   *Spool
	plugins Plugins
	codes   Codes
	log     *zap.Logger
}

// NewProcessor takes Codes, so the table is loaded before any job runs.
func NewProcessor(a *app.App, p *pool.Pool, store *Store, spool *Spool, plugins Plugins, codes Codes, log *zap.Logger) *Processor {
	return &Processor{a, p, store, spool, plugins, codes, log}
}

// Run goes through the jobs in order, those of earlier processes first. The
// backlog stays in the database, so a close need not wait for it.
func (p *Processor) Run(ctx context.Context) error {
	var last Job
	for {
		job, err := p.store.Next(ctx, last)
		if err == nil {
			err = p.pool.Submit(ctx, p.task(ctx, job))
		}
		if ctx.Err() != nil {
			return nil
		}
		if err != nil {
			return err
		}
		last = job
	}
}

// task closes the application if storage fails. That is not the file's fault, so
// the job stays unfinished for the next process.
func (p *Processor) task(open context.Context, job Job) pool.Task {
	return func(ctx context.Context) error {
		if err := errors.Join(p.process(ctx, open, job), p.spool.Tidy(ctx, job)); err != nil {
			p.app.Shutdown(fmt.Errorf("job %s: %w", job.ID, err))
		}
		return nil
	}
}

// process stores the rows that are not stored yet. open ends when the application
// is closing; the job then stops parsing, or stops after a commit.
func (p *Processor) process(ctx, open context.Context, job Job) error {
	if err := p.store.Advance(ctx, job, nil, nil, running); err != nil {
		return err
	}
	status, err := p.store.Status(ctx, job.ID)
	if err != nil {
		return err
	}
	rows, err := p.parse(open, job)
	if err != nil && open.Err() != nil {
		return nil //nolint:nilerr // the next process parses it again
	}
	if err == nil && len(rows) < status.Rows {
		err = errors.New("the file has changed since its job began")
	}
	if err != nil {
		p.log.Warn("job failed", zap.String("job", job.ID), zap.Error(err))
		return p.store.Fail(ctx, job, err)
	}
	for rows = rows[status.Rows:]; len(rows) > rowsPerCommit; rows = rows[rowsPerCommit:] {
		if err := p.store.Advance(ctx, job, rows[:rowsPerCommit], p.codes, running); err != nil {
			return err
		}
		if open.Err() != nil {
			return nil //nolint:nilerr // the next process resumes it
		}
	}
	return p.store.Advance(ctx, job, rows, p.codes, done)
}

func (p *Processor) parse(ctx context.Context, job Job) (_ []plugin.Row, err error) {
	defer func() { // the pool would contain it, but the job would be left running
		if value := recover(); value != nil {
			err = fmt.Errorf("the %s plugin panicked: %v", job.Plugin, value)
		}
	}()
	format, err := p.plugins.Find(job.Plugin)
	if err != nil {
		return nil, err
	}
	content, err := p.spool.Read(job)
	if err != nil {
		return nil, err
	}
	text, err := plugin.Text(content)
	if err != nil {
		return nil, err
	}
	return format.Parse(ctx, text)
}
