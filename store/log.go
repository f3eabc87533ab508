package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"github.com/flightd/flightd/fault"
)

// replayBatch bounds how many commits are held in memory on the way to a version.
const replayBatch = 256

var errMissing = errors.New("it is missing")

// damage is an error about one stored file.
type damage struct {
	file  string
	cause error
}

func (e *damage) Error() string { return fmt.Sprintf("%s is damaged: %v", e.file, e.cause) }
func (e *damage) Unwrap() error { return e.cause }

func (d *dataset) damaged(key string, cause error) error {
	if errors.Is(cause, fault.Unsupported) {
		return fault.Unsupported.Errorf("%s cannot be read: %w", d.backend.Name(key), cause)
	}
	return fault.Corrupt.Errorf("%w; restore it from a backup (`flightd verify` lists all damage)", &damage{d.backend.Name(key), cause})
}

// readFramed reads and decodes a file of the log.
func readFramed[T any](ctx context.Context, d *dataset, key string, decode func([]byte) (T, error)) (value T, err error) {
	data, err := d.backend.Read(ctx, key)
	if errors.Is(err, fs.ErrNotExist) {
		return value, d.damaged(key, errMissing)
	} else if err != nil {
		return value, err
	}
	if data, err = openFrame(data); err == nil {
		value, err = decode(data)
	}
	if err != nil {
		return value, d.damaged(key, err)
	}
	return value, nil
}

// readCommits returns the commits after one version, up to another.
func (d *dataset) readCommits(ctx context.Context, after, upTo int64) ([]*record, error) {
	records := make([]*record, upTo-after)
	return records, each(ctx, len(records), parallelCalls, func(ctx context.Context, i int) (err error) {
		version := after + 1 + int64(i)
		key := d.key(commits, version)
		records[i], err = readFramed(ctx, d, key, decodeRecord)
		if err == nil && (records[i].version != version || records[i].op == opCheckpoint) {
			err = d.damaged(key, errBrokenChain)
		}
		return err
	})
}

func (d *dataset) readCheckpoint(ctx context.Context, key string) (*snapshot, error) {
	return readFramed(ctx, d, key, func(body []byte) (*snapshot, error) {
		r, err := decodeRecord(body)
		if err != nil {
			return nil, err
		}
		return nothing().apply(r)
	})
}

func (d *dataset) writeCheckpoint(ctx context.Context, s *snapshot, keys ...string) error {
	r, err := s.asCheckpoint()
	if err != nil {
		return err
	}
	data := appendFrame(nil, r.encode())
	return each(ctx, len(keys), len(keys), func(ctx context.Context, i int) error { return d.backend.Put(ctx, keys[i], data) })
}

// replay applies to s the commits up to a version.
func (d *dataset) replay(ctx context.Context, s *snapshot, upTo int64) (*snapshot, error) {
	for s = s.fork(); s.version < upTo; {
		records, err := d.readCommits(ctx, s.version, min(upTo, s.version+replayBatch))
		if err != nil {
			return nil, err
		}
		for _, r := range records {
			if s, err = s.apply(r); err != nil {
				return nil, d.damaged(d.key(commits, r.version), err)
			}
		}
	}
	return s, nil
}

// base returns the version from which the log is whole, or 0 if gc has never cut it.
//
// Below the base, commits are removed, and a stalled writer can create one of their
// numbers again. So what is learnt from commit files, even that one is absent,
// counts only if the base, read afterwards, has not passed them.
func (d *dataset) base(ctx context.Context) (int64, error) {
	versions, err := d.versions(ctx, bases)
	return slices.Max(append(versions, 0)), err
}

// errOvertaken means that gc cut the log while it was being read.
var errOvertaken = errors.New("the log was cut")

// confirm returns errOvertaken if the base has passed first, and otherwise err.
func (d *dataset) confirm(ctx context.Context, first int64, err error) error {
	base, baseErr := d.base(ctx)
	if base > first {
		return errOvertaken
	}
	return cmp.Or(baseErr, err)
}

// load builds a version from the nearest checkpoint that can be read.
// It gives errOvertaken if the version is below the base.
func (d *dataset) load(ctx context.Context, version int64) (*snapshot, error) {
	for {
		base, err := d.base(ctx)
		if err != nil || base > version {
			return nil, cmp.Or(err, errOvertaken)
		}
		s, err := d.nearestCheckpoint(ctx, base, version)
		if err == nil {
			s, err = d.replay(ctx, s, version)
		}
		if err = d.confirm(ctx, base, err); !errors.Is(err, errOvertaken) {
			return s, err
		}
	}
}

func (d *dataset) nearestCheckpoint(ctx context.Context, base, version int64) (*snapshot, error) {
	versions, err := d.versions(ctx, checkpoints)
	if err != nil {
		return nil, err
	}
	for _, v := range slices.Backward(versions) {
		if base <= v && v <= version {
			if s, err := d.readCheckpoint(ctx, d.key(checkpoints, v)); !errors.Is(err, fault.Corrupt) {
				return s, err
			}
		}
	}
	if base == 0 {
		return nothing(), nil
	}
	return d.readCheckpoint(ctx, d.key(bases, base))
}
