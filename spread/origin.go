package spread

import (
	"bytes"
	"strconv"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/flightd/flightd/cell"
	"github.com/flightd/flightd/internal/arrowipc"
)

// FullWeight is about how many bytes of input make a full spread. Larger spreads
// compress better; smaller ones need less memory and are quicker to find a row in.
const FullWeight = 16 << 20

// Format is the form in which rows were loaded. The numbers are part of the format.
type Format uint8

// The formats.
const (
	JSON Format = iota
	Text
	Arrow
)

// Origin is what a spread's rows were loaded from. Only rows of one origin share a spread.
type Origin struct {
	Format  Format
	Dialect cell.Dialect  // of Text
	Schema  *arrow.Schema // of Arrow
}

// occurrenceMark cannot occur in UTF-8, so a marked key is never a real one.
const occurrenceMark = "\xff"

// FieldKeys returns the key of each field: its name, marked with its occurrence if it is a repeat.
func FieldKeys(fields []arrow.Field) []string {
	keys := make([]string, len(fields))
	seen := make(map[string]int, len(fields))
	for i, f := range fields {
		keys[i] = f.Name
		if repeats := seen[f.Name]; repeats > 0 {
			keys[i] = RepeatKey(f.Name, repeats)
		}
		seen[f.Name]++
	}
	return keys
}

// RepeatKey returns the key of the field that follows so many of the same name.
func RepeatKey(name string, repeats int) string {
	return name + occurrenceMark + strconv.Itoa(repeats)
}

// FieldName returns the name that a key stands for.
func FieldName[T string | []byte](key T) T {
	if i := bytes.IndexByte([]byte(key), occurrenceMark[0]); i >= 0 {
		return key[:i]
	}
	return key
}

// Storage returns t without its extension.
func Storage(t arrow.DataType) arrow.DataType { return arrowipc.Storage(t) }

// IsString reports whether t is a string type of any layout.
func IsString(t arrow.DataType) bool {
	return t.ID() == arrow.STRING || t.ID() == arrow.LARGE_STRING || t.ID() == arrow.STRING_VIEW
}

// bind sets the Type of n and of all under it.
func (n *Node) bind(t arrow.DataType) {
	if n == nil || n == &noValues {
		return
	}
	n.Type = t
	switch t := Storage(t).(type) {
	case *arrow.DictionaryType:
		n.Elem.bind(t.ValueType)
	case *arrow.RunEndEncodedType:
		n.Elem.bind(t.Encoded())
	case *arrow.MapType:
		n.Rest.bind(t.ItemType())
		n.Elem.bind(t.Elem())
	case arrow.ListLikeType:
		n.Elem.bind(t.Elem())
	case arrow.NestedType:
		if len(n.Children) == 0 {
			return
		}
		fields := t.Fields()
		for i, key := range FieldKeys(fields) {
			if id := n.Keys.Find([]byte(key)); id >= 0 {
				n.Child(id).bind(fields[i].Type)
			}
		}
	}
}

// IsJSON reports whether t is the arrow.json extension.
func IsJSON(t arrow.DataType) bool {
	ext, ok := t.(arrow.ExtensionType)
	return ok && ext.ExtensionName() == "arrow.json"
}

// bindOrigin sets the types of a root's tree.
func (n *Node) bindOrigin(o Origin) {
	if o.Format == Arrow {
		n.bind(arrow.StructOf(o.Schema.Fields()...))
	}
}
