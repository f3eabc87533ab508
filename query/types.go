package query

import (
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/extensions"

	"github.com/flightd/flightd/internal/limits"
)

// plainTypes are the types without parameters. The first name is the one printed.
var plainTypes = []struct {
	arrow.DataType
	names string
}{
	{arrow.Null, "null"},
	{arrow.FixedWidthTypes.Boolean, "bool boolean bool_"},
	{arrow.PrimitiveTypes.Int8, "int8"},
	{arrow.PrimitiveTypes.Int16, "int16"},
	{arrow.PrimitiveTypes.Int32, "int32"},
	{arrow.PrimitiveTypes.Int64, "int64"},
	{arrow.PrimitiveTypes.Uint8, "uint8"},
	{arrow.PrimitiveTypes.Uint16, "uint16"},
	{arrow.PrimitiveTypes.Uint32, "uint32"},
	{arrow.PrimitiveTypes.Uint64, "uint64"},
	{arrow.FixedWidthTypes.Float16, "halffloat float16"},
	{arrow.PrimitiveTypes.Float32, "float float32"},
	{arrow.PrimitiveTypes.Float64, "double float64"},
	{arrow.BinaryTypes.String, "string utf8 str"},
	{arrow.BinaryTypes.LargeString, "large_string large_utf8 large_str"},
	{arrow.BinaryTypes.StringView, "string_view"},
	{arrow.BinaryTypes.Binary, "binary"},
	{arrow.BinaryTypes.LargeBinary, "large_binary"},
	{arrow.BinaryTypes.BinaryView, "binary_view"},
	{arrow.FixedWidthTypes.Date32, "date32 date"},
	{arrow.FixedWidthTypes.Date64, "date64"},
	{arrow.FixedWidthTypes.MonthInterval, "month_interval"},
	{arrow.FixedWidthTypes.DayTimeInterval, "day_time_interval"},
	{arrow.FixedWidthTypes.MonthDayNanoInterval, "month_day_nano_interval"},
	{jsonType, "json"},
	{extensions.NewUUIDType(), "uuid"},
	{extensions.NewBool8Type(), "bool8"},
}

var jsonType, _ = extensions.NewJSONType(arrow.BinaryTypes.String)

// typeRules maps the names of types with parameters to the rules that read those.
func typeRules() map[string]func(*parser) arrow.DataType {
	type rule = func(*parser) arrow.DataType
	decimal := func(id arrow.Type, digits int64) rule {
		return func(p *parser) arrow.DataType { return p.decimal(id, digits) }
	}
	return map[string]rule{
		"timestamp":         (*parser).timestampType,
		"time32":            func(p *parser) arrow.DataType { return &arrow.Time32Type{Unit: p.bracketedUnit("s", "ms")} },
		"time64":            func(p *parser) arrow.DataType { return &arrow.Time64Type{Unit: p.bracketedUnit("us", "ns")} },
		"duration":          func(p *parser) arrow.DataType { return &arrow.DurationType{Unit: p.bracketedUnit(units...)} },
		"decimal":           decimal(arrow.DECIMAL128, 38),
		"decimal32":         decimal(arrow.DECIMAL32, 9),
		"decimal64":         decimal(arrow.DECIMAL64, 18),
		"decimal128":        decimal(arrow.DECIMAL128, 38),
		"decimal256":        decimal(arrow.DECIMAL256, 76),
		"fixed_size_binary": func(p *parser) arrow.DataType { return &arrow.FixedSizeBinaryType{ByteWidth: int(p.size())} },
		"list":              func(p *parser) arrow.DataType { return arrow.ListOfField(p.element()) },
		"large_list":        func(p *parser) arrow.DataType { return arrow.LargeListOfField(p.element()) },
		"list_view":         func(p *parser) arrow.DataType { return arrow.ListViewOfField(p.element()) },
		"large_list_view":   func(p *parser) arrow.DataType { return arrow.LargeListViewOfField(p.element()) },
		"fixed_size_list":   (*parser).fixedSizeList,
		"struct":            (*parser).structType,
		"map":               (*parser).mapType,
		"sparse_union":      func(p *parser) arrow.DataType { return p.union(arrow.SparseMode) },
		"dense_union":       func(p *parser) arrow.DataType { return p.union(arrow.DenseMode) },
		"dictionary":        (*parser).dictionary,
		"run_end_encoded":   (*parser).runEndEncoded,
		"extension":         (*parser).extension,
	}
}

