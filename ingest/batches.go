package ingest

import (
	"iter"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/apache/arrow-go/v18/arrow/scalar"

	"github.com/flightd/flightd/fault"
	"github.com/flightd/flightd/internal/limits"
	"github.com/flightd/flightd/spread"
)

// batches is a job of Arrow data: runs of rows that have one schema.
type batches struct {
	holding
	schema  *arrow.Schema
	rowType *arrow.StructType
	runs    []run
	weight  int
}

// run is some rows of a batch, as a struct array that the job has retained.
type run struct {
	spread.Span
	rows   arrow.ArrayData
	weight int
}

// batchOverhead is what a retained column costs besides its values.
const batchOverhead = 256

// startBatches makes sure that the job being filled is one of this schema.
func (l *Loader) startBatches(s *arrow.Schema) error {
	if b := l.batches; b != nil && (b.schema == s || b.schema.Equal(s) && b.schema.Metadata().Equal(s.Metadata())) {
		return nil
	}
	if err := l.flush(); err != nil {
		return err
	}
	l.batches = &batches{schema: s, rowType: arrow.StructOf(s.Fields()...)}
	return nil
}

// addBatch adds the columns of a schema. They may have another layout than
// it names, such as string for string_view, as both are lowered alike.
func (l *Loader) addBatch(s *arrow.Schema, columns []arrow.Array, count int64) error {
	if err := l.startBatches(s); err != nil || count == 0 {
		return err
	}
	children := make([]arrow.ArrayData, len(columns))
	for i, column := range columns {
		children[i] = column.Data()
	}
	rows := array.NewData(l.batches.rowType, int(count), []*memory.Buffer{nil}, children, 0, 0)
	defer rows.Release()
	if b := l.batches; len(b.runs) > 0 && !sameOrders(b.runs[len(b.runs)-1].rows, rows) {
		l.batches = b.sibling()
		if err := l.pipeline.submit(b); err != nil {
			return err
		}
	}
	return l.addRun(rows, spread.Span{Hi: rows.Len()})
}

// sameOrders reports whether two arrays have the same ordered dictionaries. A spread joins
// the dictionaries of its batches, which would change how the values of any others compare.
func sameOrders(a, b arrow.ArrayData) bool {
	if t, ok := spread.Storage(a.DataType()).(*arrow.DictionaryType); ok && t.Ordered && a.Dictionary() != b.Dictionary() {
		if !arrow.TypeEqual(a.DataType(), b.DataType()) {
			return false
		}
		x, y := array.MakeFromData(a.Dictionary()), array.MakeFromData(b.Dictionary())
		defer x.Release()
		defer y.Release()
		return array.Equal(x, y)
	}
	return slices.EqualFunc(a.Children(), b.Children(), sameOrders)
}

// addRun adds rows to the job being filled, and starts that when it is full.
// Rows too heavy for one spread are cut into equal runs.
func (l *Loader) addRun(rows arrow.ArrayData, span spread.Span) error {
	count := span.Hi - span.Lo
	weight := weigh(rows, span.Lo, span.Hi)
	switch {
	case count == 1 && weight > limits.RowBytes:
		return fault.Invalid.Errorf("row %d of a batch is over %d MiB once decoded: split its values over several rows", span.Lo+1, limits.RowBytes>>20)
	case count > 1 && weight > l.weight+l.weight/8:
		for part := range split(span, min(weight/l.weight+1, count)) {
			if err := l.addRun(rows, part); err != nil {
				return err
			}
		}
		return nil
	}
	weight += batchOverhead * len(rows.Children())
	b := l.batches
	if len(b.runs) > 0 && (b.weight+weight > l.weight+l.weight/8 || !b.hold(l.pipeline.ctx, weight)) {
		l.batches = b.sibling()
		if err := l.pipeline.submit(b); err != nil {
			return err
		}
	}
	l.batches.add(run{span, rows, weight})
	return nil
}

func (b *batches) add(r run) {
	b.weight += r.weight
	if n := len(b.runs); n > 0 && b.runs[n-1].rows == r.rows && b.runs[n-1].Hi == r.Lo {
		b.runs[n-1].Hi = r.Hi
		b.runs[n-1].weight += r.weight
		return
	}
	r.rows.Retain()
	b.runs = append(b.runs, r)
}

// split yields so many equal parts of a span.
func split(s spread.Span, parts int) iter.Seq[spread.Span] {
	return func(yield func(spread.Span) bool) {
		for ; parts > 0; parts-- {
			part := spread.Span{Lo: s.Lo, Hi: s.Lo + (s.Hi-s.Lo)/parts}
			if s.Lo = part.Hi; !yield(part) {
				return
			}
		}
	}
}

// submitBatches starts a job that no more rows will join, shared out so that no worker idles.
func (l *Loader) submitBatches(b *batches) error {
	jobs := min(l.pipeline.workers(), b.weight/(l.weight/minShare+1))
	if jobs <= 1 {
		return l.pipeline.submit(b)
	}
	defer b.release()
	next, share := b.sibling(), b.weight/jobs+1
	for _, r := range b.runs {
		parts := min(16*r.weight/share+1, r.Hi-r.Lo)
		for part := range split(r.Span, parts) {
			if next.weight >= share {
				if err := l.pipeline.submit(next); err != nil {
					return err
				}
				next = b.sibling()
			}
			next.add(run{part, r.rows, r.weight / parts})
		}
	}
	return l.pipeline.submit(next)
}

// sibling returns an empty job of the same schema.
func (b *batches) sibling() *batches { return &batches{schema: b.schema, rowType: b.rowType} }

func (b *batches) memory() int64 { return 3 * int64(b.weight) }

func (b *batches) run(w *workspace, t *turn) error {
	w.root.Reset()
	l := &w.lowering
	l.wrap = len(b.runs) == 1
	defer l.finish()
	for _, r := range b.runs {
		l.lower(&w.root, r.rows, []spread.Span{r.Span})
	}
	if !l.wrap {
		b.release() // the reader can fill their memory again while the spread is encoded
	}
	t.sealed = append(t.sealed, w.encoder.Seal(&w.root, spread.Origin{Format: spread.Arrow, Schema: b.schema}))
	return nil
}

func (b *batches) release() {
	b.unhold()
	for _, r := range b.runs {
		r.rows.Release()
	}
	b.runs = nil
}

// addFileBatch loads a batch of a file, with the file's columns after its own.
func (l *Loader) addFileBatch(in *input, s *arrow.Schema, b arrow.RecordBatch) error {
	if len(in.added.names) == 0 {
		return l.addBatch(s, b.Columns(), b.NumRows())
	}
	fields, columns := s.Fields(), slices.Clone(b.Columns())
	for _, field := range fields {
		if err := in.added.checkAgainst(field.Name); err != nil {
			return in.failure(err)
		}
	}
	for i, name := range in.added.names {
		column, err := scalar.MakeArrayFromScalar(scalar.NewStringScalar(in.added.values[i]), int(b.NumRows()), memory.DefaultAllocator)
		if err != nil {
			return err
		}
		defer column.Release()
		fields, columns = append(fields, arrow.Field{Name: name, Type: column.DataType(), Nullable: true}), append(columns, column)
	}
	return l.addBatch(arrow.NewSchema(fields, new(s.Metadata())), columns, b.NumRows())
}
