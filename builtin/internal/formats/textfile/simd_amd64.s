#include "go_asm.h"
#include "textflag.h"

#define SPREAD(word, X, Y) \
	MOVL         word, AX; \
	VMOVD        AX, X;    \
	VPBROADCASTD X, Y

// The 32 bytes at lastBytes+n are a mask of the last n.
DATA lastBytes<>+32(SB)/8, $-1
DATA lastBytes<>+40(SB)/8, $-1
DATA lastBytes<>+48(SB)/8, $-1
DATA lastBytes<>+56(SB)/8, $-1
GLOBL lastBytes<>(SB), RODATA|NOPTR, $64

// func censusAVX2(text []byte) (lineEnds int64, highBits uint32)
TEXT ·censusAVX2(SB), NOSPLIT, $0-36
	MOVQ  text_base+0(FP), SI
	MOVQ  text_len+8(FP), CX
	SHRQ  $5, CX
	SPREAD($0x0a0a0a0a, X0, Y0)
	SPREAD($0x0d0d0d0d, X1, Y1)
	VPXOR Y2, Y2, Y2
	XORL  DX, DX

loop:
	VMOVDQU   (SI), Y3
	VPOR      Y3, Y2, Y2
	VPCMPEQB  Y3, Y0, Y4
	VPCMPEQB  Y3, Y1, Y5
	VPCMPEQB  1(SI), Y0, Y6
	VPANDN    Y5, Y6, Y5
	VPOR      Y4, Y5, Y4
	VPMOVMSKB Y4, AX
	POPCNTL   AX, AX
	ADDQ      AX, DX
	ADDQ      $32, SI
	DECQ      CX
	JNZ       loop
	VPMOVMSKB Y2, AX
	MOVQ      DX, lineEnds+24(FP)
	MOVL      AX, highBits+32(FP)
	VZEROUPPER
	RET

// func readNumbersAVX2(numbers []number, text []byte, spans []Span, stride int, mark, short byte)
TEXT ·readNumbersAVX2(SB), NOSPLIT, $0-82
	MOVQ         numbers_base+0(FP), DI
	MOVQ         numbers_len+8(FP), R8
	MOVQ         text_base+24(FP), SI
	MOVQ         spans_base+48(FP), R9
	MOVQ         stride+72(FP), R10
	LEAQ         lastBytes<>(SB), R11
	MOVBLZX      short+81(FP), R13
	MOVBLZX      mark+80(FP), AX
	VMOVD        AX, X0
	VPBROADCASTB X0, Y0
	SPREAD($0x30303030, X1, Y1)
	SPREAD($0x09090909, X2, Y2)
	SPREAD($0x010a010a, X3, Y3)
	SPREAD($0x00010064, X4, Y4)
	SPREAD($0x00012710, X5, Y5)

loop:
	// A NULL's end is negative, and so too large.
	MOVL (R9), AX
	MOVL 4(R9), BX
	CMPQ BX, text_len+32(FP)
	JA   other
	CMPL BX, $const_numberWindow
	JBE  other
	MOVL BX, CX
	SUBL AX, CX
	LEAL -1(CX), DX
	CMPL DX, $const_numberWindow
	JAE  other

	// CX becomes the length without a sign.
	XORL    R12, R12
	CMPB    (SI)(AX*1), $'-'
	SETEQ   R12
	SUBL    R12, CX
	JZ      other
	ADDL    R12, AX
	MOVBLZX (SI)(AX*1), AX
	MOVB    AX, number_first(DI)
	MOVB    R12, number_negative(DI)

	// The digits before the last mark move up over it. DX is the digits after it, or 32 without one.
	VMOVDQU   -32(SI)(BX*1), Y6
	VMOVDQU   -33(SI)(BX*1), Y7
	VPCMPEQB  Y6, Y0, Y8
	VPAND     (R11)(CX*1), Y8, Y8
	VPMOVMSKB Y8, AX
	LZCNTL    AX, DX
	JZ        other
	CMPL      DX, $32
	SBBL      $0, CX
	VMOVDQU   (R11)(DX*1), Y8
	VPBLENDVB Y8, Y6, Y7, Y6
	VPSUBB    Y1, Y6, Y6
	VPAND     (R11)(CX*1), Y6, Y6
	VPSUBUSB  Y2, Y6, Y7
	VPTEST    Y7, Y7
	JNZ       other
	ANDL      $31, DX
	MOVB      CX, number_count(DI)
	MOVB      DX, number_scale(DI)
	XORL      AX, AX
	CMPL      CX, R13
	JBE       store

	// Pairs, then fours, then eights of digits.
	VPMADDUBSW   Y3, Y6, Y6
	VPMADDWD     Y4, Y6, Y6
	VEXTRACTI128 $1, Y6, X7
	VPACKUSDW    X7, X6, X6
	VPMADDWD     X5, X6, X6
	VMOVQ        X6, AX
	VPEXTRQ      $1, X6, BX
	RORQ         $32, AX
	CMPQ         AX, $const_leadingLimit
	JAE          other
	IMUL3Q       $100000000, AX, AX
	MOVL         BX, CX
	SHRQ         $32, BX
	ADDQ         CX, AX
	IMUL3Q       $100000000, AX, AX
	ADDQ         BX, AX

