package cell

import "github.com/apache/arrow-go/v18/arrow"

// Traits is evidence about the cells of a column. Zero is no evidence, and two merge by OR.
type Traits uint64

// Each bit says that some cell is so. The bits are stored: add new ones at the end.
const (
	isText Traits = 1 << iota
	isBool
	isNumber
	isMoment

	hasFraction   // a decimal mark or an exponent
	pastDouble    // an integer past 2^53
	pastInt64     // an integer for decimal128
	hasMinus      // a negative number
	hasPlus       // +49: a signed number, or a telephone number
	decimalPoint  // 1.5 or 1,234,567
	decimalComma  // 1,5
	eitherMark    // 1,234
	groupedPoints // 1.234.567: a number, or an address

	dayFirst    // 31/01/2026
	monthFirst  // 01/31/2026
	eitherOrder // 03/04/2026
	shortYear   // 30/Sep/21
	hasClock    // a time of day
	zoned       // an offset from UTC
	unzoned     // none
	hasNanos    // digits past the microsecond
	pastNanos   // a year that 64 bits of nanoseconds cannot reach
)

func (t Traits) has(all Traits) bool { return t&all == all }

// Final reports whether the column is a string whatever further cells it gets.
func (t Traits) Final() bool {
	kinds := t & (isBool | isNumber | isMoment)
	return t.has(isText) || kinds&(kinds-1) != 0 ||
		t.has(hasFraction|pastDouble) || t.has(zoned|unzoned) || t.has(hasNanos|pastNanos) ||
		t.has(dayFirst|monthFirst)
}

// Type returns the type that the column is served as.
func (t Traits) Type() arrow.DataType {
	switch {
	case t == 0 || t.Final() || t.Doubt() != "":
		return arrow.BinaryTypes.String
	case t.has(isBool):
		return arrow.FixedWidthTypes.Boolean
	case t.has(isNumber):
		return t.numberType()
	case !t.has(hasClock):
		return arrow.FixedWidthTypes.Date32
	}
	stamp := &arrow.TimestampType{Unit: arrow.Microsecond}
	if t.has(hasNanos) {
		stamp.Unit = arrow.Nanosecond
	}
	if t.has(zoned) {
		stamp.TimeZone = "UTC"
	}
	return stamp
}

func (t Traits) numberType() arrow.DataType {
	switch {
	case t.unsettled(groupedPoints, decimalComma), t.unsettled(hasPlus, hasMinus|hasFraction):
		return arrow.BinaryTypes.String
	case t.has(hasFraction):
		return arrow.PrimitiveTypes.Float64
	case t.has(pastInt64):
		return &arrow.Decimal128Type{Precision: maxDigits}
	}
	return arrow.PrimitiveTypes.Int64
}

// unsettled reports whether t has the doubt, and none of the evidence that would end it.
func (t Traits) unsettled(doubt, evidence Traits) bool { return t&doubt != 0 && t&evidence == 0 }

// Doubt says why the column stays text although an option of the load would give it
// a type, and names the option. It is empty for every other column.
func (t Traits) Doubt() string {
	switch {
	case t.Final():
		return ""
	case t.has(decimalPoint | decimalComma):
		return `it has numbers with points and numbers with commas: load with --decimal "," or --decimal "."`
	case t.unsettled(eitherMark, decimalPoint|decimalComma):
		return `the comma in numbers like 1,234 could mark thousands or decimals: load with --decimal "." or --decimal ","`
	case t.has(shortYear):
		return "its dates have no four-digit year to show their order: load with --date-format dmy, mdy or ymd"
	case t.unsettled(eitherOrder, dayFirst|monthFirst):
		return "dates like 03/04/2026 could start with the day or the month: load with --date-format dmy or mdy"
	}
	return ""
}

// DecimalComma reports whether the column holds numbers that only a decimal comma explains.
func (t Traits) DecimalComma() bool { return !t.Final() && t.has(decimalComma) }
