package column

import (
	"hash/maphash"
	"math/bits"
	"slices"
)

var tableSeed = maphash.MakeSeed()

// Table numbers byte strings in the order first seen. The zero value is empty.
// Unlike a map it allocates nothing per string, and its strings are already a column.
type Table struct {
	Text
	slots []slot // open addressing; built on first use, so that decoding a table costs no hashing
}

type slot struct {
	hash uint32
	id   int32 // plus one, so that zero is free
}

// Intern returns the number of s, which it adds if new.
func (t *Table) Intern(s []byte) int32 {
	if 2*t.Entries() >= len(t.slots) {
		t.grow()
	}
	hash := hashOf(s)
	at := t.probe(hash, s)
	if at.id == 0 {
		t.Append(s)
		*at = slot{hash, int32(t.Entries())}
	}
	return at.id - 1
}

// Find returns the number of s, or -1.
func (t *Table) Find(s []byte) int32 {
	if len(t.slots) == 0 {
		t.grow()
	}
	return t.probe(hashOf(s), s).id - 1
}

// Reset empties t and keeps its memory.
func (t *Table) Reset() {
	t.Text.Reset()
	t.slots = t.slots[:0]
}

func hashOf(s []byte) uint32 { return uint32(maphash.Bytes(tableSeed, s)) }

// probe returns the slot of s, or the free one where it belongs.
func (t *Table) probe(hash uint32, s []byte) *slot {
	mask := uint32(len(t.slots) - 1)
	for i := hash & mask; ; i = (i + 1) & mask {
		at := &t.slots[i]
		if at.id == 0 || at.hash == hash && string(t.Entry(int(at.id-1))) == string(s) {
			return at
		}
	}
}

func (t *Table) grow() {
	old := slices.Clone(t.slots)
	if len(old) == 0 {
		for id := range t.Entries() {
			old = append(old, slot{hashOf(t.Entry(id)), int32(id + 1)})
		}
	}
	size := 4 << bits.Len(uint(t.Entries()|3))
	t.slots = slices.Grow(t.slots[:0], size)[:size]
	clear(t.slots)
	mask := uint32(size - 1)
	for _, s := range old {
		if s.id == 0 {
			continue
		}
		i := s.hash & mask
		for t.slots[i].id != 0 {
			i = (i + 1) & mask
		}
		t.slots[i] = s
	}
}
