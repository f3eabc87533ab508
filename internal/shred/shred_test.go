package shred

import (
	"bytes"
	"encoding/json"
	"errors"
	"math/rand/v2"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/flightd/flightd/internal/drift"
	"github.com/flightd/flightd/internal/limits"
	"github.com/flightd/flightd/internal/scalar"
	"github.com/flightd/flightd/spread"
)

func valueAt(n *spread.Node, i int) drift.Value {
	switch kind, at := n.Locate(i); kind {
	case spread.Bool:
		return n.Bools[at] == 1
	case spread.Int:
		return json.Number(scalar.AppendDecimal(nil, n.Ints[at], 0))
	case spread.Decimal:
		return json.Number(scalar.AppendDecimal(nil, n.Mantissas[at], n.Scales[at]))
	case spread.Number:
		return json.Number(n.Numbers.At(at))
	case spread.String:
		return string(n.Strings.At(at))
	case spread.Array:
		array := []drift.Value{}
		for e := n.Offsets[at]; e < n.Offsets[at+1]; e++ {
			array = append(array, valueAt(n.Elem, int(e)))
		}
		return array
	case spread.Object:
		object := drift.Object{}
		for slot, key := range n.Shape(n.ShapeIDs[at]) {
			object = append(object, drift.Member{Key: string(n.Keys.Entry(int(key))), Value: valueAt(n.Child(key), int(n.Members().Of(at)[slot]))})
		}
		return object
	}
	return nil
}

// standard reads valid JSON with the standard library.
func standard(d *json.Decoder) drift.Value {
	switch token, _ := d.Token(); token {
	case json.Delim('['):
		array := []drift.Value{}
		for d.More() {
			array = append(array, standard(d))
		}
		_, _ = d.Token()
		return array
	case json.Delim('{'):
		object, places := drift.Object{}, map[string]int{}
		for d.More() {
			key := standard(d).(string)
			if _, seen := places[key]; !seen {
				places[key], object = len(object), append(object, drift.Member{Key: key})
			}
			object[places[key]].Value = standard(d)
		}
		_, _ = d.Token()
		return object
	default:
		return token
	}
}

// FuzzValue checks that text is taken exactly when the standard decoder takes it, and
// to the same value, and that the values around it are unharmed either way.
func FuzzValue(f *testing.F) {
	const neighbour = `{"a":[1,{"b":"x"}],"a key of over sixteen bytes":2.50,"q\"":null}`
	for _, seed := range []string{
		neighbour, `{"a":1,"a":{"b":2,"b":[3]},"c":4}`, ` [ 1 , -0 , 0.10 , 1e-3 , 9223372036854775807 , -9223372036854775808 ] `,
		`"\ud83d\ude00 \ud83d \u00e9 é \/\n"`, `{"a":[1,{"b":"x"},]}`, `{"q"":1,"padding to look past":0}`, `{"a":[1,{"b":01}]}`, `[tru`, "\"\xff\"",
		`[0.00000000000000000000000000000000000000001,18446744073709551617,123456789.123456789]`, `{"a key of over sixteen bytez":1}`,
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		if bytes.ContainsAny(text, "NI") || bytes.Count(text, []byte("["))+bytes.Count(text, []byte("{")) > limits.Nesting {
			t.Skip("the standard decoder differs on these")
		}
		s := New()
		_, _ = s.Value([]byte(neighbour), 0)
		end, err := s.Value(text, 0)
		_, _ = s.Value([]byte(neighbour), 0)
		root := s.Root()
		if valid := json.Valid(text) && utf8.Valid(text); valid != (err == nil && SkipSpace(text, end) == len(text)) {
			t.Fatalf("valid is %v, but it ends at %d with error %v", valid, end, err)
		}
		if err == nil {
			d := json.NewDecoder(bytes.NewReader(text[:end]))
			d.UseNumber()
			if got, want := drift.Text(valueAt(root, 1)), drift.Text(standard(d)); got != want {
				t.Fatalf("got %s, want %s", got, want)
			}
		} else if root.Len != 2 {
			t.Fatalf("%d values after an error", root.Len)
		}
		for _, i := range []int{0, root.Len - 1} {
			if got := drift.Text(valueAt(root, i)); got != neighbour {
				t.Fatalf("its neighbour became %s", got)
			}
		}
	})
}

func TestDriftingRowsAcrossResets(t *testing.T) {
	s := New()
	for seed := range uint64(40) {
		rows := drift.Rows(rand.New(rand.NewPCG(seed, 0)), 200)
		s.Reset()
		for _, row := range rows {
			if _, err := s.Row([]byte(drift.Text(row)), 0); err != nil {
				t.Fatalf("seed %d: %v", seed, err)
			}
		}
		for i, row := range rows {
			if got, want := drift.Text(valueAt(s.Root(), i)), drift.Text(row); got != want {
				t.Fatalf("seed %d: got %s, want %s", seed, got, want)
			}
		}
	}
}

func TestErrors(t *testing.T) {
	for text, want := range map[string]Error{
		`[1]`:              {0, "a row must be a JSON object, but this is an array", false},
		`{"a":`:            {5, "the text ends where a value should follow", true},
		`{"a":-Infin`:      {11, "the text ends where a value should follow", true},
		`{"a":None}`:       {5, "expected a value, found 'N'", false},
		`{'a':1}`:          {1, `expected a key in double quotes, found '\''`, false},
		`{"a":1 "b":2}`:    {7, `expected ',' or '}', found '"'`, false},
		"{\"a\":\"\xe9\"}": {6, "a string is not valid UTF-8", false},
		`{"a":` + strings.Repeat("[", limits.Nesting): {4 + limits.Nesting, "values nest more than 512 deep", false},
	} {
		_, err := New().Row([]byte(text), 0)
		if got, ok := errors.AsType[*Error](err); !ok || *got != want {
			t.Errorf("%.20s: got %+v, want %+v", text, got, want)
		}
	}
}

func TestPlainEndMatchesItsPortableTwin(t *testing.T) {
	for b := range 256 {
		for at := range 70 {
			text := bytes.Repeat([]byte("!"), 70)
			text[at] = byte(b)
			want := len(text)
			if b < ' ' || b == '"' || b == '\\' || b >= utf8.RuneSelf {
				want = at
			}
			if fast, portable := plainEnd(text, 0), plainEndPortable(text, 0); fast != want || portable != want {
				t.Fatalf("byte %#x at %d: found %d and %d", b, at, fast, portable)
			}
		}
	}
}
