package column

import (
	"encoding/binary"
	"hash/maphash"
	"math/bits"
	"math/rand/v2"
	"slices"
)

var (
	tableSeed  = maphash.MakeSeed()
	shortSeeds = [2]uint64{rand.Uint64(), rand.Uint64()}
)

// Table numbers byte strings in the order first seen. The zero value is empty.
// Unlike a map it allocates nothing per string, and its strings are already a column.
type Table struct {
	Text
	slots slots // built on first use, so that decoding a table costs no hashing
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

// hashOf is seeded, so that no input can be made to collide. Short strings are most
// of the work, and two overlapping loads cover them without a loop.
func hashOf(s []byte) uint32 {
	var a, b uint64
	switch n := len(s); {
	case n > 16:
		return uint32(maphash.Bytes(tableSeed, s))
	case n >= 8:
		a, b = binary.LittleEndian.Uint64(s), binary.LittleEndian.Uint64(s[n-8:])
	case n >= 4:
		a, b = uint64(binary.LittleEndian.Uint32(s)), uint64(binary.LittleEndian.Uint32(s[n-4:]))
	case n > 0:
		a, b = uint64(s[0])<<8|uint64(s[n/2]), uint64(s[n-1])
	}
	high, low := bits.Mul64(a^shortSeeds[0], b^(shortSeeds[1]+uint64(len(s))))
	return uint32((high ^ low) * 0x9e3779b97f4a7c15 >> 32)
}

func (t *Table) probe(hash uint32, s []byte) *slot { return t.slots.probe(&t.Text, hash, s) }

func (t *Table) grow() {
	old := slices.Clone(t.slots)
	if len(old) == 0 {
		old = slices.Grow(old, t.Entries())
		for id := range t.Entries() {
			old = append(old, slot{hashOf(t.Entry(id)), int32(id + 1)})
		}
	}
	t.slots.refill(old, t.Entries())
}

// slots finds entries of a text, by open addressing.
type slots []slot

type slot struct {
	hash uint32
	id   int32 // the entry plus one, so that zero is free
}

// probe returns the slot of s, or the free one where it belongs.
func (all slots) probe(t *Text, hash uint32, s []byte) *slot {
	mask := uint32(len(all) - 1)
	for i := hash & mask; ; i = (i + 1) & mask {
		at := &all[i]
		if at.id == 0 || at.hash == hash && string(t.Entry(int(at.id-1))) == string(s) {
			return at
		}
	}
}

// refill makes room for several times count entries, and puts in those of some other slots.
func (all *slots) refill(old slots, count int) {
	fresh := resize(*all, 4<<bits.Len(uint(count|3)))
	clear(fresh)
	mask := uint32(len(fresh) - 1)
	for _, s := range old {
		if s.id == 0 {
			continue
		}
		i := s.hash & mask
		for fresh[i].id != 0 {
			i = (i + 1) & mask
		}
		fresh[i] = s
	}
	*all = fresh
}
