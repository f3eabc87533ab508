package scan

import (
	"errors"
	"math"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/flightd/flightd/internal/arena"
)

const (
	// Batches of this size leave room for a gauge that is wrong. Wide schemas get larger
	// ones, since each array has a price on both ends whatever its length.
	idealBatchBytes = 15 << 17 // with its slack, it fits a slab of 2 MiB
	idealArrayBytes = 4 << 10

	maxBatchBytes = 4<<20 - 256<<10 // under gRPC's usual limit, with room for framing
	maxBatchRows  = 1 << 17
	arrayOverhead = 80 // in a message's header

	wholeScale = 1 << 10 // the scale of a batch that is as large as it was gauged
)

// send builds some rows into batches of the right size, and hands them over.
func (t *task) send(s *spreadScan, f *frame, r rows) error {
	overhead := arrayOverhead * t.plan.arrays
	ideal := min(max(idealBatchBytes, idealArrayBytes*t.plan.arrays), maxBatchBytes*3/4)
	g := t.plan.gauge(f, r)
	most := maxBatchRows // falls after a failure, which in the end singles out the row to blame
	for lo := 0; lo < r.count(); {
		count := min(g.batch(lo, ideal*wholeScale/int(t.scale.Load())), most)
		limit := max(maxBatchBytes-overhead, maxBatchBytes/8)
		if count == 1 {
			limit = math.MaxInt32
		}
		built, bytes, err := f.batch(r.slice(lo, lo+count), limit, s.shared())
		gauged := max(g.upTo(lo+count)-g.upTo(lo), 1)
		f.scratch.Release()
		switch {
		case err != nil && count == 1:
			return s.blame(err, r.slice(lo, lo+1))
		case errors.Is(err, errTooLarge) && bytes > limit:
			t.scale.Store(int64(2*ideal*wholeScale/gauged + 1))
			continue
		case err != nil:
			most = count / 2
			continue
		}
		select {
		case t.batches <- built:
		case <-t.ctx.Done():
			built.Release()
			return t.ctx.Err()
		}
		if lo += count; lo < r.count() || bytes > ideal/2 { // a remnant says little about a row
			t.scale.Store(int64(bytes*wholeScale/gauged + 1))
		}
	}
	return nil
}

// gauge measures the rows that are to be sent.
func (p *Plan) gauge(f *frame, r rows) *gauge {
	if weight := f.root.Weight(); len(p.unnest) > 0 || weight < idealBatchBytes/4 {
		return evenGauge(r.count(), weight/max(f.root.Len, 1)+p.arrays+1)
	}
	return newGauge(f.root, p.arrays+1)
}

// batch builds some rows, in at most limit bytes, and returns how many they took.
func (f *frame) batch(r rows, limit int, decoded *arena.Loan) (_ batch, bytes int, err error) {
	b := f.newBuilder(limit, decoded)
	defer b.release()
	var columns []arrow.ArrayData
	switch f.plan.lines {
	case storedLines:
		columns = []arrow.ArrayData{b.storedLines(r)}
	case typedLines:
		columns = []arrow.ArrayData{b.typedLines(r.count(), b.columns(r))}
	default:
		columns = b.columns(r)
	}
	if b.err != nil {
		return batch{}, b.bytes, b.err
	}
	arrays := make([]arrow.Array, len(columns))
	for i, data := range columns {
		arrays[i] = array.MakeFromData(data)
		b.made = append(b.made, arrays[i])
	}
	return batch{array.NewRecordBatch(f.plan.Schema(), arrays, int64(r.count())), b.nulled}, b.bytes, nil
}

func (b *builder) columns(r rows) []arrow.ArrayData {
	built := make([]arrow.ArrayData, len(b.plan.outputs))
	for i, o := range b.plan.outputs {
		if o.target != nil {
			built[i] = b.settle(o.target, b.build(o.target, b.follow(r.vectors[o.from], o.hops)), 0)
		}
	}
	if b.err != nil {
		return nil
	}
	columns := make([]arrow.ArrayData, len(b.plan.columns))
	for i, c := range b.plan.columns {
		if columns[i] = built[c.output]; b.plan.outputs[c.output].lift {
			columns[i] = columns[i].Children()[c.field]
		}
	}
	return columns
}
