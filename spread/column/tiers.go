package column

import (
	"bytes"
	"encoding/binary"

	"github.com/flightd/flightd/internal/kernel"
)

const (
	nearLimit, farMark = kernel.NearLimit, kernel.FarMark
	// farLimit is the first distance that two bytes do not reach. Such values follow as integers.
	farLimit = nearLimit + (farMark-nearLimit)<<8
)

// tiers appends values of which many are small, but not all, as codes and differences are.
// Planes would mix the low bytes of the small ones, which are skewed, with the noise of the others.
func (e *Encoder) tiers(values []int64, low int64) bool {
	if len(values) < 256 {
		return false
	}
	sampled, near, far := 0, 0, 0
	for i, step := 0, sampleStep(len(values)); i < len(values); i += step {
		if sampled++; uint64(values[i]-low) < nearLimit {
			near++
		} else if uint64(values[i]-low) >= farLimit {
			far++
		}
	}
	if near < sampled/8 || far > sampled/2 {
		return false
	}
	e.plane = resize(e.plane, 2*len(values))
	firsts, seconds, others := e.plane[:len(values)], e.plane[len(values):], e.borrow(len(values))[:0]
	defer e.giveBack(others)
	middle := 0
	for i, v := range values {
		distance := uint64(v - low)
		if distance >= farLimit {
			firsts[i], others = farMark, append(others, v)
			continue
		}
		past := distance - nearLimit
		firsts[i], seconds[middle] = byte(min(distance, nearLimit+past>>8)), byte(past)
		middle += int(^past >> 63)
	}
	e.begin(tiers)
	e.Out = AppendInt(AppendInt(binary.AppendVarint(e.Out, low), middle), len(others))
	e.Stream(firsts)
	if e.Stream(seconds[:middle]); len(others) > 0 {
		e.ints(others, 1<<runs)
	}
	return true
}

func (d *Decoder) tiers(c *Cursor, out []int64) {
	low, middle, far := c.Varint(), c.Int(len(out)), c.Int(len(out))
	d.plane = resize(d.plane, 2*len(out)+kernel.Slack)
	d.Stream(c, d.plane[:len(out)])
	d.Stream(c, d.plane[len(out):][:middle])
	firsts := d.plane[:len(out)]
	taken := kernel.JoinTiers(out, firsts, d.plane[len(out):], low)
	if !c.Require(taken == middle && bytes.Count(firsts, []byte{farMark}) == far) || far == 0 {
		return
	}
	places := d.borrow(far)
	at := -1
	for i := range places {
		at += 1 + bytes.IndexByte(firsts[at+1:], farMark)
		places[i] = int64(at)
	}
	others := d.next(c, far)
	for i, place := range places {
		out[place] = others[i]
	}
	d.giveBack(places, others)
}
