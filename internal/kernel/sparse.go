package kernel

import "math/bits"

// These go between values that are stored without gaps, and slots of which some have none.

// ranks has, for each byte, how many of its bits are set below each bit.
var ranks = func() (table [256][8]uint8) {
	for b := range table {
		for bit := range 8 {
			table[b][bit] = uint8(bits.OnesCount(uint(b) & (1<<bit - 1)))
		}
	}
	return table
}()

// Number counts up from next over the slots whose masks have a bit set, and gives the others -1.
// It returns the number after the last.
func Number(slots []int32, masks []uint32, bit int, next int32) int32 {
	n := wholeVectors(len(masks))
	if n > 0 {
		next = number(slots[:n], masks[:n], bit, next, &ranks)
	}
	slots = slots[n:len(masks)]
	for i, mask := range masks[n:] {
		has := int32(mask >> (bit & 31) & 1)
		slots[i] = next | (has - 1)
		next += has
	}
	return next
}

// Presence fills a bitmap with a bit for each slot that is not negative, and counts those.
func Presence(bitmap []byte, slots []int32) (present int) {
	n := wholeVectors(len(slots))
	if n > 0 {
		present = presence(bitmap[:n/8], slots[:n])
	}
	for ; n < len(slots); n += 8 {
		var set byte
		for bit, slot := range slots[n:min(n+8, len(slots))] {
			set |= byte(^uint32(slot)>>31) << (bit & 7)
		}
		bitmap[n/8], present = set, present+bits.OnesCount8(set)
	}
	return present
}

// SpreadOffsets fills Arrow's offsets, which start at 0, from the bounds of the values that are there.
// The bitmap has a bit set for each of those; nil has all set.
func SpreadOffsets(offsets, bounds []int32, bitmap []byte) {
	first, slots := bounds[0], len(offsets)-1
	n, used := wholeVectors(slots), 0
	if bitmap == nil {
		if n > 0 {
			subtract(offsets[:n], bounds[:n], first)
		}
		for i, bound := range bounds[n : slots+1] {
			offsets[n+i] = bound - first
		}
		return
	}
	if n > 0 {
		used = spreadOffsets(offsets[:n], bounds, bitmap[:n/8], &ranks)
	}
	for i := n; i < slots; i++ {
		offsets[i] = bounds[used] - first
		used += int(bitmap[i/8] >> (i % 8) & 1)
	}
	offsets[slots] = bounds[used] - first
}
