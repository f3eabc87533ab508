#include "go_asm.h"
#include "textflag.h"
#include "digits_amd64.h"

// BEGIN takes the Strings at DI and SI apart: their data stays there, and their bounds go to R8 and R9.
#define BEGIN \
	MOVQ Strings_Bounds(DI), R8 \
	MOVQ Strings_Data(DI), DI   \
	MOVQ Strings_Bounds(SI), R9 \
	MOVQ Strings_Data(SI), SI   \
	XORQ BX, BX

// PICK finds string BX of the picks at R10. It comes from AX, and goes from DX up to R11.
#define PICK \
	MOVL (R10)(BX*4), AX  \
	MOVL (R9)(AX*4), AX   \
	MOVL (R8)(BX*4), DX   \
	MOVL 4(R8)(BX*4), R11

// NEXT goes on with the string's next 32 bytes, or else with the next of CX strings.
#define NEXT \
	ADDQ $32, AX \
	ADDQ $32, DX \
	CMPQ DX, R11 \
	JB   move    \
	INCQ BX      \
	CMPQ BX, CX  \
	JB   pick

// func gather(to, from *Strings, picks []int32)
TEXT ·gather(SB), NOSPLIT, $0-40
	MOVQ to+0(FP), DI
	MOVQ from+8(FP), SI
	MOVQ picks_base+16(FP), R10
	MOVQ picks_len+24(FP), CX
	BEGIN

pick:
	PICK

move:
	VMOVDQU (SI)(AX*1), Y0
	VMOVDQU Y0, (DI)(DX*1)
	NEXT
	VZEROUPPER
	RET

// func stamp(to, from *Strings, picks []int32, places []byte, numbers []int64)
TEXT ·stamp(SB), NOSPLIT, $0-88
	MOVQ to+0(FP), DI
	MOVQ from+8(FP), SI
	MOVQ picks_base+16(FP), R10
	MOVQ picks_len+24(FP), CX
	MOVQ places_base+40(FP), R12
	MOVQ numbers_base+64(FP), R13
	BEGIN
	DIVISORS

pick:
	// Cut the number into two parts of eight digits.
	MOVQ    (R13)(BX*8), R11
	MOVQ    $0xabcc77118461cefd, AX
	MULQ    R11
	SHRQ    $26, DX
	VMOVQ   DX, X0
	IMUL3Q  $100000000, DX, DX
	SUBQ    DX, R11
	VPINSRQ $1, R11, X0, X0
	DIGITS
	VINSERTI128 $1, X0, Y0, Y0
	PICK

move:
	VPSHUFB (R12)(AX*1), Y0, Y1
	VPADDB  (SI)(AX*1), Y1, Y1
	VMOVDQU Y1, (DI)(DX*1)
	NEXT
	VZEROUPPER
	RET

// COPY moves count bytes, rounded up to at least one vector.
#define COPY(from, to, count, loop) \
	XORQ    R13, R13          \
loop:                         \
	VMOVDQU (from)(R13*1), Y0 \
	VMOVDQU Y0, (to)(R13*1)   \
	ADDQ    $32, R13          \
	CMPQ    R13, count        \
	JB      loop

// func unprefix(to *Strings, shared []int64, suffixes []byte) bool
TEXT ·unprefix(SB), NOSPLIT, $0-57
	MOVQ to+0(FP), DI
	MOVQ Strings_Bounds(DI), R8
	MOVQ Strings_Data(DI), DI
	MOVL (R8), AX
	ADDQ AX, DI                    // the string
	MOVQ DI, R11                   // the one before,
	XORQ R12, R12                  // and its length
	MOVQ shared_base+8(FP), R9
	MOVQ shared_len+16(FP), CX
	MOVQ suffixes_base+32(FP), SI
	MOVQ suffixes_len+40(FP), R10
	XORQ BX, BX

next:
	MOVQ (R9)(BX*8), AX     // the prefix's length
	CMPQ AX, R12
	JA   done
	MOVL 4(R8)(BX*4), R12
	SUBL (R8)(BX*4), R12
	MOVQ R12, DX
	SUBQ AX, DX             // the suffix's
	JB   done
	SUBQ DX, R10
	JB   done
	COPY(R11, DI, AX, prefix)
	MOVQ DI, R11
	ADDQ AX, DI
	COPY(SI, DI, DX, suffix)
	ADDQ DX, DI
	ADDQ DX, SI
	INCQ BX
	CMPQ BX, CX
	JB   next

done:
	CMPQ  BX, CX
	SETEQ ret+56(FP)
	VZEROUPPER
	RET
