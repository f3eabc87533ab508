// Package limits holds every limit on what flightd accepts, each with what it protects.
package limits

const (
	// RowBytes is the size of the largest row. A row is held whole in memory.
	RowBytes = 64 << 20

	// Nesting is the deepest a value may nest. Readers and writers recurse.
	Nesting = 512

	// RequestBytes is the size of the largest request, write, ticket or SQL statement.
	RequestBytes = 4 << 20

	// PredicateDepth is the deepest a predicate may nest. Parsing and testing recurse.
	PredicateDepth = 128

	// UnnestRows is the most rows that unnest may make of one row. Unnesting
	// sibling arrays multiplies their lengths.
	UnnestRows = 1 << 24

	// ZstdWindow is the most memory that a zstd frame may ask of its reader: what zstd --long uses.
	ZstdWindow = 128 << 20
)
