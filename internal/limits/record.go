package limits

// MessageValues is how many Go values one Arrow message may be decoded into, beyond
// one for each of its bits. Nulls, runs and views let a few bytes stand for billions.
const MessageValues = 1 << 22
