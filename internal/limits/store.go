package limits

// WriteIDBytes is the length of the longest id of a write. Ids are held in memory while their versions are kept.
const WriteIDBytes = 1024
