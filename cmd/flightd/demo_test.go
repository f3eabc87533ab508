package main

import (
	"bytes"
	"os"
	"testing"
)

const samplePath = "../../testdata/drift.ndjson"

// The docs use the sample and the demo alike.
func TestTheSampleIsASmallDemo(t *testing.T) {
	want := driftingEvents(30)
	if *update {
		if err := os.WriteFile(samplePath, want, 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if got, err := os.ReadFile(samplePath); err != nil || !bytes.Equal(got, want) {
		t.Errorf("%s is out of date (%v): run go test -update", samplePath, err)
	}
}
