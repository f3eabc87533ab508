package scan

import (
	"cmp"
	"context"
	"slices"

	"github.com/flightd/flightd/query"
	"github.com/flightd/flightd/spread"
	"github.com/flightd/flightd/spread/column"
)

// PathStats describes the values at one path. The keys of a map stand together, as path.*.
type PathStats struct {
	Path  string           `json:"path"`
	Type  string           `json:"type"`  // as inferred; for a nested type, only its name
	Kinds map[string]int64 `json:"kinds"` // how many values there are of each kind, nulls included
	Count int64            `json:"count"` // of values
	// Share is the part of the rows that have the path; or below an array or a map, of its elements.
	Share     float64  `json:"share"`
	Encodings []string `json:"encodings"`
	Bytes     int64    `json:"bytes"` // stored for this path, without those under it
}

// Describe returns the paths of a dataset, parents first. It reads the headers of its spreads, and no columns.
func Describe(ctx context.Context, s *spread.Summary, parts []Part) ([]PathStats, error) {
	root := describe("", site{Summary: s}, s.Rows(), inference{mixed: jsonType})
	for _, part := range parts {
		for entries := range slices.Chunk(part.Index.Spreads, taskSpreads) {
			readers, err := spread.Open(ctx, part.File, entries, part.Headers, nil)
			if err != nil {
				return nil, err
			}
			for _, r := range readers {
				root.add(r.Header, r.Root)
			}
		}
	}
	return root.flatten(nil)[1:], nil
}

// described is a tree of paths.
type described struct {
	PathStats
	encodings    column.Encodings
	under        []*described
	keys         map[string]*described
	elem, others *described
}

func describe(path string, s site, total int64, in inference) *described {
	d := &described{PathStats: PathStats{Path: path, Kinds: map[string]int64{}, Count: s.Len()}, keys: map[string]*described{}}
	d.Share = float64(d.Count) / float64(max(total, 1))
	onlyCells := s.Traits&(2*spread.HasCell-1) == spread.HasCell && len(s.declared) == 0
	for kind, count := range s.Counts {
		if name := spread.Kind(kind).String(); count > 0 {
			if onlyCells && spread.Kind(kind) != spread.Null { // how a cell is stored says nothing of drift
				name = "cell"
			}
			d.Kinds[name] += count
		}
	}
	if t := in.typeOf(s); familyOf(t) == lists || familyOf(t) == objects {
		d.Type = t.Name()
	} else {
		d.Type = query.FormatType(t)
	}
	add := func(step string, under site, total int64) *described {
		if path != "" && step != "[]" {
			step = "." + step
		}
		d.under = append(d.under, describe(path+step, under, total, in.deeper(1)))
		return d.under[len(d.under)-1]
	}
	var keys []string
	if !s.keysAreData() {
		keys, _ = s.structKeys()
	}
	for _, key := range keys {
		d.keys[key] = add(query.Path{{Key: spread.FieldName(key)}}.String(), s.field(key), total)
	}
	if others := s.values(newFieldSet(keys).has); others.Len() > 0 {
		d.others = add("*", others, others.Len())
	}
	if s.Elem != nil {
		d.elem = add("[]", s.element(), s.Elem.Len())
	}
	return d
}

// add counts the columns of a node and of those under it.
func (d *described) add(h *spread.Header, o *spread.Outline) {
	if o == nil {
		return
	}
	for _, c := range o.Columns {
		d.Bytes, d.encodings = d.Bytes+h.StoredSize(c), d.encodings|c.Encodings
	}
	for i, child := range o.Children {
		cmp.Or(d.keys[o.Key(i)], d.others, d).add(h, child)
	}
	cmp.Or(d.others, d).add(h, o.Rest)
	if o.Counts[spread.Coded] > 0 {
		d.add(h, o.Elem)
	} else {
		cmp.Or(d.elem, d).add(h, o.Elem)
	}
}

func (d *described) flatten(paths []PathStats) []PathStats {
	d.Encodings = append([]string{}, d.encodings.Names()...)
	paths = append(paths, d.PathStats)
	for _, under := range d.under {
		paths = under.flatten(paths)
	}
	return paths
}
