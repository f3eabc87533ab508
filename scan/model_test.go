package scan

import (
	"encoding/json"
	"fmt"
	"maps"
	"math/big"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/flightd/flightd/internal/drift"
	"github.com/flightd/flightd/query"
	"github.com/flightd/flightd/spread"
)

// TestAgainstModel reads random rows, split at random, with random requests, and
// compares with what a plain walk over the rows gives.
func TestAgainstModel(t *testing.T) {
	seeds := uint64(40)
	if os.Getenv("FLIGHTD_LONG") != "" {
		seeds = 3000
	}
	for seed := range seeds {
		t.Run(fmt.Sprint("seed", seed), func(t *testing.T) {
			r := rand.New(rand.NewPCG(seed, 0))
			count := 1 + r.IntN(300)
			if seed%20 == 0 { // enough for zones, filters, groups and loans
				count = 6000
			}
			rows := drift.Rows(r, count)
			d := splitAtRandom(t, r, rows)
			checkInferenceIgnoresOrder(t, r, rows, d)
			for range 12 {
				newModel(r, rows, d).check(t)
			}
		})
	}
}

func splitAtRandom(t *testing.T, r *rand.Rand, rows []drift.Object) *dataset {
	d := new(dataset)
	for len(rows) > 0 {
		var spreads []*spread.Sealed
		for len(rows) > 0 && (len(spreads) == 0 || r.IntN(2) == 0) {
			var lines []string
			for _, row := range rows[:1+r.IntN(len(rows))] {
				lines = append(lines, drift.Text(row))
			}
			spreads, rows = append(spreads, sealJSON(t, lines...)), rows[len(lines):]
		}
		d.add(t, spreads...)
	}
	return d
}

func checkInferenceIgnoresOrder(t *testing.T, r *rand.Rand, rows []drift.Object, d *dataset) {
	shuffled := slices.Clone(rows)
	r.Shuffle(len(rows), func(i, j int) { shuffled[i], shuffled[j] = shuffled[j], shuffled[i] })
	typeOf := func(d *dataset) string { return sortedType(arrow.StructOf(Infer(&d.summary).Fields()...)) }
	if got, want := typeOf(splitAtRandom(t, r, shuffled)), typeOf(d); got != want {
		t.Fatalf("shuffled rows are\n%s, not\n%s", got, want)
	}
}

func sortedType(t arrow.DataType) string {
	nested, ok := t.(arrow.NestedType)
	if !ok {
		return t.String()
	}
	var fields []string
	for _, f := range nested.Fields() {
		fields = append(fields, f.Name+":"+sortedType(f.Type))
	}
	slices.Sort(fields)
	return fmt.Sprint(t.Name(), fields)
}

// model is one random request, worked out row by row.
type model struct {
	*rand.Rand
	dataset *dataset
	req     query.Request
	rows    []drift.Object // after unnest, with the element as a key
}

func newModel(r *rand.Rand, rows []drift.Object, d *dataset) *model {
	m := &model{Rand: r, dataset: d, rows: rows}
	path := m.path()
	if at := slices.IndexFunc(path, func(s query.Step) bool { return s.Kind != query.Key }); at > 0 && r.IntN(2) == 0 {
		var unnested []drift.Object
		for _, row := range rows {
			elements, _ := follow(row, path[:at]).([]drift.Value)
			for _, element := range elements {
				unnested = append(unnested, append(slices.Clip(row), drift.Member{Key: "it", Value: element}))
			}
		}
		m.rows, m.req.Unnest = unnested, []string{path[:at].String() + " AS it"}
	}
	return m
}

// path returns one that some row has.
func (m *model) path() (path query.Path) {
	for at := drift.Value(m.rows[m.IntN(len(m.rows))]); len(path) == 0 || m.IntN(6) > 0; {
		switch v := at.(type) {
		case drift.Object:
			if len(v) == 0 {
				return path
			}
			member := v[m.IntN(len(v))]
			path, at = append(path, query.Step{Key: member.Key}), member.Value
		case []drift.Value:
			if len(v) == 0 {
				return path
			}
			i := m.IntN(len(v))
			path, at = append(path, query.Step{Kind: []query.StepKind{query.Each, query.Each, query.Index}[m.IntN(3)], Index: i}), v[i]
		default:
			return path
		}
	}
	return path
}

