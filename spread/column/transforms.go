package column

import (
	"encoding/binary"
	"math/bits"

	"github.com/flightd/flightd/internal/kernel"
)

// delta appends each value as its difference from the one lag places before. Where
// values follow a curve, the differences may have that done to them again, up to orders times in all.
func (e *Encoder) delta(values []int64, lag, orders int) {
	e.begin(delta)
	e.Out = append(e.Out, byte(lag))
	for _, v := range values[:lag] {
		e.Out = binary.AppendVarint(e.Out, v)
	}
	deltas := e.borrow(len(values) - lag)
	defer e.giveBack(deltas)
	var all int64
	for i, v := range values[lag:] {
		deltas[i] = v - values[i]
		all |= deltas[i]
	}
	if orders > 1 && len(deltas) > 64 && meanDeltaWidth(deltas, lag)+0.3 < meanDeltaWidth(values, lag) {
		e.Out = append(e.Out, 0)
		e.delta(deltas, lag, orders-1)
		return
	}
	signed := byte(uint64(all) >> 63)
	if e.Out = append(e.Out, signed); signed != 0 {
		for i, v := range deltas {
			deltas[i] = int64(zigzag(v))
		}
	}
	e.ints(deltas, 1<<runs)
}

func (d *Decoder) delta(c *Cursor, out []int64) {
	lag := int(c.Byte())
	if !c.Require(lag > 0 && lag <= kernel.MaxLag && lag < len(out)) {
		return
	}
	for i := range lag {
		out[i] = c.Varint()
	}
	signed := c.Int(1)
	d.ints(c, out[lag:])
	kernel.Undelta(out, lag, uint64(signed))
}

// runs appends the value and the length of each of count runs.
func (e *Encoder) runs(values []int64, count int, allowed transforms) {
	heads, lengths := e.borrow(count), e.borrow(count)
	run, start := 0, 0
	for i := 1; i < len(values); i++ {
		if values[i] != values[i-1] {
			heads[run], lengths[run] = values[start], int64(i-start)
			run, start = run+1, i
		}
	}
	heads[run], lengths[run] = values[start], int64(len(values)-start)
	e.begin(runs)
	e.Out = AppendInt(e.Out, count)
	e.ints(heads, allowed)
	e.ints(lengths, 0)
	e.giveBack(heads, lengths)
}

func (d *Decoder) runs(c *Cursor, out []int64) {
	count := c.Int(len(out))
	heads, lengths := d.next(c, count), d.next(c, count)
	c.Require(c.Err == nil && kernel.ExpandRuns(out, heads, lengths))
	d.giveBack(heads, lengths)
}

// fresh appends labels with zero for each that is one past all before it, so that a
// first occurrence costs next to nothing. It declines if those are few.
func (e *Encoder) fresh(values []int64) bool {
	labels := e.borrow(len(values))
	defer e.giveBack(labels)
	first := firstFresh(values)
	next := first
	for i, v := range values {
		labels[i] = v + 1
		if v == next {
			labels[i] = 0
			next++
		} else if v < 0 {
			return false
		}
	}
	if int(next-first) < len(values)/32 {
		return false
	}
	e.begin(fresh)
	e.Out = binary.AppendVarint(e.Out, first)
	e.ints(labels, 1<<runs)
	return true
}

// firstFresh returns the first label that is new in a page: where the steps of its running maximum become ones.
func firstFresh(values []int64) int64 {
	first, highest := values[0], values[0]
	for _, v := range values {
		if v > highest+1 {
			first = v
		}
		highest = max(highest, v)
	}
	return first
}

func (d *Decoder) fresh(c *Cursor, out []int64) {
	next := c.Varint()
	d.ints(c, out)
	kernel.Relabel(out, next)
}

// intTable maps an integer to its code plus one, by open addressing.
type intTable []uint16

// intDictionary appends the distinct values and a code for each value, if codes
// are much narrower than the width that the values would otherwise take.
func (e *Encoder) intDictionary(values []int64, width int) bool {
	most := min(len(values)/3, 1<<min(width-3, 15))
	tableBits := bits.Len(uint(most)) + 1
	e.distinct = resize(e.distinct, 1<<tableBits)
	clear(e.distinct)
	table, distinct, codes := e.distinct, e.borrow(most)[:0], e.borrow(len(values))
	defer e.giveBack(distinct, codes)
	for i, v := range values {
		at := int(uint64(v) * 0x9e3779b97f4a7c15 >> ((64 - tableBits) & 63))
		for table[at] != 0 && distinct[table[at]-1] != v {
			at = (at + 1) & (len(table) - 1)
		}
		if table[at] == 0 {
			if len(distinct) == most || i >= 512 && len(distinct) > i-i/16 {
				return false
			}
			distinct = append(distinct, v)
			table[at] = uint16(len(distinct))
		}
		codes[i] = int64(table[at] - 1)
	}
	e.begin(dictionary)
	e.Out = AppendInt(e.Out, len(distinct))
	e.ints(distinct, 1<<delta)
	e.ints(codes, codeTransform)
	return true
}

func (d *Decoder) intDictionary(c *Cursor, out []int64) {
	distinct := d.next(c, c.Int(len(out)))
	defer d.giveBack(distinct)
	d.ints(c, out)
	for i, code := range out {
		if uint64(code) >= uint64(len(distinct)) {
			c.Require(false)
			return
		}
		out[i] = distinct[code]
	}
}
