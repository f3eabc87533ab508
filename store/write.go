package store

import (
	"cmp"
	"context"

	"github.com/flightd/flightd/fault"
	"github.com/flightd/flightd/internal/limits"
	"github.com/flightd/flightd/spread"
)

// Mode is what a write does with the rows that the dataset already has.
type Mode string

// The modes. The empty one is Append.
const (
	Append  Mode = "append"
	Replace Mode = "replace"
)

// WriteOptions say how a write is applied.
type WriteOptions struct {
	Mode Mode `json:"mode,omitempty"`
	// ID makes the write safe to repeat: while its version is kept, another with the same ID stores nothing.
	ID string `json:"id,omitempty"`
	// AllowEmpty lets a write with no rows replace the dataset.
	AllowEmpty bool `json:"allow_empty,omitempty"`
}

// WriteResult is what a write stored; or for a duplicate, what the first one did.
type WriteResult struct {
	Rows      int64 `json:"rows"`
	Version   int64 `json:"version"`
	Duplicate bool  `json:"duplicate,omitempty"`
	Bytes     int64 `json:"-"` // stored by this write
}

// Write is rows on their way to one commit. It must end with Commit or Abort,
// and is not safe for concurrent use.
type Write struct {
	ctx     context.Context
	dataset *dataset
	name    string
	options WriteOptions

	held        []*spread.Sealed // while they are few enough to travel inside the commit
	output      *output          // once they are not
	files       []*file
	summary     spread.Summary
	rows, bytes int64
	err         error // why it can take no more
}

var errEnded = fault.Invalid.Errorf("the write has ended")

// Begin starts a write, which creates the dataset if need be. Once ctx has ended the write stores nothing.
func (s *Store) Begin(ctx context.Context, dataset string, o WriteOptions) (*Write, error) {
	if mode := cmp.Or(o.Mode, Append); mode != Append && mode != Replace {
		return nil, fault.Invalid.Errorf("unknown mode %.40q: use %q or %q", mode, Append, Replace)
	}
	if len(o.ID) > limits.WriteIDBytes {
		return nil, fault.Invalid.Errorf("the write's id has %d bytes: use at most %d", len(o.ID), limits.WriteIDBytes)
	}
	d, err := s.dataset(dataset)
	if err != nil {
		return nil, err
	}
	return &Write{ctx: ctx, dataset: d, name: dataset, options: o}, nil
}

// Append adds a spread's rows. The spread must not change afterwards.
func (w *Write) Append(s *spread.Sealed) error {
	if w.err = cmp.Or(w.err, w.ctx.Err()); w.err != nil {
		return w.err
	}
	w.summary.Merge(s.Summary)
	w.held, w.rows, w.bytes = append(w.held, s), w.rows+s.Entry.Rows, w.bytes+s.Entry.Size
	if w.bytes > int64(w.dataset.inlineBytes) {
		w.err = w.spill()
	}
	return w.err
}

func (w *Write) spill() error {
	if w.output == nil {
		head, err := w.dataset.refresh(w.ctx)
		if err != nil {
			return err
		}
		if err := head.admitName(w.name); err != nil { // better now than after a long load
			return err
		}
		w.output = w.dataset.newOutput(w.ctx, head)
		w.output.bounded = w.dataset.backend.Remote()
	}
	held := w.held
	w.held = nil
	return w.output.append(held...)
}

// Commit stores all the rows or none, and returns once they are durable.
func (w *Write) Commit() (WriteResult, error) {
	if w.err == nil && w.options.Mode == Replace && w.rows == 0 && !w.options.AllowEmpty {
		w.err = fault.Invalid.Errorf("replacing %q with no rows would empty it: if that is meant, set allow_empty (--allow-empty)", w.name)
	}
	if w.err == nil && w.output != nil {
		w.files, w.err = w.output.finish()
	}
	if err := cmp.Or(w.err, w.ctx.Err()); err != nil {
		w.Abort()
		return WriteResult{}, err
	}
	result, err := w.dataset.submit(w)
	if w.output != nil && result.Duplicate {
		w.output.discard()
	} else if w.output != nil {
		w.output.settle(err)
	}
	w.output, w.err = nil, errEnded
	return result, err
}

// Abort gives up the write. After Commit it does nothing.
func (w *Write) Abort() {
	if w.output != nil {
		w.output.discard()
	}
	w.output, w.held, w.err = nil, nil, errEnded
}
