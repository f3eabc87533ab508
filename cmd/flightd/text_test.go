package main

import (
	"bufio"
	"strings"
	"testing"
	"time"

	"github.com/flightd/flightd/ingest"
)

func TestPrintable(t *testing.T) {
	for text, want := range map[string]string{
		`plain "é" 日本 👩‍💻`:    `plain "é" 日本 👩‍💻`,
		"\x1b[2J\r\n\t\a\x7f": `\x1b[2J\r\n\t\a\x7f`,
		"\u009b\u202e\u2028":  `\u009b\u202e\u2028`,
		"\x9b":                "\uFFFD",
	} {
		if got := printable(text); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestFormulas(t *testing.T) {
	for _, cell := range []string{"=1+1", "+A1", "-1-1", "@SUM(A1)", "\t=1", "\r=1", "  =1", "-", "-2e+A1"} {
		if !isFormula([]byte(cell)) {
			t.Errorf("%q is not guarded", cell)
		}
	}
	for _, cell := range []string{"", " ", "a=1", "-1", "-1.5e-7", "-Infinity"} {
		if isFormula([]byte(cell)) {
			t.Errorf("%q is guarded", cell)
		}
	}
}

func TestALongTableIsNotHeldInMemory(t *testing.T) {
	var out strings.Builder
	table := newTable(bufio.NewWriter(&out), numeric("n"), column{title: "text"})
	for range 2 * sizingRows {
		table.add("10", "x")
	}
	table.add("1000", "")
	if len(table.held) > 0 {
		t.Errorf("%d rows are held", len(table.held))
	}
	must(t, table.flush())
	if want := " n  text\n--  ----\n" + strings.Repeat("10  x\n", 2*sizingRows) + "1000\n"; out.String() != want {
		t.Errorf("got %.60q...", out.String())
	}
}

func TestProgressText(t *testing.T) {
	for want, p := range map[string]ingest.Progress{
		"20 MB of 100 MB, 10 MB/s, 8s left": {Bytes: 20e6, Total: 100e6},
		"20 MB, 10 MB/s, 1,200 rows":        {Bytes: 20e6, Rows: 1200},
		"0 B of 100 MB, 0 B/s":              {Total: 100e6},
	} {
		if got := describeProgress(p, 2*time.Second); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestRareDriftIsNotRoundedAway(t *testing.T) {
	for share, want := range map[float64]string{0: "0%", 1e-6: "<1%", 0.5: "50%", 0.99999: ">99%", 1: "100%"} {
		if got := percent(share); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
