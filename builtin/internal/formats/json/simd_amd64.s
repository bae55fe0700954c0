#include "go_asm.h"
#include "textflag.h"

// Each constant is spread over a vector where it is used.
DATA bytes<>+0(SB)/4, $0x22222222  // a quote
DATA bytes<>+4(SB)/4, $0x5c5c5c5c  // a backslash
DATA bytes<>+8(SB)/4, $0x1f1f1f1f  // the last control character
DATA bytes<>+12(SB)/4, $0x2c2c2c2c // before the minus
DATA bytes<>+16(SB)/4, $0x2f2f2f2f // before the digits
DATA bytes<>+20(SB)/4, $0x3a3a3a3a // after the digits
DATA bytes<>+24(SB)/4, $0x0a0a0a0a // a line feed
DATA bytes<>+28(SB)/4, $0x20202020 // what makes a bracket a brace
DATA bytes<>+32(SB)/4, $0x7b7b7b7b // an opening brace
DATA bytes<>+36(SB)/4, $0x7d7d7d7d // a closing brace
GLOBL bytes<>(SB), RODATA|NOPTR, $40

// func matchMembersAVX2(matches []match, text []byte, pos int, l *lead) (count, end int, atValue bool)
TEXT ·matchMembersAVX2(SB), NOSPLIT, $0-81
	MOVQ         matches_base+0(FP), DI
	MOVQ         text_base+24(FP), SI
	MOVQ         text_len+32(FP), R8
	SUBQ         $const_lookAhead, R8
	MOVQ         pos+48(FP), BX
	MOVQ         l+56(FP), R9
	XORL         R10, R10
	MOVB         $0, atValue+80(FP)
	VPBROADCASTD bytes<>+0(SB), Y0
	VPBROADCASTD bytes<>+4(SB), Y1
	VPBROADCASTD bytes<>+8(SB), Y2
	VPBROADCASTD bytes<>+12(SB), Y3
	VPBROADCASTD bytes<>+16(SB), Y4
	VPBROADCASTD bytes<>+20(SB), Y5

member:
	XORL R11, R11

candidate:
	MOVQ      lead_length(R9), CX
	TESTQ     CX, CX
	JZ        done
	CMPQ      BX, R8
	JG        done
	CMPQ      R10, matches_len+8(FP)
	JAE       done
	VMOVDQU   (SI)(BX*1), Y6
	VPCMPEQB  lead_text(R9), Y6, Y6
	VPMOVMSKB Y6, AX
	CMPQ      CX, $32
	JBE       compare
	VMOVDQU   32(SI)(BX*1), Y6
	VPCMPEQB  (lead_text+32)(R9), Y6, Y6
	VPMOVMSKB Y6, DX
	SHLQ      $32, DX
	ORQ       DX, AX

compare:
	NOTQ    AX
	BZHIQ   CX, AX, AX
	JNZ     absent
	ADDQ    CX, BX
	MOVB    R11, match_absent(DI)
	MOVBLZX (SI)(BX*1), AX
	MOVL    BX, match_at(DI)
	MOVB    AX, match_first(DI)
	CMPL    AX, $'"'
	JEQ     string
	CMPL    AX, $'9'
	JA      word

	// CX becomes the length of the run of bytes from '-' to '9', and DX those in it that are not digits.
	VMOVDQU   (SI)(BX*1), Y6
	VPCMPGTB  Y6, Y5, Y7
	VPCMPGTB  Y3, Y6, Y8
	VPAND     Y7, Y8, Y8
	VPMOVMSKB Y8, CX
	NOTL      CX
	TZCNTL    CX, CX
	JCS       value
	VPCMPGTB  Y4, Y6, Y8
	VPMOVMSKB Y8, DX
	NOTL      DX
	BZHIL     CX, DX, DX

	// Without a sign, the number starts at R11 and has R12 bytes, of which the first R13 are digits.
	XORL   R13, R13
	CMPL   AX, $'-'
	SETEQ  R13
	LEAQ   (BX)(R13*1), R11
	MOVL   CX, R12
	SUBL   R13, R12
	SHRXL  R13, DX, DX
	MOVL   DX, AX
	BTSL   R12, AX
	TZCNTL AX, R13
	JZ     value
	ADDQ   SI, R11
	MOVB   R13, match_whole(DI)
	MOVB   R12, match_length(DI)

	// A leading zero stands alone.
	MOVBLZX (R11), AX
	SUBL    $'0', AX
	NEGL    AX
	SBBL    AX, AX
	ANDNL   R13, AX, AX
	CMPL    AX, $1
	JA      value

	// What is not a digit must be one point, with a digit after it.
	BLSRL DX, AX
	JNZ   value
	TESTL DX, DX
	JZ    exponent
	CMPB  (R11)(R13*1), $'.'
	JNE   value
	INCL  R13
	CMPL  R13, R12
	JEQ   value

