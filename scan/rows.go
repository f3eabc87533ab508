package scan

import (
	"errors"

	"github.com/flightd/flightd/internal/arena"
	"github.com/flightd/flightd/internal/limits"
	"github.com/flightd/flightd/query"
)

// rows is some rows of the result: a vector of the stored row that each comes from,
// and one of its element for each entry of unnest.
type rows struct{ vectors []vector }

func (f *frame) rows(mem *arena.Arena, lo, hi int) rows {
	return rows{[]vector{runOf(mem, f.root, lo, hi)}}
}

func (r rows) count() int { return r.vectors[0].slots }

func (r rows) each(change func(vector) vector) rows {
	changed := make([]vector, len(r.vectors))
	for i, v := range r.vectors {
		changed[i] = change(v)
	}
	return rows{changed}
}

func (r rows) slice(lo, hi int) rows {
	return r.each(func(v vector) vector { return v.slice(lo, hi) })
}

func (r rows) take(mem *arena.Arena, slots []int32) rows {
	return r.each(func(v vector) vector { return v.take(mem, slots) })
}

var errTooManyElements = errors.New("too many elements")

// unnest returns a row for each element of the arrays that the plan unnests.
func (f *frame) unnest(r rows) (rows, error) {
	most := 4 * maxBatchRows
	if r.count() == 1 {
		most = limits.UnnestRows
	}
	for _, path := range f.plan.unnest {
		r.vectors = append(r.vectors, r.vectors[path.from])
		last := len(r.vectors) - 1
		for _, h := range path.hops {
			if h.Kind != query.Each {
				r.vectors[last] = f.hop(r.vectors[last], h)
				continue
			}
			arrays := f.arrays(r.vectors[last])
			if arrays.node != nil && spanned(arrays, arrays.node.Offsets) > most {
				return r, errTooManyElements
			}
			elements := f.elements(arrays)
			owners := arena.Make[int32](f.scratch, elements.slots)
			for slot := range r.count() {
				for e := elements.offsets[slot]; e < elements.offsets[slot+1]; e++ {
					owners[e] = int32(slot)
				}
			}
			r = rows{r.vectors[:last]}.take(f.scratch, owners)
			r.vectors = append(r.vectors, elements.vector)
		}
	}
	return r, nil
}
