#include "go_asm.h"
#include "textflag.h"

#define CONSTANT(value, x, y) \
	MOVL         value, AX \
	VMOVD        AX, x     \
	VPBROADCASTD x, y

// EIGHT appends the places of the low eight bits of AX, which start at Y1, and moves on to the next.
#define EIGHT \
	MOVBLZX   AX, BX         \
	SHRL      $8, AX         \
	VPMOVZXBD (R8)(BX*8), Y3 \
	VPADDD    Y1, Y3, Y3     \
	VMOVDQU   Y3, (DI)(DX*4) \
	VPADDD    Y2, Y1, Y1     \
	POPCNTL   BX, BX         \
	ADDQ      BX, DX

// func findPlaces(places []int32, text []byte, at int, c byte, setBits *[256][8]uint8) int
TEXT ·findPlaces(SB), NOSPLIT, $0-80
	MOVQ         places_base+0(FP), DI
	MOVQ         text_base+24(FP), SI
	MOVQ         text_len+32(FP), CX
	MOVQ         at+48(FP), R9
	MOVQ         setBits+64(FP), R8
	MOVBLZX      c+56(FP), AX
	VMOVD        AX, X0
	VPBROADCASTB X0, Y0
	CONSTANT(R9, X1, Y1)
	CONSTANT($8, X2, Y2)
	ADDQ         R9, SI
	SUBQ         R9, CX                // bytes left
	XORQ         DX, DX

loop:
	VPCMPEQB  (SI), Y0, Y3
	VPMOVMSKB Y3, AX
	CMPQ      CX, $32
	JAE       whole
	MOVL      $-1, BX
	SHLL      CX, BX
	NOTL      BX
	ANDL      BX, AX

whole:
	EIGHT
	EIGHT
	EIGHT
	EIGHT
	ADDQ $32, SI
	SUBQ $32, CX
	JG   loop
	MOVQ DX, ret+72(FP)
	VZEROUPPER
	RET

// func smallInts(values []int32, text []byte, bounds []int32)
TEXT ·smallInts(SB), NOSPLIT, $0-72
	MOVQ  values_base+0(FP), DI
	MOVQ  values_len+8(FP), CX
	MOVQ  text_base+24(FP), SI
	MOVQ  bounds_base+48(FP), R8
	CONSTANT($2, X6, Y6)
	CONSTANT($5, X7, Y7)
	CONSTANT($0x30303030, X8, Y8)
	CONSTANT($0x09090909, X9, Y9)
	CONSTANT($0x010a010a, X10, Y10)
	CONSTANT($0x00010064, X11, Y11)
	CONSTANT($0xff, X12, Y12)
	CONSTANT($const_OtherCell, X13, Y13)
	VPXOR Y14, Y14, Y14
	XORQ  BX, BX

loop:
	VMOVDQU    (R8)(BX*4), Y0
	VMOVDQU    4(R8)(BX*4), Y1
	VPSUBD     Y0, Y1, Y1           // each length, plus one
	VPCMPEQD   Y2, Y2, Y2
	VPXOR      Y3, Y3, Y3
	VPGATHERDD Y2, 1(SI)(Y0*1), Y3
	VPXOR      Y8, Y3, Y3           // digits are now 0 to 9

	// Y4 marks the cells that are too long, or start with a needless zero.
	VPAND    Y12, Y3, Y4
	VPCMPEQD Y14, Y4, Y4
	VPCMPGTD Y6, Y1, Y5
	VPAND    Y5, Y4, Y4
	VPCMPGTD Y7, Y1, Y5
	VPOR     Y5, Y4, Y4

	// Move the digits to the top of each word, and mark those that have anything else too.
	VPSUBD   Y1, Y7, Y5
	VPSLLD   $3, Y5, Y5
	VPSLLVD  Y5, Y3, Y3
	VPSUBUSB Y9, Y3, Y5
	VPCMPEQD Y14, Y5, Y5
	VPANDN   Y5, Y4, Y4  // now the marks are on the good ones

	VPMADDUBSW Y10, Y3, Y3
	VPMADDWD   Y11, Y3, Y3
	VBLENDVPS  Y4, Y3, Y13, Y3
	VPCMPGTD   Y1, Y6, Y5      // EmptyCell is all ones
	VPOR       Y5, Y3, Y3
	VMOVDQU    Y3, (DI)(BX*4)
	ADDQ       $8, BX
	CMPQ       BX, CX
	JB         loop
	VZEROUPPER
	RET

// func takeColumn(ints []int64, tags []byte, values []int32, stride int, tag byte) (cells, filled int)
TEXT ·takeColumn(SB), NOSPLIT, $0-104
	MOVQ    ints_base+0(FP), DI
	MOVQ    tags_base+24(FP), R8
	MOVQ    tags_len+32(FP), CX
	MOVQ    values_base+48(FP), SI
	MOVQ    stride+72(FP), R9
	MOVBLZX tag+80(FP), R10
	XORQ    BX, BX
	XORQ    DX, DX

loop:
	MOVL (SI), AX
	MOVQ AX, (DI)(DX*8)
	CMPL AX, $const_OtherCell
	JE   done
	SBBL AX, AX               // all ones for an integer
	SUBL AX, DX
	ANDL R10, AX
	MOVB AX, (R8)(BX*1)
	LEAQ (SI)(R9*4), SI
	INCQ BX
	CMPQ BX, CX
	JB   loop

done:
	MOVQ BX, cells+88(FP)
	MOVQ DX, filled+96(FP)
	RET
