#include "textflag.h"

// func atMost32(out *uint64, values *int32, words int, shift, limit int64)
TEXT ·atMost32(SB), NOSPLIT, $0-40
	MOVQ out+0(FP), DI
	MOVQ values+8(FP), SI
	MOVQ words+16(FP), CX
	MOVQ shift+24(FP), AX
	MOVQ limit+32(FP), BX
	VMOVQ AX, X0
	VMOVQ BX, X1
	VPBROADCASTD X0, Y0
	VPBROADCASTD X1, Y1
	SHLQ $2, CX

sixteen:
	VPADDD (SI), Y0, Y2
	VPADDD 32(SI), Y0, Y3
	VPCMPGTD Y1, Y2, Y2
	VPCMPGTD Y1, Y3, Y3
	VMOVMSKPS Y2, AX
	VMOVMSKPS Y3, BX
	SHLL $8, BX
	ORL BX, AX
	NOTL AX
	MOVW AX, (DI)
	ADDQ $64, SI
	ADDQ $2, DI
	DECQ CX
	JNZ sixteen
	VZEROUPPER
	RET

// func atMost64(out *uint64, values *int64, words int, shift, limit int64)
TEXT ·atMost64(SB), NOSPLIT, $0-40
	MOVQ out+0(FP), DI
	MOVQ values+8(FP), SI
	MOVQ words+16(FP), CX
	MOVQ shift+24(FP), AX
	MOVQ limit+32(FP), BX
	VMOVQ AX, X0
	VMOVQ BX, X1
	VPBROADCASTQ X0, Y0
	VPBROADCASTQ X1, Y1
	SHLQ $3, CX

eight:
	VPADDQ (SI), Y0, Y2
	VPADDQ 32(SI), Y0, Y3
	VPCMPGTQ Y1, Y2, Y2
	VPCMPGTQ Y1, Y3, Y3
	VMOVMSKPD Y2, AX
	VMOVMSKPD Y3, BX
	SHLL $4, BX
	ORL BX, AX
	NOTL AX
	MOVB AX, (DI)
	ADDQ $64, SI
	INCQ DI
	DECQ CX
	JNZ eight
	VZEROUPPER
	RET

// func bothEqual(out *uint64, a, b *byte, words int, x, y int64)
TEXT ·bothEqual(SB), NOSPLIT, $0-48
	MOVQ out+0(FP), DI
	MOVQ a+8(FP), SI
	MOVQ b+16(FP), DX
	MOVQ words+24(FP), CX
	MOVQ x+32(FP), AX
	MOVQ y+40(FP), BX
	VMOVQ AX, X0
	VMOVQ BX, X1
	VPBROADCASTB X0, Y0
	VPBROADCASTB X1, Y1
	SHLQ $1, CX

thirtyTwo:
	VPCMPEQB (SI), Y0, Y2
	VPCMPEQB (DX), Y1, Y3
	VPAND Y2, Y3, Y2
	VPMOVMSKB Y2, AX
	MOVL AX, (DI)
	ADDQ $32, SI
	ADDQ $32, DX
	ADDQ $4, DI
	DECQ CX
	JNZ thirtyTwo
	VZEROUPPER
	RET
