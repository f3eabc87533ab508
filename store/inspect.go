package store

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/flightd/flightd/fault"
	"github.com/flightd/flightd/query"
	"github.com/flightd/flightd/scan"
)

// Info describes the current version of a dataset.
type Info struct {
	Name    string    `json:"name"`
	Version int64     `json:"version"`
	Rows    int64     `json:"rows"`
	Bytes   int64     `json:"bytes"`
	Files   int       `json:"files"`
	Spreads int       `json:"spreads"`
	Updated time.Time `json:"updated"`
	// Error says why the dataset cannot be opened. Then only Name is set, in lower case.
	Error string `json:"error,omitempty"`

	tally *tally
}

// Schema returns the inferred schema of a dataset that this store described. It does no I/O.
func (i Info) Schema() (*arrow.Schema, error) {
	if i.tally == nil {
		return nil, fault.Corrupt.Errorf("the dataset %q cannot be opened: %s", i.Name, i.Error)
	}
	plan, err := i.tally.compile(query.Request{Dataset: i.Name})
	if err != nil {
		return nil, err
	}
	return plan.Schema(), nil
}

func (s *snapshot) info() Info {
	size := sizeOf(s.files)
	return Info{
		Name: s.name, Version: s.version, Rows: s.rows, Bytes: size.bytes, Files: len(s.files), Spreads: size.spreads,
		Updated: time.Unix(0, s.time).UTC(), tally: s.tally,
	}
}

// List describes the datasets, in order of name. A damaged one does not hide the rest.
func (s *Store) List(ctx context.Context) ([]Info, error) {
	all, err := s.allDatasets(ctx)
	if err != nil {
		return nil, err
	}
	infos := make([]Info, len(all))
	err = each(ctx, len(all), 2*parallelCalls, func(ctx context.Context, i int) error {
		head, err := all[i].refresh(ctx)
		if errors.Is(err, fault.Corrupt) || errors.Is(err, fault.Unsupported) {
			infos[i], err = Info{Name: all[i].foldedName(), Error: err.Error()}, nil
		} else if err == nil && head.exists {
			infos[i] = head.info()
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	infos = slices.DeleteFunc(infos, func(i Info) bool { return i.Name == "" || !visible(ctx, i.Name) })
	slices.SortFunc(infos, func(a, b Info) int { return cmp.Compare(a.Name, b.Name) })
	return infos, nil
}

// Stats describes a dataset and each of its paths.
type Stats struct {
	Info
	Paths []scan.PathStats `json:"paths"`
}

// Stats describes the current version of a dataset. It reads the headers of its spreads, and no columns.
func (s *Store) Stats(ctx context.Context, dataset string) (Stats, error) {
	d, head, err := s.current(ctx, dataset)
	if err != nil {
		return Stats{}, err
	}
	summary, err := head.tally.get()
	if err != nil {
		return Stats{}, err
	}
	parts, err := d.parts(head, nil)
	if err != nil {
		return Stats{}, err
	}
	paths, err := scan.Describe(ctx, summary, parts)
	return Stats{head.info(), paths}, err
}

// Version describes one commit.
type Version struct {
	Version   int64     `json:"version"`
	Time      time.Time `json:"time"`
	Operation string    `json:"operation"` // append, replace, delete, drop, restore, compact or gc
	Added     int64     `json:"added"`     // rows
	Removed   int64     `json:"removed"`
	Rows      int64     `json:"rows"`               // after it
	Restored  int64     `json:"restored,omitempty"` // the version that a restore brought back
}

// History returns the versions of a dataset that are still kept, oldest first. It also serves a dropped one.
func (s *Store) History(ctx context.Context, dataset string) ([]Version, error) {
	d, err := s.dataset(dataset)
	if err != nil {
		return nil, err
	}
	head, entries, err := d.retained(ctx)
	if err != nil {
		return nil, err
	}
	var versions []Version
	for _, e := range entries {
		if e.name == dataset {
			versions = append(versions, Version{e.version, time.Unix(0, e.time).UTC(), operationNames[e.op], e.added, e.removed, e.rows, e.restored})
		}
	}
	if len(versions) == 0 {
		return nil, s.missing(ctx, dataset, head)
	}
	return versions, nil
}
