#include "go_asm.h"
#include "textflag.h"

#define SPREAD(X, Y) \
	VMOVD        AX, X; \
	VPBROADCASTB X, Y

#define MARK32(from, to) \
	VMOVDQU   from(SI), Y4;                \
	VPCMPEQB  Y4, Y2, Y5;                  \
	VPCMPEQB  Y4, Y3, Y6;                  \
	VPOR      Y5, Y6, Y5;                  \
	VPCMPEQB  Y4, Y0, Y6;                  \
	VPOR      Y5, Y6, Y6;                  \
	VPCMPEQB  Y4, Y1, Y7;                  \
	VPMOVMSKB Y6, AX;                      \
	VPMOVMSKB Y5, BX;                      \
	VPMOVMSKB Y7, DX;                      \
	MOVL      AX, (marks_stops+to)(DI);    \
	MOVL      BX, (marks_lineEnds+to)(DI); \
	MOVL      DX, (marks_quotes+to)(DI)

// func markBlocksAVX2(into []marks, text []byte, delimiter, quote byte)
TEXT ·markBlocksAVX2(SB), NOSPLIT, $0-50
	MOVQ    into_base+0(FP), DI
	MOVQ    into_len+8(FP), CX
	MOVQ    text_base+24(FP), SI
	MOVBLZX delimiter+48(FP), AX
	SPREAD(X0, Y0)
	MOVBLZX quote+49(FP), AX
	SPREAD(X1, Y1)
	MOVL    $10, AX
	SPREAD(X2, Y2)
	MOVL    $13, AX
	SPREAD(X3, Y3)

loop:
	DECQ CX
	JS   done
	MARK32(0, 0)
	MARK32(32, 4)
	ADDQ $64, SI
	ADDQ $marks__size, DI
	JMP  loop

done:
	VZEROUPPER
	RET

// STOP writes the end of one field and the start of the next as one word.
#define STOP(to) \
	TZCNTQ BX, AX; \
	BLSRQ  BX, BX; \
	IMULQ  R8, AX; \
	ADDQ   R9, AX; \
	MOVQ   AX, to(DX)

// func splitFieldsAVX2(fields []textfile.Span, blocks []marks)
TEXT ·splitFieldsAVX2(SB), NOSPLIT, $0-48
	MOVQ fields_base+0(FP), DI
	MOVQ blocks_base+24(FP), SI
	MOVQ blocks_len+32(FP), CX
	MOVQ $0x100000001, R8
	MOVQ $0x100000000, R9
	MOVQ $0x4000000040, R10
	MOVL $0, (DI)

block:
	DECQ    CX
	JS      nulls
	MOVQ    marks_stops(SI), BX
	MOVQ    DI, DX
	POPCNTQ BX, AX
	LEAQ    (DI)(AX*8), DI

	// Writing eight whether or not there are as many spares a branch that cannot be predicted.
eight:
	STOP(4)
	STOP(12)
	STOP(20)
	STOP(28)
	STOP(36)
	STOP(44)
	STOP(52)
	STOP(60)
	ADDQ  $64, DX
	TESTQ BX, BX
	JNZ   eight
	ADDQ  R10, R9
	ADDQ  $marks__size, SI
	JMP   block

nulls:
	MOVQ fields_base+0(FP), DX

four:
	VMOVDQU  (DX), Y0
	VPSHUFD  $0xb1, Y0, Y1
	VPCMPEQD Y0, Y1, Y1
	VPXOR    Y0, Y1, Y0
	VMOVDQU  Y0, (DX)
	ADDQ     $32, DX
	CMPQ     DX, DI
	JB       four
	VZEROUPPER
	RET
