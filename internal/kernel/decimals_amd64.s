#include "textflag.h"
#include "digits_amd64.h"

// PRINT prints the decimal whose digits and punctuation are in x. The lowest byte
// of DX marks its digits that are not 0, and that of R11 has its sign and scale.
#define PRINT(x, same) \
	BSFL    DX, AX             \
	SHRL    $8, DX             \
	MOVBLZX R11, R13           \
	SHRL    $8, R11            \
	LEAL    (AX)(R13*8), AX    \
	SHLL    $4, AX             \
	VPSHUFB (R8)(AX*1), x, x   \
	VMOVDQU x, (DI)            \
	MOVBLZX 15(R8)(AX*1), AX   \
	ADDQ    AX, DI             \
	DECQ    R10                \
	JNZ     same               \
	MOVL    $0x5b2c5d, -1(DI)  \
	ADDQ    $2, DI             \
	MOVQ    R12, R10           \
same:

// func decimals(out []byte, mantissas []int64, scales []uint8, left *int, width int, layouts *[2][8][8][16]uint8) (count, size int)
TEXT ·decimals(SB), NOSPLIT, $0-112
	MOVQ out_base+0(FP), DI
	MOVQ mantissas_base+24(FP), SI
	MOVQ mantissas_len+32(FP), CX
	MOVQ scales_base+48(FP), R9
	MOVQ left+72(FP), R10
	MOVQ (R10), R10
	MOVQ width+80(FP), R12
	MOVQ layouts+88(FP), R8
	DIVISORS
	CONSTANT($99999999, X4, Y4)
	CONSTANT($0x3030303030303030, X5, Y5)
	CONSTANT($0x2c2e2d, X6, Y6)           // "-.,"
	VPXOR Y7, Y7, Y7
	XORQ BX, BX

loop:
	// Stop at a scale that is not 1 to 7, or a magnitude of over eight digits.
	MOVL      (R9)(BX*1), R11
	LEAL      -0x01010101(R11), AX
	ORL       R11, AX
	TESTL     $0xf8f8f8f8, AX
	JNZ       done
	VMOVDQU   (SI)(BX*8), Y3
	VPSUBQ    Y3, Y7, Y0
	VBLENDVPD Y3, Y0, Y3, Y0
	VPSUBQ    Y0, Y4, Y1
	VPOR      Y0, Y1, Y1
	VTESTPD   Y1, Y1
	JNZ       done

	// Each sign goes above its scale.
	VMOVMSKPD Y3, AX
	IMUL3L    $0x01020408, AX, AX
	ANDL      $0x08080808, AX
	ORL       AX, R11

	DIGITS
	VPCMPGTB     Y7, Y0, Y1
	VPMOVMSKB    Y1, DX
	ORL          $0x80808080, DX
	VPOR         Y5, Y0, Y0
	VPUNPCKHQDQ  Y6, Y0, Y1
	VPUNPCKLQDQ  Y6, Y0, Y0
	VEXTRACTI128 $1, Y0, X2
	VEXTRACTI128 $1, Y1, X3
	PRINT(X0, second)
	PRINT(X1, third)
	PRINT(X2, fourth)
	PRINT(X3, next)
	ADDQ         $4, BX
	CMPQ         BX, CX
	JB           loop

done:
	MOVQ left+72(FP), AX
	MOVQ R10, (AX)
	MOVQ BX, count+96(FP)
	SUBQ out_base+0(FP), DI
	MOVQ DI, size+104(FP)
	VZEROUPPER
	RET
