#include "go_asm.h"
#include "textflag.h"

// Each step does four lanes.
#define WARP(step) step(0); step(32); step(64); step(96); step(128); step(160); step(192); step(224)

// Y4 gathers the offsets. The sign of Y5 stays set while they are less than Room.
#define REBASE(at) \
	VPADDQ  at(SI), Y0, Y6; \
	VPAND   Y1, Y6, Y6;     \
	VPOR    Y6, Y4, Y4;     \
	VPSUBQ  Y2, Y6, Y7;     \
	VPAND   Y7, Y5, Y5;     \
	VPADDQ  Y3, Y6, Y6;     \
	VMOVDQU Y6, at(DI)

// func rebaseAVX2(to, from *Vec, w *Window) uint64
TEXT ·rebaseAVX2(SB), NOSPLIT, $0-32
	MOVQ         to+0(FP), DI
	MOVQ         from+8(FP), SI
	MOVQ         w+16(FP), AX
	VPBROADCASTQ Window_Shift(AX), Y0
	VPBROADCASTQ Window_Mask(AX), Y1
	VPBROADCASTQ Window_Room(AX), Y2
	VPBROADCASTQ Window_Start(AX), Y3
	VPXOR        Y4, Y4, Y4
	VPCMPEQQ     Y5, Y5, Y5
	VPSLLQ       $63, Y5, Y8
	WARP(REBASE)
	VPANDN       Y8, Y5, Y5
	VPOR         Y5, Y4, Y4
	VEXTRACTI128 $1, Y4, X5
	VPOR         X5, X4, X4
	VPSRLDQ      $8, X4, X5
	VPOR         X5, X4, X4
	VMOVQ        X4, ret+24(FP)
	VZEROUPPER
	RET

#define ADD(at) \
	VMOVDQU at(AX), Y0;     \
	VPADDQ  at(BX), Y0, Y0; \
	VMOVDQU Y0, at(DI)

// func addAVX2(d, a, b *Vec)
TEXT ·addAVX2(SB), NOSPLIT, $0-24
	MOVQ d+0(FP), DI
	MOVQ a+8(FP), AX
	MOVQ b+16(FP), BX
	WARP(ADD)
	VZEROUPPER
	RET

#define LESS(at) \
	VPAND     at(AX), Y0, Y2; \
	VPAND     at(BX), Y0, Y3; \
	VPXOR     Y1, Y2, Y2;     \
	VPXOR     Y1, Y3, Y3;     \
	VPCMPGTQ  Y2, Y3, Y2;     \
	VMOVMSKPD Y2, CX;         \
	SHLL      $(at/8), CX;    \
	ORL       CX, DX

// func lessAVX2(a, b *Vec, mask, flip uint64) uint32
TEXT ·lessAVX2(SB), NOSPLIT, $0-36
	MOVQ         a+0(FP), AX
	MOVQ         b+8(FP), BX
	VPBROADCASTQ mask+16(FP), Y0
	VPBROADCASTQ flip+24(FP), Y1
	XORL         DX, DX
	WARP(LESS)
	MOVL         DX, ret+32(FP)
	VZEROUPPER
	RET

#define FOUR(at) \
	MOVQ      at(BX), CX;     \
	VPMOVZXDQ (AX)(CX*1), Y0; \
	VMOVDQU   Y0, at(DI)

#define SAME(at) \
	MOVQ         at(BX), CX;     \
	VPBROADCASTD (AX)(CX*1), Y0; \
	VPSRLQ       $32, Y0, Y0;    \
	VMOVDQU      Y0, at(DI)

// func spread32AVX2(d *Vec, start unsafe.Pointer, distances *Vec, consecutive bool)
TEXT ·spread32AVX2(SB), NOSPLIT, $0-25
	MOVQ d+0(FP), DI
	MOVQ start+8(FP), AX
	MOVQ distances+16(FP), BX
	CMPB consecutive+24(FP), $0
	JEQ  same
	WARP(FOUR)
	VZEROUPPER
	RET

same:
	WARP(SAME)
	VZEROUPPER
	RET

// Y0 clears the upper halves, whose leftovers could be slow subnormals. Y1 is NaN32.
#define FUSE(at) \
	VPAND       at(AX), Y0, Y2; \
	VPAND       at(BX), Y0, Y3; \
	VPAND       at(CX), Y0, Y4; \
	VFMADD231PS Y2, Y3, Y4;     \
	VCMPPS      $3, Y4, Y4, Y5; \
	VBLENDVPS   Y5, Y1, Y4, Y4; \
	VMOVDQU     Y4, at(DI)

// func fused32AVX2(d, a, b, c *Vec)
TEXT ·fused32AVX2(SB), NOSPLIT, $0-32
	MOVQ     d+0(FP), DI
	MOVQ     a+8(FP), AX
	MOVQ     b+16(FP), BX
	MOVQ     c+24(FP), CX
	VPCMPEQQ Y0, Y0, Y0
	VPSRLQ   $33, Y0, Y1
	VPSRLQ   $32, Y0, Y0
	WARP(FUSE)
	VZEROUPPER
	RET
