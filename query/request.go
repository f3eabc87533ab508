// Package query is the language in which callers ask for rows: the request,
// and the paths, predicates and schema text that stand in it. The command line,
// Flight and Flight SQL all end in one [Request], so they cannot disagree.
//
// The package knows syntax only. What a path means in a dataset is for package
// scan to decide. docs/requests.md is the reference for users.
package query

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/flightd/flightd/fault"
	"github.com/flightd/flightd/internal/arrowipc"
	"github.com/flightd/flightd/internal/limits"
)

// Request says which rows of a dataset to read, and in what form.
// The zero value of each field but Dataset is its default.
type Request struct {
	Dataset string `json:"dataset"`

	// Select and Unnest hold entries for [ParseOutput].
	Select []string `json:"select,omitempty"`
	Unnest []string `json:"unnest,omitempty"`
	// Where is a predicate for [ParsePredicate].
	Where string `json:"where,omitempty"`

	// Schema is the schema wanted, as text for [ParseSchema]. SchemaIPC gives it
	// as base64 of a serialized Arrow schema instead.
	Schema    string `json:"schema,omitempty"`
	SchemaIPC string `json:"schema_ipc,omitempty"`
	// Types overrides inference: it maps paths to text for [ParseType].
	Types map[string]string `json:"types,omitempty"`

	OnMismatch string `json:"on_mismatch,omitempty"` // "error" or "null"
	Infer      string `json:"infer,omitempty"`       // "dataset" or "spread"
	Mixed      string `json:"mixed,omitempty"`       // "json", "text" or "union"

	Limit   *int64 `json:"limit,omitempty"`   // the most rows
	Version *int64 `json:"version,omitempty"` // read as of this version
	Since   *int64 `json:"since,omitempty"`   // read only rows appended after this version

	Partitions   int    `json:"partitions,omitempty"`   // the most endpoints
	Dictionaries bool   `json:"dictionaries,omitempty"` // dictionary-encode repetitive strings
	Compression  string `json:"compression,omitempty"`  // "lz4" or "zstd" on the wire

	// Lines asks for one string column, each value a row as JSON with its newline.
	// RawTime prints Arrow dates and times in it as the integers that they are stored as.
	Lines   bool `json:"lines,omitempty"`
	RawTime bool `json:"raw_time,omitempty"`
}

// key is where one key of a request's JSON goes, and what its value must look like.
type key struct {
	into any
	form string
}

func (r *Request) keys() map[string]key {
	const text, whole, boolean = "a string", "a whole number", "true or false"
	return map[string]key{
		"dataset":      {&r.Dataset, text},
		"select":       {&r.Select, `a list of strings, such as ["id", "user.name AS name"]`},
		"unnest":       {&r.Unnest, `a list of strings, such as ["items AS item"]`},
		"where":        {&r.Where, text},
		"schema":       {&r.Schema, `schema text, such as "id: int64, tags: list<string>"`},
		"schema_ipc":   {&r.SchemaIPC, "a base64 string"},
		"types":        {&r.Types, `an object of paths and types, such as {"user.id": "string"}`},
		"on_mismatch":  {&r.OnMismatch, text},
		"infer":        {&r.Infer, text},
		"mixed":        {&r.Mixed, text},
		"limit":        {&r.Limit, whole},
		"version":      {&r.Version, whole},
		"since":        {&r.Since, whole},
		"partitions":   {&r.Partitions, whole},
		"dictionaries": {&r.Dictionaries, boolean},
		"compression":  {&r.Compression, text},
		"lines":        {&r.Lines, boolean},
		"raw_time":     {&r.RawTime, boolean},
	}
}

// ParseRequest reads and validates a request's JSON. An unknown key is an error.
func ParseRequest(text []byte) (Request, error) {
	const example = `such as {"dataset": "events"}`
	if len(text) > limits.RequestBytes {
		return Request{}, fault.Invalid.Errorf("the request has %d bytes, over the limit of %d", len(text), limits.RequestBytes)
	}
	var given map[string]json.RawMessage
	if !utf8.Valid(text) || !strings.HasPrefix(strings.TrimSpace(string(text)), "{") {
		return Request{}, fault.Invalid.Errorf("a request is a JSON object in UTF-8, %s", example)
	}
	if err := json.Unmarshal(text, &given); err != nil {
		return Request{}, fault.Invalid.Errorf("a request is a JSON object, %s: %w", example, err)
	}
	var r Request
	keys := r.keys()
	for _, name := range slices.Sorted(maps.Keys(given)) {
		k, ok := keys[name]
		if !ok {
			return Request{}, fault.Invalid.Errorf("unknown request key %.80q; %s", name, advise(name, slices.Sorted(maps.Keys(keys))))
		}
		if json.Unmarshal(given[name], k.into) != nil {
			return Request{}, fault.Invalid.Errorf("%s must be %s", name, k.form)
		}
	}
	if r.Dataset == "" {
		return Request{}, fault.Invalid.Errorf("the request names no dataset; send one %s", example)
	}
	return r, r.Validate()
}

