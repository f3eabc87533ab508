package scan

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/bitutil"

	"github.com/flightd/flightd/internal/arena"
	"github.com/flightd/flightd/internal/kernel"
	"github.com/flightd/flightd/internal/scalar"
	"github.com/flightd/flightd/query"
	"github.com/flightd/flightd/spread"
)

// fixedJudge tests a path of booleans, numbers or times as it is served. Each value
// and literal is mapped, in order, to an int64, so that one loop compares them all.
type fixedJudge struct {
	served *target
	ruler  *ruler[int64]
}

func newFixedJudge(q query.Test, served *target) (judge, error) {
	if id := served.storage.ID(); arrow.IsDecimal(id) || id == arrow.UINT64 {
		marks, unplaced := marksOf(q, numberMark)
		if len(unplaced) > 0 {
			return nil, unfit(q, unplaced[0], served)
		}
		return wideJudge{served, newRuler(q.Op, marks, scalar.Compare)}, nil
	}
	marks, unplaced := marksOf(q, served.mark)
	if len(unplaced) > 0 {
		return nil, unfit(q, unplaced[0], served)
	}
	return fixedJudge{served, newRuler(q.Op, marks, cmp.Compare[int64])}, nil
}

func numberMark(l query.Literal) (mark[scalar.Number], bool) {
	n, ok := scalar.ParseNumber([]byte(l.Text), nil)
	return mark[scalar.Number]{at: n}, ok
}

func boolMark(l query.Literal) (mark[int64], bool) {
	at := slices.Index([]string{"false", "true"}, strings.ToLower(l.Text))
	return mark[int64]{at: int64(at)}, at >= 0
}

// mark places a literal on the scale of a fixedJudge.
func (t *target) mark(l query.Literal) (mark[int64], bool) {
	n, isNumber := scalar.ParseNumber([]byte(l.Text), nil)
	switch f := familyOf(t.storage); {
	case f == booleans:
		return boolMark(l)
	case arrow.IsFloating(t.storage.ID()):
		return floatMark(l.Text, n, t.storage.ID()), isNumber
	case f == numbers || l.Kind == query.Number && (f == timestamps || f == durations):
		at, fits := n.Floor()
		return integerMark(at, n.Whole(), fits, n.Sign), isNumber
	}
	instant, ok := t.parseInstant([]byte(l.Text))
	at, exact, fits := instant.Floor(spread.Nanos(t.storage))
	return integerMark(at, exact, fits, cmp.Compare(instant.Seconds, 0)), ok
}

func integerMark(floor int64, exact, fits bool, sign int) mark[int64] {
	switch {
	case !fits && sign < 0:
		return mark[int64]{at: math.MinInt64, side: -1}
	case !fits:
		return mark[int64]{at: math.MaxInt64, side: 1}
	case !exact:
		return mark[int64]{at: floor, side: 1}
	}
	return mark[int64]{at: floor}
}

// floatMark takes a fraction to the nearest float, and an integer to its exact place.
func floatMark(text string, n scalar.Number, id arrow.Type) mark[int64] {
	f, err := strconv.ParseFloat(text, 64)
	if n.Fraction && err == nil {
		switch narrow := float64(float32(f)); {
		case id == arrow.FLOAT32 && !math.IsInf(narrow, 0):
			f = narrow
		case id == arrow.FLOAT16 && !nearestHalf(f).IsInf():
			f = float64(scalar.Half(nearestHalf(f).Uint16()))
		}
		return mark[int64]{at: floatKey(f)}
	}
	order := scalar.Compare(n, scalar.Exactly(f))
	return mark[int64]{at: floatKey(f) + int64(min(order, 0)), side: order * order}
}

// floatKey maps floats to integers in SQL's order: the two zeros are one, and NaN is above all.
func floatKey(f float64) int64 {
	if f != f {
		return math.MaxInt64
	}
	bits := int64(math.Float64bits(f))
	sign := bits >> 63
	return (bits&math.MaxInt64 ^ sign) - sign
}

func (j fixedJudge) decide(b *builder, v vector, out []truth) {
	data := b.build(j.served, v)
	if data == nil || data.NullN() == len(out) {
		kernel.Fill(out, unknown)
		return
	}
	keys, r := keysOf(b.scratch, j.served.storage.ID(), data), j.ruler
	if len(r.points) == 1 || len(r.points) == 2 {
		var regions [8]truth
		first, last := r.points[0], r.points[len(r.points)-1]
		if copy(regions[:], r.regions); len(r.points) == 1 {
			regions[2], regions[4] = r.regions[1], r.regions[2]
		}
		for slot, key := range keys[:len(out)] {
			out[slot] = regions[bit(key >= first)+bit(key > first)+bit(key >= last)+bit(key > last)]
		}
	} else {
		for slot, key := range keys[:len(out)] {
			i, found := slices.BinarySearch(r.points, key)
			out[slot] = r.regions[2*i+bit(found)]
		}
	}
	unknownWhereNull(data, out)
}

