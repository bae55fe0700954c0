#include "go_asm.h"
#include "textflag.h"

// SLOT hashes the words at two addresses into AX.
#define SLOT(first, second) \
	MOVQ  first, AX  \
	IMULQ R13, AX    \
	ADDQ  second, AX \
	IMULQ R13, AX    \
	SHRQ  $52, AX

#define DISTANCE(slot, at, back) \
	MOVWLZX slot, DX   \
	MOVW    at, slot   \
	MOVL    at, back   \
	SUBL    DX, back   \
	MOVWLZX back, back \
	CMPL    back, $1   \
	ADCL    $0, back

// MATCH turns a distance into a match, by comparing Y0 with the bytes so far before the address in R15.
#define MATCH(count, back) \
	MOVQ      R15, AX       \
	SUBQ      back, AX      \
	VPCMPEQB  (AX), Y0, Y1  \
	VPMOVMSKB Y1, AX        \
	NOTL      AX            \
	count     AX, AX        \
	SHLL      $16, AX       \
	XORL      $0xffff, back \
	ORL       AX, back

// BEST takes the better of the matches BX and CX, cut to the room in R11, as a distance in BX and a length in CX.
#define BEST \
	CMPL    BX, CX  \
	CMOVLHI BX, CX  \
	MOVL    CX, BX  \
	NOTL    BX      \
	MOVWLZX BX, BX  \
	SHRL    $16, CX \
	CMPL    CX, R11 \
	CMOVLHI R11, CX \
	XORL    AX, AX  \
	CMPL    CX, $4  \
	CMOVLCS AX, CX

// COPY writes the copy that BEST gave. DX is its long form, AX its short one, and R15 the size.
#define COPY \
	MOVL    BX, DX            \
	SHLL    $8, DX            \
	LEAL    -2(DX)(CX*4), DX  \
	MOVL    BX, AX            \
	SHRL    $8, AX            \
	SHLL    $5, AX            \
	LEAL    -13(DX)(AX*1), AX \
	LEAL    4(CX), R15        \
	SHLL    $7, R15           \
	ORL     BX, R15           \
	CMPL    R15, $2048        \
	CMOVLCS AX, DX            \
	MOVL    $3, R15           \
	SBBL    $0, R15           \
	TESTL   CX, CX            \
	CMOVLEQ CX, R15           \
	MOVL    DX, (DI)          \
	ADDQ    R15, DI

// func encodeAffixesAVX2(a *affixes, out, data []byte, at int) (written, next int)
TEXT ·encodeAffixesAVX2(SB), NOSPLIT, $0-80
	MOVQ a+0(FP), R10
	MOVQ out_base+8(FP), DI
	MOVQ data_base+32(FP), SI
	MOVQ data_len+40(FP), R9
	SUBQ $const_margin, R9
	MOVQ at+56(FP), R8
	MOVQ $0x9e3779b97f4a7c15, R13
	CMPQ R8, R9
	JGT  done

record:
	// The record runs from R8 to R12, and R11 of its bytes are not yet in a copy.
	MOVL (SI)(R8*1), R11
	ADDQ $4, R11
	CMPQ R11, $const_longestRecord
	JHI  done
	LEAQ (R8)(R11*1), R12
	CMPQ R12, R9
	JGT  done

	LEAQ    (SI)(R8*1), R15
	VMOVDQU (R15), Y0
	MOVQ    affixes_startKey(R10), BX
	SLOT((R15), -8(R15)(BX*1))
	DISTANCE(affixes_starts(R10)(AX*2), R8, BX)
	DISTANCE(affixes_byLength(R10)(R11*2), R8, CX)
	MATCH(TZCNTL, BX)
	MATCH(TZCNTL, CX)
	BEST
	COPY
	LEAQ    (R8)(CX*1), R14
	SUBQ    CX, R11

	LEAQ    -32(SI)(R12*1), R15
	VMOVDQU (R15), Y0
	MOVQ    affixes_endKey(R10), BX
	NEGQ    BX
	SLOT(24(R15), 32(R15)(BX*1))
	DISTANCE(affixes_ends(R10)(AX*2), R12, BX)
	MOVQ    R12, CX
	SUBQ    R8, CX
	MATCH(LZCNTL, BX)
	MATCH(LZCNTL, CX)
	BEST
	SUBQ    CX, R11

	// The literal has a tag unless it is empty.
	LEAL    -4(R11*4), AX
	MOVB    AX, (DI)
	VMOVDQU (SI)(R14*1), Y0
	VMOVDQU 32(SI)(R14*1), Y1
	VMOVDQU Y0, 1(DI)
	VMOVDQU Y1, 33(DI)
	CMPQ    R11, $1
	SBBQ    $-1, R11
	ADDQ    R11, DI
	COPY
	MOVQ    R12, R8
	JMP     record

done:
	VZEROUPPER
	SUBQ out_base+8(FP), DI
	MOVQ DI, written+64(FP)
	MOVQ R8, next+72(FP)
	RET
