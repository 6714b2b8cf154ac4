//go:build gc && !purego && !race && !lockgraph_off && !go1.28

#include "go_asm.h"
#include "textflag.h"

// Each macro names the Go code that it mirrors. Its rare cases lie out of line,
// in a second macro that follows the function's return.
//
//	DI      the lock
//	R8      the goroutine's number
//	SI      its record
//	BX      one of its holds
//	CX      the count of the holds before that one
//	R10     whether order learning is on
//	X0-X3   the callers
//
// Assembly is never preempted, and the garbage collector turns its write barrier
// on only while the world is stopped. So if that is off on entry, pointers may be
// stored without it.

#define EXCLUSIVE (core_state+state_exclusive)(DI)
#define SHARED (core_state+state_shared)(DI)

// CALLERS is here.Nearest. The first three frames are Go's own even in a callback
// from C, so they need no bounds check. They go to registers, which lets the
// processor follow them while it finds the record.
#define CALLERS \
	MOVQ    (SP), X0;           \
	MOVHPS  8(BP), X0;          \
	PXOR    X1, X1;             \
	MOVQ    (BP), R9;           \
	TESTQ   R9, R9;             \
	JZ      2(PC);              \
	MOVQ    8(R9), X1;          \
	MOVQ    ·learning(SB), R10; \
	MOVBLZX (R10), R10;         \
	TESTL   R10, R10;           \
	JNZ     further;            \
walked:

// FRAME follows R9 to the next frame, if that lies within R11 bytes above BP.
#define FRAME(move, to) \
	MOVQ (R9), R9; \
	MOVQ R9, AX;   \
	SUBQ BP, AX;   \
	CMPQ AX, R11;  \
	JCC  walked;   \
	move 8(R9), to

#define FURTHER \
further:                                  \
	PXOR  X2, X2;                         \
	PXOR  X3, X3;                         \
	TESTQ R9, R9;                         \
	JZ    walked;                         \
	MOVQ  (TLS), R11;                     \
	MOVQ  8(R11), R11; /* g.stack.hi */   \
	SUBQ  BP, R11;                        \
	FRAME(MOVHPS, X1);                    \
	FRAME(MOVQ, X2);                      \
	FRAME(MOVHPS, X2);                    \
	FRAME(MOVQ, X3);                      \
	FRAME(MOVHPS, X3);                    \
	JMP   walked

// RECORD is track.Cached.
#define RECORD \
	MOVQ  c+0(FP), DI;                  \
	MOVQ  (TLS), R8;                    \
	MOVQ  ·idOffset(SB), AX;            \
	MOVQ  (R8)(AX*1), R8;               \
	MOVL  R8, AX;                       \
	ANDL  $const_recentMask, AX;        \
	MOVQ  ·records(SB), SI;             \
	MOVQ  (SI)(AX*8), SI;               \
	TESTQ SI, SI;                       \
	JZ    slow;                         \
	CMPQ  R8, const_recordKey(SI);      \
	JNE   slow;                         \
	CMPL  runtime·writeBarrier(SB), $0; \
	JNE   slow

// HOLD finds the hold that CX numbers. The atomic instruction waits for the
// address of every store, so the first hold, whose address takes no load, is
// found by a branch that the processor can predict.
#define HOLD \
	LEAQ  const_recordInline(SI), BX; \
	TESTQ CX, CX;                     \
	JNZ   indexed;                    \
	CMPQ  BX, const_recordHolds(SI);  \
	JNE   indexed;                    \
	XORL  CX, CX;                     \
found:

#define INDEXED \
indexed:                                  \
	CMPQ   CX, (const_recordHolds+8)(SI); \
	JCC    slow;                          \
	IMUL3Q $const_holdSize, CX, BX;       \
	ADDQ   const_recordHolds(SI), BX;     \
	JMP    found

// EPOCH is Lock.epoch, into AX.
#define EPOCH \
	MOVQ  core_tracked(DI), AX;     \
	TESTQ AX, AX;                   \
	JZ    3(PC);                    \
	MOVQ  const_anchorNode(AX), AX; \
	MOVL  const_nodeEpoch(AX), AX

// RESERVE is Goroutine.Reserve, and CANCEL Goroutine.Cancel.
#define RESERVE \
	CALLERS;                        \
	RECORD;                         \
	MOVQ const_recordCount(SI), CX; \
	HOLD;                           \
	LEAQ 1(CX), AX;                 \
	MOVQ AX, const_recordCount(SI)

#define CANCEL MOVQ CX, const_recordCount(SI)

