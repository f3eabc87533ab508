package column

import "slices"

const (
	maxDigits        = 18 // as many as always fit an int64
	maxTemplateBytes = 128
)

// template appends strings that differ mostly in their digits, such as timestamps,
// addresses and serial numbers. Each becomes a skeleton, in which its last digits
// are zeros, and the number that those digits spell.
func (e *Encoder) template(t *Text) bool {
	count := t.Entries()
	if count < 32 || t.Size() > maxTemplateBytes*count {
		return false
	}
	ids, numbers := e.borrow(count), e.borrow(count)
	defer e.giveBack(ids, numbers)
	e.skeletons.Reset()
	var skeleton []byte
	var id int32
	for i := range ids {
		e.text = append(e.text[:0], t.Entry(i)...)
		numbers[i] = takeDigits(e.text)
		if i == 0 || string(e.text) != string(skeleton) {
			id = e.skeletons.Intern(e.text)
			if skeleton = e.skeletons.Entry(int(id)); int(id) > 12+i/8 {
				return false
			}
		}
		ids[i] = int64(id)
	}
	e.begin(template)
	e.Out = AppendInt(AppendInt(e.Out, e.skeletons.Entries()), e.skeletons.Size())
	e.plainText(&e.skeletons.Text)
	e.ints(ids, codeTransform)
	e.ints(numbers, anyTransform)
	return true
}

// takeDigits returns the number that the last digits of s spell, and zeroes them.
func takeDigits(s []byte) int64 {
	var number int64
	taken := 0
	for i := len(s) - 1; i >= 0 && taken < maxDigits; i-- {
		if digit := s[i] - '0'; digit <= 9 {
			number += int64(digit) * Pow10[taken]
			s[i] = '0'
			taken++
		}
	}
	return number
}

func (d *Decoder) template(c *Cursor, t *Text, size int) {
	kinds, skeletonBytes := c.Int(t.Entries()), c.Int(size)
	d.text = resize(d.text, skeletonBytes)
	skeletons := Text{Offsets: make([]int32, kinds+1), Data: d.text}
	c.Require(Encoding(c.Byte()) == plain)
	d.plainText(c, &skeletons, skeletonBytes)
	ids, numbers := d.next(c, t.Entries()), d.next(c, t.Entries())
	defer d.giveBack(ids, numbers)
	if !c.Require(Below(ids, kinds)) {
		return
	}
	places := digitPlaces(&skeletons)
	at := int(t.Offsets[0])
	end := at + size
	// Neighbours share their first digits, so each entry starts as a copy of the last one like it.
	type last struct {
		text   []byte
		number uint64
	}
	lasts := make([]last, kinds)
	for id := range lasts {
		lasts[id].text = skeletons.Entry(id)
	}
	for i, id := range ids {
		like, number := &lasts[id], uint64(numbers[i])
		if len(like.text) > end-at {
			c.Require(false)
			return
		}
		entry := t.Data[at : at+len(like.text)]
		at += Move(entry, like.text)
		putDigits(entry, places[id], number, like.number)
		t.Offsets[i+1], like.text, like.number = int32(at), entry, number
	}
	c.Require(at == end)
}

// digitPlaces returns where the last digits of each skeleton are, the last first.
func digitPlaces(skeletons *Text) [][]int32 {
	places := make([][]int32, skeletons.Entries())
	var all []int32
	for id := range places {
		start := len(all)
		for i, b := range slices.Backward(skeletons.Entry(id)) {
			if b-'0' <= 9 && len(all)-start < maxDigits {
				all = append(all, int32(i))
			}
		}
		places[id] = all[start:]
	}
	return places
}

// putDigits writes a number over another, at some places, the last first.
func putDigits(s []byte, places []int32, number, old uint64) {
	for ; len(places) >= 2 && number != old; places = places[2:] {
		pair := number % 100
		number, old = number/100, old/100
		s[places[0]], s[places[1]] = digitPairs[2*pair+1], digitPairs[2*pair]
	}
	if len(places) == 1 && number != old {
		s[places[0]] = '0' + byte(number%10)
	}
}

const digitPairs = "00010203040506070809101112131415161718192021222324252627282930313233343536373839404142434445464748495051525354555657585960616263646566676869707172737475767778798081828384858687888990919293949596979899"
