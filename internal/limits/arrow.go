package limits

const (
	// ArrowMessageBytes is the size of the largest Arrow batch, once decompressed, and of
	// a stream's dictionaries together. Each is held whole in memory.
	ArrowMessageBytes = 1<<31 - 1

	// ArrowHeaderBytes is the size of the largest message header or file footer.
	ArrowHeaderBytes = 64 << 20

	// ArrowHeldBytes is how much of a piped or remote Arrow file is held while its dictionaries are yet to come.
	ArrowHeldBytes = 256 << 20

	// ArrowFields is the most fields that a schema may have, at all depths together.
	// A field costs far more in memory than in a message.
	ArrowFields = 1 << 20

	// ArrowUnbackedValues is how many values a nested array may have beyond one for each bit
	// of its message. Nulls and empty structs take no bytes, so a tiny message can claim billions.
	ArrowUnbackedValues = 1 << 24
)