func follow(v drift.Value, path query.Path) drift.Value {
	if len(path) == 0 {
		return v
	}
	object, _ := v.(drift.Object)
	array, isArray := v.([]drift.Value)
	switch step := path[0]; {
	case step.Kind == query.Key:
		return follow(object.Get(step.Key), path[1:])
	case step.Kind == query.Index && step.Index < len(array):
		return follow(array[step.Index], path[1:])
	case step.Kind == query.Each && isArray:
		reached := []drift.Value{}
		for _, element := range array {
			reached = append(reached, follow(element, path[1:]))
		}
		return reached
	}
	return nil
}

type rule func(drift.Value) truth

func (m *model) predicate(depth int) (string, rule) {
	if depth == 0 || m.IntN(3) == 0 {
		return m.test()
	}
	a, left := m.predicate(depth - 1)
	b, right := m.predicate(depth - 1)
	switch m.IntN(3) {
	case 0:
		return "NOT (" + a + ")", func(v drift.Value) truth { return yes - left(v) }
	case 1:
		return "(" + a + ") AND (" + b + ")", func(v drift.Value) truth { return min(left(v), right(v)) }
	}
	return "(" + a + ") OR (" + b + ")", func(v drift.Value) truth { return max(left(v), right(v)) }
}

// test compares a path with values that it has, so that every literal converts.
func (m *model) test() (string, rule) {
	path := m.path()
	var values []drift.Value
	for range 20 {
		anyAt(m.rows[m.IntN(len(m.rows))], path, func(v drift.Value) truth {
			switch v.(type) {
			case bool, string, json.Number:
				values = append(values, v)
			}
			return no
		})
	}
	text, leaf := "IS NULL", rule(func(v drift.Value) truth { return truthOf(v == nil) })
	if len(values) > 0 && m.IntN(6) > 0 {
		a, b, double := values[0], values[len(values)-1], m.isDouble(path)
		against := func(literal drift.Value, holds ...int) rule {
			return func(v drift.Value) truth {
				if order, ok := compareValues(v, literal, double); ok {
					return truthOf(slices.Contains(holds, order))
				}
				return unknown
			}
		}
		switch op := m.IntN(7); op {
		case 5:
			text = "NOT IN (" + literalText(a) + ", " + literalText(b) + ")"
			leaf = func(v drift.Value) truth { return yes - max(against(a, 0)(v), against(b, 0)(v)) }
		case 6:
			text = "BETWEEN " + literalText(a) + " AND " + literalText(b)
			leaf = func(v drift.Value) truth { return min(against(a, 0, 1)(v), against(b, -1, 0)(v)) }
		default:
			text = []string{"=", "=", "!=", "<", ">="}[op] + " " + literalText(a)
			leaf = against(a, [][]int{{0}, {0}, {-1, 1}, {-1}, {0, 1}}[op]...)
		}
	}
	return path.String() + " " + text, func(row drift.Value) truth { return anyAt(row, path, leaf) }
}

func (m *model) isDouble(path query.Path) bool {
	p, err := Compile(query.Request{Unnest: m.req.Unnest, Select: []string{path.String()}}, &m.dataset.summary)
	return err == nil && strings.Contains(query.FormatType(p.Schema().Field(0).Type), "double")
}

func anyAt(v drift.Value, path query.Path, leaf rule) truth {
	each := slices.IndexFunc(path, func(s query.Step) bool { return s.Kind == query.Each })
	if each < 0 {
		return leaf(follow(v, path))
	}
	array, ok := follow(v, path[:each]).([]drift.Value)
	if !ok {
		return unknown
	}
	result := no
	for _, element := range array {
		result = max(result, anyAt(element, path[each+1:], leaf))
	}
	return result
}

