package store

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"sync"

	"github.com/flightd/flightd/fault"
	"github.com/flightd/flightd/ioplan"
	"github.com/flightd/flightd/spread"
	"github.com/flightd/flightd/spread/column"
)

// fileID names a file of spreads. No two files ever have the same.
type fileID struct {
	inline bool  // it is the start of a commit, and not a file of its own
	stamp  int64 // the commit's version, or else when the file was begun
	random uint64
}

const dataNameFormat = "%016x-%016x" + dataSuffix

func (id fileID) dataName() string { return fmt.Sprintf(dataNameFormat, id.stamp, id.random) }

func parseDataName(name string) (id fileID, ok bool) {
	_, err := fmt.Sscanf(name, dataNameFormat, &id.stamp, &id.random)
	return id, err == nil && id.dataName() == name
}

func (d *dataset) fileKey(id fileID) string {
	if id.inline {
		return d.key(commits, id.stamp)
	}
	return d.path(dataFolder + "/" + id.dataName())
}

// file is a file of spreads as the log describes it. The versions that hold it share one.
type file struct {
	id           fileID
	size, rows   int64
	spreads      int
	encodedIndex []byte // a copy of the footer, so that planning reads no data file
	runs         runs

	once   sync.Once
	index  spread.Index
	reader *ioplan.File
	err    error
}

func newFile(id fileID, index spread.Index, size int64) (*file, error) {
	encoded, err := index.MarshalBinary()
	return &file{id: id, size: size, rows: countRows(index.Spreads), spreads: len(index.Spreads), encodedIndex: encoded}, err
}

func countRows(spreads []spread.Entry) (rows int64) {
	for _, e := range spreads {
		rows += e.Rows
	}
	return rows
}

// prepare sets f's index and reader. It does no I/O.
func (d *dataset) prepare(f *file) error {
	f.once.Do(func() {
		key := d.fileKey(f.id)
		name := d.backend.Name(key)
		if f.id.inline { // caches go by name, and a store that is emptied uses its numbers again
			name += fmt.Sprintf("#%x", f.id.random)
		}
		f.reader = d.device.File(name, fileSource{d.backend.Source(key), d, f.id})
		err := f.index.UnmarshalBinary(f.encodedIndex)
		if err == nil && (len(f.index.Spreads) != f.spreads || countRows(f.index.Spreads) != f.rows) {
			err = column.ErrMalformed
		}
		if err != nil {
			f.err = d.damaged(key, err)
		}
	})
	return f.err
}

// fileSource tells a file that has expired from one that is lost.
type fileSource struct {
	ioplan.Source
	dataset *dataset
	id      fileID
}

func (s fileSource) ReadAt(ctx context.Context, offset int64, into [][]byte) error {
	err := s.Source.ReadAt(ctx, offset, into)
	if !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	head, err := s.dataset.refresh(ctx)
	if err != nil {
		return err
	}
	if slices.ContainsFunc(head.files, func(f *file) bool { return f.id == s.id }) {
		return s.dataset.damaged(s.dataset.fileKey(s.id), errMissing)
	}
	return fault.NotFound.Errorf("the version of %q that was being read has expired: read the current one", head.name)
}

// run is consecutive rows that one commit appended.
type run struct{ version, rows int64 }

// runs says which commit each row of a file came from. It stays encoded, as few
// reads need it: for each run, its version less the one before, and its rows.
type runs []byte

func (r runs) decode(into []run) []run {
	c := column.Cursor{Rest: r}
	for version := int64(0); len(c.Rest) > 0; {
		version += c.Int64()
		into = append(into, run{version, c.Int64()})
	}
	return into
}

// rowsUpTo returns how many leading rows came with the given version or before.
func (r runs) rowsUpTo(version int64) (rows int64) {
	for _, run := range r.decode(nil) {
		if run.version <= version {
			rows += run.rows
		}
	}
	return rows
}

// assignRuns deals the runs out to the files, which hold the same rows in the same order.
//
// Versions must not fall within a file. Only the rows left by a delete have a lower one
// than those before them; since cannot tell any of these apart, so they take the earlier run's.
func assignRuns(files []*file, all ...run) {
	for _, f := range files {
		f.runs = nil
		for left, version := f.rows, int64(0); left > 0 && len(all) > 0; {
			rows, rise := min(left, all[0].rows), max(all[0].version-version, 0)
			f.runs = column.AppendInt(column.AppendInt(f.runs, rise), rows)
			version, left = version+rise, left-rows
			if all[0].rows -= rows; all[0].rows == 0 {
				all = all[1:]
			}
		}
	}
}

// size is how much some files hold.
type size struct {
	rows, bytes int64
	spreads     int
}

func sizeOf(files []*file) (s size) {
	for _, f := range files {
		s = size{s.rows + f.rows, s.bytes + f.size, s.spreads + f.spreads}
	}
	return s
}
