package store

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/flightd/flightd/fault"
	"github.com/flightd/flightd/query"
)

const (
	maxNameBytes  = 128
	datasetSuffix = ".dataset"
)

// CheckName returns an error unless a dataset may have this name.
func CheckName(name string) error {
	valid := name != "" && len(name) <= maxNameBytes && name[0] != '.' && name[0] != '-'
	for _, c := range []byte(name) {
		valid = valid && ('a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' || '0' <= c && c <= '9' || c == '_' || c == '.' || c == '-')
	}
	if !valid {
		return fault.Invalid.Errorf("%.140q is no dataset name: use 1 to %d letters, digits, '_', '.' and '-', with no '.' or '-' first",
			name, maxNameBytes)
	}
	return nil
}

// dataset returns the log that a name belongs to. Names that differ only in case
// share one, so the log itself settles which of them exists, on any file system.
func (s *Store) dataset(name string) (*dataset, error) {
	if err := CheckName(name); err != nil {
		return nil, err
	}
	folder := strings.ToLower(name) + datasetSuffix
	return s.datasets.get(folder, openDatasets, func() (*dataset, error) { return &dataset{Store: s, folder: folder}, nil })
}

// allDatasets returns every log of the store, those of dropped datasets too.
func (s *Store) allDatasets(ctx context.Context) ([]*dataset, error) {
	objects, err := s.backend.List(ctx, "", "", 0)
	var all []*dataset
	for _, o := range objects {
		if name, ok := strings.CutSuffix(o.Name, datasetSuffix); ok {
			if d, err := s.dataset(name); err == nil && d.folder == o.Name {
				all = append(all, d)
			}
		}
	}
	return all, err
}

// current returns the newest version of a dataset that exists.
func (s *Store) current(ctx context.Context, name string) (*dataset, *snapshot, error) {
	d, err := s.dataset(name)
	if err != nil {
		return nil, nil, err
	}
	head, err := d.refresh(ctx)
	if err == nil && !head.holds(name) {
		err = s.missing(ctx, name, head)
	}
	return d, head, err
}

// missing is the error for a dataset that does not exist.
func (s *Store) missing(ctx context.Context, name string, head *snapshot) error {
	if head.name == name {
		return fault.NotFound.Errorf("the dataset %q was dropped: `flightd history %s` lists what can be restored", name, name)
	}
	if head.exists && visible(ctx, head.name) { // the names differ only in case
		return fault.NotFound.Errorf("there is no dataset %q: did you mean %q?", name, head.name)
	}
	all, _ := s.allDatasets(ctx) // suggestions are a courtesy
	known := make([]string, len(all))
	for i, d := range all {
		known[i] = d.foldedName()
	}
	var near []string
	for _, folded := range query.Suggest(strings.ToLower(name), known) {
		if other, err := all[slices.Index(known, folded)].refresh(ctx); err == nil && other.exists && visible(ctx, other.name) {
			near = append(near, strconv.Quote(other.name))
		}
	}
	if len(near) > 0 {
		return fault.NotFound.Errorf("there is no dataset %q: did you mean %s?", name, strings.Join(near, " or "))
	}
	return fault.NotFound.Errorf("there is no dataset %q: `flightd ls` lists the datasets, and `flightd load` makes one", name)
}

type visibleKey struct{}

// WithVisible limits which datasets are listed or suggested under the context.
// It is no access check: a dataset that is asked for by name is served.
func WithVisible(ctx context.Context, visible func(dataset string) bool) context.Context {
	return context.WithValue(ctx, visibleKey{}, visible)
}

func visible(ctx context.Context, name string) bool {
	test, _ := ctx.Value(visibleKey{}).(func(string) bool)
	return test == nil || test(name)
}

// series is a folder of a dataset whose files are numbered by version.
type series struct{ folder, suffix string }

var (
	commits     = series{"log", ".commit"}
	checkpoints = series{"checkpoints", ".checkpoint"}
	bases       = series{"base", ".checkpoint"}
	ledgers     = series{"ledger", ".ledger"}
)

const (
	headName   = "head.checkpoint"
	dataFolder = "data"
	dataSuffix = ".spreads"
)

func (s series) name(version int64) string { return fmt.Sprintf("%020d%s", version, s.suffix) }

// version returns the number in a name, or 0 if it is not of the series.
func (s series) version(name string) int64 {
	digits, _ := strings.CutSuffix(name, s.suffix)
	if v, err := strconv.ParseInt(digits, 10, 64); err == nil && v > 0 && s.name(v) == name {
		return v
	}
	return 0
}

func (d *dataset) foldedName() string { return strings.TrimSuffix(d.folder, datasetSuffix) }

func (d *dataset) path(name string) string { return d.folder + "/" + name }

func (d *dataset) key(s series, version int64) string {
	return d.folder + "/" + s.folder + "/" + s.name(version)
}

// versions lists a series in ascending order.
func (d *dataset) versions(ctx context.Context, s series) (versions []int64, err error) {
	objects, err := d.backend.List(ctx, d.path(s.folder), "", 0)
	for _, o := range objects {
		if v := s.version(o.Name); v > 0 {
			versions = append(versions, v)
		}
	}
	return versions, err
}
