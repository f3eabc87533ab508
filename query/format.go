package query

import (
	"fmt"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
)

// FormatSchema returns text on one line that [ParseSchema] reads back to an
// equal schema, metadata aside.
func FormatSchema(s *arrow.Schema) string {
	return join(s.Fields(), ", ", formatter{}.field)
}

// IndentSchema is [FormatSchema] for people: each field has a line, at every depth.
func IndentSchema(s *arrow.Schema) string {
	return join(s.Fields(), ",\n", formatter{newline: "\n"}.field)
}

// FormatType returns text that [ParseType] reads back to an equal type.
func FormatType(t arrow.DataType) string { return formatter{}.dataType(t) }

type formatter struct {
	newline string // with the current indent; empty to stay on one line
}

func (f formatter) field(field arrow.Field) string {
	return quoteName(field.Name) + ": " + f.unnamed(field)
}

func (f formatter) unnamed(field arrow.Field) string {
	return f.dataType(field.Type) + pick(field.Nullable, "", " not null")
}

func (f formatter) element(field arrow.Field) string {
	return "<" + pick(field.Name == "item", f.unnamed, f.field)(field) + ">"
}

func (f formatter) dataType(t arrow.DataType) string {
	for _, plain := range plainTypes {
		if arrow.TypeEqual(plain.DataType, t) {
			name, _, _ := strings.Cut(plain.names, " ")
			return name
		}
	}
	switch t := t.(type) {
	case arrow.ExtensionType:
		name := t.ExtensionName()
		if name == "" || strings.TrimFunc(name, isDottedRune) != "" {
			name = quote(name, `"`)
		}
		return fmt.Sprintf("extension<%s, %s, %s>", name, f.dataType(t.StorageType()), quote(t.Serialize(), "'"))
	case *arrow.TimestampType:
		if t.TimeZone == "" {
			return fmt.Sprintf("timestamp[%s]", t.Unit)
		}
		return fmt.Sprintf("timestamp[%s, tz=%s]", t.Unit, pick(isKnownZone(t.TimeZone), t.TimeZone, quote(t.TimeZone, "'")))
	case arrow.DecimalType:
		return fmt.Sprintf("decimal%d(%d, %d)", t.BitWidth(), t.GetPrecision(), t.GetScale())
	case *arrow.StructType:
		return f.structType(t)
	case *arrow.MapType:
		return fmt.Sprintf("map<%s, %s%s>", f.dataType(t.KeyType()), f.unnamed(t.ItemField()), pick(t.KeysSorted, ", keys_sorted", ""))
	case *arrow.FixedSizeListType:
		return fmt.Sprintf("fixed_size_list%s[%d]", f.element(t.ElemField()), t.Len())
	case arrow.ListLikeType:
		return t.Name() + f.element(t.ElemField())
	case arrow.UnionType:
		members := make([]string, t.NumFields())
		for i, member := range t.Fields() {
			members[i] = fmt.Sprintf("%s=%d", f.field(member), t.TypeCodes()[i])
		}
		return t.Name() + "<" + strings.Join(members, ", ") + ">"
	case *arrow.DictionaryType:
		return fmt.Sprintf("dictionary<values=%s, indices=%s, ordered=%d>", f.dataType(t.ValueType), t.IndexType, pick(t.Ordered, 1, 0))
	case *arrow.RunEndEncodedType:
		return fmt.Sprintf("run_end_encoded<run_ends: %s, values: %s>", t.RunEnds(), f.unnamed(t.Fields()[1]))
	}
	return t.String() // arrow-go spells times, durations and fixed_size_binary as pyarrow does
}

func (f formatter) structType(t *arrow.StructType) string {
	if f.newline == "" || t.NumFields() == 0 {
		return "struct<" + join(t.Fields(), ", ", f.field) + ">"
	}
	inner := formatter{f.newline + "  "}
	return "struct<" + inner.newline + join(t.Fields(), ","+inner.newline, inner.field) + f.newline + ">"
}
