package store

import (
	"context"
	"runtime"
	"slices"
	"strings"

	"github.com/flightd/flightd/fault"
	"github.com/flightd/flightd/query"
	"github.com/flightd/flightd/scan"
	"github.com/flightd/flightd/spread"
	"github.com/flightd/flightd/spread/column"
)

// Delete removes the rows that pass a predicate, by rewriting the files that hold
// them. If there are none it makes no version.
func (s *Store) Delete(ctx context.Context, dataset, where string) (Change, error) {
	if strings.TrimSpace(where) == "" {
		return Change{}, fault.Invalid.Errorf("delete needs a predicate: give where, or use `flightd drop` to remove all of a dataset")
	}
	d, head, err := s.current(ctx, dataset)
	if err != nil {
		return Change{}, err
	}
	del := &deletion{dataset: d, where: where, output: d.newOutput(ctx, head), done: map[fileID]*remainder{}}
	// Most of the work is done before other writers are kept waiting. The commit then
	// deals with what they have added.
	if err = del.sift(ctx, head); err == nil {
		head, err = d.commit(ctx, func(c *draft) error {
			if !c.holds(dataset) {
				return s.missing(ctx, dataset, c.head)
			}
			return del.draft(ctx, c)
		})
	}
	if del.output.settle(err); err != nil {
		return Change{}, err
	}
	return Change{head.version, del.rows}, nil
}

type deletion struct {
	dataset *dataset
	where   string
	output  *output
	done    map[fileID]*remainder
	rows    int64

	all, first *scan.Plan // find the rows that pass, and whether there is one
}

// remainder is what is left of a file.
type remainder struct {
	deleted int64
	files   []*file // if rows were deleted
	summary spread.Summary
	columns spread.Summary // if no row is left: the Arrow schemas that the file had
}

func (del *deletion) draft(ctx context.Context, c *draft) (err error) {
	if err := del.sift(ctx, c.head); err != nil {
		return err
	}
	var summary spread.Summary
	for i, f := range c.head.files {
		left := del.done[f.id]
		summary.Merge(&left.summary)
		if left.deleted > 0 {
			if err := c.admitFiles(left.files); err != nil {
				return err
			}
			assignRuns(left.files, run{rows: f.rows}) // since cannot reach back past a delete
			c.edits, c.removed = append(c.edits, edit{i, 1, left.files}), c.removed+left.deleted
		}
	}
	if del.rows = c.removed; del.rows == 0 {
		return errNothingToDo
	}
	if c.removed == c.head.rows { // an emptied table keeps its columns
		for _, f := range c.head.files {
			summary.Merge(&del.done[f.id].columns)
		}
	}
	c.op, c.barrier = opDelete, c.version
	c.summary, err = summary.MarshalBinary()
	return err
}

// sift works out the remainder of each file of s that has none yet.
func (del *deletion) sift(ctx context.Context, s *snapshot) error {
	summary, err := s.tally.get()
	if err != nil {
		return err
	}
	if del.all, err = scan.CompileDelete(del.where, summary); err != nil {
		return err
	}
	del.first, err = scan.Compile(query.Request{Select: []string{"$"}, Where: del.where, Limit: new(int64(1))}, summary)
	for _, f := range s.files {
		if err == nil && del.done[f.id] == nil {
			del.done[f.id], err = del.siftFile(ctx, f)
		}
	}
	return err
}

// siftFile reads a file whole only if it loses rows, or is so small that asking first would cost more.
func (del *deletion) siftFile(ctx context.Context, f *file) (*remainder, error) {
	if f.id.inline {
		return del.rewrite(ctx, f)
	}
	if err := del.dataset.prepare(f); err != nil {
		return nil, err
	}
	r := del.first.Read(ctx, []scan.Part{{File: f.reader, Headers: del.dataset.headers, Index: f.index}})
	found, err := r.Next(), r.Err()
	if r.Release(); err != nil {
		return nil, err
	} else if found {
		return del.rewrite(ctx, f)
	}
	summaries, err := spread.ReadSummaries(ctx, f.reader, f.index.Spreads)
	left := new(remainder)
	for _, s := range summaries {
		left.summary.Merge(s)
	}
	return left, err
}

// rewrite writes a file anew without its matching rows, if it has any.
func (del *deletion) rewrite(ctx context.Context, f *file) (*remainder, error) {
	spreads, err := del.dataset.readSpreads(ctx, f)
	if err != nil {
		return nil, err
	}
	matches := make([][]spread.Span, len(spreads))
	err = each(ctx, len(spreads), runtime.GOMAXPROCS(0), func(ctx context.Context, i int) (err error) {
		matches[i], err = del.all.Matches(ctx, spreads[i])
		return err
	})
	if err != nil {
		return nil, err
	}
	left := &remainder{deleted: int64(column.Total(slices.Concat(matches...)))}
	if left.deleted == f.rows {
		if err := declareColumns(&left.columns, spreads); err != nil {
			return nil, err
		}
	}
	if left.deleted > 0 {
		if spreads, err = without(spreads, matches); err != nil {
			return nil, err
		}
		if err := del.output.append(spreads...); err != nil {
			return nil, err
		}
		left.files, err = del.output.finish()
	}
	for _, s := range spreads {
		left.summary.Merge(s.Summary)
	}
	return left, err
}

// declareColumns adds to a summary the schemas of the spreads that have one, and no rows.
func declareColumns(summary *spread.Summary, spreads []*spread.Sealed) error {
	var encoder spread.Encoder
	for _, s := range spreads {
		r, err := s.Open()
		if err != nil {
			return err
		}
		if r.Origin.Format == spread.Arrow {
			root := new(spread.Node)
			for _, key := range spread.FieldKeys(r.Origin.Schema.Fields()) {
				root.AddField(key)
			}
			summary.Merge(encoder.Seal(root, r.Origin).Summary)
		}
		r.Release()
	}
	return nil
}

// without returns the spreads less the matching rows of each.
func without(spreads []*spread.Sealed, matches [][]spread.Span) (left []*spread.Sealed, err error) {
	var merger spread.Merger
	for i, s := range spreads {
		done, err := merger.Add(s, complement(matches[i], int(s.Entry.Rows)))
		if err != nil {
			return nil, err
		}
		left = append(left, done...)
	}
	return append(left, merger.Flush()...), nil
}

// complement returns the rows, of so many, that are not in spans. It is never nil.
func complement(spans []spread.Span, rows int) []spread.Span {
	rest, next := []spread.Span{}, 0
	for _, s := range append(slices.Clip(spans), spread.Span{Lo: rows, Hi: rows}) {
		if s.Lo > next {
			rest = append(rest, spread.Span{Lo: next, Hi: s.Lo})
		}
		next = s.Hi
	}
	return rest
}
