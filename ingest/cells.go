package ingest

import (
	"encoding/binary"
	"slices"

	"github.com/flightd/flightd/spread"
)

// shortest has, by number of digits, the least integer that needs them all.
var shortest = [8]uint64{0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7}

// appendCells appends count cells to n. Cell i lies between bounds[i*stride] and the bound after it.
//
// A cell that is a number in its shortest spelling is stored as that number, which
// stands for the same text and is much cheaper to encode.
func (t *table) appendCells(n *spread.Node, bounds []int32, stride, count int) {
	t.tags = grow(t.tags[:0], count)[:count]
	var kinds spread.KindSet
	// Nearly always, no null word starts like a number.
	numbers := t.dialect != nil && !slices.ContainsFunc(t.nullWords, func(word string) bool { return word != "" && word[0]-'0' <= 9 })
	for i := 0; i < count; i++ {
		if at := i * stride; numbers && t.text[:len(t.text)+1][min(bounds[at]+1, bounds[at+1])]-'0' <= 9 {
			n.Ints = grow(n.Ints, count-i)
			done := parseSmallInts(n.Ints[len(n.Ints):][:count-i], t.text[:len(t.text)+8], bounds[at:], stride)
			n.Ints = n.Ints[:len(n.Ints)+done]
			if done == count {
				n.MarkMany(spread.Int, count)
				return
			}
			for range done {
				t.tags[i], kinds = spread.Int, kinds|spread.Int.Set()
				i++
			}
			if i == count {
				break
			}
		}
		end := bounds[i*stride+1]
		kind := t.appendCell(n, t.text[min(bounds[i*stride]+1, end):end])
		t.tags[i], kinds = kind, kinds|kind.Set()
	}
	n.MarkEach(t.tags, kinds)
}

// parseSmallInts fills ints from cells of one to eight digits, up to the first cell that is
// anything else, and returns how many it did. No branch depends on a number's length.
func parseSmallInts(ints []int64, text []byte, bounds []int32, stride int) int {
	for i, at := 0, 0; i < len(ints); i, at = i+1, at+stride {
		start := int(bounds[at]) + 1
		last := uint(int(bounds[at+1]) - start - 1)
		if last > 7 {
			return i
		}
		digits := (binary.LittleEndian.Uint64(text[start:start+8]) ^ lowBits*'0') << ((56 - 8*last) & 63)
		v := digits * (10<<8 + 1) >> 8 & 0x00ff00ff00ff00ff
		v = v * (100<<16 + 1) >> 16 & 0x0000ffff0000ffff
		v = v * (10000<<32 + 1) >> 32
		if (digits+lowBits*0x76|digits)&highBits != 0 || v < shortest[last] {
			return i
		}
		ints[i] = int64(v)
	}
	return len(ints)
}

// appendCell appends any cell to the column of its kind, which it returns.
func (t *table) appendCell(n *spread.Node, text []byte) spread.Kind {
	quoted := false
	if len(text) > 0 && (text[0] == t.quote || t.trim || t.escape != 0) {
		text, quoted = t.content(text, &t.scratch)
	}
	if len(text) == 0 && !quoted && t.dialect != nil {
		return spread.Null
	}
	for _, word := range t.nullWords {
		if string(text) == word {
			return spread.Null
		}
	}
	if t.dialect != nil {
		switch digits, scale, ok := parseShortest(text); {
		case ok && scale == 0:
			n.Ints = append(grow(n.Ints, 1), digits)
			return spread.Int
		case ok && t.dialect.Decimal != ",":
			n.Mantissas, n.Scales = append(grow(n.Mantissas, 1), digits), append(n.Scales, scale)
			return spread.Decimal
		}
	}
	n.Strings.Data = grow(n.Strings.Data, len(text))
	n.Strings.Append(text)
	return spread.String
}

// parseShortest parses a number that printing would spell the same: it fits an int64, with
// no leading zero, no negative zero, and digits on both sides of any point.
func parseShortest(text []byte) (digits int64, scale uint8, ok bool) {
	negative := len(text) > 0 && text[0] == '-'
	if negative {
		text = text[1:]
	}
	if len(text) == 0 || len(text) > 19 || text[0] == '0' && len(text) > 1 && text[1] != '.' {
		return 0, 0, false
	}
	for i, c := range text {
		if c-'0' <= 9 {
			digits = digits*10 + int64(c-'0')
		} else if c == '.' && scale == 0 && i > 0 && i < len(text)-1 {
			scale = uint8(len(text) - 1 - i)
		} else {
			return 0, 0, false
		}
	}
	ok = digits > 0 || digits == 0 && !negative // 19 digits may overflow, but only once
	if negative {
		digits = -digits
	}
	return digits, scale, ok
}

// grow makes room for n more values. It doubles, where append would add a quarter
// and so copy a large column, and fault its pages in, five times over.
func grow[T any](s []T, n int) []T {
	if n <= cap(s)-len(s) {
		return s
	}
	return append(make([]T, 0, 2*len(s)+n), s...)
}
