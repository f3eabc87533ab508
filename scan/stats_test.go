package scan

import (
	"reflect"
	"testing"
)

func TestStatsAddEveryFigure(t *testing.T) {
	var one, want, sum Stats
	for i := range reflect.TypeFor[Stats]().NumField() {
		reflect.ValueOf(&one).Elem().Field(i).SetInt(int64(i + 1))
		reflect.ValueOf(&want).Elem().Field(i).SetInt(int64(2 * (i + 1)))
	}
	sum.Add(one)
	if sum.Add(one); sum != want {
		t.Errorf("got %#v, want %#v", sum, want)
	}
}
