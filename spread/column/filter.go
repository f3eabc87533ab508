package column

import (
	"encoding/binary"

	"github.com/zeebo/xxh3"
)

// FilterBits is the size of a membership filter per string. About one absent string in twenty passes.
const FilterBits = 7

// AppendFilter appends a membership filter of the entries of t: a Bloom filter
// in which each string sets four bits of one word.
func AppendFilter(dst []byte, t *Text) []byte {
	start := len(dst)
	dst = append(dst, make([]byte, 8*(t.Entries()*FilterBits/64+1))...)
	for i := range t.Entries() {
		word, mask := filterBits(dst[start:], t.Entry(i))
		binary.LittleEndian.PutUint64(word, binary.LittleEndian.Uint64(word)|mask)
	}
	return dst
}

// MayContain reports whether s may be among the strings of a filter.
func MayContain(filter, s []byte) bool {
	if len(filter) < 8 {
		return true
	}
	word, mask := filterBits(filter, s)
	return binary.LittleEndian.Uint64(word)&mask == mask
}

func filterBits(filter, s []byte) (word []byte, mask uint64) {
	h := xxh3.Hash(s)
	at := (h >> 32) * uint64(len(filter)/8) >> 32
	return filter[8*at:], 1<<(h&63) | 1<<(h>>6&63) | 1<<(h>>12&63) | 1<<(h>>18&63)
}
