// CONSTANT sets each 64-bit lane of a vector, whose low half is x.
#define CONSTANT(value, x, vector) \
	MOVQ         value, AX \
	VMOVQ        AX, x     \
	VPBROADCASTQ x, vector

// DIVISORS fills Y8 to Y13 with 10000, 100 and 10, each followed by its reciprocal.
#define DIVISORS \
	CONSTANT($10000, X8, Y8)                \
	CONSTANT($0xd1b71759, X9, Y9)           \
	CONSTANT($0x0000006400000064, X10, Y10) \
	CONSTANT($0x0000147b0000147b, X11, Y11) \
	CONSTANT($0x000a000a000a000a, X12, Y12) \
	CONSTANT($0x199a199a199a199a, X13, Y13)

// DIGITS spreads each 64-bit lane of Y0, which is below 1e8, over its bytes, the first digit
// lowest. It cuts the number in two, then each half, then each quarter. It uses Y1 and Y2.
#define DIGITS \
	VPMULUDQ Y9, Y0, Y1  \
	VPSRLQ   $45, Y1, Y1 \
	VPMULUDQ Y8, Y1, Y2  \
	VPSUBD   Y2, Y0, Y0  \
	VPSLLQ   $32, Y0, Y0 \
	VPOR     Y1, Y0, Y0  \
	VPMULHUW Y11, Y0, Y1 \
	VPSRLW   $3, Y1, Y1  \
	VPMULLW  Y10, Y1, Y2 \
	VPSUBW   Y2, Y0, Y0  \
	VPSLLD   $16, Y0, Y0 \
	VPOR     Y1, Y0, Y0  \
	VPMULHUW Y13, Y0, Y1 \
	VPMULLW  Y12, Y1, Y2 \
	VPSUBW   Y2, Y0, Y0  \
	VPSLLW   $8, Y0, Y0  \
	VPOR     Y1, Y0, Y0
