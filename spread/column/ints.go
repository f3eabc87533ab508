package column

import (
	"encoding/binary"
	"math/bits"

	"github.com/flightd/flightd/internal/kernel"
)

// Integer is a type whose values a column of integers holds.
type Integer interface{ ~uint8 | ~int32 | ~int64 }

// transforms is the set of those that may still be applied to a page.
type transforms Encodings

const (
	anyTransform  = transforms(1<<delta | 1<<runs | 1<<dictionary | 1<<grid)
	codeTransform = transforms(1<<runs | 1<<fresh)
)

func (t transforms) has(e Encoding) bool           { return t&(1<<e) != 0 }
func (t transforms) without(e Encoding) transforms { return t &^ (1 << e) }

// EncodeInts appends a column of numbers.
func EncodeInts[T Integer](e *Encoder, values []T) { encodeInts(e, values, anyTransform) }

// EncodeCodes appends a column of labels, which were numbered in the order first seen.
// It is read by [DecodeInts].
func EncodeCodes[T Integer](e *Encoder, values []T) { encodeInts(e, values, codeTransform) }

func encodeInts[T Integer](e *Encoder, values []T, allowed transforms) {
	e.paged(len(values), func(lo, hi int) {
		if wide, ok := any(values[lo:hi]).([]int64); ok {
			e.ints(wide, allowed)
			return
		}
		wide := e.borrow(hi - lo)
		for i, v := range values[lo:hi] {
			wide[i] = int64(v)
		}
		e.ints(wide, allowed)
		e.giveBack(wide)
	})
}

// EncodeLengths appends the column of differences between offsets. It is read by [DecodeInts].
func EncodeLengths(e *Encoder, offsets []int32) {
	e.paged(len(offsets)-1, func(lo, hi int) { e.lengths(offsets[lo : hi+1]) })
}

func (e *Encoder) lengths(offsets []int32) {
	lengths := e.borrow(len(offsets) - 1)
	for i := range lengths {
		lengths[i] = int64(offsets[i+1] - offsets[i])
	}
	e.ints(lengths, 1<<runs)
	e.giveBack(lengths)
}

// ints appends at least one and at most a page of integers.
func (e *Encoder) ints(values []int64, allowed transforms) {
	low, high, changes := kernel.Survey(values)
	width := bits.Len64(uint64(high - low))
	if width == 0 {
		e.begin(constant)
		e.Out = binary.AppendVarint(e.Out, low)
		return
	}
	// A run costs a value and a length, so wide values pay for shorter runs.
	if allowed.has(runs) && changes*(width+8) < len(values)*width*4/5 {
		e.runs(values, changes+1, allowed.without(runs))
		return
	}
	if len(values) >= 16 && width > 4 && e.transform(values, low, width, allowed) {
		return
	}
	if width <= 8 || !e.tiers(values, low) {
		e.planes(values, low, width)
	}
}

// transform appends values under the allowed transform that makes them narrowest, if one does.
func (e *Encoder) transform(values []int64, low int64, width int, allowed transforms) bool {
	if allowed.has(fresh) && e.fresh(values) {
		return true
	}
	if allowed.has(grid) && width > 12 && len(values) >= 128 && e.grid(values, width, allowed.without(grid)) {
		return true
	}
	lag, cost := 0, meanWidth(values, low)
	if allowed.has(delta) {
		for candidate := 1; candidate <= kernel.MaxLag; candidate++ { // two and three suit coordinates
			if c := meanDeltaWidth(values, candidate) + 1; c < cost {
				lag, cost = candidate, c
			}
		}
	}
	if allowed.has(dictionary) && cost > 8 && e.intDictionary(values, int(cost)) {
		return true
	}
	if lag > 0 {
		e.delta(values, lag, 2)
	}
	return lag > 0
}

// sampleStep is the odd stride, so that it meets both halves of pairs, that visits about 128 of n values.
func sampleStep(n int) int { return n/128 | 1 }

// meanWidth estimates the bits of a value by its distance from the least or from a median of three,
// since an entropy coder does not mind where values cluster.
func meanWidth(values []int64, low int64) float64 {
	fromLow, fromMedian, count := 0, 0, 0
	median := max(min(values[0], values[len(values)/2]), min(max(values[0], values[len(values)/2]), values[len(values)-1]))
	for i, step := 0, sampleStep(len(values)); i < len(values); i += step {
		fromLow += bits.Len64(uint64(values[i] - low))
		fromMedian += bits.Len64(zigzag(values[i] - median))
		count++
	}
	return float64(min(fromLow, fromMedian)) / float64(count)
}

func meanDeltaWidth(values []int64, lag int) float64 {
	sum, count := 0, 0
	for i, step := lag, sampleStep(len(values)); i < len(values); i += step {
		sum += bits.Len64(zigzag(values[i] - values[i-lag]))
		count++
	}
	return float64(sum) / float64(count)
}

// DecodeInts returns the values in spans of a column of count integers.
func DecodeInts[T Integer](d *Decoder, c *Cursor, count int, spans []Span) []T {
	out := lend[T](d, c, Total(spans))
	for p := range d.pages(c, count, spans) {
		if len(p.Rest) > 0 && Encoding(p.Rest[0]) == constant { // as most tags, shapes and lengths are
			p.Byte()
			kernel.Fill(out[p.at:][:Total(p.pieces)], T(p.Varint()))
			continue
		}
		decodePage(d, p, out, d.ints)
	}
	return out
}

// decodePage puts the wanted values of a page in their place in out.
func decodePage[T Integer](d *Decoder, p *page, out []T, decode func(*Cursor, []int64)) {
	if wide, ok := any(out).([]int64); ok && p.pieces[0] == (Span{0, p.count}) {
		decode(&p.Cursor, wide[p.at:][:p.count])
		return
	}
	values := d.borrow(p.count)
	decode(&p.Cursor, values)
	gather(out, p, values)
	d.giveBack(values)
}

// ints fills out from what [Encoder.ints] wrote.
func (d *Decoder) ints(c *Cursor, out []int64) {
	if !c.Require(d.depth < maxNesting && len(out) > 0) {
		return
	}
	d.depth++
	switch Encoding(c.Byte()) {
	case constant:
		kernel.Fill(out, c.Varint())
	case planes:
		d.planes(c, out)
	case tiers:
		d.tiers(c, out)
	case delta:
		d.delta(c, out)
	case runs:
		d.runs(c, out)
	case dictionary:
		d.intDictionary(c, out)
	case fresh:
		d.fresh(c, out)
	case grid:
		d.grid(c, out)
	default:
		c.Require(false)
	}
	d.depth--
}

// next decodes n integers into borrowed memory.
func (d *Decoder) next(c *Cursor, n int) []int64 {
	values := d.borrow(n)
	d.ints(c, values)
	return values
}
