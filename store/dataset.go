package store

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"sync"
	"sync/atomic"

	"github.com/flightd/flightd/fault"
	"github.com/flightd/flightd/store/internal/backend"
)

const (
	pinnedVersions = 16  // old versions kept in memory, for their tickets
	listedCommits  = 256 // by a look at the end of a remote log
)

// dataset is one log, and what this process remembers of it. Nothing rests on that
// memory being fresh, or on there being only one.
type dataset struct {
	*Store
	folder string

	view    atomic.Pointer[view] // nil until the log is first read
	advance sync.Mutex           // held to give the view's snapshot its successor
	pinned  memo[int64, *snapshot]

	turn     sync.Mutex // held to commit; goroutines need not race as processes do
	receipts receipts   // guarded by turn
	group    group
}

// view is the newest version known.
type view struct {
	*snapshot
	tag string // of its commit's file, if known: it shows when a store was emptied and filled again
}

// refresh returns the newest version. It reflects every commit that ended before the call.
func (d *dataset) refresh(ctx context.Context) (*snapshot, error) {
	for {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		old := d.view.Load()
		from, end, err := d.locate(ctx, old)
		if err != nil {
			return nil, err
		}
		next, err := d.catchUp(ctx, from, end)
		if errors.Is(err, errOvertaken) {
			continue
		} else if err != nil {
			return nil, err
		}
		if old == nil || next != old.snapshot || end.tag != old.tag {
			d.advance.Lock()
			d.view.CompareAndSwap(old, &view{next, end.tag})
			d.advance.Unlock()
		}
		return next, nil
	}
}

// logEnd is the newest commit.
type logEnd struct {
	version int64
	tag     string
	follows bool // the commit from which the search began is there, and is the same file
}

// locate finds the newest commit, and a version from which it can be reached. That is nil if none is at hand.
func (d *dataset) locate(ctx context.Context, known *view) (from *snapshot, end logEnd, err error) {
	if known != nil && known.version > 0 {
		if end, err = d.findEnd(ctx, known.version, known.tag); err != nil || end.follows {
			return known.snapshot, end, err
		}
		d.pinned.forget() // this may be another log by now
	}
	var listed []backend.Object
	if d.backend.Remote() { // a short log then takes one round trip
		err = each(ctx, 2, 2, func(ctx context.Context, i int) (err error) {
			if i == 0 {
				from, err = d.readHead(ctx)
			} else {
				listed, err = d.backend.List(ctx, d.path(commits.folder), "", listedCommits)
			}
			return err
		})
		if err != nil {
			return nil, end, err
		}
		if end = endOf(listed, from.version, ""); len(listed) < listedCommits && end.follows {
			return from, end, nil
		}
	} else if from, err = d.readHead(ctx); err != nil {
		return nil, end, err
	}
	if end, err = d.findEnd(ctx, from.version, ""); err != nil || end.follows {
		return from, end, err
	}
	base, err := d.base(ctx)
	if err == nil {
		end, err = d.findEnd(ctx, base, "")
	}
	end.version = max(end.version, base, from.version)
	return nil, end, err
}

// readHead returns the head checkpoint, or nothing: the log has all that it does.
func (d *dataset) readHead(ctx context.Context) (*snapshot, error) {
	s, err := d.readCheckpoint(ctx, d.path(headName))
	if errors.Is(err, fault.Corrupt) {
		return nothing(), nil
	}
	return s, err
}

// findEnd looks for the newest commit from a known one on, and then checks that gc has not passed the known one.
func (d *dataset) findEnd(ctx context.Context, known int64, tag string) (end logEnd, err error) {
	if d.backend.Remote() {
		listed, err := d.backend.List(ctx, d.path(commits.folder), commits.name(max(known-1, 0)), 0)
		end = endOf(listed, known, tag)
		if err != nil || end.version == known { // gc never removes the newest commit, so a listing shows it
			return end, err
		}
	} else if end, err = d.probe(ctx, known, tag); err != nil {
		return end, err
	}
	base, err := d.base(ctx)
	end.follows = end.follows && base <= known
	return end, err
}

func endOf(listed []backend.Object, known int64, tag string) (end logEnd) {
	end.follows = known == 0 && len(listed) == 0
	for _, o := range listed {
		if v := commits.version(o.Name); v > 0 {
			end.version, end.tag = v, o.Tag
			end.follows = end.follows || v == max(known, 1) && cmp.Or(tag, o.Tag) == o.Tag
		}
	}
	return end
}

// probe asks for commits by number, as a folder can only be listed whole.
// It looks past one that is absent, so that a lost file is not taken for the end.
func (d *dataset) probe(ctx context.Context, known int64, tag string) (end logEnd, err error) {
	end = logEnd{version: known, follows: known == 0}
	for v := max(known, 1); v <= end.version+2; v++ {
		o, err := d.backend.Stat(ctx, d.key(commits, v))
		if errors.Is(err, fs.ErrNotExist) {
			continue
		} else if err != nil {
			return end, err
		}
		end.version, end.tag = v, o.Tag
		end.follows = end.follows || v == known && cmp.Or(tag, o.Tag) == o.Tag
	}
	return end, nil
}

// catchUp returns the version at the end of the log.
func (d *dataset) catchUp(ctx context.Context, from *snapshot, end logEnd) (*snapshot, error) {
	if from != nil && end.version-from.version > 2*d.interval {
		from = nil // a checkpoint is nearer
	}
	switch {
	case from == nil:
		return d.load(ctx, end.version)
	case from.version == end.version:
		return from, nil
	}
	next, err := d.replay(ctx, from, end.version)
	if err = d.confirm(ctx, from.version+1, err); errors.Is(err, errOvertaken) {
		return d.load(ctx, end.version)
	}
	return next, err
}

// at returns a version of the named dataset, given the newest one.
func (d *dataset) at(ctx context.Context, head *snapshot, name string, version int64) (s *snapshot, err error) {
	if s = head; version < max(head.floor, 1) || version > head.version {
		err = errOvertaken
	} else if version < head.version {
		s, err = d.pinned.get(version, pinnedVersions, func() (*snapshot, error) { return d.load(ctx, version) })
	}
	if err != nil && !errors.Is(err, errOvertaken) || err == nil && s.holds(name) {
		return s, err
	}
	if head.name != name {
		return nil, d.missing(ctx, name, head)
	}
	return nil, noVersion(name, version)
}

func noVersion(name string, version int64) error {
	return fault.NotFound.Errorf("the dataset %q has no version %d, or it has expired: `flightd history %s` lists those it has", name, version, name)
}
