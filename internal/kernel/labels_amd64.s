#include "go_asm.h"
#include "textflag.h"

// func joinTiers(out []int64, firsts, seconds []byte, low int64, ranks *[256][8]uint8) int
TEXT ·joinTiers(SB), NOSPLIT, $0-96
	MOVQ         out_base+0(FP), DI
	MOVQ         out_len+8(FP), CX
	MOVQ         firsts_base+24(FP), SI
	MOVQ         seconds_base+48(FP), R9
	VPBROADCASTQ low+72(FP), Y4
	MOVQ         ranks+80(FP), R8
	MOVL         $const_NearLimit, AX
	VMOVD        AX, X5
	VPBROADCASTB X5, X5
	VPCMPEQB     X6, X6, X6              // FarMark
	XORQ         BX, BX
	XORQ         DX, DX

loop:
	// X2 marks the first bytes that have a second, and X1 says how far they are past the limit.
	VMOVQ     (SI)(BX*1), X0
	VPSUBUSB  X5, X0, X1
	VPMAXUB   X5, X0, X2
	VPCMPEQB  X0, X2, X2
	VPCMPEQB  X6, X0, X3
	VPANDN    X2, X3, X2
	VPAND     X2, X1, X1
	VPMOVMSKB X2, AX

	// Deal the second bytes out, as the low bytes of words.
	VMOVQ      (R9)(DX*1), X3
	VMOVQ      (R8)(AX*8), X7
	VPSHUFB    X7, X3, X3
	VPAND      X2, X3, X3
	VPUNPCKLBW X1, X3, X3
	VPSUBB     X1, X0, X0
	VPMOVZXBW  X0, X0
	VPADDW     X3, X0, X0

	VPMOVZXWQ X0, Y1
	VPSRLDQ   $8, X0, X0
	VPMOVZXWQ X0, Y0
	VPADDQ    Y4, Y1, Y1
	VPADDQ    Y4, Y0, Y0
	VMOVDQU   Y1, (DI)(BX*8)
	VMOVDQU   Y0, 32(DI)(BX*8)
	POPCNTL   AX, AX
	ADDQ      AX, DX
	ADDQ      $8, BX
	CMPQ      BX, CX
	JB        loop
	MOVQ      DX, ret+88(FP)
	VZEROUPPER
	RET

// func relabel(labels []int64, next int64, ranks *[256][8]uint8) int64
TEXT ·relabel(SB), NOSPLIT, $0-48
	MOVQ     labels_base+0(FP), DI
	MOVQ     labels_len+8(FP), CX
	MOVQ     next+24(FP), DX
	MOVQ     ranks+32(FP), R8
	VPCMPEQQ Y4, Y4, Y4            // -1

loop:
	VPADDQ       (DI), Y4, Y0
	VPCMPEQQ     Y4, Y0, Y1
	VMOVMSKPD    Y1, AX
	VMOVQ        DX, X2
	VPBROADCASTQ X2, Y2
	VPMOVZXBQ    (R8)(AX*8), Y3
	VPADDQ       Y2, Y3, Y3
	VBLENDVPD    Y1, Y3, Y0, Y0
	VMOVDQU      Y0, (DI)
	POPCNTL      AX, AX
	ADDQ         AX, DX
	ADDQ         $32, DI
	SUBQ         $4, CX
	JNZ          loop
	MOVQ         DX, ret+40(FP)
	VZEROUPPER
	RET
