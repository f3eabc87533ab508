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

// Maintain compacts the datasets that this Store writes to, and runs [Store.GC]
// from time to time. It logs what fails, and returns once ctx has ended.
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
			collect.Reset(period)
		}
	}
}

// compactWritten is one round. For each dataset that is being written, busy counts the rounds that found work.
func (s *Store) compactWritten(ctx context.Context, busy map[*dataset]int, log *slog.Logger) {
	written := map[*dataset]bool{}
	for key := range s.written.Range {
		s.written.Delete(key)
		d := key.(*dataset)
		written[d] = true
		busy[d] += 0
	}
	for d, rounds := range busy {
		if !written[d] {
			delete(busy, d)
			if rounds < burstRounds {
				continue
			}
		}
		head, err := d.refresh(ctx)
		var after *snapshot
		if err == nil {
			after, err = d.compact(ctx, head, !written[d])
		}
		switch {
		case err == nil && after != head && written[d]:
			busy[d]++
		case err != nil && ctx.Err() == nil && !errors.Is(err, fault.NotFound): // not found: its files had been replaced
			log.Error("compaction failed", "dataset", d.foldedName(), "error", err)
		}
	}
}
