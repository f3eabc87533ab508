package main

import (
	"bufio"
	"os"
	"strings"

	"github.com/mattn/go-runewidth"
)

// sizingRows is how many rows a table holds back to size its columns. Later
// rows are written as they come, so a table of any length needs little memory.
const sizingRows = 1000

// widestPadding keeps one long cell from padding every row to its length.
const widestPadding = 100

// table writes aligned columns of text that is safe for a terminal.
type table struct {
	out     *bufio.Writer
	columns []column
	held    [][]string
	sized   bool
}

type column struct {
	title   string
	numeric bool // and so aligned right
	width   int
}

func newTable(out *bufio.Writer, columns ...column) *table {
	t := &table{out: out, columns: columns}
	titles := make([]string, len(columns))
	for i, c := range columns {
		titles[i] = c.title
	}
	t.add(titles...)
	return t
}

// printTable prints a table on standard output, with a row for each item.
func printTable[T any](items []T, columns []column, row func(T) []string) error {
	t := newTable(bufio.NewWriter(os.Stdout), columns...)
	for _, item := range items {
		t.add(row(item)...)
	}
	return t.flush()
}

// add takes over cells. An error in writing is kept for flush.
func (t *table) add(cells ...string) {
	for i, cell := range cells {
		cells[i] = printable(cell)
	}
	if t.sized {
		t.write(cells)
	} else if t.held = append(t.held, cells); len(t.held) > sizingRows {
		t.size()
	}
}

// size fixes the widths by the rows held, and writes those.
func (t *table) size() {
	rule := make([]string, len(t.columns))
	for i := range t.columns {
		c := &t.columns[i]
		for _, cells := range t.held {
			c.width = max(c.width, min(runewidth.StringWidth(cells[i]), widestPadding))
		}
		rule[i] = strings.Repeat("-", c.width)
	}
	t.write(t.held[0])
	t.write(rule)
	for _, cells := range t.held[1:] {
		t.write(cells)
	}
	t.held, t.sized = nil, true
}

func (t *table) write(cells []string) {
	owed := 0 // spaces, held back so that no line ends in them
	for i, cell := range cells {
		padding := max(t.columns[i].width-runewidth.StringWidth(cell), 0)
		if t.columns[i].numeric {
			owed, padding = owed+padding, 0
		}
		if cell != "" {
			_, _ = t.out.WriteString(strings.Repeat(" ", owed) + cell)
			owed = 0
		}
		owed += padding + 2
	}
	_ = t.out.WriteByte('\n')
}

func (t *table) flush() error {
	if !t.sized {
		t.size()
	}
	return t.out.Flush()
}
