#include "textflag.h"

// SPECIAL sets a bit of mask for each special byte of the 16 at offset. As signed
// numbers, both controls and bytes that are not ASCII are less than a space.
#define SPECIAL(offset, mask) \
	MOVOU    offset(SI)(AX*1), X0 \
	MOVOU    spaces<>(SB), X1     \
	MOVOU    quotes<>(SB), X2     \
	MOVOU    backslashes<>(SB), X3 \
	PCMPGTB  X0, X1               \
	PCMPEQB  X0, X2               \
	PCMPEQB  X0, X3               \
	POR      X2, X1               \
	POR      X3, X1               \
	PMOVMSKB X1, mask

// func plainBlocks(text []byte, i int) int
TEXT ·plainBlocks(SB), NOSPLIT, $0-40
	MOVQ text_base+0(FP), SI
	MOVQ text_len+8(FP), DX
	MOVQ i+24(FP), AX
	SUBQ $32, DX

loop:
	CMPQ AX, DX
	JGT  done
	SPECIAL(0, BX)
	SPECIAL(16, CX)
	SHLL $16, CX
	ORL  CX, BX
	JNZ  found
	ADDQ $32, AX
	JMP  loop

found:
	BSFL BX, BX
	ADDQ BX, AX

done:
	MOVQ AX, ret+32(FP)
	RET

DATA spaces<>+0(SB)/8, $0x2020202020202020
DATA spaces<>+8(SB)/8, $0x2020202020202020
GLOBL spaces<>(SB), RODATA|NOPTR, $16
DATA quotes<>+0(SB)/8, $0x2222222222222222
DATA quotes<>+8(SB)/8, $0x2222222222222222
GLOBL quotes<>(SB), RODATA|NOPTR, $16
DATA backslashes<>+0(SB)/8, $0x5c5c5c5c5c5c5c5c
DATA backslashes<>+8(SB)/8, $0x5c5c5c5c5c5c5c5c
GLOBL backslashes<>(SB), RODATA|NOPTR, $16
