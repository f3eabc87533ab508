package store

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"runtime"
	"slices"
	"sync"

	"github.com/flightd/flightd/fault"
	"github.com/flightd/flightd/spread"
)

// Verification is what [Store.Verify] checked, and found.
type Verification struct {
	Datasets int       `json:"datasets"`
	Versions int64     `json:"versions"`
	Files    int       `json:"files"`
	Spreads  int       `json:"spreads"`
	Bytes    int64     `json:"bytes"`
	Problems []Problem `json:"problems"`
}

// Problem is a file that is damaged or missing.
type Problem struct {
	Dataset string `json:"dataset"`
	File    string `json:"file"`
	Cause   string `json:"cause"`
}

var errDisagrees = errors.New("it disagrees with the log")

// Verify reads all that the kept versions rest on: it checks every checksum and
// reference, and decodes every column. Damage is in the result, and is no error.
func (s *Store) Verify(ctx context.Context) (Verification, error) {
	total := Verification{Problems: []Problem{}}
	o := s.options
	o.IO.Cache = 0 // each byte is read once
	uncached, err := open(s.backend, o)
	if err != nil {
		return total, err
	}
	all, err := uncached.allDatasets(ctx)
	for i := 0; i < len(all) && err == nil; {
		v := &verifier{dataset: all[i], name: all[i].foldedName(), files: map[fileID]*file{}}
		if err = v.run(ctx); errors.Is(err, errOvertaken) {
			err = nil // what gc removed meanwhile is no damage: look again
			continue
		}
		if v.checked > 0 { // a first write that failed leaves an empty folder
			total.Datasets++
		}
		total.Versions, total.Problems = total.Versions+v.checked, append(total.Problems, v.problems...)
		for _, f := range v.files {
			total.Files, total.Spreads, total.Bytes = total.Files+1, total.Spreads+f.spreads, total.Bytes+f.size
		}
		i++
	}
	return total, err
}

// verifier checks one dataset.
type verifier struct {
	*dataset
	name    string
	files   map[fileID]*file
	checked int64 // versions

	mu       sync.Mutex
	problems []Problem
}

// note records damage, and passes on any other error.
func (v *verifier) note(key string, err error) error {
	if !errors.Is(err, fault.Corrupt) && !errors.Is(err, fault.Unsupported) && !errors.Is(err, fault.NotFound) {
		return err
	}
	p := Problem{v.name, v.backend.Name(key), err.Error()}
	if d, ok := errors.AsType[*damage](err); ok {
		p.File, p.Cause = d.file, d.cause.Error()
	}
	v.mu.Lock()
	defer v.mu.Unlock()
	if !slices.Contains(v.problems, p) {
		v.problems = append(v.problems, p)
	}
	return nil
}

func (v *verifier) run(ctx context.Context) error {
	base, err := v.base(ctx)
	if err != nil {
		return err
	}
	if err := v.checkLog(ctx, base); err != nil {
		return err
	}
	var files []*file
	for _, f := range v.files {
		files = append(files, f)
	}
	err = each(ctx, len(files), runtime.GOMAXPROCS(0), func(ctx context.Context, i int) error {
		return v.note(v.fileKey(files[i].id), v.checkFile(ctx, files[i]))
	})
	slices.SortStableFunc(v.problems, func(a, b Problem) int { return cmp.Compare(a.File, b.File) })
	return v.confirm(ctx, base, err)
}

// checkLog replays the log, holds each checkpoint against it, and gathers the files of every version.
func (v *verifier) checkLog(ctx context.Context, base int64) error {
	saved := map[int64][]string{} // the keys of each version's checkpoints
	last := base
	if head, err := v.readCheckpoint(ctx, v.path(headName)); err == nil {
		saved[head.version], last = []string{v.path(headName)}, max(last, head.version)
	} else if !errors.Is(err, errMissing) {
		if err := v.note(v.path(headName), err); err != nil {
			return err
		}
	}
	for _, s := range []series{bases, checkpoints, ledgers, commits} {
		versions, err := v.versions(ctx, s)
		if err != nil {
			return err
		}
		for _, version := range versions {
			switch last = max(last, version); {
			case version < base || s == commits:
			case s == ledgers:
				_, err := v.readLedger(ctx, version)
				if err := v.note(v.key(s, version), err); err != nil {
					return err
				}
			default:
				saved[version] = append(saved[version], v.key(s, version))
			}
		}
	}

	s := nothing() // nil while damage hides the state
	if base > 0 {
		s = nil
	}
	for version := max(base, 1); version <= last; version++ {
		key := v.key(commits, version)
		records, err := v.readCommits(ctx, version-1, version)
		if err != nil {
			s = nil
		} else if s, err = v.step(s, records[0]); err != nil {
			err = v.damaged(key, err)
		}
		if err := v.note(key, err); err != nil {
			return err
		}
		for _, key := range saved[version] {
			if err := v.note(key, v.checkCheckpoint(ctx, key, &s)); err != nil {
				return err
			}
		}
		v.checked++
	}
	if s != nil {
		_, err := s.tally.get()
		return v.note(v.key(commits, last), err)
	}
	return nil
}

// step notes a commit's files, and applies it to s unless that is nil.
func (v *verifier) step(s *snapshot, r *record) (*snapshot, error) {
	for _, e := range r.edits {
		v.gather(e.files)
	}
	if r.name != "" {
		v.name = r.name
	}
	if s == nil {
		return nil, nil
	}
	return s.apply(r)
}

// checkCheckpoint compares a checkpoint with the replayed state, or supplies that if it is nil.
func (v *verifier) checkCheckpoint(ctx context.Context, key string, replayed **snapshot) error {
	s, err := v.readCheckpoint(ctx, key)
	switch {
	case err != nil:
		return err
	case *replayed == nil:
		*replayed = s
		v.gather(s.files)
	case s.state != (*replayed).state || !slices.EqualFunc(s.files, (*replayed).files, sameFile):
		return v.damaged(key, errDisagrees)
	}
	return nil
}

func (v *verifier) gather(files []*file) {
	for _, f := range files {
		v.files[f.id] = f
	}
}

func (v *verifier) checkFile(ctx context.Context, f *file) error {
	key := v.fileKey(f.id)
	if f.id.inline { // its commit may be below the base
		if _, err := v.readCommits(ctx, f.id.stamp-1, f.id.stamp); err != nil {
			return err
		}
	} else if o, err := v.backend.Stat(ctx, key); errors.Is(err, fs.ErrNotExist) {
		return v.damaged(key, errMissing)
	} else if err != nil {
		return err
	} else if o.Size != f.size {
		return v.damaged(key, errors.New("its size is not what the log says"))
	}
	spreads, err := v.readSpreads(ctx, f)
	if err != nil {
		return err
	}
	footer, err := spread.ReadIndex(ctx, f.reader, f.size)
	if err != nil {
		return err
	} else if !slices.Equal(footer.Spreads, f.index.Spreads) {
		return v.damaged(key, errDisagrees)
	}
	for _, s := range spreads {
		if err := s.Verify(); err != nil {
			return err
		}
	}
	return nil
}
