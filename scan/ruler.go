package scan

import (
	"slices"

	"github.com/flightd/flightd/internal/kernel"
	"github.com/flightd/flightd/query"
)

// mark is a literal on the scale of some type of value.
type mark[T any] struct {
	at T
	// side is 0 if the literal is at that value; 1 if it lies between that and the next; -1 if it is below the least.
	side int
	null bool // if it is null, or cannot be compared with these values
}

// ruler is a comparison with some literals, made into a table. The literals cut the
// values into regions, below, at, between and above them, and each region has one truth.
type ruler[T any] struct {
	points  []T     // in order
	regions []truth // 2i+1 is point i, and 2i what lies just below it
	compare func(a, b T) int
}

func newRuler[T any](op query.Op, marks []mark[T], compare func(a, b T) int) *ruler[T] {
	r := &ruler[T]{compare: compare}
	for _, m := range marks {
		if !m.null {
			r.points = append(r.points, m.at)
		}
	}
	slices.SortFunc(r.points, compare)
	r.points = slices.CompactFunc(r.points, func(a, b T) bool { return compare(a, b) == 0 })
	r.regions = make([]truth, 2*len(r.points)+1)
	if op == query.In || op == query.NotIn {
		r.members(marks)
	} else {
		for region := range r.regions {
			r.regions[region] = r.compared(op, marks, region)
		}
	}
	if op == query.NotIn || op == query.NotBetween {
		for region, t := range r.regions {
			r.regions[region] = yes - t
		}
	}
	return r
}

func (r *ruler[T]) members(marks []mark[T]) {
	if slices.ContainsFunc(marks, func(m mark[T]) bool { return m.null }) {
		kernel.Fill(r.regions, unknown)
	}
	for _, m := range marks {
		if !m.null && m.side == 0 {
			r.regions[r.region(m.at)] = yes
		}
	}
}

func (r *ruler[T]) compared(op query.Op, marks []mark[T], region int) truth {
	if op == query.Between || op == query.NotBetween {
		return min(r.compared(query.Ge, marks[:1], region), r.compared(query.Le, marks[1:], region))
	}
	if marks[0].null {
		return unknown
	}
	order := 2*(region-r.region(marks[0].at)) - marks[0].side
	return truthOf(map[query.Op]bool{
		query.Eq: order == 0, query.Ne: order != 0, query.Lt: order < 0, query.Le: order <= 0, query.Gt: order > 0, query.Ge: order >= 0,
	}[op])
}

func (r *ruler[T]) region(v T) int {
	i, found := slices.BinarySearchFunc(r.points, v, r.compare)
	if found {
		return 2*i + 1
	}
	return 2 * i
}

func (r *ruler[T]) decide(v T) truth { return r.regions[r.region(v)] }

// across returns the truths of regions lo to hi, less the points that are known to be absent.
func (r *ruler[T]) across(lo, hi int, present func(T) bool) (possible truths) {
	for region := lo; region <= hi; region++ {
		if t := r.regions[region]; !possible.has(t) && (region%2 == 0 || present == nil || present(r.points[region/2])) {
			possible |= t.set()
		}
	}
	return possible
}

// between returns the truths of the values from low to high.
func (r *ruler[T]) between(low, high T) truths { return r.across(r.region(low), r.region(high), nil) }
