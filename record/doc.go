// Package record turns Arrow's columns into rows: Go values for programs that
// work a row at a time, and JSON or plain text for printing.
//
// An [Extractor] makes a [Row] of each row of a batch, and [Decode] does so for
// a whole IPC stream, such as a message from a queue. Every Arrow type has a
// value, at any depth:
//
//	Arrow                        Go                With RawTime
//	null, and any null value     nil
//	bool, bool8                  bool
//	integers up to uint32        int64
//	uint64                       uint64
//	halffloat, float             float32
//	double                       float64
//	decimals                     Decimal
//	strings, uuid                string
//	binaries                     []byte
//	json                         json.RawMessage
//	timestamp                    time.Time         int64, in the field's unit
//	date32, date64               Date              int64
//	time32, time64               TimeOfDay         int64, in the field's unit
//	duration, intervals          ISO 8601 string
//	lists                        []any
//	struct, map                  map[string]any
//
// Dictionaries, runs, unions and other extension types give the value that they hold.
//
// The Append functions print values without making Go values of them first.
package record

// Options says how values are extracted or printed.
type Options struct {
	// Include names the top-level fields that an [Extractor] takes; nil takes all.
	// A name that a batch lacks is left out of its rows, since schemas drift.
	Include []string
	// RawTime gives timestamps, dates and times as the integers that Arrow stores.
	RawTime bool
}