func bit(set bool) int {
	if set {
		return 1
	}
	return 0
}

func unknownWhereNull(data arrow.ArrayData, out []truth) {
	if data.NullN() > 0 {
		valid := data.Buffers()[0].Bytes()
		for slot := range out {
			if bitutil.BitIsNotSet(valid, slot) {
				out[slot] = unknown
			}
		}
	}
}

// keysOf maps the values of an array to a fixedJudge's scale.
func keysOf(mem *arena.Arena, id arrow.Type, data arrow.ArrayData) []int64 {
	values, keys := data.Buffers()[1].Bytes(), arena.Make[int64](mem, data.Len())
	switch id {
	case arrow.BOOL:
		for i := range keys {
			keys[i] = int64(bit(bitutil.BitIsSet(values, i)))
		}
	case arrow.FLOAT16:
		for i, v := range arena.Cast[uint16](values) {
			keys[i] = floatKey(float64(scalar.Half(v)))
		}
	case arrow.FLOAT32:
		floatKeys(keys, arena.Cast[float32](values))
	case arrow.FLOAT64:
		floatKeys(keys, arena.Cast[float64](values))
	case arrow.INT8:
		widen(keys, arena.Cast[int8](values))
	case arrow.UINT8:
		widen(keys, values)
	case arrow.INT16:
		widen(keys, arena.Cast[int16](values))
	case arrow.UINT16:
		widen(keys, arena.Cast[uint16](values))
	case arrow.INT32, arrow.DATE32, arrow.TIME32:
		widen(keys, arena.Cast[int32](values))
	case arrow.UINT32:
		widen(keys, arena.Cast[uint32](values))
	default:
		return arena.Cast[int64](values)
	}
	return keys
}

func widen[T arena.Scalar](keys []int64, values []T) {
	for i, v := range values {
		keys[i] = int64(v)
	}
}

func floatKeys[T float32 | float64](keys []int64, values []T) {
	for i, v := range values {
		keys[i] = floatKey(float64(v))
	}
}

func (j fixedJudge) outcomes(kind spread.Kind, stats *spread.Stats, _ func([]byte) bool) truths {
	low, high := looseBounds(stats)
	switch id, f := j.served.storage.ID(), familyOf(j.served.storage); {
	case f == booleans && kind == spread.Bool:
		return j.ruler.between(0, 1)
	case arrow.IsInteger(id) && kind == spread.Int:
	case id == arrow.FLOAT64 && slices.Contains(numberKinds, kind), id == arrow.FLOAT32 && !j.served.requested:
		if math.IsInf(high, 1) {
			high = math.NaN()
		}
		return j.ruler.between(floatKey(low), floatKey(high))
	case f != numbers && f != booleans && kind == spread.Temporal && stats.Kinds&^spread.Null.Set() == kind.Set():
		low, high = low/spread.Seconds(j.served.storage), high/spread.Seconds(j.served.storage)
	default:
		return anyTruth
	}
	return j.ruler.between(saturate(math.Floor(low)), saturate(math.Ceil(high)))
}

// looseBounds returns the bounds of some numbers, moved apart by more than rounding could have moved them.
func looseBounds(stats *spread.Stats) (low, high float64) {
	if stats.Kinds&^(spread.Null.Set()|spread.String.Set()) == spread.Int.Set() && max(-stats.Min, stats.Max) < 1<<53 {
		return stats.Min, stats.Max
	}
	slack := 1e-14
	if stats.Kinds.Has(spread.Float) {
		slack = 1e-6 // a narrow float may be read as the shortest decimal that gives it
	}
	return min(stats.Min*(1-slack), stats.Min*(1+slack)), max(stats.Max*(1-slack), stats.Max*(1+slack))
}

func saturate(f float64) int64 {
	switch {
	case f >= math.MaxInt64:
		return math.MaxInt64
	case f <= math.MinInt64:
		return math.MinInt64
	}
	return int64(f)
}

func numberBounds(stats *spread.Stats) (low, high scalar.Number) {
	least, greatest := looseBounds(stats)
	if math.IsInf(greatest, 1) {
		greatest = math.NaN()
	}
	return scalar.Exactly(least), scalar.Exactly(greatest)
}

// wideJudge tests a path of numbers that do not fit an int64.
type wideJudge struct {
	served *target
	ruler  *ruler[scalar.Number]
}

func (j wideJudge) decide(b *builder, v vector, out []truth) {
	data := b.build(j.served, v)
	if kernel.Fill(out, unknown); data == nil {
		return
	}
	v = b.readAs(b.open(v), false)
	var buffer numberBuffer
	for slot := range v.at {
		if n, ok := v.value(slot).number(&buffer); ok { // what converts keeps its value
			out[slot] = j.ruler.decide(n)
		}
	}
	unknownWhereNull(data, out)
}

func (j wideJudge) outcomes(kind spread.Kind, stats *spread.Stats, _ func([]byte) bool) truths {
	if !slices.Contains(numberKinds, kind) {
		return anyTruth
	}
	return j.ruler.between(numberBounds(stats))
}
