// Package spread is flightd's file format: rows of any shape, stored by column.
//
// A file is a series of spreads and a footer that indexes them. A spread is a batch
// of rows that describes itself, and can be decoded with nothing else at hand:
//
//	header   the tree of paths, with each one's counts, statistics and columns
//	summary  what inference needs: counts and traits by path, which merge by addition
//	blocks   each a large column, or a pack of small ones, under a checksum
//
// In memory a spread is a tree of [Node]s, one per path. A node has a dense column per
// kind of value, so a path may change kind freely. An object is stored as a shape, an
// ordered list of keys, so key order is kept and an absent key costs nothing.
//
// To write, fill a Node, [Encoder.Seal] it and append the result to a [FileWriter].
// To read, [Open] some of a file's spreads, [Fetch] the blocks that a [Projection] needs,
// and [Reader.Decode] the rows wanted. docs/format.md gives the bytes.
package spread
