#include "go_asm.h"
#include "textflag.h"

// func encodeNumbersBMI(n *numbers, out, data []byte) (written int)
TEXT ·encodeNumbersBMI(SB), NOSPLIT, $0-64
	MOVQ n+0(FP), R10
	MOVQ out_base+8(FP), DI
	MOVQ data_base+32(FP), SI
	MOVQ data_len+40(FP), R9
	SHRQ $3, R9
	MOVQ numbers_high(R10), R11
	MOVQ $0x9e3779b97f4a7c15, R13
	MOVL $1, R8
	MOVL $1, R12
	JMP  test

number:
	// AX is number R8, and CX how many numbers back the latest like it lies.
	MOVQ    (SI)(R8*8), AX
	MOVQ    AX, BX
	ANDQ    R11, BX
	IMULQ   R13, BX
	SHRQ    $53, BX
	MOVBLZX numbers_latest(R10)(BX*1), DX
	MOVB    R8, numbers_latest(R10)(BX*1)
	MOVL    R8, CX
	SUBL    DX, CX
	ANDL    $255, CX
	CMOVLEQ R12, CX

	MOVQ    R8, BX
	SUBQ    CX, BX
	MOVQ    (SI)(BX*8), BX
	XORQ    AX, BX
	MOVQ    -8(SI)(R8*8), DX
	XORQ    AX, DX
	CMPQ    DX, BX
	CMOVQCS DX, BX
	CMOVQCS R12, CX
	LZCNTQ  BX, BX

	MOVBLZX (numbers_shapes+shape_literalTag)(R10)(BX*4), DX
	MOVB    DX, (DI)
	MOVQ    AX, 1(DI)
	MOVL    CX, AX
	SHLL    $11, AX
	ANDL    $0xe0, CX
	ORL     CX, AX
	MOVBLZX (numbers_shapes+shape_copyTag)(R10)(BX*4), DX
	ORL     DX, AX
	MOVBLZX (numbers_shapes+shape_copyAt)(R10)(BX*4), DX
	MOVW    AX, (DI)(DX*1)
	MOVBLZX (numbers_shapes+shape_size)(R10)(BX*4), DX
	ADDQ    DX, DI
	INCQ    R8

test:
	CMPQ R8, R9
	JLT  number
	SUBQ out_base+8(FP), DI
	MOVQ DI, written+56(FP)
	RET
