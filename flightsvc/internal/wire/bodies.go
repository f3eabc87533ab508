package wire

import (
	"encoding/json"
	"errors"
	"maps"
	"reflect"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/flightd/flightd/fault"
	"github.com/flightd/flightd/ingest"
	"github.com/flightd/flightd/query"
	"github.com/flightd/flightd/store"
)

const (
	// Explicit is the value of [Write.Commit] that makes a put wait for [CommitMessage].
	Explicit = "explicit"
	// CommitMessage is the app metadata of the last message of such a put.
	CommitMessage = "commit"
	// ExplainTrailer names the trailer of a DoGet that holds its scan's figures.
	ExplainTrailer = "flightd-explain"
)

// Write is the command of a DoPut.
type Write struct {
	Dataset string `json:"dataset"`
	store.WriteOptions
	Commit string `json:"commit,omitempty"`
	// Files says that the stream holds the bytes of files, whatever their format.
	Files bool `json:"files,omitempty"`
	// ReturnBadRows has bad rows sent back, where they would fail the put.
	ReturnBadRows bool `json:"bad_rows,omitempty"`
	ingest.Options
}

// FileStart is the app metadata that starts a file in a put.
type FileStart struct {
	File *ingest.File `json:"file"`
}

// PutResult is the app metadata of a put's last reply.
type PutResult struct {
	store.WriteResult
	BadRowCount int64    `json:"bad_rows,omitempty"`
	Notes       []string `json:"notes,omitempty"`
	StoredBytes int64    `json:"stored_bytes,omitempty"`
}

// Rejected is the app metadata of a put's other replies.
type Rejected struct {
	Lines []json.RawMessage `json:"rejected"`
}

// ReadMetadata is the app metadata of a FlightInfo or a batch.
type ReadMetadata struct {
	Version *int64           `json:"version,omitempty"`
	Nulled  map[string]int64 `json:"nulled,omitzero"`
}

// The bodies of actions.
type (
	// Target names a dataset.
	Target struct {
		Dataset string `json:"dataset"`
	}
	// Deletion names rows.
	Deletion struct {
		Target
		Where string `json:"where"`
	}
	// Restoration names a version.
	Restoration struct {
		Target
		Version *int64 `json:"version"`
	}
)

// Name returns the dataset's name.
func (t Target) Name() string { return t.Dataset }

// Marshal is [json.Marshal] for values that always can be.
func Marshal(v any) []byte {
	text, err := json.Marshal(v)
	if err != nil {
		panic(err)
	}
	return text
}

// Parse reads a JSON object into a struct. An unknown key is an error; what names the object in it.
func Parse[T any](what string, text []byte) (v T, err error) {
	var given map[string]json.RawMessage
	if !utf8.Valid(text) || json.Unmarshal(text, &given) != nil || given == nil {
		return v, fault.Invalid.Errorf("%s must be a JSON object in UTF-8, but is %.60q", what, text)
	}
	known := keysOf(reflect.TypeFor[T]())
	for _, key := range slices.Sorted(maps.Keys(given)) {
		if slices.Contains(known, key) {
			continue
		}
		if near := query.Suggest(key, known); len(near) > 0 {
			return v, fault.Invalid.Errorf("%s has the unknown key %.80q; did you mean %s?", what, key, near[0])
		}
		return v, fault.Invalid.Errorf("%s has the unknown key %.80q; its keys are: %s", what, key, strings.Join(known, ", "))
	}
	err = json.Unmarshal(text, &v)
	if e, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return v, fault.Invalid.Errorf("in %s, %s must be of type %s, not a JSON %s", what, e.Field[strings.LastIndex(e.Field, ".")+1:], e.Type.Kind(), e.Value)
	} else if err != nil {
		return v, fault.Invalid.Errorf("%s: %w", what, err)
	}
	return v, nil
}

func keysOf(t reflect.Type) (keys []string) {
	for _, field := range reflect.VisibleFields(t) {
		if key, _, _ := strings.Cut(field.Tag.Get("json"), ","); key != "" && key != "-" {
			keys = append(keys, key)
		}
	}
	return keys
}
