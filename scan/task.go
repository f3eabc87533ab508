package scan

import (
	"fmt"
	"runtime/debug"
	"slices"

	"github.com/flightd/flightd/internal/arena"
	"github.com/flightd/flightd/ioplan"
	"github.com/flightd/flightd/spread"
	"github.com/flightd/flightd/spread/column"
)

// eagerWeight is how much output is fetched from a slow store before it is known
// that a row will match, since that costs less than another round trip.
const eagerWeight = 2 << 20

// task scans some neighbouring spreads of one file, on a goroutine of its own.
type task struct {
	*Reader
	file    *ioplan.File
	headers *spread.HeaderCache
	entries []spread.Entry
	spreads []*spreadScan
	weight  int64

	// What is left of the limit passes from task to task, so that none decodes a row past it.
	quota    <-chan int64
	leftOver chan int64

	batches chan batch
	err     error // valid once batches is closed
	release func()
}

// memory estimates the most that the task holds: its decoded spreads, and its batches.
func (t *task) memory() int64 { return t.weight + min(2*t.weight, taskBatches*idealBatchBytes) }

func (t *task) run() {
	defer close(t.batches)
	defer func() {
		if cause := recover(); cause != nil { // a fault in one scan must not end a server
			t.err = fmt.Errorf("scanning %s: %v\n%s", t.file.Name(), cause, debug.Stack())
		}
		for _, s := range t.spreads {
			t.finish(s)
		}
	}()
	for _, step := range []func() error{t.open, t.skip, t.match, t.applyLimit, t.emit} {
		if t.err = step(); t.err != nil {
			return
		}
	}
}

func (t *task) open() error {
	readers, err := spread.Open(t.ctx, t.file, t.entries, t.headers, &t.counters.io)
	for i, r := range readers {
		s := t.spreads[i]
		s.plan, s.Reader, s.decoded, s.spans = t.plan, r, arena.NewLoan(nil), column.Extend(nil, s.skipRows, r.Root.Len)
	}
	return err
}

// finish counts a spread's pages, and gives back its memory.
func (t *task) finish(s *spreadScan) {
	if s.Reader != nil {
		t.counters.pagesRead.Add(int64(s.PagesRead))
		t.counters.pagesSkipped.Add(int64(s.PagesSkipped))
		s.HandOver(&s.decoded.Arena)
		s.decoded.Release()
		s.Reader = nil
	}
}

// live drops the spreads that have no rows left, and returns the readers of the others.
func (t *task) live() []*spread.Reader {
	var readers []*spread.Reader
	t.spreads = slices.DeleteFunc(t.spreads, func(s *spreadScan) bool {
		if len(s.spans) == 0 {
			t.finish(s)
			return true
		}
		readers = append(readers, s.Reader)
		return false
	})
	return readers
}

// skip rules out what it can by statistics, and then by membership filters, which cost a read.
func (t *task) skip() error {
	narrow := func() {
		for _, s := range t.spreads {
			s.spans = t.plan.candidates(s.Reader, s.skipRows)
		}
	}
	if t.plan.where == nil {
		return nil
	}
	narrow()
	fetched, err := spread.FetchFilters(t.ctx, t.live(), t.plan.filtered, &t.counters.io)
	if fetched && err == nil {
		narrow()
	}
	return err
}

// match narrows each spread to the rows that pass. With unnest, that has to wait until there are rows.
func (t *task) match() error {
	p, readers := t.plan, t.live()
	t.counters.spreadsRead.Add(int64(len(readers)))
	if p.where == nil || len(p.unnest) > 0 {
		return nil
	}
	wanted := p.tested
	if t.file.Slow() && len(readers) > 0 && len(readers)*p.needed.Weight(readers[0].Header) <= eagerWeight {
		wanted = wanted.Union(p.needed)
	}
	if err := spread.Fetch(t.ctx, readers, wanted, &t.counters.io); err != nil {
		return err
	}
	for _, s := range t.spreads {
		if err := s.match(t.ctx); err != nil {
			return err
		}
	}
	return nil
}

// awaitQuota returns how many more rows the scan may give, or a negative number if there is no limit.
func (t *task) awaitQuota() (int64, error) {
	if t.plan.limit < 0 {
		return -1, nil
	}
	select {
	case quota := <-t.quota:
		return quota, nil
	case <-t.ctx.Done():
		return 0, t.ctx.Err()
	}
}

func (t *task) applyLimit() error {
	if len(t.plan.unnest) > 0 {
		return nil
	}
	quota, err := t.awaitQuota()
	for _, s := range t.spreads {
		for i := 0; quota >= 0 && i < len(s.spans); i++ {
			if quota == 0 {
				s.spans = s.spans[:i]
				break
			}
			span := &s.spans[i]
			span.Hi = span.Lo + int(min(int64(span.Hi-span.Lo), quota))
			quota -= int64(span.Hi - span.Lo)
		}
	}
	t.leftOver <- quota
	return err
}

// emit builds and hands over the batches of the rows that are left.
func (t *task) emit() (err error) {
	needed, quota := t.plan.needed, int64(-1)
	if len(t.plan.unnest) > 0 {
		if quota, err = t.awaitQuota(); err != nil || quota == 0 {
			t.leftOver <- 0
			return err
		}
		needed = needed.Union(t.plan.tested)
		defer func() { t.leftOver <- quota }()
	}
	if err := spread.Fetch(t.ctx, t.live(), needed, &t.counters.io); err != nil {
		return err
	}
	for _, s := range t.spreads {
		err := s.eachRun(t.ctx, needed, &quota, func(f *frame, r rows) error { return t.send(s, f, r) })
		if t.finish(s); err != nil || quota == 0 {
			return err
		}
	}
	return nil
}
