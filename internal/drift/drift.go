// Package drift makes random JSON rows whose shape drifts, for tests.
package drift

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
)

// A Value is nil, a bool, a json.Number, a string, a []Value or an Object.
type Value = any

// Object is a JSON object whose keys are in order.
type Object []Member

// Member is one entry of an Object.
type Member struct {
	Key   string
	Value Value
}

// Get returns the value of a key, or nil.
func (o Object) Get(key string) Value {
	for _, m := range o {
		if m.Key == key {
			return m.Value
		}
	}
	return nil
}

// Text returns v as compact JSON.
func Text(v Value) string {
	var parts []string
	switch v := v.(type) {
	case Object:
		for _, m := range v {
			parts = append(parts, Text(m.Key)+":"+Text(m.Value))
		}
		return "{" + strings.Join(parts, ",") + "}"
	case []Value:
		for _, element := range v {
			parts = append(parts, Text(element))
		}
		return "[" + strings.Join(parts, ",") + "]"
	}
	text, _ := json.Marshal(v) // the other kinds of Value always marshal
	return string(text)
}

// Rows returns count rows of one made-up kind of record. Their key n is the row's number.
func Rows(r *rand.Rand, count int) []Object {
	record := object(r, 3, 4+r.IntN(4))
	rows := make([]Object, count)
	for i := range rows {
		rows[i] = append(Object{{"n", json.Number(strconv.Itoa(i))}}, record(i).(Object)...)
	}
	return rows
}

// maker makes the value of one path in a given row.
type maker func(row int) Value

var keys = []string{"a", "b", "c", "A", "a.b", "", "é\"", "a key that is rather long", "d", "e"}

func object(r *rand.Rand, depth, width int) maker {
	names, values, chance := r.Perm(len(keys))[:width], make([]maker, width), make([]float64, width)
	for i := range values {
		values[i], chance[i] = value(r, depth-1), []float64{1, 1, 0.7, 0.03}[r.IntN(4)]
	}
	return func(row int) Value {
		o := Object{}
		for i, name := range names {
			if r.Float64() < chance[i] {
				o = append(o, Member{keys[name], values[i](row)})
			}
		}
		if len(o) > 1 && r.IntN(20) == 0 {
			o[0], o[1] = o[1], o[0]
		}
		return o
	}
}

func value(r *rand.Rand, depth int) maker {
	switch choice := r.IntN(12); {
	case choice == 0: // a path that changes kind, now and then or for good
		first, second, from := value(r, depth), value(r, depth), r.IntN(2)*r.IntN(200)
		return func(row int) Value {
			if from > 0 && row >= from || from == 0 && r.IntN(5) == 0 {
				return second(row)
			}
			return first(row)
		}
	case choice == 1:
		usual := value(r, depth)
		return func(row int) Value { return []Value{usual(row), nil}[r.IntN(4)/3] }
	case depth > 0 && choice < 4:
		return object(r, depth, r.IntN(4))
	case depth > 0 && choice < 6:
		return many(r, value(r, depth-1), choice == 5 && r.IntN(2) == 0)
	}
	return scalar(r)
}

// many makes arrays, or objects whose keys are ids.
func many(r *rand.Rand, element maker, ids bool) maker {
	return func(row int) Value {
		array, byID, first := []Value{}, Object{}, r.IntN(400)
		for i := range r.IntN(4) {
			array = append(array, element(row))
			byID = append(byID, Member{fmt.Sprint("k", first+i), array[i]})
		}
		if ids {
			return byID
		}
		return array
	}
}

func scalar(r *rand.Rand) maker {
	number := func(format string, args ...any) Value { return json.Number(fmt.Sprintf(format, args...)) }
	odd := []string{"-0", "1e3", "2.50", "-0.0", "9007199254740993", "18446744073709551616", "0.1234567890123456789012"}
	makers := []maker{
		func(int) Value { return r.IntN(2) == 0 },
		func(int) Value { return number("%d", r.IntN(9)-2) },
		func(row int) Value { return number("%d", row/3) },
		func(int) Value { return number("%.*f", r.IntN(3), r.Float64()*9) },
		func(int) Value { return number("%s", odd[r.IntN(len(odd))]) },
		func(int) Value { return []string{"", "x", "y", "it's", "7", "ü\n"}[r.IntN(6)] },
		func(row int) Value { return fmt.Sprintf("s%05d", row) },
		func(row int) Value { return fmt.Sprintf("%x is a string long enough to lend", uint32(row)*2654435761) },
		func(row int) Value { return fmt.Sprint("name of ", row*row%101) },
		func(row int) Value { return number("%d", row*row%101*1000) },
	}
	return makers[r.IntN(len(makers))]
}
