package scan

import (
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/flightd/flightd/spread"
)

// family is a set of types whose values may be served as one.
type family uint8

const (
	loners family = iota // each joins only itself
	booleans
	numbers
	texts
	binaries
	dates
	clocks
	timestamps
	durations
	lists
	objects
)

func familyOf(t arrow.DataType) family {
	switch id := t.ID(); {
	case arrow.IsInteger(id) || arrow.IsFloating(id) || arrow.IsDecimal(id):
		return numbers
	case spread.IsString(t):
		return texts
	}
	switch t := t.(type) {
	case *arrow.BooleanType:
		return booleans
	case *arrow.BinaryType, *arrow.LargeBinaryType, *arrow.BinaryViewType, *arrow.FixedSizeBinaryType:
		return binaries
	case *arrow.Date32Type, *arrow.Date64Type:
		return dates
	case *arrow.Time32Type, *arrow.Time64Type:
		return clocks
	case *arrow.TimestampType:
		return timestamps
	case *arrow.DurationType:
		return durations
	case *arrow.StructType:
		return objects
	case *arrow.MapType:
		if spread.IsString(t.KeyType()) {
			return objects
		}
	case arrow.ListLikeType:
		return lists
	}
	return loners
}

// join returns a type that holds exactly the values of some types of one family that is not nested, or nil.
func join(f family, types []arrow.DataType, traits spread.Traits) arrow.DataType {
	has := func(id arrow.Type) bool {
		return slices.ContainsFunc(types, func(t arrow.DataType) bool { return t.ID() == id })
	}
	alike := !slices.ContainsFunc(types[1:], func(t arrow.DataType) bool { return !arrow.TypeEqual(t, types[0]) })
	switch {
	case f == numbers && (!alike || traits&(spread.HasInteger|spread.HasFraction) != 0):
		return joinNumbers(types, traits)
	case alike:
		return types[0]
	case f == texts && has(arrow.LARGE_STRING):
		return arrow.BinaryTypes.LargeString
	case f == texts:
		return arrow.BinaryTypes.String
	case f == binaries && has(arrow.LARGE_BINARY):
		return arrow.BinaryTypes.LargeBinary
	case f == binaries:
		return arrow.BinaryTypes.Binary
	case f == dates:
		return arrow.FixedWidthTypes.Date64
	case f == loners:
		return nil
	}
	return joinTimes(types, traits)
}

// overflowsIn has, for each unit, the trait of a value that does not fit it.
var overflowsIn = [...]spread.Traits{
	arrow.Millisecond: spread.PastMillis, arrow.Microsecond: spread.PastMicros, arrow.Nanosecond: spread.PastNanos,
}

// joinTimes returns the type with the finest unit. Instants in several zones are served in UTC.
func joinTimes(types []arrow.DataType, traits spread.Traits) arrow.DataType {
	finest := slices.MinFunc(types, func(a, b arrow.DataType) int { return int(spread.Nanos(a) - spread.Nanos(b)) })
	unit := finest.(arrow.TemporalWithUnit).TimeUnit()
	if traits&overflowsIn[unit] != 0 {
		return nil
	}
	stamp, ok := finest.(*arrow.TimestampType)
	if !ok {
		return finest
	}
	zone := stamp.TimeZone
	for _, t := range types {
		switch other := t.(*arrow.TimestampType).TimeZone; {
		case (other == "") != (zone == ""):
			return nil
		case other != zone:
			zone = "UTC"
		}
	}
	return &arrow.TimestampType{Unit: unit, TimeZone: zone}
}

// numberNeeds is what a type must hold to join some numeric types.
type numberNeeds struct {
	signedBits, unsignedBits, floatBits int
	decimal                             bool
	wholeDigits, scale                  int32
}

func needsOf(types []arrow.DataType) (n numberNeeds) {
	for _, t := range types {
		bits := t.(arrow.FixedWidthDataType).BitWidth()
		switch d, isDecimal := t.(arrow.DecimalType); {
		case isDecimal:
			n.decimal, n.scale = true, max(n.scale, d.GetScale())
			n.wholeDigits = max(n.wholeDigits, d.GetPrecision()-d.GetScale())
		case arrow.IsFloating(t.ID()):
			n.floatBits = max(n.floatBits, bits)
		case arrow.IsUnsignedInteger(t.ID()):
			n.unsignedBits = max(n.unsignedBits, bits)
		default:
			n.signedBits = max(n.signedBits, bits)
		}
	}
	return n
}

var (
	signedTypes = map[int]arrow.DataType{
		8: arrow.PrimitiveTypes.Int8, 16: arrow.PrimitiveTypes.Int16, 32: arrow.PrimitiveTypes.Int32, 64: arrow.PrimitiveTypes.Int64,
	}
	unsignedTypes = map[int]arrow.DataType{
		16: arrow.PrimitiveTypes.Uint16, 32: arrow.PrimitiveTypes.Uint32, 64: arrow.PrimitiveTypes.Uint64,
	}
)

func joinNumbers(types []arrow.DataType, traits spread.Traits) arrow.DataType {
	n := needsOf(types)
	integerBits := max(n.signedBits, n.unsignedBits)
	switch {
	case n.floatBits > 0 && (n.decimal || traits&spread.PastDouble != 0):
		return nil
	case n.floatBits == 32 && integerBits == 0:
		return arrow.PrimitiveTypes.Float32
	case n.floatBits > 0:
		return arrow.PrimitiveTypes.Float64
	case traits&spread.PastDecimal != 0 && traits&spread.HasInteger != 0:
		return nil
	case n.decimal || traits&spread.PastInt64 != 0:
		return n.decimalType(integerBits, traits)
	case n.signedBits == 0:
		return unsignedTypes[integerBits]
	}
	return signedTypes[min(max(n.signedBits, 2*n.unsignedBits), 64)]
}

func (n numberNeeds) decimalType(integerBits int, traits spread.Traits) arrow.DataType {
	switch {
	case !n.decimal && n.signedBits == 0:
		return arrow.PrimitiveTypes.Uint64
	case integerBits > 0 && traits&spread.PastInt64 != 0:
		n.wholeDigits = max(n.wholeDigits, 38)
	case integerBits > 0:
		n.wholeDigits = max(n.wholeDigits, min(int32(integerBits)*3/10+1, 19))
	}
	switch precision := n.wholeDigits + n.scale; {
	case precision <= 38:
		return &arrow.Decimal128Type{Precision: precision, Scale: n.scale}
	case precision <= 76:
		return &arrow.Decimal256Type{Precision: precision, Scale: n.scale}
	}
	return nil
}
