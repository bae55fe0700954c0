#include "textflag.h"

#define SPREAD(X) \
	IMULL  $0x01010101, AX; \
	MOVQ   AX, X;           \
	PSHUFD $0, X, X

#define MARK16(from, to) \
	MOVOU    from(SI), X3; \
	MOVO     X3, X4;       \
	MOVO     X3, X5;       \
	PCMPEQB  X0, X3;       \
	PCMPEQB  X1, X4;       \
	PCMPEQB  X2, X5;       \
	POR      X4, X3;       \
	POR      X5, X3;       \
	PMOVMSKB X3, AX;       \
	MOVW     AX, to(DI)

// func mark(marks []uint64, text []byte, delimiter byte)
TEXT ·mark(SB), NOSPLIT, $0-49
	MOVQ    marks_base+0(FP), DI
	MOVQ    marks_len+8(FP), CX
	MOVQ    text_base+24(FP), SI
	MOVBLZX delimiter+48(FP), AX
	SPREAD(X0)
	MOVL    $10, AX
	SPREAD(X1)
	MOVL    $13, AX
	SPREAD(X2)

loop:
	DECQ CX
	JS   done
	MARK16(0, 0)
	MARK16(16, 2)
	MARK16(32, 4)
	MARK16(48, 6)
	ADDQ $64, SI
	ADDQ $8, DI
	JMP  loop

done:
	RET