func literalText(v drift.Value) string {
	if s, ok := v.(string); ok {
		return "'" + strings.ReplaceAll(s, "'", "''") + "'"
	}
	return drift.Text(v)
}

func compareValues(a, b drift.Value, double bool) (int, bool) {
	if fmt.Sprintf("%T", a) != fmt.Sprintf("%T", b) {
		return 0, false
	}
	if a, ok := a.(json.Number); ok {
		return numberOf(a, double).Cmp(numberOf(b.(json.Number), double)), true
	}
	return strings.Compare(fmt.Sprint(a), fmt.Sprint(b)), true
}

func numberOf(n json.Number, double bool) *big.Rat {
	exact, _ := new(big.Rat).SetString(string(n))
	if f, _ := exact.Float64(); double {
		return exact.SetFloat64(f)
	}
	return exact
}

// unskippable is a predicate about which statistics tell nothing.
type unskippable struct{ condition }

func (unskippable) outcomes(func(*test) truths) truths { return anyTruth }

func (m *model) check(t *testing.T) {
	if len(m.rows) == 0 {
		return
	}
	var paths []query.Path
	for i := range m.IntN(4) {
		paths = append(paths, m.path())
		m.req.Select = append(m.req.Select, fmt.Sprintf("%s AS c%d", paths[i], i))
	}
	passes := rule(func(drift.Value) truth { return yes })
	if m.IntN(5) > 0 {
		m.req.Where, passes = m.predicate(m.IntN(3))
	}
	var want []drift.Object
	for _, row := range m.rows {
		if passes(row) == yes {
			selected := drift.Object{}
			for i, path := range paths {
				selected = append(selected, drift.Member{Key: fmt.Sprint("c", i), Value: follow(row, path)})
			}
			want = append(want, [2]drift.Object{row, selected}[min(len(paths), 1)])
		}
	}
	if m.IntN(4) == 0 {
		m.req.Limit = new(int64(m.IntN(len(want) + 2)))
		want = want[:min(len(want), int(*m.req.Limit))]
	}
	m.req.Dictionaries = m.IntN(4) == 0
	for _, mode := range []struct{ lines, skipping bool }{{true, true}, {true, false}, {false, true}} {
		m.req.Lines = mode.lines
		m.compare(t, want, mode.skipping)
	}
}

func (m *model) compare(t *testing.T, want []drift.Object, skipping bool) {
	p, err := Compile(m.req, &m.dataset.summary)
	if err != nil {
		t.Fatalf("%+v: %v", m.req, err)
	}
	if !skipping && p.where != nil {
		p.where = unskippable{p.where}
	}
	got, err := m.dataset.run(t, p)
	if err != nil || len(got.rows) != len(want) {
		t.Fatalf("%+v: %d rows, want %d; error %v", m.req, len(got.rows), len(want), err)
	}
	for i, row := range want {
		text := drift.Text(row)
		if got.rows[i] != text && (m.req.Lines || served(t, got.rows[i]) != served(t, text)) {
			t.Fatalf("%+v: row %d is\n%s, want\n%s", m.req, i, got.rows[i], text)
		}
	}
}

// served drops what typed columns do not keep: key order, null apart from missing, and the spelling of numbers.
func served(t *testing.T, row string) string {
	var plain func(v any) any
	plain = func(v any) any {
		switch v := v.(type) {
		case map[string]any:
			if rest, ok := v["_rest"].(map[string]any); ok {
				delete(v, "_rest")
				maps.Copy(v, rest)
			}
			for key, member := range v {
				if v[key] = plain(member); member == nil {
					delete(v, key)
				}
			}
		case []any:
			for i := range v {
				v[i] = plain(v[i])
			}
		case json.Number:
			return numberOf(v, strings.ContainsAny(string(v), ".e")).String()
		}
		return v
	}
	decoder := json.NewDecoder(strings.NewReader(row))
	decoder.UseNumber()
	var v any
	must(t, decoder.Decode(&v))
	return fmt.Sprintf("%#v", plain(v))
}