// dataType reads a type. After an error it returns a stand-in, never nil.
func (p *parser) dataType() arrow.DataType {
	defer p.nest(limits.TypeDepth)()
	start := p.mark()
	name := strings.ToLower(p.word())
	for _, plain := range plainTypes {
		for known := range strings.FieldsSeq(plain.names) {
			if known != name {
				continue
			}
			if unit, ok := dateUnits[plain.ID()]; ok {
				p.take(unit)
			}
			return plain.DataType
		}
	}
	if rule, ok := typeRules()[name]; ok {
		return rule(p)
	}
	if name == "" {
		p.expected("a type")
	}
	p.failAt(start, "unknown type %.40q; %s", name, adviseType(name))
	return arrow.Null
}

// dateUnits are what pyarrow prints after the names of the date types.
var dateUnits = map[arrow.Type]string{arrow.DATE32: "[day]", arrow.DATE64: "[ms]"}

func adviseType(name string) string {
	sqlNames := map[string]string{
		"int": "int64", "integer": "int64", "bigint": "int64", "long": "int64", "number": "double", "real": "double",
		"text": "string", "varchar": "string", "bytes": "binary", "datetime": "timestamp", "array": "list", "object": "struct",
	}
	if ours, ok := sqlNames[name]; ok {
		return "did you mean " + ours + "?"
	}
	known := slices.Sorted(maps.Keys(typeRules()))
	for _, plain := range plainTypes {
		known = append(known, strings.Fields(plain.names)[0])
	}
	return advise(name, known)
}

// units is indexed by [arrow.TimeUnit].
var units = []string{"s", "ms", "us", "ns"}

func (p *parser) unit(allowed ...string) arrow.TimeUnit {
	start := p.mark()
	word := p.word()
	if !slices.Contains(allowed, word) {
		p.failAt(start, "expected the unit %s", alternatives(allowed))
		return arrow.Second
	}
	return arrow.TimeUnit(slices.Index(units, word))
}

func (p *parser) bracketedUnit(allowed ...string) arrow.TimeUnit {
	if !p.take("[") {
		p.expected("a unit such as [" + allowed[0] + "]")
	}
	defer p.expect("]")
	return p.unit(allowed...)
}

func (p *parser) timestampType() arrow.DataType {
	if !p.take("[") {
		return &arrow.TimestampType{Unit: arrow.Microsecond}
	}
	t := &arrow.TimestampType{Unit: p.unit(units...)}
	if p.take(",") {
		p.label("tz", "=")
		if start := p.mark(); p.sees("'") {
			t.TimeZone = p.quoted("'")
		} else if t.TimeZone = p.span(isZoneRune); !isKnownZone(t.TimeZone) {
			p.failAt(start, "unknown time zone %.40q; write one such as UTC, Europe/Paris or +05:30", t.TimeZone)
		}
	}
	p.expect("]")
	return t
}

func isZoneRune(r rune) bool { return isWordRune(r) || strings.ContainsRune("/+-:", r) }

func isKnownZone(name string) bool {
	if name == "" || name == "Local" || strings.TrimFunc(name, isZoneRune) != "" {
		return false
	}
	_, err := (&arrow.TimestampType{TimeZone: name}).GetZone()
	return err == nil
}

// label consumes a parameter's name and its sign, which are optional.
func (p *parser) label(name, sign string) {
	if ahead := *p; ahead.word() == name && ahead.take(sign) {
		p.at = ahead.at
	}
}

func (p *parser) decimal(id arrow.Type, digits int64) arrow.DataType {
	if !p.take("(") {
		p.expected("a precision and scale such as (9, 2)")
	}
	precision, scale := p.integer("a precision", 1, digits), int64(0)
	if p.take(",") {
		scale = p.integer("a scale", -limits.DecimalScale, limits.DecimalScale)
	}
	p.expect(")")
	t, err := arrow.NewDecimalType(id, int32(precision), int32(scale))
	if err != nil {
		p.failf("%v", err)
		return arrow.Null
	}
	return t
}

func (p *parser) size() int32 {
	p.expect("[")
	defer p.expect("]")
	return int32(p.integer("a size", 0, math.MaxInt32))
}
