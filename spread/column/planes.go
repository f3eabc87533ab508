package column

import (
	"encoding/binary"
	"math/bits"

	"github.com/flightd/flightd/internal/kernel"
)

// planes appends each value's distance from low, a byte of all values at a time:
// high bytes then compress well apart from noisy low ones. The last plane is packed
// if it has four bits or fewer.
func (e *Encoder) planes(values []int64, low int64, width int) {
	e.begin(planes)
	e.Out = append(binary.AppendVarint(e.Out, low), byte(width))
	e.plane = resize(e.plane, len(values)+7)
	for shift := 0; shift < width; shift += 8 {
		plane := e.plane[:len(values)]
		kernel.TakePlane(plane, values, low, shift)
		e.Stream(pack(plane, packedWidth(width-shift)))
	}
}

func (d *Decoder) planes(c *Cursor, out []int64) {
	low, width := c.Varint(), int(c.Byte())
	if !c.Require(width > 0 && width <= 64) {
		return
	}
	d.plane = resize(d.plane, len(out)+kernel.Slack)
	kernel.Fill(out, low)
	for shift := 0; shift < width; shift += 8 {
		packed := packedWidth(width - shift)
		d.Stream(c, d.plane[:(len(out)*packed+7)/8])
		kernel.AddPlane(out, unpack(d.plane, len(out), packed), shift)
	}
}

// packedWidth rounds the bits that are left up to 1, 2, 4 or 8.
func packedWidth(left int) int { return min(1<<bits.Len(uint(left-1)), 8) }

// pack squeezes values of so many bits together, in place, the first in the lowest bits.
// It needs seven bytes of spare capacity.
func pack(values []byte, width int) []byte {
	for ; width < 8; width *= 2 {
		half := (len(values) + 1) / 2
		values = values[:len(values)+7]
		clear(values[len(values)-7:])
		for i := 0; i < half; i += 4 {
			x := binary.LittleEndian.Uint64(values[2*i:])
			x = (x | x>>((8-width)&7)) & 0x00ff00ff00ff00ff
			x = (x | x>>8) & 0x0000ffff0000ffff
			binary.LittleEndian.PutUint32(values[i:], uint32(x|x>>16))
		}
		values = values[:half]
	}
	return values
}

// unpack undoes pack for count values, in a buffer of at least count+7 bytes.
func unpack(buffer []byte, count, width int) []byte {
	for w := 4; w >= width; w /= 2 {
		packed := (count*width + w*2 - 1) / (w * 2)
		mask := 0x0101010101010101 * uint64(1<<w-1)
		for i := (packed - 1) &^ 3; i >= 0; i -= 4 {
			x := uint64(binary.LittleEndian.Uint32(buffer[i:]))
			x = (x | x<<16) & 0x0000ffff0000ffff
			x = (x | x<<8) & 0x00ff00ff00ff00ff
			binary.LittleEndian.PutUint64(buffer[2*i:], (x|x<<((8-w)&7))&mask)
		}
	}
	return buffer
}
