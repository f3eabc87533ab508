// Package scan turns spreads into Arrow record batches.
//
// [Compile] makes a request into a [Plan], from the dataset's summary alone: it
// resolves paths, infers types, and works out which columns are needed.
// [Plan.Read] runs it. Spreads are scanned side by side and delivered in order:
//
//	skip     files, spreads and zones that statistics and filters rule out
//	match    decode the predicate's columns, and find the rows that pass
//	decode   the output's columns, for those rows only
//	build    batches of bounded size, a column at a time, in reused memory
//
// All of it works on vectors: positions in a decoded node. Following a key,
// taking elements and unnesting move positions, and copy no values.
package scan
