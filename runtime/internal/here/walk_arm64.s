//go:build gc && !purego

#include "textflag.h"

// func Nearest(pcs *[12]uintptr, n int)
TEXT ·Nearest(SB), NOSPLIT|NOFRAME, $0-16
	MOVD pcs+0(FP), R0
	MOVD n+8(FP), R1
	ADD  $96, R0, R5 // the end of pcs
	MOVD 8(g), R2    // g.stack.hi, whose place runtime/cgo relies on too
	MOVD R29, R3

frame:
	MOVD   8(R3), R4
	MOVD.P R4, 8(R0)
	SUB    $1, R1
	CBZ    R1, last
	MOVD   R3, R4
	MOVD   (R3), R3
	CMP    R4, R3
	BLS    last
	CMP    R2, R3
	BLO    frame

last:
	CMP  R5, R0
	BEQ  full
	MOVD ZR, (R0)

full:
	RET
