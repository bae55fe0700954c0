#include "go_asm.h"
#include "textflag.h"

// SI and DI are the places in src and dst, R10 and R9 their ends, R8 is dst and R11 the tables.
// AX is the tag, DX the length, R12 the offset and R13 the place to copy from.
// R15 is the place in dst at which the loop over elements gives way to that over pairs.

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
	CMPQ    DI, R15          \
	JB      element          \
	JMP     tryPairs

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

tryPairs:
	CMPQ  DI, R9
	JAE   done
	MOVQ  DI, R15
	MOVL  AX, BX
	TESTL $3, AX
	JNZ   pairCopy
	PCALIGN $64

	// A 64-bit number is mostly a literal of up to 8 bytes and a copy of 4 to 8.
pair:
	TESTL   $0xe3, AX
	JNZ     notPair
	MOVQ    2(SI), BX
	MOVQ    1(SI), DX
	MOVQ    DX, (DI)
	LEAL    (AX)(AX*1), CX
	SHRXQ   CX, BX, BX
	SHRL    $2, AX
	LEAQ    2(SI)(AX*1), SI
	LEAQ    1(DI)(AX*1), DI
	MOVBLZX BX, AX

pairCopy:
	MOVL 1(SI), R12
	ANDL tables_offsetMask(R11)(AX*4), R12
	ORL  tables_offsetHigh(R11)(AX*4), R12
	CMPL R12, tables_leastPairOffset(R11)(AX*4)
	JB   notPair
	MOVQ DI, R13
	SUBQ R12, R13
	CMPQ R13, R8
	JLT  done

	// Two exact loads take the bytes straight from the store that wrote them; a wider one would wait for memory.
	MOVL    tables_length(R11)(AX*4), DX
	MOVL    -4(R13)(DX*1), CX
	MOVL    (R13), R13
	IMULQ   tables_lastFour(R11)(AX*8), CX
	ORQ     R13, CX
	MOVQ    CX, (DI)
	ADDQ    DX, DI
	ANDL    $3, BX
	MOVBLZX 1(SI)(BX*1), AX
	LEAQ    1(SI)(BX*1), SI
	CMPQ    SI, R10
	JAE     done
	CMPQ    DI, R9
	JB      pair
	JMP     done

	// After a stretch of pairs one element is taken alone; otherwise these are not numbers, and many are.
notPair:
	CMPQ    SI, R10
	JAE     done
	CMPQ    DI, R9
	JAE     done
	LEAQ    24(R15), CX
	LEAQ    1(DI), R15
	LEAQ    1024(DI), DX
	CMPQ    DI, CX
	CMOVQCS DX, R15
	CMPQ    R15, R9
	CMOVQHI R9, R15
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

	// The copy is from at most 16 bytes back, and may repeat them.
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
