package kernel

import (
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"
)

func generated[T any](count int, generate func() T) []T {
	values := make([]T, count)
	for i := range values {
		values[i] = generate()
	}
	return values
}

func someInts(r *rand.Rand, count int) []int64 {
	shift := r.IntN(64)
	return generated(count, func() int64 { return int64(r.Uint64()) >> shift })
}

func someSlots(r *rand.Rand, count int) (slots []int32, bitmap []byte, present int) {
	density := r.IntN(11)
	slots, bitmap = generated(count, func() int32 { return int32(density-r.IntN(10)) - 1 }), make([]byte, (count+7)/8)
	return slots, bitmap, Presence(bitmap, slots)
}

func someStrings(r *rand.Rand, count int) Strings {
	s, longest := Strings{Bounds: []int32{r.Int32N(9)}}, 1+r.Int32N(100)
	for i := range count {
		s.Bounds = append(s.Bounds, s.Bounds[i]+r.Int32N(longest))
	}
	s.Data = generated(int(s.Bounds[count])+Slack, func() byte { return byte(r.Uint32()) })
	return s
}

// picked returns room for some picks of from, and how much of it they fill.
func picked(r *rand.Rand, count int, from Strings) (to Strings, picks []int32, size int) {
	to.Bounds, picks = make([]int32, count+1), generated(count, func() int32 { return r.Int32N(int32(len(from.Bounds) - 1)) })
	size = Measure(to.Bounds, from, picks)
	to.Data = make([]byte, size+Slack)
	return to, picks, size
}

var cases = map[string]func(r *rand.Rand, count int) any{
	"Survey": func(r *rand.Rand, count int) any {
		low, high, changes := Survey(someInts(r, count+1))
		return []any{low, high, changes}
	},
	"planes": func(r *rand.Rand, count int) any {
		values, plane, shift := someInts(r, count), make([]byte, count), 8*r.IntN(8)
		TakePlane(plane, values, r.Int64(), shift)
		AddPlane(values, plane, shift)
		return []any{values, plane}
	},
	"Undelta": func(r *rand.Rand, count int) any {
		values := someInts(r, count+MaxLag)
		Undelta(values, 1+r.IntN(MaxLag), r.Uint64N(2))
		return values
	},
	"JoinTiers": func(r *rand.Rand, count int) any {
		out, bytes := make([]int64, count), generated(2*count, func() byte { return byte(r.Uint32() | r.Uint32()) })
		return append(out, int64(JoinTiers(out, bytes[:count], bytes[count:], r.Int64())))
	},
	"Relabel": func(r *rand.Rand, count int) any {
		labels := generated(count, func() int64 { return r.Int64N(3) * r.Int64() })
		Relabel(labels, r.Int64())
		return labels
	},
	"Narrow": func(r *rand.Rand, count int) any {
		out := make([]int32, count)
		Narrow(out, someInts(r, count))
		return out
	},
	"Below": func(r *rand.Rand, count int) any {
		return Below(generated(count, func() int32 { return r.Int32N(200) - 1 }), 195+r.IntN(5))
	},
	"ExpandRuns": func(r *rand.Rand, count int) any {
		longest, total := 1+r.Int64N(30), int64(r.IntN(8)/7)
		lengths := generated(count, func() int64 { return r.Int64N(longest) })
		for _, length := range lengths {
			total += length
		}
		if count > 0 && r.IntN(4) == 0 {
			lengths[r.IntN(count)] = someInts(r, 1)[0]
		}
		if out := make([]int64, total); ExpandRuns(out, someInts(r, count), lengths) {
			return out
		}
		return nil
	},
	"Number": func(r *rand.Rand, count int) any {
		slots := make([]int32, count)
		return append(slots, Number(slots, generated(count, r.Uint32), r.IntN(32), r.Int32N(99)))
	},
	"Presence": func(r *rand.Rand, count int) any {
		_, bitmap, present := someSlots(r, count)
		return []any{bitmap, present}
	},
	"SpreadOffsets": func(r *rand.Rand, count int) any {
		_, bitmap, present := someSlots(r, count)
		if present == count {
			bitmap = nil
		}
		offsets := make([]int32, count+1)
		SpreadOffsets(offsets, slices.Clip(someStrings(r, present).Bounds), bitmap)
		return offsets
	},
	"Gather": func(r *rand.Rand, count int) any {
		from := someStrings(r, 9)
		to, picks, size := picked(r, count, from)
		Gather(to, from, picks)
		return to.Data[:size]
	},
	"Unprefix": func(r *rand.Rand, count int) any {
		to, previous, size := someStrings(r, count), int32(0), int32(r.IntN(8)/7)
		shared := make([]int64, count)
		for i := range shared {
			length := to.Bounds[i+1] - to.Bounds[i]
			n := r.Int32N(min(previous, length)+1) + r.Int32N(200)/199
			shared[i], previous, size = int64(n), length, size+length-n
		}
		size = max(size-int32(r.IntN(8)/7), 0)
		if Unprefix(to, shared, generated(int(size)+Slack, func() byte { return byte(r.Uint32()) })[:size]) {
			return to.Data[:to.Bounds[count]]
		}
		return nil
	},
	"cells": func(r *rand.Rand, count int) any {
		text := generated(4*count+Slack, func() byte { return ",,,,,00123456789/:\xb0"[r.IntN(19)] })[:4*count]
		at := r.IntN(count + 1)
		bounds := append(AppendPlaces([]int32{int32(at - 1)}, text, at, ','), int32(len(text)), int32(len(text)))
		values, stride := make([]int32, len(bounds)-1), 1+r.IntN(3)
		SmallInts(values, text, bounds)
		ints, tags := make([]int64, len(values)), make([]byte, (len(values)+stride-1)/stride)
		cells, filled := TakeColumn(ints, tags, values, stride, 2)
		return []any{bounds, values, ints[:filled], tags[:cells]}
	},
	"Stamp": func(r *rand.Rand, count int) any {
		from := someStrings(r, 9)
		to, picks, size := picked(r, count, from)
		places := generated(len(from.Data), func() byte { return []byte{NoDigit, byte(r.IntN(StampDigits))}[r.IntN(2)] })
		numbers := generated(count, func() int64 { return []int64{1e16 - 1, 1e8, r.Int64N(1e16), r.Int64N(1e16) >> r.IntN(54)}[r.IntN(4)] })
		Stamp(to, from, picks, places, numbers)
		return to.Data[:size]
	},
}

func TestAssemblyMatchesGo(t *testing.T) {
	if !vectorized {
		t.Skip("this processor runs no assembly")
	}
	defer func() { vectorized = true }()
	for name, run := range cases {
		for seed := range uint64(2000) {
			var results [2]any
			for i := range results {
				vectorized = i == 1
				results[i] = run(rand.New(rand.NewPCG(seed, 1)), int(seed%90))
			}
			if !reflect.DeepEqual(results[0], results[1]) {
				t.Fatalf("%s, seed %d: Go gives %v, and the assembly %v", name, seed, results[0], results[1])
			}
		}
	}
}