// COMMIT stores the callers, does as Goroutine.Commit, and returns. A hold teaches
// the order graph nothing if there are fewer than least before it.
#define COMMIT(way, least) \
	MOVUPS  X0, const_holdStack(BX);                         \
	MOVUPS  X1, (const_holdStack+16)(BX);                    \
	MOVL    $0, const_holdSeen(BX);                          \
	EPOCH;                                                   \
	MOVQ    $(way<<((const_holdWay-const_holdEpoch)*8)), DX; \
	ORQ     DX, AX;                                          \
	TESTL   R10, R10;                                        \
	JNZ     learns;                                          \
	MOVQ    AX, const_holdEpoch(BX);                         \
	MOVQ    DI, const_holdLock(BX);                          \
settled:                                                     \
	CMPQ    R8, const_recordKey(SI);                         \
	JNE     unsettled;                                       \
	RET;                                                     \
learns:                                                      \
	MOVUPS  X2, (const_holdStack+32)(BX);                    \
	MOVUPS  X3, (const_holdStack+48)(BX);                    \
	MOVQ    $0, (const_holdStack+64)(BX);                    \
	MOVWQZX const_recordGroup(SI), DX;                       \
	SHLQ    $((const_holdGroup-const_holdEpoch)*8), DX;      \
	ORQ     DX, AX;                                          \
	MOVQ    AX, const_holdEpoch(BX);                         \
	MOVQ    DI, const_holdLock(BX);                          \
	CMPQ    CX, $least;                                      \
	JLT     settled;                                         \
unsettled:                                                   \
	MOVQ    SI, c+0(FP);                                     \
	JMP     ·settle(SB)

// RELEASE is Goroutine.ReleaseNewest.
#define RELEASE \
	RECORD;                         \
	MOVQ const_recordCount(SI), CX; \
	DECQ CX;                        \
	HOLD;                           \
	CMPQ DI, const_holdLock(BX);    \
	JNE  slow;                      \
	EPOCH;                          \
	CMPL AX, const_holdEpoch(BX);   \
	JNE  slow;                      \
	MOVQ $0, const_holdLock(BX);    \
	MOVQ CX, const_recordCount(SI)

// OWN is state.tryOwn.
#define OWN \
	XORL     AX, AX;               \
again:                             \
	LEAL     const_locked(AX), DX; \
	LOCK;                          \
	CMPXCHGL DX, EXCLUSIVE;        \
	JNE      changed

#define CHANGED \
changed:                                  \
	TESTL $(const_locked|const_fair), AX; \
	JZ    again;                          \
	CANCEL;                               \
	JMP   slow

// DISOWN is state.disown, and returns.
#define DISOWN \
	MOVL  $-const_locked, AX; \
	LOCK;                     \
	XADDL AX, EXCLUSIVE;      \
	SUBL  $const_locked, AX;  \
	JNZ   2(PC);              \
	RET;                      \
	MOVL  AX, spare+8(FP);    \
	JMP   ·disowned(SB)

TEXT ·lockMutex(SB), NOSPLIT|NOFRAME, $0-8
	RESERVE
	OWN
	COMMIT(const_wayExclusive, 1)
	FURTHER
	INDEXED
	CHANGED

slow:
	JMP ·takeMutex(SB)

TEXT ·unlockMutex(SB), NOSPLIT|NOFRAME, $0-12
	RELEASE
	DISOWN
	INDEXED

slow:
	JMP ·releaseMutex(SB)

TEXT ·lockWrite(SB), NOSPLIT|NOFRAME, $0-8
	RESERVE
	OWN
	XORL     AX, AX
	MOVL     $const_writing, DX
	LOCK
	CMPXCHGL DX, SHARED
	JNE      readers
	COMMIT(const_wayWrite, 0)
	FURTHER
	INDEXED
	CHANGED

readers:
	CANCEL
	JMP ·metReaders(SB)

slow:
	JMP ·takeWrite(SB)

TEXT ·unlockWrite(SB), NOSPLIT|NOFRAME, $0-12
	RELEASE
	MOVL     $const_writing, AX
	XORL     DX, DX
	LOCK
	CMPXCHGL DX, SHARED
	JNE      readers
	DISOWN
	INDEXED

readers:
	JMP ·readersWait(SB)

slow:
	JMP ·releaseWrite(SB)

TEXT ·lockRead(SB), NOSPLIT|NOFRAME, $0-8
	RESERVE
	MOVL  $const_reader, AX
	LOCK
	XADDL AX, SHARED
	TESTL $const_writing, AX
	JNZ   writer
	COMMIT(const_wayRead, 1)
	FURTHER
	INDEXED

writer:
	CANCEL
	JMP ·metWriter(SB)

slow:
	JMP ·takeRead(SB)

TEXT ·unlockRead(SB), NOSPLIT|NOFRAME, $0-12
	RELEASE
	MOVL  $-const_reader, AX
	LOCK
	XADDL AX, SHARED
	SUBL  $const_reader, AX
	TESTL $(1<<31|const_writerQueued), AX
	JNZ   awaited
	RET
	INDEXED

awaited:
	MOVL AX, spare+8(FP)
	JMP  ·left(SB)

slow:
	JMP ·releaseRead(SB)
