package main

import (
	"errors"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/flightd/flightd/query"
)

// shapeFlags adds a flag for each key of a request that bears on its schema.
func shapeFlags(cmd *cobra.Command, r *query.Request) {
	f := cmd.Flags()
	f.Var(entries(&r.Select), "select", "the columns: path, path AS name, path.* or $; repeat it, or use commas")
	f.Var(entries(&r.Unnest), "unnest", "give a row for each element of an array: path AS name")
	f.Var(setter{"text", func(text string) error {
		if name, ok := strings.CutPrefix(text, "@"); ok {
			content, err := os.ReadFile(name)
			r.Schema = strings.TrimPrefix(string(content), "\uFEFF")
			return err
		}
		r.Schema = text
		return nil
	}}, "schema", "the schema wanted, such as 'id: int64, tags: list<string>', or @FILE")
	f.StringVar(&r.SchemaIPC, "schema-ipc", "", "the schema wanted, as `base64` of a serialized Arrow schema")
	f.Var(setter{"path=type", func(text string) error {
		path, wanted, ok := cutOutsideQuotes(text, '=')
		if !ok {
			return errors.New("give a path and a type, such as user.id=string")
		}
		if r.Types == nil {
			r.Types = map[string]string{}
		}
		r.Types[strings.TrimSpace(path)] = wanted
		return nil
	}}, "type", "the type of one path, with the rest inferred; may be repeated")
	choiceFlag(cmd, &r.Mixed, "mixed", "how to serve a path of several types", "json", "text", "union")
	f.BoolVar(&r.Dictionaries, "dictionaries", false, "dictionary-encode repetitive strings")
	f.Var(optionalInt(&r.Version), "version", "read the dataset as of this version")
	ownVariableOnly(cmd, "version")
}

// rowFlags adds a flag for each of the other keys.
func rowFlags(cmd *cobra.Command, r *query.Request) {
	f := cmd.Flags()
	f.Var(predicates(&r.Where), "where", "only the rows that pass, such as \"status >= 500 AND user.name LIKE 'a%'\"")
	f.VarP(optionalInt(&r.Limit), "limit", "n", "the most rows")
	f.Var(optionalInt(&r.Since), "since", "only the rows appended after this version")
	choiceFlag(cmd, &r.OnMismatch, "on-mismatch", "what a value that does not fit its type gives", "error", "null")
	choiceFlag(cmd, &r.Infer, "infer", "infer one schema for the whole, or one for each", "dataset", "spread")
	f.IntVar(&r.Partitions, "partitions", 0, "read in up to this many endpoints, one after another")
	choiceFlag(cmd, &r.Compression, "compression", "compress Arrow data, from a server and in the output", "lz4", "zstd")
	f.BoolVar(&r.RawTime, "raw-time", false, "print Arrow timestamps, dates and times as integers in their unit")
}

// entries is a flag that adds to a list, at each use and at each comma.
func entries(list *[]string) setter {
	return setter{"list", func(text string) error {
		for more := true; more; {
			var entry string
			entry, text, more = cutOutsideQuotes(text, ',')
			*list = append(*list, strings.TrimSpace(entry))
		}
		return nil
	}}
}

// predicates is a flag whose uses must all hold. Were the last to win, a second
// --where would widen a delete.
func predicates(where *string) setter {
	return setter{"predicate", func(text string) error {
		switch {
		case strings.TrimSpace(text) == "":
			return errors.New("give a predicate, such as \"status = 500\"")
		case *where != "":
			text = "(" + *where + ") AND (" + text + ")"
		}
		*where = text
		return nil
	}}
}

func cutOutsideQuotes(text string, separator byte) (before, after string, found bool) {
	quoted := false
	for i := range len(text) {
		if text[i] == '"' {
			quoted = !quoted
		} else if text[i] == separator && !quoted {
			return text[:i], text[i+1:], true
		}
	}
	return text, "", false
}
