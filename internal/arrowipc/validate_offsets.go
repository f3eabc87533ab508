package arrowipc

import (
	"bytes"
	"fmt"
	"slices"
	"unicode/utf8"

	"github.com/apache/arrow-go/v18/arrow"
)

type offsetType interface{ int32 | int64 }

// checkOffsets checks that a's offsets rise, and stay within a child or buffer of the given size.
func checkOffsets[T offsetType](a arrow.ArrayData, size int) error {
	offsets, err := window[T](a, 1, 1)
	if a.Len() == 0 && a.Offset() < len(valuesOf[T](a, 1)) {
		offsets = valuesOf[T](a, 1)[a.Offset():][:1]
	}
	var last T
	for i, offset := range offsets {
		if offset < last {
			return fmt.Errorf("offset %d is %d, below the one before it or zero", i, offset)
		}
		last = offset
	}
	if int64(last) > int64(size) {
		return fmt.Errorf("its offsets reach %d, past the end at %d", last, size)
	}
	return err
}

func checkBinary[T offsetType](v *validator, a arrow.ArrayData, isText bool) error {
	data := bytesOf(a, 2)
	if err := checkOffsets[T](a, len(data)); err != nil || a.Len() == 0 {
		return err
	}
	offsets, _ := window[T](a, 1, 1)
	data = data[:offsets[a.Len()]]
	if err := v.spend(len(data) - int(offsets[0])); err != nil || !isText || allText(data, offsets) {
		return err
	}
	for i := range a.Len() {
		if !utf8.Valid(data[offsets[i]:offsets[i+1]]) && isValid(a, i) {
			return notText(i)
		}
	}
	return nil
}

// allText checks all values at once: the whole is UTF-8, and no value starts inside a character.
func allText[T offsetType](data []byte, offsets []T) bool {
	if isASCII(data[offsets[0]:]) {
		return true
	}
	for _, at := range offsets {
		if int(at) < len(data) && !utf8.RuneStart(data[at]) {
			return false
		}
	}
	return utf8.Valid(data[offsets[0]:])
}

func isASCII(b []byte) bool {
	for ; len(b) >= 32; b = b[32:] {
		if (le.Uint64(b)|le.Uint64(b[8:])|le.Uint64(b[16:])|le.Uint64(b[24:]))&0x8080808080808080 != 0 {
			return false
		}
	}
	return !slices.ContainsFunc(b, func(c byte) bool { return c >= utf8.RuneSelf })
}

func notText(i int) error {
	return fmt.Errorf("string %d is not UTF-8: send such bytes as binary", i)
}

func (v *validator) views(a arrow.ArrayData, isText bool) error {
	if err := checkWidth(a, 1, 8*viewBytes); err != nil {
		return err
	}
	for i := range a.Len() {
		if !isValid(a, i) {
			continue
		}
		value, ok := viewed(a, bytesOf(a, 1)[viewBytes*(a.Offset()+i):])
		if !ok {
			return fmt.Errorf("view %d does not match its data buffer", i)
		}
		if err := v.spend(len(value)); err != nil {
			return err
		}
		if isText && !utf8.Valid(value) {
			return notText(i)
		}
	}
	return nil
}

// viewed returns the value that a view of a stands for.
func viewed(a arrow.ArrayData, view []byte) (value []byte, ok bool) {
	size := int(le.Uint32(view))
	if size <= viewInline {
		return view[4 : 4+size], true
	}
	data, at := bytesOf(a, 2+int(le.Uint32(view[8:]))), int(le.Uint32(view[12:]))
	if at+size > len(data) {
		return nil, false
	}
	return data[at : at+size], bytes.Equal(view[4:8], data[at:at+4])
}

func checkListViews[T offsetType](v *validator, a arrow.ArrayData) error {
	offsets, err := window[T](a, 1, 0)
	if err != nil {
		return err
	}
	sizes, err := window[T](a, 2, 0)
	limit := int64(a.Children()[0].Len())
	for i, size := range sizes {
		if offsets[i] < 0 || size < 0 || int64(size) > limit-int64(offsets[i]) {
			return fmt.Errorf("list %d has %d values at offset %d, outside its child of %d", i, size, offsets[i], limit)
		}
		if err := v.spend(int(size)); err != nil {
			return err
		}
	}
	return err
}
