#include "go_asm.h"
#include "textflag.h"

// SLOT hashes the words at two addresses into a register.
#define SLOT(first, second, slot) \
	MOVQ  first, slot  \
	IMULQ R13, slot    \
	ADDQ  second, slot \
	IMULQ R13, slot    \
	SHRQ  $52, slot

// DISTANCE turns what a slot held into how far it lies before a place.
#define DISTANCE(at, back) \
	NEGL    back       \
	ADDL    at, back   \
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

// COPY writes a copy from the distance BX of the length CX. DX is its long form, AX its short one, and R15 the size.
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

// Records go through three short loops, a block at a time, since in one long loop each would wait for the one before.
// R14 points at a record's notes: its end, then what the three slots held, which become two distances and two lengths.
#define NOTE 32
#define NOTES (64*NOTE)

// func encodeAffixesAVX2(a *affixes, out, data []byte, at int) (written, next int)
TEXT ·encodeAffixesAVX2(SB), 0, $2056-80
	MOVQ out_base+8(FP), DI
	MOVQ at+56(FP), R8

block:
	MOVQ R8, NOTES(SP)
	MOVQ a+0(FP), R10
	MOVQ data_base+32(FP), SI
	MOVQ data_len+40(FP), R9
	SUBQ $const_margin, R9
	MOVQ $0x9e3779b97f4a7c15, R13
	MOVQ SP, R14
	CMPQ R8, R9
	JGT  done

find:
	// The record runs from R8 to R12, and has R11 bytes.
	MOVL    (SI)(R8*1), R11
	ADDQ    $4, R11
	CMPQ    R11, $const_longestRecord
	JHI     found
	LEAQ    (R8)(R11*1), R12
	CMPQ    R12, R9
	JGT     found
	MOVQ    (affixes_affixSettings+affixSettings_startKey)(R10), CX
	ADDQ    R8, CX
	SLOT((SI)(R8*1), -8(SI)(CX*1), AX)
	MOVQ    R12, DX
	SUBQ    (affixes_affixSettings+affixSettings_shift)(R10), DX
	MOVQ    DX, CX
	SUBQ    (affixes_affixSettings+affixSettings_endKey)(R10), CX
	SLOT(-8(SI)(DX*1), (SI)(CX*1), BX)
	MOVWLZX affixes_starts(R10)(AX*2), CX
	MOVWLZX affixes_byLength(R10)(R11*2), DX
	MOVWLZX affixes_ends(R10)(BX*2), R15
	MOVW    R8, affixes_starts(R10)(AX*2)
	MOVW    R8, affixes_byLength(R10)(R11*2)
	MOVW    R12, affixes_ends(R10)(BX*2)
	MOVQ    R12, (R14)
	MOVL    CX, 8(R14)
	MOVL    DX, 12(R14)
	MOVL    R15, 16(R14)
	MOVQ    R12, R8
	ADDQ    $NOTE, R14
	LEAQ    NOTES(SP), AX
	CMPQ    R14, AX
	JNE     find

found:
	MOVQ R14, R9
	MOVQ SP, R14
	CMPQ R14, R9
	JEQ  done
	MOVQ NOTES(SP), R8
	SUBQ (affixes_affixSettings+affixSettings_shift)(R10), SI

match:
	MOVQ    (R14), R12
	MOVQ    R12, R11
	SUBQ    R8, R11
	MOVQ    R11, R10
	LEAQ    (SI)(R8*1), R15
	VMOVDQU (R15), Y0
	MOVL    8(R14), BX
	MOVL    12(R14), CX
	DISTANCE(R8, BX)
	DISTANCE(R8, CX)
	MATCH(TZCNTL, BX)
	MATCH(TZCNTL, CX)
	BEST
	MOVL    BX, 8(R14)
	MOVL    CX, 12(R14)
	SUBQ    CX, R11
	LEAQ    -32(SI)(R12*1), R15
	VMOVDQU (R15), Y0
	MOVL    16(R14), BX
	DISTANCE(R12, BX)
	MOVL    R10, CX
	MATCH(LZCNTL, BX)
	MATCH(LZCNTL, CX)
	BEST
	MOVL    BX, 16(R14)
	MOVL    CX, 20(R14)
	SUBQ    CX, R11
	MOVL    R11, 24(R14)
	MOVQ    R12, R8
	ADDQ    $NOTE, R14
	CMPQ    R14, R9
	JNE     match

	MOVQ SP, R14
	MOVQ NOTES(SP), R8

write:
	// R11 is the length of the literal, which has a tag unless it is empty.
	MOVL    8(R14), BX
	MOVL    12(R14), CX
	MOVL    16(R14), R12
	MOVL    20(R14), R13
	MOVL    24(R14), R11
	ADDQ    CX, R8
	VMOVDQU (SI)(R8*1), Y0
	VMOVDQU 32(SI)(R8*1), Y1
	MOVQ    (R14), R8
	COPY
	LEAL    -4(R11*4), AX
	MOVB    AX, (DI)
	VMOVDQU Y0, 1(DI)
	VMOVDQU Y1, 33(DI)
	CMPQ    R11, $1
	SBBQ    $-1, R11
	ADDQ    R11, DI
	MOVL    R12, BX
	MOVL    R13, CX
	COPY
	ADDQ    $NOTE, R14
	CMPQ    R14, R9
	JNE     write
	JMP     block

done:
	VZEROUPPER
	SUBQ out_base+8(FP), DI
	MOVQ DI, written+64(FP)
	MOVQ R8, next+72(FP)
	RET
