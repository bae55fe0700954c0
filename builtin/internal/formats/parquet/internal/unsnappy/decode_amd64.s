#include "go_asm.h"
#include "textflag.h"

// SI and DI are the places in src and dst, R10 and R9 their ends, R8 is dst and R11 the tables.
// AX is the tag, DX the length, R12 the offset and R13 the place to copy from.

// ADVANCE passes the element. It loads the next tag for both kinds before it picks one, which shortens the wait.
#define ADVANCE \
	ADDQ    DX, DI           \
	MOVL    AX, CX           \
	SHRL    $2, CX           \
	ANDL    $3, AX           \
	MOVBLZX 2(SI)(CX*1), BX  \
	LEAQ    2(SI)(CX*1), CX  \
	LEAQ    1(SI)(AX*1), DX  \
	MOVBLZX 1(SI)(AX*1), AX  \
	CMOVQEQ CX, DX           \
	CMOVLEQ BX, AX           \
	MOVQ    DX, SI           \
	CMPQ    SI, R10          \
	JAE     done             \
	CMPQ    DI, R9           \
	JB      element          \
	JMP     done

// func decodeShort(dst, src *byte, d, s, dEnd, sEnd int, t *tables) (nextD, nextS int)
TEXT ·decodeShort(SB), NOSPLIT, $0-72
	MOVQ    dst+0(FP), R8
	MOVQ    src+8(FP), SI
	MOVQ    d+16(FP), DI
	MOVQ    dEnd+32(FP), R9
	MOVQ    sEnd+40(FP), R10
	MOVQ    t+48(FP), R11
	ADDQ    R8, DI
	ADDQ    R8, R9
	ADDQ    SI, R10
	ADDQ    s+24(FP), SI
	MOVBLZX (SI), AX
	PCALIGN $64

element:
	MOVL    tables_length(R11)(AX*4), DX
	MOVL    1(SI), R12
	ANDL    tables_offsetMask(R11)(AX*4), R12
	ORL     tables_offsetHigh(R11)(AX*4), R12
	MOVQ    DI, R13
	SUBQ    R12, R13
	CMPQ    R13, R8
	JLT     done
	CMPL    R12, tables_leastOffset(R11)(AX*4)
	JB      unusual
	LEAQ    1(SI), BX
	TESTL   R12, R12
	CMOVQEQ BX, R13
	VMOVDQU (R13), Y0
	VMOVDQU Y0, (DI)
	ADVANCE

unusual:
	TESTL DX, DX
	JZ    done
	TESTL $3, AX
	JZ    longLiteral
	CMPL  R12, $16
	JA    long
	CMPL  R12, DX
	JB    repeating
	LEAL  -4(DX), CX
	CMPL  CX, $4
	JA    repeating

	// Two exact loads take 4 to 8 bytes straight from the store that wrote them; a wider one would wait for memory.
	MOVL (R13)(CX*1), BX
	MOVL (R13), R13
	SHLL $3, CX
	SHLQ CX, BX
	ORQ  R13, BX
	MOVQ BX, (DI)
	ADVANCE

repeating:
	TESTL   R12, R12
	JZ      done
	MOVL    tables_step(R11)(R12*4), CX
	SHLL    $4, R12
	VMOVDQU (R13), X0
	VPSHUFB tables_pattern(R11)(R12*1), X0, X0
	XORL    BX, BX

repeat:
	LEAQ    (DI)(BX*1), R13
	VMOVDQU X0, (R13)
	VMOVDQU X0, (R13)(CX*1)
	LEAL    (BX)(CX*2), BX
	CMPL    BX, DX
	JB      repeat
	ADVANCE

longLiteral:
	LEAQ 1(SI), R13

long:
	VMOVDQU (R13), X0
	VMOVDQU X0, (DI)
	VMOVDQU 16(R13), X0
	VMOVDQU X0, 16(DI)
	VMOVDQU 32(R13), X0
	VMOVDQU X0, 32(DI)
	VMOVDQU 48(R13), X0
	VMOVDQU X0, 48(DI)
	ADVANCE

done:
	VZEROUPPER
	SUBQ R8, DI
	SUBQ src+8(FP), SI
	MOVQ DI, nextD+56(FP)
	MOVQ SI, nextS+64(FP)
	RET
