package store

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/flightd/flightd/fault"
	"github.com/flightd/flightd/store/internal/backend"
)

const commitAttempts = 1000

// draft is a commit in the making. It starts as one that changes nothing.
type draft struct {
	record
	head   *snapshot // the version that it follows
	inline []byte    // a file of spreads to carry
}

// errNothingToDo is how a change declines to commit.
var errNothingToDo = errors.New("nothing to commit")

// commit makes a version, and returns it once it is durable. It calls change again
// for each race that it loses. If change declines, it returns the version that change saw.
//
// Unless the error is [backend.ErrUncertain], a failed commit stored nothing.
func (d *dataset) commit(ctx context.Context, change func(*draft) error) (*snapshot, error) {
	var compacted bool
	s, made, err := d.takeTurn(ctx, func(c *draft) error {
		err := change(c)
		compacted = c.op == opCompact
		return err
	})
	if made {
		d.memorize(context.WithoutCancel(ctx), s, compacted)
	}
	return s, err
}

func (d *dataset) takeTurn(ctx context.Context, change func(*draft) error) (_ *snapshot, made bool, _ error) {
	d.turn.Lock()
	defer d.turn.Unlock()
	for attempt := 1; attempt <= commitAttempts; attempt++ {
		head, err := d.refresh(ctx)
		if err != nil {
			return nil, false, err
		}
		c := &draft{head: head, record: record{entry: entry{state: head.state}, parent: head.token}}
		c.version, c.token, c.time = head.version+1, rand.Uint64(), max(head.time, d.now().UnixNano())
		if err := change(c); errors.Is(err, errNothingToDo) {
			// The answer rests on head, whose writer may have died before syncing it.
			return head, false, d.syncLog(ctx, head)
		} else if err != nil {
			return nil, false, err
		} else if err := ctx.Err(); err != nil {
			return nil, false, err
		}
		// From here on, stopping would leave the outcome unknown.
		if s, err := d.publish(context.WithoutCancel(ctx), c); !errors.Is(err, fs.ErrExist) {
			return s, err == nil, err
		}
		time.Sleep(backend.Backoff(200*time.Microsecond, attempt))
	}
	return nil, false, fault.Unavailable.Errorf("other writers to %s came first %d times: try again", d.foldedName(), commitAttempts)
}

func (d *dataset) syncLog(ctx context.Context, head *snapshot) error {
	if head.version == 0 {
		return nil
	}
	return d.backend.Sync(ctx, d.path(commits.folder))
}

// publish tries to create the commit, and gives [fs.ErrExist] if another has its number.
func (d *dataset) publish(ctx context.Context, c *draft) (*snapshot, error) {
	c.rows += c.added - c.removed
	// Spacing checkpoints by the number of files keeps their total size linear.
	if c.version-c.checkpoint >= max(d.interval, int64(len(c.head.files)/4)) {
		c.checkpoint = c.version
	}
	tag, err := d.backend.PutIfAbsent(ctx, d.key(commits, c.version), appendFrame(slices.Clip(c.inline), c.encode()))
	if err == nil || errors.Is(err, fs.ErrExist) && d.backend.Remote() { // where a lost reply can hide a win
		switch confirmErr := d.confirm(ctx, c.version, nil); {
		case errors.Is(confirmErr, errOvertaken):
			err = fault.Unavailable.Errorf("%w: it took so long that gc has passed it", backend.ErrUncertain)
		case confirmErr != nil:
			err = fmt.Errorf("%w: %w", backend.ErrUncertain, confirmErr)
		}
	}
	if errors.Is(err, backend.ErrUncertain) {
		return nil, fmt.Errorf("%w (see `flightd history %s`; a write with an id is safe to repeat)", err, c.name)
	} else if err != nil {
		return nil, err
	}
	d.receipts.add(&c.record)

	d.advance.Lock()
	defer d.advance.Unlock()
	if known := d.view.Load(); known == nil || known.snapshot != c.head {
		return c.head.fork().apply(&c.record) // a reader was quicker
	}
	s, err := c.head.apply(&c.record)
	if err == nil {
		d.view.Store(&view{s, tag})
	}
	return s, err
}

// memorize writes the checkpoints and the ledger that are due with a version.
// They only save time, so the commit stands if they fail.
func (d *dataset) memorize(ctx context.Context, s *snapshot, compacted bool) {
	switch last := s.files[max(len(s.files)-1, 0):]; {
	case s.checkpoint == s.version:
		_ = d.writeCheckpoint(ctx, s, d.path(headName), d.key(checkpoints, s.version))
	case compacted && s.version > d.interval/8, // spares opening what was merged; the head alone, as this may come every second
		d.backend.Remote() && len(last) > 0 && !last[0].id.inline: // saves cold readers round trips, at a small share of the data's cost
		_ = d.writeCheckpoint(ctx, s, d.path(headName))
	}
	if s.version%ledgerSpan == 0 {
		_ = d.writeLedger(ctx, s.version)
	}
}

// admitName checks that the log is free for a dataset of this name.
func (s *state) admitName(name string) error {
	if s.exists && s.name != name {
		return fault.Conflict.Errorf("a dataset exists whose name differs from %q only in case: use that one, or another name", name)
	}
	return nil
}

// admitFiles checks that gc has not given up on files that were written for this commit.
func (s *state) admitFiles(files []*file) error {
	for _, f := range files {
		if !f.id.inline && f.id.stamp < s.fence {
			return fault.Conflict.Errorf("the write took longer than gc keeps unfinished files, and stored nothing: repeat it")
		}
	}
	return nil
}

// replaceAll makes files the dataset's only ones.
func (c *draft) replaceAll(op operation, files []*file, summary []byte) {
	if c.head.name != "" {
		c.barrier = c.version
	}
	c.op, c.summary, c.edits = op, summary, []edit{{drop: len(c.head.files), files: files}}
	c.added, c.removed = sizeOf(files).rows, c.head.rows
}
