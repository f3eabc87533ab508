package store

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"github.com/flightd/flightd/fault"
)

const (
	compactEvery = time.Second
	collectEvery = time.Hour
	collectFirst = time.Minute // so that a server that is often restarted still does it

	// burstRounds of compaction in a row are a burst, and the end of one earns a thorough compaction.
	burstRounds = 3
)

// Maintain compacts the datasets that this Store writes to. From time to time it runs
// [Store.GC], and compacts the others too. It logs what fails, and returns once ctx has ended.
func (s *Store) Maintain(ctx context.Context, retention time.Duration, log *slog.Logger) {
	period := min(max(retention/2, compactEvery), collectEvery)
	compact, collect := time.NewTicker(compactEvery), time.NewTimer(min(period, collectFirst))
	defer compact.Stop()
	defer collect.Stop()
	busy := map[*dataset]int{}
	for {
		select {
		case <-ctx.Done():
			return
		case <-compact.C:
			s.compactWritten(ctx, busy, log)
		case <-collect.C:
			if removed, err := s.GC(ctx, retention); err != nil && ctx.Err() == nil {
				log.Error("gc failed", "error", err)
			} else if removed.Files > 0 {
				log.Info("gc", "versions", removed.Versions, "files", removed.Files, "bytes", removed.Bytes)
			}
			all, _ := s.allDatasets(ctx) // gc has reported any failure
			for _, d := range all {
				s.written.Store(d, true)
			}
			collect.Reset(period)
		}
	}
}

// compactWritten is one round. For each dataset that is being written, busy counts the rounds that found work.
func (s *Store) compactWritten(ctx context.Context, busy map[*dataset]int, log *slog.Logger) {
	compact := func(d *dataset, thorough bool) (changed bool) {
		head, err := d.refresh(ctx)
		after := head
		if err == nil {
			after, err = d.compact(ctx, head, thorough)
		}
		if err != nil && ctx.Err() == nil && !errors.Is(err, fault.NotFound) { // not found: its files had been replaced
			log.Error("compaction failed", "dataset", d.foldedName(), "error", err)
		}
		return err == nil && after != head
	}
	for d, rounds := range busy {
		if _, written := s.written.Load(d); !written {
			if delete(busy, d); rounds >= burstRounds {
				compact(d, true)
			}
		}
	}
	for key := range s.written.Range {
		s.written.Delete(key)
		if d := key.(*dataset); compact(d, false) {
			busy[d]++
		}
	}
}
