//go:build gc && !purego

#include "textflag.h"

// func Nearest(pcs *[12]uintptr, n int)
TEXT ·Nearest(SB), NOSPLIT|NOFRAME, $0-16
	MOVQ pcs+0(FP), DI
	MOVQ n+8(FP), CX
	LEAQ 96(DI), R8  // the end of pcs
	MOVQ (TLS), DX
	MOVQ 8(DX), DX   // g.stack.hi, whose place runtime/cgo relies on too
	MOVQ BP, SI

frame:
	MOVQ 8(SI), AX
	MOVQ AX, (DI)
	ADDQ $8, DI
	DECQ CX
	JZ   last
	MOVQ SI, AX
	MOVQ (SI), SI
	CMPQ SI, AX
	JLS  last
	CMPQ SI, DX
	JCS  frame

last:
	CMPQ DI, R8
	JEQ  full
	MOVQ $0, (DI)

full:
	RET
