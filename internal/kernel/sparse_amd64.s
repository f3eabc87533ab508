#include "textflag.h"

// func number(slots []int32, masks []uint32, bit int, next int32, ranks *[256][8]uint8) int32
TEXT ·number(SB), NOSPLIT, $0-76
	MOVQ     slots_base+0(FP), DI
	MOVQ     masks_base+24(FP), SI
	MOVQ     masks_len+32(FP), CX
	MOVQ     $31, AX
	SUBQ     bit+48(FP), AX
	VMOVQ    AX, X0                // the shift that makes the bit a sign
	MOVL     next+56(FP), DX
	MOVQ     ranks+64(FP), R8
	VPCMPEQD Y1, Y1, Y1            // -1
	XORQ     BX, BX

loop:
	VMOVDQU      (SI)(BX*4), Y2
	VPSLLD       X0, Y2, Y2
	VMOVMSKPS    Y2, AX
	VMOVD        DX, X3
	VPBROADCASTD X3, Y3
	VPMOVZXBD    (R8)(AX*8), Y4
	VPADDD       Y3, Y4, Y4
	VBLENDVPS    Y2, Y4, Y1, Y4
	VMOVDQU      Y4, (DI)(BX*4)
	POPCNTL      AX, AX
	ADDL         AX, DX
	ADDQ         $8, BX
	CMPQ         BX, CX
	JB           loop
	MOVL         DX, ret+72(FP)
	VZEROUPPER
	RET

// func presence(bitmap []byte, slots []int32) int
TEXT ·presence(SB), NOSPLIT, $0-56
	MOVQ bitmap_base+0(FP), DI
	MOVQ bitmap_len+8(FP), CX
	MOVQ slots_base+24(FP), SI
	XORQ DX, DX

loop:
	VMOVDQU   (SI), Y0
	VMOVMSKPS Y0, AX
	XORL      $0xff, AX
	MOVB      AX, (DI)
	POPCNTL   AX, AX
	ADDQ      AX, DX
	ADDQ      $32, SI
	INCQ      DI
	DECQ      CX
	JNZ       loop
	MOVQ      DX, ret+48(FP)
	VZEROUPPER
	RET

// func subtract(out, values []int32, first int32)
TEXT ·subtract(SB), NOSPLIT, $0-52
	MOVQ         out_base+0(FP), DI
	MOVQ         values_base+24(FP), SI
	MOVQ         values_len+32(FP), CX
	MOVL         first+48(FP), AX
	VMOVD        AX, X0
	VPBROADCASTD X0, Y0
	XORQ         BX, BX

loop:
	VMOVDQU (SI)(BX*4), Y1
	VPSUBD  Y0, Y1, Y1
	VMOVDQU Y1, (DI)(BX*4)
	ADDQ    $8, BX
	CMPQ    BX, CX
	JB      loop
	VZEROUPPER
	RET

// func spreadOffsets(offsets, bounds []int32, bitmap []byte, ranks *[256][8]uint8) int
TEXT ·spreadOffsets(SB), NOSPLIT, $0-88
	MOVQ         offsets_base+0(FP), DI
	MOVQ         bounds_base+24(FP), SI
	MOVQ         bounds_len+32(FP), R9
	MOVQ         bitmap_base+48(FP), BX
	MOVQ         bitmap_len+56(FP), CX
	MOVQ         ranks+72(FP), R8
	VPBROADCASTD (SI), Y0
	VPMOVZXBD    (8*0xff)(R8), Y1        // 0 to 7
	XORQ         DX, DX                  // bounds used

loop:
	// Load only the lanes that lie within the bounds.
	MOVQ         R9, AX
	SUBQ         DX, AX
	VMOVD        AX, X2
	VPBROADCASTD X2, Y2
	VPCMPGTD     Y1, Y2, Y2
	VPMASKMOVD   (SI)(DX*4), Y2, Y2

	MOVBLZX   (BX), AX
	VPMOVZXBD (R8)(AX*8), Y3
	VPERMD    Y2, Y3, Y2
	VPSUBD    Y0, Y2, Y2
	VMOVDQU   Y2, (DI)
	POPCNTL   AX, AX
	ADDQ      AX, DX
	ADDQ      $32, DI
	INCQ      BX
	DECQ      CX
	JNZ       loop
	MOVQ      DX, ret+80(FP)
	VZEROUPPER
	RET
