package limits

const (
	// PatternSteps is the size of all compiled patterns of one predicate. A few
	// bytes such as "(abc){1000}" compile to thousands of steps.
	PatternSteps = 1 << 18

	// TypeDepth is the deepest that a type in schema text may nest. Arrow's IPC
	// readers refuse deeper ones.
	TypeDepth = 64

	// DecimalScale is the largest scale, either way, of a decimal in schema text.
	// Conversions compute that power of ten.
	DecimalScale = 128

	// Parameters is the most parameters of one SQL statement. "$9999999" would
	// otherwise size a list.
	Parameters = 1 << 16
)
