package column

import (
	"math"
	"slices"

	"github.com/flightd/flightd/internal/kernel"
)

// Pow10 holds the powers of ten that fit an int64.
var Pow10 = [...]int64{
	1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18,
}

// Each decimal has a mark that says how to get it back from the shared scale.
const (
	apart   = 0 // it does not fit the shared scale, and follows in a group of its own
	trimmed = 1 // drop trailing zeros, down to one digit after the point
	// Any other mark is its scale plus one.
)

// EncodeDecimals appends a column of decimals, whose scales are at least 1.
//
// 53.3 and 53.343471 are neighbours as numbers but not as mantissas, so they are
// brought to a shared scale, where deltas work.
func EncodeDecimals(e *Encoder, mantissas []int64, scales []uint8) {
	e.paged(len(mantissas), func(lo, hi int) { e.decimals(mantissas[lo:hi], scales[lo:hi]) })
}

func (e *Encoder) decimals(mantissas []int64, scales []uint8) {
	shared := commonest(scales)
	marks, aligned := e.borrow(len(scales)), e.borrow(len(scales))[:0]
	otherMantissas, otherScales := e.borrow(len(scales))[:0], []uint8(nil)
	defer e.giveBack(marks, aligned, otherMantissas)
	padded := false
	for i, m := range mantissas {
		scale := scales[i]
		if shift := int(shared) - int(scale); shift == 0 {
			aligned = append(aligned, m)
		} else if uint(shift) < uint(len(Pow10)) && max(m, ^m) < Pow10[len(Pow10)-1-shift] {
			aligned = append(aligned, m*Pow10[shift])
		} else {
			marks[i], otherMantissas, otherScales = apart, append(otherMantissas, m), append(otherScales, scale)
			continue
		}
		marks[i] = trimmed
		padded = padded || m%10 == 0 && scale > 1
	}
	// Noise gains nothing from a shared scale, and is much quicker to read without one.
	if len(aligned) >= 128 && meanDeltaWidth(aligned, 2) > 44 {
		for i, scale := range scales {
			marks[i] = int64(scale)
		}
		e.begin(plain)
		e.ints(marks, 1<<runs)
		e.ints(mantissas, anyTransform)
		return
	}
	if padded {
		for i, scale := range scales {
			marks[i] *= int64(scale) + 1
		}
	}
	e.begin(scaled)
	e.Out = AppendInt(append(e.Out, shared), len(aligned))
	e.ints(marks, 1<<runs)
	e.ints(aligned, anyTransform)
	if len(otherScales) > 0 {
		e.decimals(otherMantissas, otherScales)
	}
}

// commonest returns the scale of most of a sample.
func commonest(scales []uint8) uint8 {
	var counts [256]uint8
	for i, step := 0, sampleStep(len(scales)); i < len(scales); i += step {
		counts[scales[i]]++
	}
	return uint8(slices.Index(counts[:], slices.Max(counts[:])))
}

// DecodeDecimals returns the values in spans of a column of count decimals, whose scales are 1 to maxScale.
func DecodeDecimals(d *Decoder, c *Cursor, count int, spans []Span, maxScale uint8) ([]int64, []uint8) {
	mantissas, scales := lend[int64](d, c, Total(spans)), lend[uint8](d, c, Total(spans))
	for p := range d.pages(c, count, spans) {
		pageScales := d.borrow(p.count)
		decodePage(d, p, mantissas, func(c *Cursor, out []int64) { d.decimals(c, out, pageScales, int64(maxScale), 0) })
		gather(scales, p, pageScales)
		d.giveBack(pageScales)
	}
	return mantissas, scales
}

func (d *Decoder) decimals(c *Cursor, mantissas, scales []int64, maxScale, group int64) {
	encoding := Encoding(c.Byte())
	if encoding == plain {
		d.ints(c, scales)
		d.ints(c, mantissas)
		low, high := kernel.Extremes(scales)
		c.Require(low >= 1 && high <= maxScale)
		return
	}
	c.Require(encoding == scaled && group <= maxScale)
	shared, count := int64(c.Byte()), c.Int(len(scales))
	d.ints(c, scales)
	aligned := d.next(c, count)
	otherMantissas, otherScales := d.borrow(len(scales)-count), d.borrow(len(scales)-count)
	defer d.giveBack(aligned, otherMantissas, otherScales)
	if c.Require(shared >= 1 && shared <= maxScale) && len(otherScales) > 0 {
		d.decimals(c, otherMantissas, otherScales, maxScale, group+1)
	}
	if c.Err != nil {
		return
	}
	if low, high := kernel.Extremes(scales); low == high && high == shared+1 && count == len(scales) { // all of one scale
		copy(mantissas, aligned)
		kernel.Fill(scales, shared)
		return
	}
	for i := 0; i < len(scales); {
		mark, taken := scales[i], 1
		switch shift := shared - (mark - 1); {
		case mark == apart && len(otherScales) > 0:
			mantissas[i], scales[i] = otherMantissas[0], otherScales[0]
			otherMantissas, otherScales = otherMantissas[1:], otherScales[1:]
			i++
			continue
		case !c.Require(mark > apart && len(aligned) > 0 && (mark == trimmed || uint64(shift) < uint64(len(Pow10)))):
			return
		case mark == trimmed:
			taken = trim(mantissas[i:], scales[i:], aligned, shared)
		case shift == 0:
			mantissas[i], scales[i] = aligned[0], shared
		default:
			mantissas[i], scales[i] = aligned[0]/Pow10[shift], mark-1
		}
		i, aligned = i+taken, aligned[taken:]
	}
}

