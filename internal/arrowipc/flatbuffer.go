package arrowipc

import (
	"encoding/binary"

	"github.com/flightd/flightd/fault"
)

var le = binary.LittleEndian

// flatbuffer reads untrusted flatbuffer bytes. It keeps its first error, and gives
// zeros for whatever lies out of bounds, so callers check once, at the end.
type flatbuffer struct {
	bytes []byte
	err   error
}

func malformed(format string, args ...any) error {
	return fault.Invalid.Errorf("malformed Arrow data: "+format, args...)
}

func (f *flatbuffer) fail(format string, args ...any) {
	if f.err == nil {
		f.err = malformed(format, args...)
	}
}

func (f *flatbuffer) slice(at, size int64) []byte {
	if at < 0 || size > int64(len(f.bytes))-at {
		f.fail("a header of %d bytes claims %d bytes at offset %d", len(f.bytes), size, at)
		return nil
	}
	return f.bytes[at : at+size]
}

// uint reads an unsigned integer of up to 8 bytes.
func (f *flatbuffer) uint(at, size int64) int64 {
	var wide [8]byte
	copy(wide[:], f.slice(at, size))
	return int64(le.Uint64(wide[:]))
}

// follow returns the table that the offset stored at a position points to.
func (f *flatbuffer) follow(at int64) table { return table{f, at + f.uint(at, 4)} }

// table is a flatbuffer table. An absent one is at 0, and has no fields.
type table struct {
	*flatbuffer
	at int64
}

func rootOf(b []byte) table { return (&flatbuffer{bytes: b}).follow(0) }

func (t table) present() bool { return t.at != 0 }

// field returns the position of a slot's value, or 0 if it is absent.
func (t table) field(slot int) int64 {
	if !t.present() {
		return 0
	}
	vtable := t.at - int64(int32(t.uint(t.at, 4)))
	entry := int64(4 + 2*slot)
	if entry+2 > t.uint(vtable, 2) {
		return 0
	}
	if offset := t.uint(vtable+entry, 2); offset != 0 {
		return t.at + offset
	}
	return 0
}

// int reads a signed integer of size bytes.
func (t table) int(slot int, size, absent int64) int64 {
	at := t.field(slot)
	if at == 0 {
		return absent
	}
	shift := 64 - 8*size
	return t.uint(at, size) << shift >> shift
}

func (t table) bool(slot int) bool { return t.int(slot, 1, 0) != 0 }

func (t table) table(slot int) table {
	if at := t.field(slot); at != 0 {
		return t.follow(at)
	}
	return table{t.flatbuffer, 0}
}

// vector returns the bytes of a string, or of a vector of elements of the given size.
func (t table) vector(slot int, size int64) []byte {
	v := t.table(slot)
	if !v.present() {
		return nil
	}
	return t.slice(v.at+4, size*t.uint(v.at, 4))
}

// tables iterates over a vector of tables, until the first error.
func (t table) tables(slot int) func(yield func(table) bool) {
	return func(yield func(table) bool) {
		first := t.table(slot).at + 4
		for i := range int64(len(t.vector(slot, 4)) / 4) {
			if t.err != nil || !yield(t.follow(first+4*i)) {
				return
			}
		}
	}
}

// enum returns the choice that a 16-bit enum names.
func enum[T any](t table, slot int, absent int64, choices []T) T {
	i := t.int(slot, 2, absent)
	if i < 0 || i >= int64(len(choices)) {
		t.fail("a type has the unknown unit or mode %d", i)
		i = 0
	}
	return choices[i]
}
