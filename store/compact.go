package store

import (
	"context"
	"errors"
	"slices"

	"github.com/flightd/flightd/spread"
)

const (
	// In the background, files are merged only once there are so many, and a file
	// joins only if it is not far larger than the later ones together. Every rewrite is
	// kept as long as its version, so each row must be rewritten few times.
	backgroundFiles = 8
	backgroundRatio = 2
	trivialBytes    = 16 << 10
)

// Compaction is what compacting a dataset did.
type Compaction struct {
	Dataset       string `json:"dataset"`
	Version       int64  `json:"version"` // now current
	FilesBefore   int    `json:"files_before"`
	FilesAfter    int    `json:"files_after"`
	SpreadsBefore int    `json:"spreads_before"`
	SpreadsAfter  int    `json:"spreads_after"`
	BytesBefore   int64  `json:"bytes_before"`
	BytesAfter    int64  `json:"bytes_after"`
}

// Compact merges a dataset's small files and spreads; or with no name, those of every dataset.
// The rows, their order and types, and what since gives, all stay the same.
func (s *Store) Compact(ctx context.Context, dataset string) ([]Compaction, error) {
	infos := []Info{{Name: dataset}}
	if dataset == "" {
		var err error
		if infos, err = s.List(ctx); err != nil {
			return nil, err
		}
	}
	results := []Compaction{}
	var failures error
	for _, info := range infos {
		d, head, err := s.current(ctx, info.Name)
		var after *snapshot
		if err == nil {
			after, err = d.compact(ctx, head, true)
		}
		if failures = errors.Join(failures, err); err == nil {
			a, b := head.info(), after.info()
			results = append(results, Compaction{info.Name, b.Version, a.Files, b.Files, a.Spreads, b.Spreads, a.Bytes, b.Bytes})
		}
	}
	return results, failures
}

// compact merges runs of head's small files, and returns the version that is then current.
func (d *dataset) compact(ctx context.Context, head *snapshot, thorough bool) (_ *snapshot, err error) {
	groups := chooseGroups(head.files, d.fileBytes/2, thorough)
	if len(groups) == 0 {
		return head, nil
	}
	out := d.newOutput(ctx, head)
	defer func() { out.settle(err) }()
	merged := make([][]*file, len(groups))
	for i, group := range groups {
		if merged[i], err = d.rewrite(ctx, out, group); err != nil {
			return nil, err
		}
	}
	return d.commit(ctx, func(c *draft) error {
		c.op = opCompact
		for i, group := range groups {
			at := slices.IndexFunc(c.head.files, func(f *file) bool { return f.id == group[0].id })
			if at < 0 || !slices.EqualFunc(group, c.head.files[at:min(at+len(group), len(c.head.files))], sameFile) {
				out.discard() // another has changed these files, most likely by compacting them
				return errNothingToDo
			}
			if err := c.admitFiles(merged[i]); err != nil {
				return err
			}
			c.edits = append(c.edits, edit{at, len(group), merged[i]})
		}
		return nil
	})
}

func sameFile(a, b *file) bool { return a.id == b.id }

// chooseGroups returns the runs of small files that are worth merging, in order.
func chooseGroups(files []*file, small int64, thorough bool) (groups [][]*file) {
	for end := len(files); end > 0; {
		start, total := end, int64(0)
		for ; start > 0; start-- {
			size := files[start-1].size
			if size >= small || !thorough && start < end && size > max(backgroundRatio*total, trivialBytes) {
				break
			}
			total += size
		}
		if n := end - start; n >= backgroundFiles || thorough && n >= 2 {
			groups = append(groups, files[start:end])
		}
		end = min(start, end-1)
	}
	slices.Reverse(groups)
	return groups
}

// rewrite writes the rows of some files anew, in as few spreads and files as they fit.
func (d *dataset) rewrite(ctx context.Context, out *output, files []*file) ([]*file, error) {
	var merger spread.Merger
	var runs []run
	for len(files) > 0 {
		n := 1 // files are fetched side by side, but only so many bytes at once
		for size := files[0].size; n < min(len(files), replayBatch) && size < d.fileBytes/2; n++ {
			size += files[n].size
		}
		fetched := make([][]*spread.Sealed, n)
		err := each(ctx, n, parallelCalls, func(ctx context.Context, i int) (err error) {
			fetched[i], err = d.readSpreads(ctx, files[i])
			return err
		})
		if err != nil {
			return nil, err
		}
		for _, s := range slices.Concat(fetched...) {
			done, err := merger.Add(s, nil)
			if err == nil {
				err = out.append(done...)
			}
			if err != nil {
				return nil, err
			}
		}
		for _, f := range files[:n] {
			runs = f.runs.decode(runs)
		}
		files = files[n:]
	}
	if err := out.append(merger.Flush()...); err != nil {
		return nil, err
	}
	merged, err := out.finish()
	assignRuns(merged, runs...)
	return merged, err
}

// readSpreads returns all of a file, its checksums verified.
func (d *dataset) readSpreads(ctx context.Context, f *file) ([]*spread.Sealed, error) {
	if err := d.prepare(f); err != nil {
		return nil, err
	}
	return spread.ReadSealed(ctx, f.reader, f.index.Spreads)
}