// trim takes aligned values without their trailing zeros for as long as the marks, which it
// replaces by scales, say so. It returns how many it took.
func trim(mantissas, marks, aligned []int64, shared int64) int {
	aligned = aligned[:min(len(aligned), len(marks))]
	mantissas, marks = mantissas[:len(aligned)], marks[:len(aligned)]
	for i, m := range aligned {
		if marks[i] != trimmed {
			return i
		}
		scale := shared
		for m%10 == 0 && scale > 1 {
			m, scale = m/10, scale-1
		}
		mantissas[i], marks[i] = m, scale
	}
	return len(aligned)
}

// EncodeFloats appends a column of floats. Most that people store began as short
// decimals, and are kept as those; the others are kept as their bits.
func EncodeFloats(e *Encoder, values []float64) {
	e.paged(len(values), func(lo, hi int) { e.floats(values[lo:hi]) })
}

func (e *Encoder) floats(values []float64) {
	scale := floatScale(values)
	marks, aligned, others := e.borrow(len(values)), e.borrow(len(values))[:0], e.borrow(len(values))[:0]
	for i, v := range values {
		if m, ok := scaleFloat(v, scale); ok {
			marks[i], aligned = 1, append(aligned, m)
		} else {
			marks[i], others = 0, append(others, int64(math.Float64bits(v)))
		}
	}
	e.begin(scaled)
	e.Out = AppendInt(append(e.Out, byte(scale)), len(aligned))
	e.ints(marks, 1<<runs)
	for _, group := range [][]int64{aligned, others} {
		if len(group) > 0 {
			e.ints(group, anyTransform)
		}
	}
	e.giveBack(marks, aligned, others)
}

// floatScale returns the number of decimal places that takes the fewest bits on a sample.
func floatScale(values []float64) int {
	best, least := 0, math.MaxInt
	for scale := range 15 {
		cost := 0
		for i, step := 0, 4*sampleStep(len(values))+1; i < len(values); i += step {
			if _, ok := scaleFloat(values[i], scale); ok {
				cost += 10 * scale / 3
			} else {
				cost += 44
			}
		}
		if cost < least {
			best, least = scale, cost
		}
	}
	return best
}

func scaleFloat(v float64, scale int) (int64, bool) {
	m := math.RoundToEven(v * float64(Pow10[scale]))
	if !(math.Abs(m) < 1<<53) {
		return 0, false
	}
	return int64(m), math.Float64bits(float64(int64(m))/float64(Pow10[scale])) == math.Float64bits(v)
}

// DecodeFloats returns the bits of the values in spans of a column of count floats.
func DecodeFloats(d *Decoder, c *Cursor, count int, spans []Span) []int64 {
	out := lend[int64](d, c, Total(spans))
	for p := range d.pages(c, count, spans) {
		decodePage(d, p, out, d.floats)
	}
	return out
}

func (d *Decoder) floats(c *Cursor, out []int64) {
	c.Require(Encoding(c.Byte()) == scaled)
	divisor, count := float64(Pow10[c.Int(len(Pow10)-1)]), c.Int(len(out))
	d.ints(c, out)
	values := d.borrow(len(out))
	defer d.giveBack(values)
	aligned, others := values[:count], values[count:]
	for _, group := range [][]int64{aligned, others} {
		if len(group) > 0 {
			d.ints(c, group)
		}
	}
	for i, mark := range out {
		switch {
		case mark != 0 && len(aligned) > 0:
			out[i], aligned = int64(math.Float64bits(float64(aligned[0])/divisor)), aligned[1:]
		case mark == 0 && len(others) > 0:
			out[i], others = others[0], others[1:]
		default:
			c.Require(false)
			return
		}
	}
}
