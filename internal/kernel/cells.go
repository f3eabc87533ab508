package kernel

import "slices"

// AppendPlaces appends each position, from at on, at which text has the byte c.
func AppendPlaces(places []int32, text []byte, at int, c byte) []int32 {
	if vectorized && at < len(text) && cap(text)-len(text) >= Slack {
		places = slices.Grow(places, len(text)-at+8)
		return places[:len(places)+findPlaces(places[len(places):cap(places)], text, at, c, &setBits)]
	}
	for ; at < len(text); at++ {
		if text[at] == c {
			places = append(places, int32(at))
		}
	}
	return places
}

// setBits lists, for each byte, the bits that it has set.
var setBits = func() (table [256][8]uint8) {
	for b := range table {
		for bit := range 8 {
			table[b][ranks[b][bit]] = uint8(bit) // the last one of each rank is the one that is set
		}
	}
	return table
}()

// What [SmallInts] gives for a cell that is no such integer.
const (
	EmptyCell = -1
	OtherCell = -2
)

// SmallInts reads each cell that is one to four digits with no needless zero. Cell i lies between
// bounds i and i+1, both left out. The bounds lie within text, or one place outside it.
func SmallInts(values []int32, text []byte, bounds []int32) {
	n := wholeVectors(len(bounds) - 1)
	if cap(text)-len(text) < Slack {
		n = 0
	}
	if n > 0 {
		smallInts(values[:n], text, bounds)
	}
	for i := n; i < len(bounds)-1; i++ {
		values[i] = smallInt(text[min(bounds[i]+1, max(bounds[i+1], 0)):max(bounds[i+1], 0)])
	}
}

func smallInt(cell []byte) (value int32) {
	switch {
	case len(cell) == 0:
		return EmptyCell
	case len(cell) > 4 || len(cell) > 1 && cell[0] == '0':
		return OtherCell
	}
	for _, c := range cell {
		if c-'0' > 9 {
			return OtherCell
		}
		value = value*10 + int32(c-'0')
	}
	return value
}

// TakeColumn takes a value for each tag, a stride apart, from those of [SmallInts], up to the first OtherCell.
// It widens the integers into ints, and fills tags with 0 for an empty cell and with tag for the others.
func TakeColumn(ints []int64, tags []byte, values []int32, stride int, tag byte) (cells, filled int) {
	if ints, _ = ints[:len(tags)], values[(len(tags)-1)*stride]; vectorized {
		return takeColumn(ints, tags, values, stride, tag)
	}
	for i := range tags {
		v := values[i*stride]
		if v == OtherCell {
			return i, filled
		}
		ints[filled], tags[i] = int64(v), tag&^byte(v>>31)
		filled += 1 + int(v>>31)
	}
	return len(tags), filled
}
