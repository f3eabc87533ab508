package column

import (
	"encoding/binary"
	"errors"
	"math"
)

// ErrMalformed means that bytes do not follow the format.
var ErrMalformed = errors.New("malformed encoding")

// Cursor reads encoded bytes within their bounds. It keeps its first error, and after one gives zeros.
type Cursor struct {
	Rest []byte
	Err  error
}

// Require fails the cursor unless ok. It reports whether the cursor is still good.
func (c *Cursor) Require(ok bool) bool {
	if !ok && c.Err == nil {
		c.Rest, c.Err = nil, ErrMalformed
	}
	return c.Err == nil
}

// Take returns the next n bytes, uncopied.
func (c *Cursor) Take(n int) []byte {
	if !c.Require(n >= 0 && n <= len(c.Rest)) {
		return nil
	}
	taken := c.Rest[:n:n]
	c.Rest = c.Rest[n:]
	return taken
}

// Byte reads one byte.
func (c *Cursor) Byte() byte {
	if b := c.Take(1); b != nil {
		return b[0]
	}
	return 0
}

// Fixed reads eight bytes, least significant first.
func (c *Cursor) Fixed() uint64 {
	if b := c.Take(8); b != nil {
		return binary.LittleEndian.Uint64(b)
	}
	return 0
}

// Uvarint reads an unsigned varint.
func (c *Cursor) Uvarint() uint64 {
	v, size := binary.Uvarint(c.Rest)
	if !c.Require(size > 0) {
		return 0
	}
	c.Rest = c.Rest[size:]
	return v
}

// Varint reads a signed varint.
func (c *Cursor) Varint() int64 { return unzigzag(c.Uvarint()) }

// Int reads what [AppendInt] wrote, and requires that it be at most limit.
func (c *Cursor) Int(limit int) int {
	if v := c.Uvarint(); c.Require(limit >= 0 && v <= uint64(limit)) {
		return int(v)
	}
	return 0
}

// Int64 reads what [AppendInt] wrote.
func (c *Cursor) Int64() int64 { return int64(c.Int(math.MaxInt)) }

// Count reads the number of items that follow, each of at least a byte.
func (c *Cursor) Count() int { return c.Int(len(c.Rest)) }

// Bytes reads what [AppendBytes] wrote, uncopied.
func (c *Cursor) Bytes() []byte { return c.Take(c.Count()) }

// End requires that all was read, and returns the cursor's error.
func (c *Cursor) End() error {
	c.Require(len(c.Rest) == 0)
	return c.Err
}

// AppendInt appends a number that is not negative, as an unsigned varint.
func AppendInt[T ~int | ~int32 | ~int64 | ~uint8 | ~uint16](dst []byte, v T) []byte {
	return binary.AppendUvarint(dst, uint64(v))
}

// AppendBytes appends b after its length.
func AppendBytes[T string | []byte](dst []byte, b T) []byte {
	return append(Room(AppendInt(dst, len(b)), len(b)), b...)
}

func zigzag(v int64) uint64   { return uint64(v<<1) ^ uint64(v>>63) }
func unzigzag(u uint64) int64 { return int64(u>>1) ^ -int64(u&1) }
