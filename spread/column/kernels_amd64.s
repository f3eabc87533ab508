#include "textflag.h"

// BOUND widens the lanes of low and high to take in those of v.
#define BOUND(v, low, high) \
	VPCMPGTQ  v, low, Y8       \
	VPCMPGTQ  high, v, Y9      \
	VBLENDVPD Y8, v, low, low  \
	VBLENDVPD Y9, v, high, high

// func surveyAVX2(values []int64, lows, highs, repeats *[4]int64)
TEXT ·surveyAVX2(SB), NOSPLIT, $0-48
	MOVQ    values_base+0(FP), SI
	MOVQ    values_len+8(FP), CX
	VMOVDQU (SI), Y0
	VMOVDQA Y0, Y1
	VMOVDQA Y0, Y2
	VMOVDQA Y0, Y3
	VPXOR   Y4, Y4, Y4

loop:
	VMOVDQU  (SI), Y6
	VMOVDQU  32(SI), Y7
	BOUND(Y6, Y0, Y1)
	BOUND(Y7, Y2, Y3)
	VPCMPEQQ 8(SI), Y6, Y6
	VPCMPEQQ 40(SI), Y7, Y7
	VPSUBQ   Y6, Y4, Y4
	VPSUBQ   Y7, Y4, Y4
	ADDQ     $64, SI
	SUBQ     $8, CX
	JNZ      loop

	BOUND(Y2, Y0, Y1)
	BOUND(Y3, Y0, Y1)
	MOVQ    lows+24(FP), AX
	VMOVDQU Y0, (AX)
	MOVQ    highs+32(FP), AX
	VMOVDQU Y1, (AX)
	MOVQ    repeats+40(FP), AX
	VMOVDQU Y4, (AX)
	VZEROUPPER
	RET

// func planeAVX2(plane []byte, values []int64, low int64, shift int)
TEXT ·planeAVX2(SB), NOSPLIT, $0-64
	MOVQ         plane_base+0(FP), DI
	MOVQ         values_base+24(FP), SI
	MOVQ         values_len+32(FP), CX
	VPBROADCASTQ low+48(FP), Y0
	VMOVQ        shift+56(FP), X1
	VMOVDQU      firstBytes<>(SB), Y2

loop:
	VMOVDQU (SI), Y3
	VMOVDQU 32(SI), Y4
	VPSUBQ  Y0, Y3, Y3
	VPSUBQ  Y0, Y4, Y4
	VPSRLQ  X1, Y3, Y3
	VPSRLQ  X1, Y4, Y4
	VPSHUFB Y2, Y3, Y3
	VPSHUFB Y2, Y4, Y4

	// The second four bytes go above the first, and then the two halves meet.
	VPSLLQ       $32, Y4, Y4
	VPOR         Y4, Y3, Y3
	VEXTRACTI128 $1, Y3, X4
	VPOR         X4, X3, X3
	VMOVQ        X3, (DI)
	ADDQ         $64, SI
	ADDQ         $8, DI
	SUBQ         $8, CX
	JNZ          loop
	VZEROUPPER
	RET

// firstBytes moves the first byte of each lane to bytes 0 and 1 of the low half, and 2 and 3 of the high.
DATA firstBytes<>+0(SB)/8, $0xffffffffffff0800
DATA firstBytes<>+8(SB)/8, $0xffffffffffffffff
DATA firstBytes<>+16(SB)/8, $0xffffffff0800ffff
DATA firstBytes<>+24(SB)/8, $0xffffffffffffffff
GLOBL firstBytes<>(SB), RODATA|NOPTR, $32

// func addPlaneAVX2(values []int64, plane []byte, shift int)
TEXT ·addPlaneAVX2(SB), NOSPLIT, $0-56
	MOVQ  values_base+0(FP), DI
	MOVQ  values_len+8(FP), CX
	MOVQ  plane_base+24(FP), SI
	VMOVQ shift+48(FP), X0

loop:
	VPMOVZXBQ (SI), Y1
	VPMOVZXBQ 4(SI), Y2
	VPSLLQ    X0, Y1, Y1
	VPSLLQ    X0, Y2, Y2
	VPADDQ    (DI), Y1, Y1
	VPADDQ    32(DI), Y2, Y2
	VMOVDQU   Y1, (DI)
	VMOVDQU   Y2, 32(DI)
	ADDQ      $8, SI
	ADDQ      $64, DI
	SUBQ      $8, CX
	JNZ       loop
	VZEROUPPER
	RET
