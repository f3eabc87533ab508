// Package ingest turns JSON, delimited text, Arrow and Parquet into spreads.
//
// The caller's goroutine only reads and cuts: text into blocks that end where a row does,
// and Arrow batches into runs of rows. Each cut is a job, which a worker takes apart into
// columns and seals. Spreads reach the [Sink] in row order. Few jobs are under way at once,
// and their memory is reused, so a load of any size needs the same memory.
//
//	file -> unpack -> decode -> cut -+-> columns -> seal -+-> Sink
//	                                 +-> columns -> seal -+
package ingest

import (
	"context"
	"fmt"
	"io"
	"os"
	"slices"
	"sync/atomic"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/flightd/flightd/spread"
)

// Sink takes a load's spreads, in row order and one at a time.
type Sink interface {
	Append(*spread.Sealed) error
}

// Report tells what a load did.
type Report struct {
	Rows    int64
	BadRows int64
	Files   int
	Bytes   int64    // read from files
	Notes   []string // what the user should know
}

// Progress tells how far a load is.
type Progress struct {
	Bytes, Total int64 // of the files as they are stored; Total is zero if unknown
	Rows         int64
}

// maxNotes keeps a folder of like files from filling the screen.
const maxNotes = 20

// Loader reads the inputs of one commit. Its methods, Progress and Stop aside, are for one
// goroutine. After an error it takes nothing more, and the caller should abort the commit.
type Loader struct {
	settings settings
	pipeline *pipeline
	weight   int // of a full spread
	report   Report

	// At most one of these is being filled.
	block   *block
	batches *batches

	bytes, total atomic.Int64
	textBytes    int64 // what bytes came to once unpacked
	endInSight   bool  // no more than total is expected
}

// NewLoader starts a load into sink. It draws on the memory budget of ctx, and must be closed.
func NewLoader(ctx context.Context, sink Sink, o Options) (*Loader, error) {
	s, err := o.check()
	if err != nil {
		return nil, err
	}
	return &Loader{settings: s, pipeline: newPipeline(ctx, sink, o.BadRows), weight: spread.FullWeight}, nil
}

// Paths loads files and folders, opening one file at a time. The path - is standard input.
func (l *Loader) Paths(paths ...string) error {
	files, notes, err := Find(paths, l.settings.Options)
	if err != nil {
		return l.check(err)
	}
	l.report.Notes = append(l.report.Notes, notes...)
	for _, file := range files {
		l.total.Add(file.Size)
	}
	l.endInSight = true
	for _, file := range files {
		if err := l.check(l.open(file)); err != nil {
			return err
		}
	}
	return nil
}

func (l *Loader) open(file File) error {
	l.report.Files++
	if file.Path == "-" {
		return l.readFile(file, os.Stdin)
	}
	f, err := os.Open(file.Path)
	if err != nil {
		return openError(err)
	}
	defer f.Close()
	return l.readFile(file, f)
}

// Read loads a file of any format from r.
func (l *Loader) Read(file File, r io.Reader) error {
	l.report.Files++
	l.total.Add(file.Size)
	l.endInSight = l.report.Files == 1 // after two files, expect a third
	return l.check(l.readFile(file, r))
}

// Schema announces Arrow batches, so that the load carries their schema even if none follows.
func (l *Loader) Schema(s *arrow.Schema) error { return l.check(l.startBatches(s)) }

// Batch loads the rows of b, which it retains until they are sealed. Its buffers must be valid.
func (l *Loader) Batch(b arrow.RecordBatch) error {
	return l.check(l.addBatch(b.Schema(), b.Columns(), b.NumRows()))
}

// Finish waits until the sink has every spread.
func (l *Loader) Finish() (Report, error) {
	if err := l.check(l.flush()); err != nil {
		return Report{}, err
	}
	if err := l.pipeline.wait(); err != nil {
		return Report{}, err
	}
	l.report.Rows, l.report.BadRows, l.report.Bytes = l.pipeline.rows.Load(), l.pipeline.badRows, l.bytes.Load()
	l.report.Notes = append(l.report.Notes, l.pipeline.findings.notes(l.report.Rows)...)
	return l.report, nil
}

// Stop ends the work: once it returns, the sink is not called again. Unlike Close, it may
// be called while another goroutine is in Paths or Read, waiting for input.
func (l *Loader) Stop() { l.pipeline.stop() }

// Close stops the work and frees its memory.
func (l *Loader) Close() {
	l.Stop()
	if l.block != nil {
		l.block.release()
	}
	if l.batches != nil {
		l.batches.release()
	}
	l.block, l.batches = nil, nil
}

// Progress may be called from any goroutine.
func (l *Loader) Progress() Progress {
	p := Progress{Bytes: l.bytes.Load(), Total: l.total.Load(), Rows: l.pipeline.rows.Load()}
	if p.Bytes > p.Total {
		p.Total = 0
	}
	return p
}

// flush starts the job that is being filled.
func (l *Loader) flush() error {
	b, arrows := l.block, l.batches
	l.block, l.batches = nil, nil
	switch {
	case arrows != nil:
		return l.submitBatches(arrows)
	case b != nil && len(b.pieces) > 0:
		return l.pipeline.submit(b)
	case b != nil:
		b.release()
	}
	return nil
}

// check ends the load if err is set, and returns the load's error. That is the first in
// the order of the input: rows that were read before err may hold its real cause.
func (l *Loader) check(err error) error {
	if err != nil {
		if l.block != nil {
			_ = l.flush() // the pipeline keeps any error
		}
		_ = l.pipeline.wait()
		l.pipeline.fail(err)
	}
	return l.pipeline.err()
}

func (l *Loader) note(in *input, format string, args ...any) {
	note := in.name() + ": " + fmt.Sprintf(format, args...)
	if len(l.report.Notes) >= maxNotes {
		note = "further notes on files are left out"
	}
	if !slices.Contains(l.report.Notes, note) {
		l.report.Notes = append(l.report.Notes, note)
	}
}

// count spells an amount of something.
func count(n int64, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprint(n, " ", noun)
}
