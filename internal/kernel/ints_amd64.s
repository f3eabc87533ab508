#include "textflag.h"

// BOUND widens the lanes of low and high to take in those of v.
#define BOUND(v, low, high) \
	VPCMPGTQ  v, low, Y8       \
	VPCMPGTQ  high, v, Y9      \
	VBLENDVPD Y8, v, low, low  \
	VBLENDVPD Y9, v, high, high

// func survey(values []int64, lows, highs, repeats *[4]int64)
TEXT ·survey(SB), NOSPLIT, $0-48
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

// func takePlane(plane []byte, values []int64, low int64, shift int)
TEXT ·takePlane(SB), NOSPLIT, $0-64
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

// func addPlane(values []int64, plane []byte, shift int)
TEXT ·addPlane(SB), NOSPLIT, $0-56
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

// func narrow(out []int32, values []int64)
TEXT ·narrow(SB), NOSPLIT, $0-48
	MOVQ out_base+0(FP), DI
	MOVQ values_base+24(FP), SI
	MOVQ values_len+32(FP), CX

loop:
	VMOVDQU (SI), Y0
	VSHUFPS $0x88, 32(SI), Y0, Y0 // the low halves of values 0 1 4 5 2 3 6 7
	VPERMQ  $0xd8, Y0, Y0
	VMOVDQU Y0, (DI)
	ADDQ    $64, SI
	ADDQ    $32, DI
	SUBQ    $8, CX
	JNZ     loop
	VZEROUPPER
	RET

// func highest(values []int32, lanes *[8]uint32)
TEXT ·highest(SB), NOSPLIT, $0-32
	MOVQ  values_base+0(FP), SI
	MOVQ  values_len+8(FP), CX
	MOVQ  lanes+24(FP), DI
	VPXOR Y0, Y0, Y0

loop:
	VPMAXUD -32(SI)(CX*4), Y0, Y0
	SUBQ    $8, CX
	JNZ     loop
	VMOVDQU Y0, (DI)
	VZEROUPPER
	RET

// func expandRuns(out, heads, lengths []int64) (runs, filled int)
TEXT ·expandRuns(SB), NOSPLIT, $0-88
	MOVQ out_base+0(FP), DI
	MOVQ out_len+8(FP), R8
	MOVQ heads_base+24(FP), SI
	MOVQ lengths_base+48(FP), R9
	MOVQ lengths_len+56(FP), R10
	XORQ CX, CX                   // runs
	XORQ DX, DX                   // filled
	SUBQ $8, R8                   // room
	JL   done

run:
	CMPQ         CX, R10
	JAE          done
	MOVQ         (R9)(CX*8), AX
	SUBQ         AX, R8
	JB           done
	VPBROADCASTQ (SI)(CX*8), Y0
	MOVQ         DX, BX
	ADDQ         AX, DX
	INCQ         CX

fill:
	VMOVDQU Y0, (DI)(BX*8)
	VMOVDQU Y0, 32(DI)(BX*8)
	ADDQ    $8, BX
	CMPQ    BX, DX
	JB      fill
	JMP     run

done:
	MOVQ CX, runs+72(FP)
	MOVQ DX, filled+80(FP)
	VZEROUPPER
	RET

// func undelta(values []int64, before *[4]int64, moves *[3][8]int32, zigzag uint64)
TEXT ·undelta(SB), NOSPLIT, $0-48
	MOVQ         values_base+0(FP), DI
	MOVQ         values_len+8(FP), CX
	MOVQ         before+24(FP), AX
	VMOVDQU      (AX), Y0
	MOVQ         moves+32(FP), AX
	VMOVDQU      (AX), Y3
	VMOVDQU      32(AX), Y4
	VMOVDQU      64(AX), Y5
	VPSRAD       $31, Y3, Y6           // the lanes that find none
	VPSRAD       $31, Y4, Y7
	VPBROADCASTQ zigzag+40(FP), Y8
	VPXOR        Y9, Y9, Y9

loop:
	VMOVDQU (DI), Y1
	VPAND   Y8, Y1, Y2
	VPSUBQ  Y2, Y9, Y2
	VPSRLVQ Y8, Y1, Y1
	VPXOR   Y2, Y1, Y1
	VPERMD  Y1, Y3, Y2
	VPANDN  Y2, Y6, Y2
	VPADDQ  Y2, Y1, Y1
	VPERMD  Y1, Y4, Y2
	VPANDN  Y2, Y7, Y2
	VPADDQ  Y2, Y1, Y1
	VPERMD  Y0, Y5, Y0
	VPADDQ  Y1, Y0, Y0
	VMOVDQU Y0, (DI)
	ADDQ    $32, DI
	SUBQ    $4, CX
	JNZ     loop
	VZEROUPPER
	RET
