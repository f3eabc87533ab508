package arrowipc

import (
	"errors"
	"fmt"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/bitutil"

	"github.com/flightd/flightd/internal/limits"
)

// Validate checks that every value of a batch can be read: buffers are long enough,
// null counts true, offsets and indices in range, and strings UTF-8. What lies under
// a null is not checked, offsets aside. Batches from a [Decoder] have passed already.
func Validate(batch arrow.RecordBatch) error {
	v := newValidator(true)
	for i, c := range batch.Columns() {
		if err := v.column(batch.ColumnName(i), c.Data(), batch.NumRows()); err != nil {
			return err
		}
	}
	return nil
}

type validator struct {
	dictionaries bool // whether their values are checked too
	// effort is the bytes and values that may still be visited. Buffers and views
	// can overlap, so a small message could otherwise stand for hours of work.
	effort int64
}

func newValidator(dictionaries bool) *validator {
	return &validator{dictionaries: dictionaries, effort: 4 * limits.ArrowMessageBytes}
}

var (
	errShort  = errors.New("a buffer or child is too short for its values")
	errEffort = errors.New("overlapping buffers or views stand for too much data: send smaller batches")
)

func (v *validator) spend(n int) error {
	if v.effort -= int64(n); v.effort < 0 {
		return errEffort
	}
	return nil
}

func (v *validator) column(name string, a arrow.ArrayData, rows int64) error {
	if int64(a.Len()) != rows {
		return malformed("column %q has %d values in a batch of %d rows", name, a.Len(), rows)
	}
	if err := v.array(a); err != nil {
		return malformed("column %q: %w", name, err)
	}
	return nil
}

func (v *validator) array(a arrow.ArrayData) error {
	dt := Storage(a.DataType())
	if a.Len() < 0 || a.Offset() < 0 {
		return errors.New("a length or offset is negative")
	}
	for i := range a.Buffers() {
		if err := v.spend(min(len(bytesOf(a, i)), 16*a.Len())); err != nil {
			return err
		}
	}
	if err := checkNulls(a, dt.ID()); err != nil {
		return err
	}
	if nested, ok := dt.(arrow.NestedType); ok && nested.NumFields() != len(a.Children()) {
		return errors.New("the array's children are not those of its type")
	}
	for i, child := range a.Children() {
		if err := v.array(child); err != nil {
			return fmt.Errorf("field %q: %w", fieldsOf(dt)[i].Name, err)
		}
	}
	return v.values(a, dt)
}

func checkNulls(a arrow.ArrayData, id arrow.Type) error {
	bitmap := bytesOf(a, 0)
	switch {
	case id == arrow.NULL:
	case len(bitmap) == 0 || !hasBitmap(id):
		if a.NullN() > 0 {
			return errors.New("it claims nulls but has no validity bitmap")
		}
	case 8*len(bitmap) < endOf(a):
		return errShort
	case a.NullN() >= 0:
		if nulls := a.Len() - bitutil.CountSetBits(bitmap, a.Offset(), a.Len()); nulls != a.NullN() {
			return fmt.Errorf("it claims %d nulls but has %d", a.NullN(), nulls)
		}
	}
	return nil
}

func (v *validator) values(a arrow.ArrayData, dt arrow.DataType) error {
	switch dt := dt.(type) {
	case *arrow.NullType:
		return nil
	case *arrow.StringType, *arrow.BinaryType:
		return checkBinary[int32](v, a, dt.ID() == arrow.STRING)
	case *arrow.LargeStringType, *arrow.LargeBinaryType:
		return checkBinary[int64](v, a, dt.ID() == arrow.LARGE_STRING)
	case *arrow.StringViewType, *arrow.BinaryViewType:
		return v.views(a, dt.ID() == arrow.STRING_VIEW)
	case *arrow.MapType:
		entries := a.Children()[0]
		if entries.NullN() > 0 || entries.Children()[0].NullN() > 0 {
			return errors.New("a map has a null entry or key")
		}
		return checkOffsets[int32](a, entries.Len())
	case *arrow.ListType:
		return checkOffsets[int32](a, a.Children()[0].Len())
	case *arrow.LargeListType:
		return checkOffsets[int64](a, a.Children()[0].Len())
	case *arrow.ListViewType:
		return checkListViews[int32](v, a)
	case *arrow.LargeListViewType:
		return checkListViews[int64](v, a)
	case *arrow.FixedSizeListType:
		return checkChildren(a, endOf(a)*int(dt.Len()))
	case *arrow.StructType:
		return checkChildren(a, endOf(a))
	case arrow.UnionType:
		return checkUnion(a, dt)
	case *arrow.RunEndEncodedType:
		return checkRuns(a)
	case *arrow.DictionaryType:
		return v.dictionary(a, dt)
	case arrow.FixedWidthDataType:
		return checkWidth(a, 1, dt.BitWidth())
	}
	return fmt.Errorf("the type %s is unknown", dt)
}

