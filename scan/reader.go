package scan

import (
	"cmp"
	"context"
	"runtime"
	"sync/atomic"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/flightd/flightd/internal/budget"
	"github.com/flightd/flightd/ioplan"
	"github.com/flightd/flightd/spread"
)

const (
	taskWeight  = 2 << 20 // small spreads share a task up to this, so that their reads coalesce
	taskSpreads = 256
	taskBatches = 4 // that a task may build before its turn comes

	maxTasks  = 16 // of one scan, at once
	slowTasks = 12 // on a slow store, where most of them only wait
)

// Part is some spreads of one file.
type Part struct {
	File    *ioplan.File
	Headers *spread.HeaderCache // may be nil
	Index   spread.Index        // its Spreads may be any run of the file's

	SkipRows int64 // how many rows to leave out at the start
	FirstRow int64 // how many rows of the dataset come before the first spread, for messages
}

// Reader gives the batches of a scan, in row order. It is an array.RecordReader.
//
// A batch is under 4 MiB unless one row is larger. Its memory is used again
// once it has been released, so retain what is to outlive the next call of Next. Where
// all rows of a spread are read, its batches share their memory until the last is released.
type Reader struct {
	plan    *Plan
	ctx     context.Context
	cancel  context.CancelFunc
	holders atomic.Int64

	waiting, running []*task
	current          batch
	err              error

	scale    atomic.Int64 // how the last batch compared with its gauge, from which the next is sized
	stats    Stats
	counters counters
}

// batch is a record batch, and by column how many of its values were made null for not converting.
type batch struct {
	arrow.RecordBatch
	nulled map[string]int64
}

// Read starts a scan of some parts. Release stops it.
func (p *Plan) Read(ctx context.Context, parts []Part) *Reader {
	r := &Reader{plan: p}
	r.ctx, r.cancel = context.WithCancel(ctx)
	r.holders.Store(1)
	r.scale.Store(wholeScale)
	r.divide(parts)
	return r
}

// divide makes the tasks of the spreads that may hold wanted rows.
func (r *Reader) divide(parts []Part) {
	p := r.plan
	quota := make(chan int64, 1)
	quota <- p.limit
	exact, planned := p.where == nil && len(p.unnest) == 0, int64(0)
	for _, part := range parts {
		r.stats.Files++
		wanted := p.mayMatchFile(part.Index.Bounds)
		var t *task
		first, skip := part.FirstRow, part.SkipRows
		for _, e := range part.Index.Spreads {
			r.stats.Spreads++
			r.stats.BytesStored += e.Size
			if wanted && skip < e.Rows && p.limit != 0 && (!exact || p.limit < 0 || planned < p.limit) {
				if t == nil || t.weight+e.Weight > taskWeight || len(t.entries) == taskSpreads {
					t = &task{Reader: r, file: part.File, headers: part.Headers, quota: quota, leftOver: make(chan int64, 1)}
					r.waiting, quota = append(r.waiting, t), t.leftOver
				}
				t.entries, t.weight = append(t.entries, e), t.weight+e.Weight
				t.spreads = append(t.spreads, &spreadScan{firstRow: first, skipRows: int(skip)})
				planned += e.Rows - skip
			}
			first, skip = first+e.Rows, max(skip-e.Rows, 0)
		}
		if t == nil {
			r.stats.FilesSkipped++
		}
	}
}

// startTasks keeps the cores or the store busy. Only the task whose turn it is waits for memory.
func (r *Reader) startTasks() error {
	for len(r.waiting) > 0 {
		t, most := r.waiting[0], min(runtime.GOMAXPROCS(0)+1, maxTasks)
		if t.file.Slow() {
			most = max(most, slowTasks)
		}
		if len(r.running) >= most {
			break
		}
		var ok bool
		if t.release, ok = budget.From(r.ctx).TryAcquire(t.memory()); !ok {
			if len(r.running) > 0 {
				break
			}
			var err error
			if t.release, err = budget.From(r.ctx).Acquire(r.ctx, t.memory()); err != nil {
				return err
			}
		}
		t.batches = make(chan batch, taskBatches)
		r.waiting, r.running = r.waiting[1:], append(r.running, t)
		go t.run()
	}
	return nil
}

// Next moves to the next batch, and reports whether there is one.
func (r *Reader) Next() bool {
	r.dropCurrent()
	for r.err == nil && (r.plan.limit < 0 || r.stats.Rows < r.plan.limit) {
		if r.err = cmp.Or(r.ctx.Err(), r.startTasks()); r.err != nil || len(r.running) == 0 {
			break
		}
		t := r.running[0]
		if b, ok := <-t.batches; ok {
			r.current = b
			r.stats.Rows += b.NumRows()
			return true
		}
		t.release()
		r.running, r.err = r.running[1:], t.err
	}
	r.stop()
	return false
}

func (r *Reader) dropCurrent() {
	if r.current.RecordBatch != nil {
		r.current.Release()
	}
	r.current = batch{}
}

// stop ends the tasks, and gives back what they hold.
func (r *Reader) stop() {
	if len(r.running) > 0 {
		r.cancel()
	}
	for _, t := range r.running {
		for b := range t.batches {
			b.Release()
		}
		t.release()
	}
	r.waiting, r.running = nil, nil
}

// Schema returns the schema of every batch.
func (r *Reader) Schema() *arrow.Schema { return r.plan.Schema() }

// RecordBatch returns the current batch.
func (r *Reader) RecordBatch() arrow.RecordBatch { return r.current.RecordBatch }

// Record is RecordBatch, under the older name that array.RecordReader still asks for.
func (r *Reader) Record() arrow.RecordBatch { return r.RecordBatch() }

// Nulled returns, by column, how many values of the current batch are null because they did not convert.
func (r *Reader) Nulled() map[string]int64 { return r.current.nulled }

// Err returns what ended the scan early, if anything did.
func (r *Reader) Err() error { return r.err }

// Retain adds a holder of the reader.
func (r *Reader) Retain() { r.holders.Add(1) }

// Release takes a holder away. The last one stops the scan.
func (r *Reader) Release() {
	if r.holders.Add(-1) == 0 {
		r.dropCurrent()
		r.stop()
		r.cancel()
	}
}
