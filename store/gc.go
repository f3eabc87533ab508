package store

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/flightd/flightd/fault"
	"github.com/flightd/flightd/store/internal/backend"
)

// DefaultRetention is how long a version is usually kept after it stops being current.
const DefaultRetention = 24 * time.Hour

// Collection is what gc removed.
type Collection struct {
	Versions int64 `json:"versions"`
	Files    int64 `json:"files"`
	Bytes    int64 `json:"bytes"`
}

// GC ends the versions that stopped being current more than retention ago, and removes
// the files that no other version needs. Unfinished writes that are as old will fail.
// A damaged dataset is left alone, and does not stop the rest.
func (s *Store) GC(ctx context.Context, retention time.Duration) (total Collection, err error) {
	if retention < 0 {
		return total, fault.Invalid.Errorf("the retention is %v: give 0 or more", retention)
	}
	all, err := s.allDatasets(ctx)
	cutoff := s.now().Add(-retention)
	for _, d := range all {
		failure := d.collect(ctx, cutoff, &total)
		if errors.Is(failure, fault.Exhausted) && d.shedCheckpoints(ctx) == nil {
			failure = d.collect(ctx, cutoff, &total)
		}
		if !errors.Is(failure, errOvertaken) { // which means that another gc is doing the work
			err = errors.Join(err, failure)
		}
		if ctx.Err() != nil {
			return total, ctx.Err()
		}
	}
	return total, err
}

// shedCheckpoints makes room on a full disk, where gc must write before it may remove
// anything else. Without them, old versions only take longer to open.
func (d *dataset) shedCheckpoints(ctx context.Context) error {
	versions, err := d.versions(ctx, checkpoints)
	for _, v := range versions {
		err = errors.Join(err, d.backend.Delete(ctx, d.key(checkpoints, v)))
	}
	return err
}

// collect first commits what it means to remove: the floor and the fence. That orders it
// against every restore and every slow write, which then fail instead of using a removed file.
func (d *dataset) collect(ctx context.Context, cutoff time.Time, total *Collection) error {
	data, err := d.backend.List(ctx, d.path(dataFolder), "", 0)
	if err != nil {
		return err
	}
	head, entries, err := d.retained(ctx)
	if err != nil {
		return err
	}
	floor, fence := expiry(entries, cutoff.UnixNano()), head.fence
	live, err := d.liveFiles(ctx, max(floor, head.floor), entries)
	if err != nil {
		return err
	}
	for _, o := range data {
		if id, ok := parseDataName(o.Name); ok && !live[id] && id.stamp <= cutoff.UnixNano() {
			fence = max(fence, id.stamp+1)
		}
	}
	if floor > head.floor || fence > head.fence {
		before := max(head.floor, 1)
		_, err = d.commit(ctx, func(c *draft) error {
			c.op, c.floor, c.fence = opCollect, max(c.floor, floor), max(c.fence, fence)
			return nil
		})
		if err != nil {
			return err
		}
		if head, entries, err = d.retained(ctx); err != nil {
			return err
		}
		if live, err = d.liveFiles(ctx, head.floor, entries); err != nil {
			return err
		}
		total.Versions += max(floor-before, 0)
	}
	return d.sweep(ctx, cutoff, total, head, live, data)
}

// expiry returns the oldest version that was still current after cutoff; or 0 if no
// more has expired than gc's own commits made old, lest it keep itself busy for ever.
func expiry(entries []entry, cutoff int64) (floor int64) {
	worthwhile := false
	for _, e := range entries[min(1, len(entries)):] {
		if e.time > cutoff {
			break
		}
		if worthwhile = worthwhile || e.op != opCollect; worthwhile {
			floor = e.version
		}
	}
	return floor
}

// liveFiles returns the files of every version from floor on.
func (d *dataset) liveFiles(ctx context.Context, floor int64, entries []entry) (map[fileID]bool, error) {
	oldest, err := d.load(ctx, floor)
	if err != nil {
		return nil, err
	}
	live := map[fileID]bool{}
	for _, f := range oldest.files {
		live[f.id] = true
	}
	for _, e := range entries {
		for _, id := range e.files {
			live[id] = live[id] || e.version > floor
		}
	}
	return live, nil
}

// sweep removes what head's floor and fence have freed, and old temporary files.
func (d *dataset) sweep(ctx context.Context, cutoff time.Time, total *Collection, head *snapshot, live map[fileID]bool, data []backend.Object) error {
	var doomed []string
	var bytes int64
	consider := func(folder string, objects []backend.Object, dead func(name string) bool) {
		for _, o := range objects {
			gone := o.Modified.IsZero()
			if !gone && (dead(o.Name) || strings.HasSuffix(o.Name, backend.TempSuffix) && !o.Modified.After(cutoff)) {
				doomed, bytes = append(doomed, folder+"/"+o.Name), bytes+o.Size
			}
		}
	}
	consider(d.path(dataFolder), data, func(name string) bool {
		id, ok := parseDataName(name)
		return ok && !live[id] && id.stamp < head.fence
	})
	carriers := map[int64]bool{} // commits whose rows outlive their version
	for id, isLive := range live {
		if isLive && id.inline {
			carriers[id.stamp] = true
		}
	}
	for _, s := range []series{commits, checkpoints, ledgers, bases} {
		objects, err := d.backend.List(ctx, d.path(s.folder), "", 0)
		if err != nil {
			return err
		}
		consider(d.path(s.folder), objects, func(name string) bool {
			v := s.version(name)
			return v > 0 && v < head.floor && (s != commits || !carriers[v])
		})
	}
	objects, err := d.backend.List(ctx, d.folder, "", 0)
	if err != nil {
		return err
	}
	consider(d.folder, objects, func(name string) bool {
		if name != headName {
			return false
		}
		s, err := d.readHead(ctx)
		return err == nil && s.version < max(head.floor, 1)
	})
	if len(doomed) == 0 {
		return nil
	}
	if err := d.raiseBase(ctx, head); err != nil {
		return err
	}
	err = each(ctx, len(doomed), parallelCalls, func(ctx context.Context, i int) error { return d.backend.Delete(ctx, doomed[i]) })
	if err == nil {
		total.Files, total.Bytes = total.Files+int64(len(doomed)), total.Bytes+bytes
	}
	return err
}

// raiseBase makes durable all that removal rests on: the commits seen, and the state at the floor.
func (d *dataset) raiseBase(ctx context.Context, head *snapshot) error {
	if err := d.syncLog(ctx, head); err != nil || head.floor == 0 {
		return err
	}
	oldest, err := d.load(ctx, head.floor)
	if err != nil {
		return err
	}
	return d.writeCheckpoint(ctx, oldest, d.key(bases, head.floor))
}
