package scan

import (
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/extensions"

	"github.com/flightd/flightd/spread"
)

const (
	maxTypedDepth = 32
	maxIPCLevels  = 60 // Arrow's readers stop at 64, and a map takes two
)

var jsonType, _ = extensions.NewJSONType(arrow.BinaryTypes.String) // a valid storage type

var mixedUnion = arrow.SparseUnionOf([]arrow.Field{
	{Name: "bool", Type: arrow.FixedWidthTypes.Boolean, Nullable: true},
	{Name: "int64", Type: arrow.PrimitiveTypes.Int64, Nullable: true},
	{Name: "double", Type: arrow.PrimitiveTypes.Float64, Nullable: true},
	{Name: "string", Type: arrow.BinaryTypes.String, Nullable: true},
	{Name: "json", Type: jsonType, Nullable: true},
}, []arrow.UnionTypeCode{0, 1, 2, 3, 4})

// Infer returns the schema that rows are served in when a request asks for none.
func Infer(s *spread.Summary) *arrow.Schema {
	return arrow.NewSchema(inference{mixed: jsonType}.fields(site{Summary: s}), &s.Metadata)
}

// inference is how types are inferred at one depth.
type inference struct {
	mixed arrow.DataType // for a path of several types
	// dictionaryRows, if not zero, is how many repetitive strings earn a path a dictionary.
	dictionaryRows int64
	depth, levels  int
}

func (in inference) deeper(levels int) inference {
	in.depth, in.levels = in.depth+1, in.levels+levels
	return in
}

// field returns the field for the values at a site, of which there are total if no parent lacks it.
func (in inference) field(name string, s site, total int64) arrow.Field {
	f := arrow.Field{Name: name, Type: in.typeOf(s), Nullable: true}
	if len(s.declared) == 0 || s.undeclared() || s.chosenType() != nil {
		return f
	}
	f.Metadata, f.Nullable = s.declared[0].Metadata, s.Len() != total
	for _, d := range s.declared {
		f.Metadata, f.Nullable = spread.CommonMetadata(f.Metadata, d.Metadata), f.Nullable || d.Nullable
	}
	// Arrow does not stop a writer from putting nulls in a field that it says has none.
	f.Nullable = f.Nullable || s.Counts[spread.Null] > 0 && len(s.declared) > 1
	return f
}

// undeclared reports whether some values came without an Arrow type.
func (s site) undeclared() bool { return s.Traits&(spread.HasCell-1) != 0 || s.Cells != 0 }

// fields returns the fields of objects that are served as structs.
func (in inference) fields(s site) []arrow.Field {
	keys, rest := s.structKeys()
	fields := make([]arrow.Field, len(keys))
	for i, key := range keys {
		fields[i] = in.deeper(1).field(spread.FieldName(key), s.field(key), s.Counts[spread.Object])
	}
	if rest != "" {
		fields = append(fields, arrow.Field{Name: rest, Type: in.deeper(1).restType(s, newFieldSet(keys)), Nullable: true})
	}
	return fields
}

func (in inference) restType(s site, named *fieldSet) arrow.DataType {
	return arrow.MapOf(arrow.BinaryTypes.String, in.deeper(2).typeOf(s.values(named.has)))
}

func (in inference) typeOf(s site) arrow.DataType {
	if t := s.chosenType(); t != nil {
		s.chosen.applied = true
		return t
	}
	if t := s.soleDeclared(); t != nil {
		return t
	}
	types := s.types()
	if len(types) == 0 {
		return arrow.BinaryTypes.String
	}
	var t arrow.DataType
	switch f := familyOf(types[0]); {
	case slices.ContainsFunc(types, func(t arrow.DataType) bool { return familyOf(t) != f }):
	case f != lists && f != objects:
		t = join(f, types, s.Traits)
	case len(s.declared) == 0 && (in.depth > maxTypedDepth || in.levels > maxIPCLevels):
		return jsonType
	case f == lists:
		t = in.list(s, types)
	default:
		t = in.object(s)
	}
	if s.chosen != nil && (t == nil || t.ID() == arrow.MAP) {
		s.chosen.closed = true
	}
	switch {
	case t == nil:
		return in.mixed
	case t.ID() == arrow.STRING && in.dictionaryRows > 0 && s.Repeated >= max(in.dictionaryRows, s.Counts[spread.String]/2):
		return &arrow.DictionaryType{IndexType: arrow.PrimitiveTypes.Int32, ValueType: t}
	}
	return t
}

// soleDeclared returns the type that all values came with, if there is one and the request leaves it alone.
func (s site) soleDeclared() arrow.DataType {
	if len(s.declared) == 0 || s.undeclared() || s.chosen != nil {
		return nil
	}
	sole := s.declared[0].Type
	for _, f := range s.declared[1:] {
		switch {
		case sole.ID() == arrow.NULL:
			sole = f.Type
		case f.Type.ID() != arrow.NULL && !arrow.TypeEqual(sole, f.Type, arrow.CheckMetadata()):
			return nil
		}
	}
	return sole
}

// types lists a type for each sort of value at the site. Nested ones tell only their family and layout.
func (s site) types() []arrow.DataType {
	var types []arrow.DataType
	for _, f := range s.declared {
		if t := logical(f.Type); t.ID() != arrow.NULL {
			types = append(types, t)
		}
	}
	for i, t := range jsonTypes {
		if s.Traits&(spread.HasBool<<i) != 0 {
			types = append(types, t)
		}
	}
	if s.Cells != 0 && !slices.ContainsFunc(types, spread.IsString) {
		types = append(types, s.Cells.Type())
	}
	return types
}

// jsonTypes has a type for each trait from HasBool to HasObject.
var jsonTypes = []arrow.DataType{
	arrow.FixedWidthTypes.Boolean, arrow.PrimitiveTypes.Int64, arrow.PrimitiveTypes.Float64,
	arrow.BinaryTypes.String, arrow.ListOf(arrow.Null), arrow.StructOf(),
}

// cellsAreText reports whether the site's text cells are served as they were typed.
func (s site) cellsAreText() bool {
	return spread.IsString(s.Cells.Type()) || !slices.ContainsFunc(s.types(), func(t arrow.DataType) bool { return !spread.IsString(t) })
}

func (in inference) list(s site, types []arrow.DataType) arrow.DataType {
	under := s.element()
	item := in.deeper(1).field("item", under, under.Len())
	layout := types[0].ID()
	for _, t := range types {
		if t.ID() != layout || layout == arrow.FIXED_SIZE_LIST && listSize(t) != listSize(types[0]) {
			layout = arrow.LIST
		}
	}
	switch {
	case layout == arrow.FIXED_SIZE_LIST:
		return arrow.FixedSizeListOfField(listSize(types[0]), item)
	case slices.ContainsFunc(types, func(t arrow.DataType) bool { return t.ID() == arrow.LARGE_LIST }):
		return arrow.LargeListOfField(item)
	}
	return arrow.ListOfField(item)
}

func listSize(t arrow.DataType) int32 { return t.(*arrow.FixedSizeListType).Len() }

func (in inference) object(s site) arrow.DataType {
	switch {
	case s.keysAreData():
		return arrow.MapOf(arrow.BinaryTypes.String, in.deeper(2).typeOf(s.values(nil)))
	case s.declares(arrow.MAP):
		return nil
	}
	return arrow.StructOf(in.fields(s)...)
}
