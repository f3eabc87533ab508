package ingest

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/flightd/flightd/fault"
)

// File describes one input.
type File struct {
	Path string   `json:"path"`           // names it in messages, and gives its format; - is standard input
	Dirs []string `json:"dirs,omitempty"` // the folders between the one named and the file
	Size int64    `json:"size,omitempty"` // zero if unknown
}

// Find lists the files that paths stand for: a folder's are those at any depth, in order of
// name. It leaves out hidden files, and tells in notes of the others that it leaves out.
func Find(paths []string, o Options) (files []File, notes []string, err error) {
	f := finder{anyName: o.Format != ""}
	for _, name := range paths {
		if err := f.add(name); err != nil {
			return nil, nil, err
		}
	}
	if len(f.skipped) > 0 {
		notes = append(notes, fmt.Sprintf("left out %s of no known format, such as %s: name a file, or give --format, to load it",
			count(int64(len(f.skipped)), "file"), f.skipped[0]))
	}
	return f.files, notes, nil
}

// HasFormat reports whether a file's extension names a format that can be loaded.
func HasFormat(name string) bool { return formatOf(name) != unknownFormat }

type finder struct {
	anyName bool
	files   []File
	skipped []string
}

func (f *finder) add(name string) error {
	if name == "-" {
		file := File{Path: name}
		if info, err := os.Stdin.Stat(); err == nil && info.Mode().IsRegular() {
			file.Size = info.Size()
		}
		f.files = append(f.files, file)
		return nil
	}
	info, err := os.Stat(name)
	if err != nil {
		return openError(err)
	}
	if !info.IsDir() {
		f.files = append(f.files, File{Path: name, Size: info.Size()})
		return nil
	}
	before := len(f.files)
	if err := f.addFolder(name, nil, []fs.FileInfo{info}); err != nil {
		return openError(err)
	}
	if len(f.files) == before {
		return fault.Invalid.Errorf("the folder %s has no file of a known format: give --format (%s)", name, formatNames)
	}
	return nil
}

// addFolder follows links, except back to a folder above.
func (f *finder) addFolder(folder string, dirs []string, above []fs.FileInfo) error {
	entries, err := os.ReadDir(folder)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		base, name := entry.Name(), filepath.Join(folder, entry.Name())
		known := HasFormat(base)
		if base[0] == '.' || base[0] == '_' && !known && !entry.IsDir() { // _SUCCESS and the like
			continue
		}
		info, err := os.Stat(name)
		switch {
		case err != nil:
			return err
		case info.Mode().IsRegular() && (known || f.anyName):
			f.files = append(f.files, File{Path: name, Dirs: dirs, Size: info.Size()})
		case !info.IsDir():
			f.skipped = append(f.skipped, name)
		case !slices.ContainsFunc(above, func(other fs.FileInfo) bool { return os.SameFile(info, other) }):
			if err := f.addFolder(name, append(slices.Clip(dirs), base), append(above, info)); err != nil {
				return err
			}
		}
	}
	return nil
}

func openError(err error) error {
	if e, ok := errors.AsType[*fs.PathError](err); ok {
		return fault.Invalid.Errorf("cannot read %s: %w", e.Path, e.Err)
	}
	return err
}

// name is what messages call the file.
func (f File) name() string {
	switch f.Path {
	case "":
		return "the input"
	case "-":
		return "standard input"
	}
	return f.Path
}

// fileColumns are the columns that say where a row came from.
type fileColumns struct{ names, values []string }

func (f File) columns() fileColumns {
	c := fileColumns{[]string{"filename"}, append([]string{filepath.Base(f.Path)}, f.Dirs...)}
	for i := range f.Dirs {
		c.names = append(c.names, "dir"+strconv.Itoa(i))
	}
	for i, value := range c.values {
		c.values[i] = strings.ToValidUTF8(value, "\uFFFD")
	}
	return c
}

// size returns the bytes that c adds to each row.
func (c fileColumns) size() (bytes int) {
	for _, value := range c.values {
		bytes += len(value)
	}
	return bytes
}

// checkAgainst refuses a column of the file's own that has the name of one of c.
func (c fileColumns) checkAgainst(name string) error {
	if slices.Contains(c.names, name) {
		return fmt.Errorf("it already has a column %q: rename that, or load without --file-columns", name)
	}
	return nil
}

type format uint8

const (
	unknownFormat format = iota
	jsonFormat
	csvFormat
	tsvFormat
	psvFormat
	arrowFormat
	parquetFormat
)

const formatNames = "json, csv, tsv, psv, arrow or parquet"

// formats has the names of the formats, which are also their extensions.
var formats = map[string]format{
	"json": jsonFormat, "ndjson": jsonFormat, "jsonl": jsonFormat, "geojson": jsonFormat,
	"csv": csvFormat, "csvh": csvFormat, "tsv": tsvFormat, "tab": tsvFormat, "psv": psvFormat, "tbl": psvFormat,
	"arrow": arrowFormat, "arrows": arrowFormat, "feather": arrowFormat, "ipc": arrowFormat,
	"parquet": parquetFormat, "pq": parquetFormat,
}

// delimiter returns the usual one of a format of text.
func (f format) delimiter() byte {
	switch f {
	case tsvFormat:
		return '\t'
	case psvFormat:
		return '|'
	}
	return ','
}

var packings = []string{".gz", ".gzip", ".zst", ".zstd"}

// Extensions lists the endings, in lower case, by which [HasFormat] knows a file.
func Extensions() (endings []string) {
	for name := range formats {
		endings = append(endings, "."+name)
		for _, packed := range packings {
			endings = append(endings, "."+name+packed)
		}
	}
	slices.Sort(endings)
	return endings
}

func formatOf(name string) format {
	name = strings.ToLower(name)
	for _, packed := range packings {
		name = strings.TrimSuffix(name, packed)
	}
	return formats[strings.TrimPrefix(path.Ext(name), ".")]
}