exponent:
	MOVBLZX (R11)(R12*1), AX
	ORL     $0x20, AX
	CMPL    AX, $'e'
	JEQ     value

token:
	MOVL BX, match_value(DI)
	ADDQ CX, BX
	MOVL BX, (match_value+4)(DI)

matched:
	ADDQ $match__size, DI
	INCQ R10
	MOVQ lead_then(R9), R9
	JMP  member

absent:
	CMPB lead_hasComma(R9), $0
	JEQ  done
	CMPB (SI)(BX*1), $','
	JNE  done
	INCL R11
	MOVQ lead_then(R9), R9
	CMPL R11, $const_maxAbsent
	JBE  candidate
	JMP  done

string:
	LEAQ 1(BX), DX
	MOVL DX, match_value(DI)

search:
	VMOVDQU   (SI)(DX*1), Y6
	VPCMPEQB  Y6, Y0, Y7
	VPCMPEQB  Y6, Y1, Y8
	VPMINUB   Y6, Y2, Y9
	VPCMPEQB  Y6, Y9, Y9
	VPOR      Y7, Y8, Y7
	VPOR      Y7, Y9, Y7
	VPMOVMSKB Y7, AX
	TZCNTL    AX, AX
	JCC       found
	ADDQ      $32, DX
	CMPQ      DX, R8
	JLE       search
	JMP       value

found:
	ADDQ AX, DX
	CMPB (SI)(DX*1), $'"'
	JNE  value
	MOVL DX, (match_value+4)(DI)
	LEAQ 1(DX), BX
	JMP  matched

word:
	MOVL (SI)(BX*1), AX
	CMPL AX, $0x6c6c756e // null
	JNE  boolean
	MOVQ $-1, match_value(DI)
	ADDQ $4, BX
	JMP  matched

boolean:
	MOVL $4, CX
	CMPL AX, $0x65757274 // true
	JEQ  token
	INCL CX
	CMPL AX, $0x736c6166 // fals
	JNE  value
	CMPB 4(SI)(BX*1), $'e'
	JEQ  token

value:
	MOVB $1, atValue+80(FP)

done:
	MOVQ R10, count+64(FP)
	MOVQ BX, end+72(FP)
	VZEROUPPER
	RET

#define MARK32(from, to) \
	VMOVDQU   from(SI), Y6;                   \
	VPCMPEQB  Y6, Y0, Y7;                     \
	VPMOVMSKB Y7, AX;                         \
	MOVL      AX, (marks_quotes+to)(DI);      \
	VPCMPEQB  Y6, Y1, Y7;                     \
	VPMOVMSKB Y7, AX;                         \
	MOVL      AX, (marks_backslashes+to)(DI); \
	VPCMPEQB  Y6, Y2, Y7;                     \
	VPMOVMSKB Y7, AX;                         \
	MOVL      AX, (marks_lineFeeds+to)(DI);   \
	VPOR      Y6, Y3, Y6;                     \
	VPCMPEQB  Y6, Y4, Y7;                     \
	VPCMPEQB  Y6, Y5, Y6;                     \
	VPOR      Y6, Y7, Y7;                     \
	VPMOVMSKB Y7, AX;                         \
	MOVL      AX, (marks_brackets+to)(DI)

// func markBlocksAVX2(into []marks, text []byte)
TEXT ·markBlocksAVX2(SB), NOSPLIT, $0-48
	MOVQ         into_base+0(FP), DI
	MOVQ         into_len+8(FP), CX
	MOVQ         text_base+24(FP), SI
	VPBROADCASTD bytes<>+0(SB), Y0
	VPBROADCASTD bytes<>+4(SB), Y1
	VPBROADCASTD bytes<>+24(SB), Y2
	VPBROADCASTD bytes<>+28(SB), Y3
	VPBROADCASTD bytes<>+32(SB), Y4
	VPBROADCASTD bytes<>+36(SB), Y5

loop:
	MARK32(0, 0)
	MARK32(32, 4)
	ADDQ $64, SI
	ADDQ $marks__size, DI
	DECQ CX
	JNZ  loop
	VZEROUPPER
	RET
