package kernel

// Strings is byte strings end to end: string i is Data[Bounds[i]:Bounds[i+1]]. The bounds must rise.
type Strings struct {
	Bounds []int32
	Data   []byte
}

// roomy reports whether whole vectors can be moved to or from each string.
func (s *Strings) roomy() bool { return cap(s.Data)-int(s.Bounds[len(s.Bounds)-1]) >= Slack }

// Measure fills all but the first of bounds with where the picked strings would end, and returns their size.
func Measure(bounds []int32, from Strings, picks []int32) (size int) {
	first, ends := bounds[0], bounds[1:][:len(picks)]
	starts := from.Bounds[:max(len(from.Bounds)-1, 0)]
	stops := from.Bounds[len(from.Bounds)-len(starts):][:len(starts)]
	for i, pick := range picks {
		size += int(stops[pick] - starts[pick])
		ends[i] = first + int32(size)
	}
	return size
}

// Gather copies the picked strings to the places that [Measure] gave them.
func Gather(to, from Strings, picks []int32) {
	if to.Bounds = to.Bounds[:len(picks)+1]; vectorized && len(picks) > 0 && to.roomy() && from.roomy() {
		gather(&to, &from, picks)
		return
	}
	for i, pick := range picks {
		Move(to.Data[to.Bounds[i]:to.Bounds[i+1]], from.Data[from.Bounds[pick]:from.Bounds[pick+1]])
	}
}

const (
	// StampDigits is how many decimal digits [Stamp] takes of a number.
	StampDigits = 16
	// NoDigit is the place of a byte that [Stamp] leaves alone.
	NoDigit = 0x80
)

// Stamp is [Gather], but adds a digit of each string's number to some of its bytes.
// places lies beside from.Data, and names each byte's digit, the leftmost as 0.
func Stamp(to, from Strings, picks []int32, places []byte, numbers []int64) {
	to.Bounds, numbers = to.Bounds[:len(picks)+1], numbers[:len(picks)]
	if vectorized && len(picks) > 0 && to.roomy() && from.roomy() && (&Strings{from.Bounds, places}).roomy() {
		stamp(&to, &from, picks, places, numbers)
		return
	}
	Gather(to, from, picks)
	for i, pick := range picks {
		var digits [StampDigits]byte
		for place, number := StampDigits-1, uint64(numbers[i]); place >= 0 && number > 0; place-- {
			digits[place], number = byte(number%10), number/10
		}
		text := to.Data[to.Bounds[i]:to.Bounds[i+1]]
		for at, place := range places[from.Bounds[pick]:][:len(text)] {
			if place < StampDigits {
				text[at] += digits[place]
			}
		}
	}
}

// Unprefix fills each string with so many first bytes of the one before, and then from suffixes.
// It reports whether there were that many of both.
func Unprefix(to Strings, shared []int64, suffixes []byte) bool {
	if to.Bounds = to.Bounds[:len(shared)+1]; vectorized && len(shared) > 0 && to.roomy() && cap(suffixes)-len(suffixes) >= Slack {
		return unprefix(&to, shared, suffixes)
	}
	var previous []byte
	for i, n := range shared {
		text := to.Data[to.Bounds[i]:to.Bounds[i+1]]
		if uint64(n) > uint64(min(len(previous), len(text))) || len(text)-int(n) > len(suffixes) {
			return false
		}
		Move(text, previous[:n])
		suffixes, previous = suffixes[Move(text[n:], suffixes[:len(text)-int(n)]):], text
	}
	return true
}

// Move copies src to the start of dst, and returns its length. It may overwrite up to
// Slack bytes of dst's capacity past that: a move of a fixed size needs no call.
func Move(dst, src []byte) int {
	if len(src) <= Slack && cap(src) >= Slack && cap(dst) >= Slack {
		first, second := [Slack / 2]byte(src[:Slack]), [Slack / 2]byte(src[Slack/2:Slack])
		*(*[Slack / 2]byte)(dst[:Slack]), *(*[Slack / 2]byte)(dst[Slack/2 : Slack]) = first, second
		return len(src)
	}
	return copy(dst, src)
}

// Append is append, but quicker for short strings. It may overwrite up to Slack bytes of dst's spare capacity.
func Append(dst, src []byte) []byte {
	if len(src) > Slack || cap(src) < Slack || cap(dst)-len(dst) < Slack {
		return append(dst, src...)
	}
	*(*[Slack]byte)(dst[len(dst):][:Slack]) = [Slack]byte(src[:Slack])
	return dst[:len(dst)+len(src)]
}
