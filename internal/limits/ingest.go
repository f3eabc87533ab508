package limits

// Columns is the most columns that delimited text may name. Each has buffers of its own.
const Columns = 1 << 16

// ParquetBuffer is the most that one column of a Parquet file may take for one batch.
// The counts in a damaged file could otherwise ask for more memory than there is.
const ParquetBuffer = 512 << 20

// ParquetBatch is the same for all columns together, beside their pages.
const ParquetBatch = 2 << 30