// Validate reports what is wrong with r whatever the dataset holds.
// It leaves the dataset's name to the store.
func (r Request) Validate() error {
	for _, check := range []func() error{r.checkChoices, r.checkNumbers, r.checkCombinations, r.checkSyntax} {
		if err := check(); err != nil {
			return err
		}
	}
	return nil
}

func (r Request) checkChoices() error {
	for _, c := range []struct {
		key, value string
		allowed    []string
	}{
		{"on_mismatch", r.OnMismatch, []string{"error", "null"}},
		{"infer", r.Infer, []string{"dataset", "spread"}},
		{"mixed", r.Mixed, []string{"json", "text", "union"}},
		{"compression", r.Compression, []string{"lz4", "zstd"}},
	} {
		if c.value != "" && !slices.Contains(c.allowed, c.value) {
			return fault.Invalid.Errorf("%s is %.80q, but must be %s", c.key, c.value, alternatives(c.allowed))
		}
	}
	return nil
}

func (r Request) checkNumbers() error {
	for _, n := range []struct {
		key   string
		value *int64
	}{{"limit", r.Limit}, {"version", r.Version}, {"since", r.Since}, {"partitions", new(int64(r.Partitions))}} {
		if n.value != nil && *n.value < 0 {
			return fault.Invalid.Errorf("%s is %d, but cannot be negative", n.key, *n.value)
		}
	}
	return nil
}

func (r Request) checkCombinations() error {
	switch {
	case r.Schema != "" && r.SchemaIPC != "":
		return fault.Invalid.Errorf("schema and schema_ipc say the same thing: give only one")
	case r.Limit != nil && r.Infer == "spread":
		return fault.Invalid.Errorf("limit gives one endpoint, and infer: spread one for each spread: leave one of them out")
	case r.Version != nil && r.Since != nil && *r.Since > *r.Version:
		return fault.Invalid.Errorf("since (%d) is later than version (%d): swap them", *r.Since, *r.Version)
	}
	return nil
}

func (r Request) checkSyntax() error {
	for _, entry := range r.Select {
		if _, err := ParseOutput(entry); err != nil {
			return fmt.Errorf("select: %w", err)
		}
	}
	for _, entry := range r.Unnest {
		out, err := ParseOutput(entry)
		if err != nil {
			return fmt.Errorf("unnest: %w", err)
		}
		if out.Lift || len(out.Path) == 0 {
			return fault.Invalid.Errorf("unnest: %.80q is not the path of an array; write an entry such as: items AS item", entry)
		}
	}
	if r.Where != "" {
		if _, err := ParsePredicate(r.Where); err != nil {
			return fmt.Errorf("where: %w", err)
		}
	}
	for _, path := range slices.Sorted(maps.Keys(r.Types)) {
		if _, err := ParsePath(path); err != nil {
			return fmt.Errorf("types: %w", err)
		}
		if _, err := ParseType(r.Types[path]); err != nil {
			return fmt.Errorf("types: at %.80q: %w", path, err)
		}
	}
	_, err := r.WantedSchema()
	return err
}

// WantedSchema returns the schema that r asks for, or nil if it leaves that to inference.
func (r Request) WantedSchema() (*arrow.Schema, error) {
	switch {
	case r.Schema != "":
		schema, err := ParseSchema(r.Schema)
		if err != nil {
			return nil, fmt.Errorf("schema: %w", err)
		}
		return schema, nil
	case r.SchemaIPC != "":
		schema, err := decodeSchema(r.SchemaIPC)
		if err != nil {
			return nil, fault.Invalid.Errorf("schema_ipc must be base64 of a serialized Arrow schema: %w", err)
		}
		if err := checkWidth(schema.Fields()...); err != nil {
			return nil, fmt.Errorf("schema_ipc: %w", err)
		}
		return schema, nil
	}
	return nil, nil
}

func decodeSchema(text string) (*arrow.Schema, error) {
	message, err := base64.StdEncoding.DecodeString(text)
	if err != nil {
		return nil, err
	}
	return arrowipc.DecodeSchema(message)
}
