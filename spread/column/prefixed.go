package column

import (
	"encoding/binary"
	"math/bits"

	"github.com/flightd/flightd/internal/kernel"
)

// prefixed appends each string less the bytes that it shares with the start of
// the one before, if that is a good part of them.
func (e *Encoder) prefixed(t *Text) bool {
	count, saved, size, sampled := t.Entries(), 0, 0, 0
	for i, step := 1, 4*sampleStep(count); i < count; i += step {
		saved += commonPrefix(t.Entry(i-1), t.Entry(i))
		size += len(t.Entry(i))
		sampled++
	}
	if count < 16 || saved < 4*sampled || saved < size/16 || size > 128*sampled {
		return false
	}
	shared := e.borrow(count)
	e.text = e.text[:0]
	var previous []byte
	for i := range shared {
		entry := t.Entry(i)
		n := commonPrefix(previous, entry)
		shared[i], previous, e.text = int64(n), entry, append(e.text, entry[n:]...)
	}
	e.begin(prefixed)
	e.lengths(t.Offsets)
	e.ints(shared, 1<<runs)
	e.giveBack(shared)
	e.Out = AppendInt(e.Out, len(e.text))
	e.Stream(e.text)
	return true
}

func commonPrefix(a, b []byte) int {
	n, limit := 0, min(len(a), len(b))
	for ; n+8 <= limit; n += 8 {
		if differs := binary.LittleEndian.Uint64(a[n:]) ^ binary.LittleEndian.Uint64(b[n:]); differs != 0 {
			return n + bits.TrailingZeros64(differs)/8
		}
	}
	for n < limit && a[n] == b[n] {
		n++
	}
	return n
}

func (d *Decoder) prefixed(c *Cursor, t *Text, size int) {
	d.offsets(c, t.Offsets, size)
	shared := d.next(c, t.Entries())
	defer d.giveBack(shared)
	stored := c.Int(size)
	d.text = resize(d.text, stored+kernel.Slack)[:stored]
	if d.Stream(c, d.text); c.Err != nil {
		return
	}
	last := d.pieces[len(d.pieces)-1].Hi
	kernel.Fill(t.Offsets[last:], t.Offsets[last])
	c.Require(kernel.Unprefix(t.Strings(), shared[:last], d.text))
}
