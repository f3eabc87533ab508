package query

import (
	"strings"
	"testing"
)

func TestSuggest(t *testing.T) {
	known := []string{"status", "status_code", "state", "id", "ID", "user_name", "timestamp", "x", "id"}
	for typed, want := range map[string]string{
		"stauts":   "status",
		"Id":       "ID id",
		"username": "user_name",
		"name":     "user_name",
		"time":     "timestamp",
		"y":        "",
		"quantity": "",
	} {
		if got := strings.Join(Suggest(typed, known), " "); got != want {
			t.Errorf("%s: got %q, want %q", typed, got, want)
		}
	}
}