func endOf(a arrow.ArrayData) int { return a.Offset() + a.Len() }

func isValid(a arrow.ArrayData, i int) bool {
	bitmap := bytesOf(a, 0)
	return len(bitmap) == 0 || bitutil.BitIsSet(bitmap, a.Offset()+i)
}

func checkWidth(a arrow.ArrayData, buffer, bits int) error {
	if a.Len() > 0 && 8*len(bytesOf(a, buffer)) < endOf(a)*bits {
		return errShort
	}
	return nil
}

func checkChildren(a arrow.ArrayData, length int) error {
	for _, child := range a.Children() {
		if child.Len() < length {
			return errShort
		}
	}
	return nil
}

func (v *validator) dictionary(a arrow.ArrayData, dt *arrow.DictionaryType) error {
	var size int
	if values, _ := a.Dictionary().(*array.Data); values != nil {
		if size = values.Len(); v.dictionaries {
			if err := v.array(values); err != nil {
				return fmt.Errorf("its dictionary: %w", err)
			}
		}
	}
	switch dt.IndexType.ID() {
	case arrow.INT8:
		return checkIndices[int8](a, size)
	case arrow.UINT8:
		return checkIndices[uint8](a, size)
	case arrow.INT16:
		return checkIndices[int16](a, size)
	case arrow.UINT16:
		return checkIndices[uint16](a, size)
	case arrow.INT32, arrow.UINT32:
		return checkIndices[uint32](a, size)
	}
	return checkIndices[uint64](a, size)
}

// window returns the values of a's i-th buffer that a covers, and extra more.
func window[T arrow.FixedWidthType](a arrow.ArrayData, i, extra int) ([]T, error) {
	if a.Len() == 0 {
		return nil, nil
	}
	values := valuesOf[T](a, i)
	if len(values) < endOf(a)+extra {
		return nil, errShort
	}
	return values[a.Offset() : endOf(a)+extra], nil
}

func checkIndices[T arrow.IntType | arrow.UintType](a arrow.ArrayData, size int) error {
	indices, err := window[T](a, 1, 0)
	for i, index := range indices {
		if uint64(index) >= uint64(size) && isValid(a, i) {
			return fmt.Errorf("value %d has index %d in a dictionary of %d", i, index, size)
		}
	}
	return err
}

func checkUnion(a arrow.ArrayData, dt arrow.UnionType) error {
	codes, err := window[int8](a, 1, 0)
	if err != nil {
		return err
	}
	var offsets []int32
	if dt.Mode() == arrow.DenseMode {
		offsets, err = window[int32](a, 2, 0)
	} else {
		err = checkChildren(a, endOf(a))
	}
	if err != nil {
		return err
	}
	childIDs := dt.ChildIDs()
	for i, code := range codes {
		if code < 0 || childIDs[code] == arrow.InvalidUnionChildID {
			return fmt.Errorf("value %d has the unknown type code %d", i, code)
		}
		if offsets != nil && (offsets[i] < 0 || int(offsets[i]) >= a.Children()[childIDs[code]].Len()) {
			return fmt.Errorf("value %d has offset %d, outside its child", i, offsets[i])
		}
	}
	return nil
}

func checkRuns(a arrow.ArrayData) error {
	ends, values := a.Children()[0], a.Children()[1]
	if ends.NullN() > 0 || values.Len() < ends.Len() {
		return errors.New("a run has no end or no value")
	}
	last := 0
	for i := range ends.Len() {
		end := RunEnd(ends, i)
		if end <= last {
			return fmt.Errorf("run %d ends at %d, which is not after %d", i, end, last)
		}
		last = end
	}
	if a.Len() > 0 && last < endOf(a) {
		return fmt.Errorf("the runs end at %d, short of %d values", last, endOf(a))
	}
	return nil
}