store:
	MOVQ AX, number_digits(DI)

next:
	LEAQ (R9)(R10*8), R9
	ADDQ $number__size, DI
	DECQ R8
	JNZ  loop
	VZEROUPPER
	RET

other:
	MOVQ $0, (DI)
	MOVQ $0, 8(DI)
	JMP  next

// The method is Keiser and Lemire's. Each bit is one way for a pair of bytes to be wrong, and the three tables say
// which ways the first's high half, its low half and the second's high half allow:
// 01 a lead without a continuation, 02 a continuation after ASCII, 04 three bytes where two would do, 08 past U+10FFFF,
// 10 a surrogate, 20 two bytes where one would do, 40 four where three would do or past U+10FFFF, 80 two continuations.
DATA faults<>+0(SB)/8, $0x0202020202020202
DATA faults<>+8(SB)/8, $0x4915012180808080
DATA faults<>+16(SB)/8, $0xcbcbcb8b8383a3e7
DATA faults<>+24(SB)/8, $0xcbcbdbcbcbcbcbcb
DATA faults<>+32(SB)/8, $0x0101010101010101
DATA faults<>+40(SB)/8, $0x01010101babaaee6
GLOBL faults<>(SB), RODATA|NOPTR, $48

// func isUTF8AVX2(text []byte) bool
TEXT ·isUTF8AVX2(SB), NOSPLIT, $0-25
	MOVQ           text_base+0(FP), SI
	MOVQ           text_len+8(FP), CX
	SHRQ           $5, CX
	VBROADCASTI128 faults<>+0(SB), Y0
	VBROADCASTI128 faults<>+16(SB), Y1
	VBROADCASTI128 faults<>+32(SB), Y2
	SPREAD($0x0f0f0f0f, X3, Y3)
	SPREAD($0x60606060, X4, Y4)
	SPREAD($0x70707070, X5, Y5)
	SPREAD($0x80808080, X6, Y6)
	VPXOR          Y7, Y7, Y7

loop:
	VMOVDQU 2(SI), Y8
	VMOVDQU 3(SI), Y10
	VPSRLW  $4, Y8, Y9
	VPSRLW  $4, Y10, Y10
	VPAND   Y3, Y8, Y8
	VPAND   Y3, Y9, Y9
	VPAND   Y3, Y10, Y10
	VPSHUFB Y9, Y0, Y9
	VPSHUFB Y8, Y1, Y8
	VPSHUFB Y10, Y2, Y10
	VPAND   Y8, Y9, Y8
	VPAND   Y8, Y10, Y8

	// Two continuations are right exactly where a lead of three or four bytes asks for them.
	VMOVDQU  1(SI), Y9
	VMOVDQU  (SI), Y10
	VPSUBUSB Y4, Y9, Y9
	VPSUBUSB Y5, Y10, Y10
	VPOR     Y9, Y10, Y9
	VPAND    Y6, Y9, Y9
	VPXOR    Y8, Y9, Y8
	VPOR     Y8, Y7, Y7
	ADDQ     $32, SI
	DECQ     CX
	JNZ      loop
	VPTEST   Y7, Y7
	SETEQ    ret+24(FP)
	VZEROUPPER
	RET
