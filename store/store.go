// Package store keeps datasets of spreads in a folder or an S3 bucket.
//
// A dataset is immutable data files and a log of numbered commits. A commit is
// created only if its number is still free, and that is all the coordination there
// is: any number of goroutines, processes and machines may share a store.
//
//	events.dataset/
//	    log/7.commit              what version 7 changed, and its rows if they are few
//	    data/NAME.spreads         the rows of larger writes
//	    head.checkpoint           a recent state, so that opening replays little
//	    checkpoints/128.checkpoint  earlier states, for reading old versions
//	    ledger/128.ledger         the history and write ids of 128 versions
//	    base/5.checkpoint         the state from which the log starts, after gc
//
// docs/storage.md gives the protocol and the bytes.
package store

import (
	"cmp"
	"context"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sync/semaphore"

	"github.com/flightd/flightd/fault"
	"github.com/flightd/flightd/ioplan"
	"github.com/flightd/flightd/spread"
	"github.com/flightd/flightd/store/internal/backend"
)

const (
	remoteCacheBytes = 128 << 20
	headerCacheBytes = 32 << 20
	unsentBytes      = 256 << 20
	openDatasets     = 4096
	parallelCalls    = 16 // to the back end, for one job
)

// Options tune a store. The zero value suits most uses.
type Options struct {
	// IO tunes the reading of data files. On S3 its Cache defaults to 128 MiB.
	IO ioplan.Options
}

// Store is a set of datasets. It is safe for concurrent use.
type Store struct {
	options  Options
	backend  backend.Backend
	device   *ioplan.Device
	headers  *spread.HeaderCache
	datasets memo[string, *dataset] // by folder
	written  sync.Map               // the datasets that Maintain has yet to compact
	unsent   *semaphore.Weighted    // the bytes of data files that writes hold in memory for S3
	tuning
}

// tuning is what tests change, to reach with a few rows what otherwise takes many.
type tuning struct {
	now         func() time.Time
	inlineBytes int   // a write up to this size travels inside its commit
	fileBytes   int64 // a data file ends once it has this size
	interval    int64 // the fewest commits between checkpoints
}

// Open returns the store at a folder or at s3://bucket/prefix. Nothing is created before the first write.
func Open(ctx context.Context, location string, o Options) (*Store, error) {
	if rest, ok := strings.CutPrefix(location, "s3://"); ok {
		name, prefix, _ := strings.Cut(rest, "/")
		if name == "" {
			return nil, fault.Invalid.Errorf("the store %q names no bucket: write s3://bucket/prefix", location)
		}
		bucket, err := backend.NewBucket(ctx, name, strings.Trim(prefix, "/"))
		if err != nil {
			return nil, err
		}
		o.IO.Remote, o.IO.Cache = true, cmp.Or(o.IO.Cache, remoteCacheBytes)
		return open(bucket, o)
	}
	if location == "" || strings.Contains(location, "://") {
		return nil, fault.Invalid.Errorf("the store %q is neither a folder nor s3://bucket/prefix", location)
	}
	root, err := filepath.Abs(location)
	if err != nil {
		return nil, fault.Invalid.Errorf("finding the store %q: %w", location, err)
	}
	return open(backend.NewFolder(backend.OS, root), o)
}

func open(b backend.Backend, o Options) (*Store, error) {
	device, err := ioplan.NewDevice(o.IO)
	if err != nil {
		return nil, err
	}
	return &Store{
		options: o, backend: b, device: device, headers: spread.NewHeaderCache(headerCacheBytes), unsent: semaphore.NewWeighted(unsentBytes),
		tuning: tuning{now: time.Now, inlineBytes: 32 << 10, fileBytes: 32 << 20, interval: 128},
	}, nil
}

// Close closes the files that the store keeps open. Call it once all reads and writes have ended.
func (s *Store) Close() error {
	s.backend.Close()
	return nil
}

// each calls do with 0 to n-1, up to limit at a time, and returns the first error.
func each(ctx context.Context, n, limit int, do func(ctx context.Context, i int) error) error {
	if n == 1 {
		return do(ctx, 0)
	}
	group, groupCtx := errgroup.WithContext(ctx)
	group.SetLimit(limit)
	for i := 0; i < n && groupCtx.Err() == nil; i++ {
		group.Go(func() error { return do(groupCtx, i) })
	}
	return cmp.Or(group.Wait(), ctx.Err())
}
