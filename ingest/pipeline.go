package ingest

import (
	"context"
	"io"
	"runtime"
	"runtime/debug"
	"sync/atomic"

	"github.com/flightd/flightd/fault"
	"github.com/flightd/flightd/internal/arena"
	"github.com/flightd/flightd/internal/budget"
	"github.com/flightd/flightd/internal/shred"
	"github.com/flightd/flightd/spread"
)

// job is the input of one spread.
type job interface {
	// memory estimates the bytes that the job holds while it runs.
	memory() int64
	// run leaves the job's spreads in t: nearly always one.
	run(w *workspace, t *turn) error
	// unhold gives back what the job took from the budget while it was filled.
	unhold()
	// release frees the input. It may be called twice.
	release()
}

// workspace is the memory that a worker reuses from job to job.
type workspace struct {
	origin     spread.Origin // of the text in shredder or root
	unforeseen int           // the size of the block, until its columns have been given room
	shredder   *shred.Shredder
	root       spread.Node
	table      table
	lowering   lowering
	encoder    spread.Encoder
}

var workspaces arena.Stock[*workspace]

// pipeline runs jobs on all cores and delivers their results in order.
type pipeline struct {
	ctx     context.Context
	fail    context.CancelCauseFunc
	working chan struct{} // a token per job that has a workspace
	pending chan struct{} // a token per job not yet delivered
	last    chan struct{} // closed once the last job submitted is delivered
	jobs    int
	rows    atomic.Int64

	// These belong to the job whose turn it is.
	sink     Sink
	saved    io.Writer // for bad rows; nil if they fail the load
	badRows  int64
	findings findings
}

func newPipeline(ctx context.Context, sink Sink, saved io.Writer) *pipeline {
	workers := runtime.GOMAXPROCS(0)
	p := &pipeline{
		working: make(chan struct{}, workers), pending: make(chan struct{}, 2*workers),
		last: make(chan struct{}), sink: sink, saved: saved,
	}
	p.ctx, p.fail = context.WithCancelCause(ctx)
	close(p.last)
	return p
}

func (p *pipeline) workers() int { return cap(p.working) }

// submit waits for a worker and for memory, and starts j. Waiting for the budget is safe:
// the loans of this load's earlier jobs come back without its help.
func (p *pipeline) submit(j job) error {
	p.pending <- struct{}{}
	p.working <- struct{}{}
	j.unhold()
	repay, err := budget.From(p.ctx).Acquire(p.ctx, j.memory())
	if err != nil {
		p.fail(err)
		repay = func() {}
	}
	t, done := &turn{pipeline: p, previous: p.last}, make(chan struct{})
	p.last = done
	p.jobs++
	go func() {
		defer close(done)
		err := p.work(j, t)
		j.release()
		repay()
		<-p.working
		if t.wait() == nil && err == nil {
			err = t.deliver()
		}
		if err != nil {
			p.fail(err)
		}
		<-p.pending
	}()
	return p.err()
}

func (p *pipeline) work(j job, t *turn) (err error) {
	if err := p.err(); err != nil {
		return err
	}
	defer func() {
		if r := recover(); r != nil { // a server must outlive one load
			err = fault.Internal.Errorf("loading failed: %v\n%s", r, debug.Stack())
		}
	}()
	w, ok := workspaces.Take(func(*workspace) bool { return true })
	if !ok {
		w = &workspace{shredder: shred.New()}
	}
	if err = j.run(w, t); err == nil {
		workspaces.Put(w)
	}
	return err
}

func (p *pipeline) err() error { return context.Cause(p.ctx) }

// wait returns once every job is delivered or given up.
func (p *pipeline) wait() error {
	<-p.last
	return p.err()
}

// stop ends the load, and may run beside submit. Once it has held every token,
// no job is under way, and a later one delivers nothing.
func (p *pipeline) stop() {
	p.fail(context.Canceled)
	for range cap(p.pending) {
		p.pending <- struct{}{}
	}
	for range cap(p.pending) {
		<-p.pending
	}
}

// turn is a job's place in the order, and what it has to tell when that comes.
type turn struct {
	pipeline *pipeline
	previous <-chan struct{}
	sealed   []*spread.Sealed
	bad      badRows
	findings findings
}

// wait returns once all earlier jobs are delivered.
func (t *turn) wait() error {
	<-t.previous
	return t.pipeline.err()
}

func (t *turn) deliver() error {
	p := t.pipeline
	if err := t.saveBadRows(); err != nil {
		return err
	}
	p.findings.merge(&t.findings)
	for _, sealed := range t.sealed {
		if err := p.sink.Append(sealed); err != nil {
			return err
		}
		p.rows.Add(sealed.Entry.Rows)
	}
	return nil
}

// holding is the budget that a job has taken while it is filled.
type holding struct{ loans []func() }

// hold reports whether the job may take in more. It never waits: a job that is refused
// starts as it is, so that a tight budget makes spreads smaller and cannot deadlock.
func (h *holding) hold(ctx context.Context, bytes int) bool {
	b := budget.From(ctx)
	if b == nil {
		return true
	}
	repay, ok := b.TryAcquire(int64(bytes))
	if ok {
		h.loans = append(h.loans, repay)
	}
	return ok
}

func (h *holding) unhold() {
	for _, repay := range h.loans {
		repay()
	}
	h.loans = nil
}
