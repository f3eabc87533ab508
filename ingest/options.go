package ingest

import (
	"cmp"
	"io"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"

	"github.com/flightd/flightd/cell"
	"github.com/flightd/flightd/fault"
	"github.com/flightd/flightd/query"
)

// Options say how to read a load's files. The zero value suits most files.
// Each option applies to the formats that have a use for it.
type Options struct {
	Format      string `json:"format,omitempty"`       // json, csv, tsv, psv, arrow or parquet; by default from the extension
	Encoding    string `json:"encoding,omitempty"`     // of text without a byte order mark; UTF-8 by default
	FileColumns bool   `json:"file_columns,omitempty"` // add filename, and dir0, dir1… for the folders below the one named
	RowsAt      string `json:"rows_at,omitempty"`      // the path of the array of rows in each JSON document

	Delimiter  string   `json:"delimiter,omitempty"`   // by default the one that the first lines show
	Quote      string   `json:"quote,omitempty"`       // " by default, or none
	Escape     string   `json:"escape,omitempty"`      // makes the next character literal inside quotes
	Comment    string   `json:"comment,omitempty"`     // starts the lines to leave out
	SkipLines  *int     `json:"skip_lines,omitempty"`  // lines above the header; by default those of a title
	Trim       bool     `json:"trim,omitempty"`        // drop spaces and tabs around cells
	Null       []string `json:"null,omitempty"`        // cells that stand for null
	NoHeader   bool     `json:"no_header,omitempty"`   // each row is one array, named columns
	AllText    bool     `json:"all_text,omitempty"`    // every cell is a string, and a missing one empty
	KeepExtra  bool     `json:"keep_extra,omitempty"`  // cells past the header's go to column_N
	KeepBlank  bool     `json:"keep_blank,omitempty"`  // a line of nothing but delimiters is a row of nulls
	Decimal    string   `json:"decimal,omitempty"`     // the decimal mark
	DateFormat string   `json:"date_format,omitempty"` // dmy, mdy, ymd, or a pattern such as %d/%m/%Y

	// BadRows, if set, gets the rows that cannot be read, which then do not fail the load.
	// Each is a JSON line with its file, line, cause and row.
	BadRows io.Writer `json:"-"`
}

// settings are Options, checked and parsed.
type settings struct {
	Options
	format   format
	encoding encoding.Encoding // nil for UTF-8
	rowsAt   query.Path
	syntax   syntax // its delimiter is 0 unless one was given
	dialect  cell.Dialect
}

func (o Options) check() (s settings, err error) {
	s.Options = o
	if s.format = formats[strings.ToLower(o.Format)]; o.Format != "" && s.format == unknownFormat {
		return s, fault.Invalid.Errorf("--format is %q: give %s", o.Format, formatNames)
	}
	if o.Encoding != "" {
		// HTML gives a few names, such as iso-2022-kr, a decoder that reads nothing.
		if s.encoding, err = htmlindex.Get(o.Encoding); err != nil || s.encoding == encoding.Replacement {
			return s, fault.Invalid.Errorf("--encoding is %q: give a name such as utf-16le, latin1, windows-1252 or shift_jis", o.Encoding)
		}
		if s.encoding == unicode.UTF8 { // its decoder would hide bad bytes
			s.encoding = nil
		}
	}
	if o.RowsAt != "" {
		if s.rowsAt, err = query.ParsePath(strings.TrimSuffix(o.RowsAt, "[]")); err != nil {
			return s, fault.Invalid.Errorf("--rows-at: %w", err)
		}
	}
	if o.SkipLines != nil && *o.SkipLines < 0 {
		return s, fault.Invalid.Errorf("--skip-lines is %d: give 0 or more", *o.SkipLines)
	}
	if s.dialect, err = cell.NewDialect(o.Decimal, o.DateFormat); err != nil {
		return s, err
	}
	s.syntax, err = o.textSyntax()
	return s, err
}

func (o Options) textSyntax() (s syntax, err error) {
	character := func(flag, text string) byte {
		switch {
		case text == "" || text == "none" && flag != "--delimiter":
			return 0
		case text == `\t` || text == "tab":
			return '\t'
		case len(text) > 1 || text[0] >= utf8.RuneSelf || strings.ContainsAny(text, "\x00\r\n"):
			err = fault.Invalid.Errorf("%s is %q: give one ASCII character that is no line end", flag, text)
		}
		return text[0]
	}
	s = syntax{
		delimiter: character("--delimiter", o.Delimiter),
		quote:     character("--quote", cmp.Or(o.Quote, `"`)),
		escape:    character("--escape", o.Escape),
		comment:   o.Comment,
		trim:      o.Trim,
		keepBlank: o.KeepBlank && o.NoHeader, // above a header, such a line is never a row
	}
	if s.escape == s.quote { // a doubled quote is always one quote
		s.escape = 0
	}
	if err == nil && s.delimiter != 0 && (s.delimiter == s.quote || s.delimiter == s.escape) {
		err = fault.Invalid.Errorf("--delimiter %q is also the quote or the escape: give different characters", o.Delimiter)
	}
	return s, err
}
