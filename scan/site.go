package scan

import (
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/flightd/flightd/spread"
)

// site is all that is known of the values at a path.
type site struct {
	*spread.Summary               // never nil
	declared        []arrow.Field // that Arrow loads gave them
	chosen          *choice       // by the request, here and below; may be nil
}

// choice is a tree of the types that a request gives to paths.
type choice struct {
	typ  arrow.DataType
	keys map[string]*choice
	elem *choice

	applied bool // whether inference has met it
	closed  bool // whether the path is served as one map or as JSON, in which no choice below it has a place
}

var nothing spread.Summary

func orNothing(s *spread.Summary) *spread.Summary {
	if s == nil {
		return &nothing
	}
	return s
}

// chosenType returns the type that the request gives the path, or nil.
func (s site) chosenType() arrow.DataType {
	if s.chosen == nil {
		return nil
	}
	return s.chosen.typ
}

// key returns the choices under a key: those made for it, or else what the type chosen here says of it.
func (c *choice) key(key string) *choice {
	if c == nil {
		return nil
	}
	if f, ok := memberOf(c.typ, key); ok {
		return &choice{typ: f.Type}
	}
	return c.keys[key]
}

func (c *choice) element() *choice {
	if c == nil {
		return nil
	}
	if f, ok := elementOf(c.typ); ok {
		return &choice{typ: f.Type}
	}
	return c.elem
}

// logical returns t without the layouts that only say how values are stored.
func logical(t arrow.DataType) arrow.DataType {
	switch t := t.(type) {
	case *arrow.DictionaryType:
		return logical(t.ValueType)
	case *arrow.RunEndEncodedType:
		return logical(t.Encoded())
	}
	return t
}

// bare returns t without layouts and extensions.
func bare(t arrow.DataType) arrow.DataType {
	if under := spread.Storage(logical(t)); under != t {
		return bare(under)
	}
	return t
}

// memberOf returns the field that a key reaches in values of type t.
func memberOf(t arrow.DataType, key string) (arrow.Field, bool) {
	switch t := bare(t).(type) {
	case *arrow.StructType:
		name := spread.FieldName(key)
		indices := t.FieldIndices(name)
		for repeats, i := range indices {
			if repeats == 0 && key == name || key == spread.RepeatKey(name, repeats) {
				return t.Field(i), true
			}
		}
	case *arrow.MapType:
		return t.ItemField(), spread.IsString(t.KeyType())
	}
	return arrow.Field{}, false
}

// elementOf returns the field of the elements of a list type.
func elementOf(t arrow.DataType) (arrow.Field, bool) {
	if list, ok := bare(t).(arrow.ListLikeType); ok && list.ID() != arrow.MAP {
		return list.ElemField(), true
	}
	return arrow.Field{}, false
}

// field returns the site of a key.
func (s site) field(key string) site {
	under := site{Summary: s.Field(key), chosen: s.chosen.key(key)}
	switch {
	case under.Summary == nil:
		under.Summary = orNothing(s.Rest)
	case under.Traits&spread.PartlyInRest != 0:
		under.Summary = under.Clone()
		under.Merge(s.Rest)
	}
	under.declared = slices.Clip(under.Declared)
	for _, parent := range s.declared {
		if f, ok := memberOf(parent.Type, key); ok {
			under.declared = append(under.declared, f)
		}
	}
	return under
}

// element returns the site of the elements of the arrays.
func (s site) element() site {
	under := site{Summary: orNothing(s.Elem), chosen: s.chosen.element()}
	for _, parent := range s.declared {
		if f, ok := elementOf(parent.Type); ok {
			under.declared = append(under.declared, f)
		}
	}
	return under
}

// values returns the site of the values of all keys but those that skip picks.
func (s site) values(skip func(key string) bool) site {
	under := site{Summary: new(spread.Summary)}
	for _, f := range s.Fields {
		if skip == nil || !skip(f.Key) {
			under.Merge(&f.Summary)
		}
	}
	under.Merge(s.Rest)
	for _, parent := range s.declared {
		if t, ok := bare(parent.Type).(*arrow.MapType); ok {
			under.declared = append(under.declared, t.ItemField())
		}
	}
	return under
}

// keys returns the keys known by name, in the order first seen.
func (s site) keys() []string {
	var declared, seen []string
	for _, parent := range s.declared {
		if t, ok := bare(parent.Type).(*arrow.StructType); ok {
			declared = append(declared, spread.FieldKeys(t.Fields())...)
		}
	}
	for _, f := range s.Fields {
		seen = append(seen, f.Key)
	}
	if len(declared) == 0 {
		return seen
	}
	keys := slices.Concat(declared, seen)
	if s.Traits&spread.HasObject != 0 {
		keys = slices.Concat(seen, declared)
	}
	listed := map[string]bool{}
	return slices.DeleteFunc(keys, func(key string) bool {
		repeat := listed[key]
		listed[key] = true
		return repeat
	})
}

// has reports whether some row or some load's schema has the key.
func (s site) has(key string) bool { return s.Field(key) != nil || s.declaresField(key) }

func (s site) declaresField(key string) bool {
	return slices.ContainsFunc(s.declared, func(parent arrow.Field) bool {
		_, ok := memberOf(parent.Type, key)
		return ok && bare(parent.Type).ID() == arrow.STRUCT
	})
}

// opaque reports whether the summary does not show what lies under some of the values.
func (s site) opaque() bool {
	return slices.ContainsFunc(s.declared, func(f arrow.Field) bool { return spread.IsOpaque(logical(f.Type)) })
}

// The struct-or-map rule.
const (
	minMapKeys   = 32  // an object with no more keys is a struct
	mapSparsity  = 32  // a map has more than this many keys for each key of its average object
	maxPlainKeys = 256 // a struct with more has its rare keys in a map
)

// keysAreData reports whether the objects are better served as maps.
func (s site) keysAreData() bool {
	if s.Traits&spread.IsRoot != 0 || s.declares(arrow.STRUCT) {
		return false
	}
	if s.Rest != nil || s.declares(arrow.MAP) || len(s.Fields) == 0 {
		return s.Counts[spread.Object] > 0 || s.declares(arrow.MAP)
	}
	var entries, commonest int64
	for _, f := range s.Fields {
		entries, commonest = entries+f.Len(), max(commonest, f.Len())
	}
	keys := int64(len(s.Fields))
	return keys > minMapKeys && keys*s.Filled > mapSparsity*entries && 100*commonest < 99*s.Filled
}

func (s site) declares(id arrow.Type) bool {
	return slices.ContainsFunc(s.declared, func(f arrow.Field) bool { return bare(f.Type).ID() == id })
}

// structKeys returns the keys that are fields when the objects are served as structs,
// and the name of the field for all others, if there are any.
func (s site) structKeys() (fields []string, rest string) {
	fields = s.keys()
	count := len(fields)
	if count > maxPlainKeys {
		fields = slices.DeleteFunc(fields, func(key string) bool {
			f := s.Field(key)
			return f != nil && f.Traits&spread.IsColumn == 0 && 100*f.Len() < s.Filled && s.chosen.key(key) == nil &&
				!s.declaresField(key)
		})
	}
	if len(fields) < count || s.Rest != nil {
		for rest = "_rest"; s.has(rest); {
			rest = "_" + rest
		}
	}
	return fields, rest
}
